/** What a Command knows of its TPU before that exists, from the TPU's own arguments. */
import get from "lodash/get";
import type { NodeFields } from "../../client/types";
import { acceleratorOf, workerCount } from "../../client/workers";
import type { CommandValues } from "../../schema/command";
import type { Props } from "../../schema/props";
import { isKnown, isObject, leaves } from "../../schema/json";
import { readArgs } from "../../schema/schema";
import type { Observation } from "../request/survey/readiness";
import { settingsOf } from "../request/plan/settings";

type Tpu = CommandValues["tpu"];

const KNOWN_FAMILIES = ["v2", "v3", "v4", "v5p", "v5litepod", "v6e"];

/** Whether the TPU is meant to stay ended. Otherwise its end is a loss, which the next `up` mends. */
export function staysEnded({ declared }: Tpu, { request }: Observation): boolean {
    const { args } = readArgs(isObject(declared) ? declared : {});
    // The limit on its run may come from the fallback that was granted.
    return settingsOf({ ...args, runDuration: args.runDuration ?? request?.runDuration }).onEnded === "keep";
}

/** Whether the TPU has no request yet, as its quota is full. */
export const waitsForQuota = ({ declared }: Tpu, { request }: Observation): boolean =>
    !request && isObject(declared) && settingsOf(readArgs(declared).args).onQuota === "wait";

/** The most workers that any zone or fallback of the TPU would give. Infinite if that cannot be told. */
function mostDeclaredWorkers(declared: Props): number {
    const found = leaves(declared);
    const nodes = found
        .filter(([path]) => path.at(-1) === "acceleratorType" || path.at(-1) === "topology")
        .map(([path]) => get(declared, path.slice(0, path.lastIndexOf("node") + 1)) as NodeFields);
    const isCountable = (node: NodeFields): boolean => KNOWN_FAMILIES.includes(acceleratorOf(node).family);
    if (nodes.length === 0 || !nodes.every(isCountable)) return Infinity;
    const slices = found.filter(([path]) => path.at(-1) === "nodeCount").map(([, count]) => Number(count));
    const specs = Number(get(declared, "tpu.nodeSpec.length", 1));
    return Math.max(...nodes.map(workerCount)) * Math.max(1, ...slices) * specs;
}

/** At preview, any part of `tpu` may be unknown. */
export function mostWorkers(tpu: unknown): number {
    const { declared } = isObject(tpu) ? tpu : ({} as Props);
    return isObject(declared) && isKnown(declared) ? mostDeclaredWorkers(declared) : Infinity;
}

export const workerIndexFault = (indexes: number[], count: number): string | undefined => {
    const index = indexes.find((each) => each >= count);
    if (index === undefined) return undefined;
    return `workers: there is no worker ${index}, as the TPU has ${count}. Indexes start at 0.`;
};
