/** From a request at Google to what the SSH library needs to reach its workers. */
import { compareTimes } from "../../client/requests";
import { workersOf } from "../../client/workers";
import type { CommandValues } from "../../schema/command";
import type { Reach } from "../../ssh/fanOut";
import type { Slice } from "../../ssh/targets";
import { targetsOf } from "../../ssh/targets";
import type { CommandState } from "./state";
import { isNodeAlive } from "../request/survey/readiness";
import type { Observation } from "../request/survey/readiness";
import type { Context } from "../context";
import { observe } from "../request/survey/observe";

export type Reader = Pick<Context, "api" | "config">;

/** For this long after its creation, a node may refuse a key that it is about to install. */
const NEW_NODE_MS = 10 * 60_000;

export const slicesOf = ({ nodes }: Observation): Slice[] =>
    nodes.map((node) => ({ id: node.id || (node.createTime ?? ""), name: node.name, workers: workersOf(node) }));

/** A later request of the same name counts as none: it is another TPU, and may be somebody else's. */
export async function observeTpu(
    reader: Reader,
    tpu: { name: string; createTime?: string } | undefined,
): Promise<Observation> {
    if (!tpu) return { name: "", nodes: [] };
    const { name, createTime } = tpu;
    const seen = await observe(reader, name, { whole: true });
    return compareTimes(createTime, seen.request?.createTime) === "different" ? { name, nodes: [] } : seen;
}

/** The workers of the nodes that are alive. */
export function reachOf(
    { api, config }: Reader,
    seen: Observation,
    { ssh = {}, workers }: Pick<CommandValues, "ssh" | "workers">,
): Reach {
    const { iap, ...access } = ssh;
    const nodes = new Map(seen.nodes.filter(isNodeAlive).map((node) => [node.name, node]));
    return {
        targets: targetsOf(slicesOf(seen), workers).filter(({ slice }) => nodes.has(slice.name)),
        access: {
            ...access,
            emulatorHost: config.emulatorHost,
            iapHostnames: iap ? ({ name }) => api.getHostnames(name) : undefined,
        },
        isNew: ({ name }) => Date.now() - Date.parse(nodes.get(name)?.createTime ?? "") < NEW_NODE_MS,
        pollScale: config.pollScale,
    };
}

/** The workers of a Command's last run that still exist, as the user who started it. */
export async function reachOfLastRun(reader: Reader, { __run: run, ssh, workers }: CommandState): Promise<Reach> {
    return reachOf(reader, await observeTpu(reader, run?.tpu), { ssh: { user: run?.user, ...ssh }, workers });
}
