/** From a request at Google to what the SSH library needs to reach its workers. */
import type { TpuApi } from "../../client/api";
import type { Config } from "../../client/config";
import type { Identity } from "../../client/credentials";
import { Failure } from "../../client/failure";
import { compareTimes } from "../../client/requests";
import type { Node } from "../../client/types";
import { workersOf } from "../../client/workers";
import type { CommandValues } from "../../schema/command";
import { gcloudEnvironment } from "../../ssh/gcloudIdentity";
import type { GuestAttributes } from "../../ssh/hostKeys";
import { checkLocalDestination, isLocalWorker } from "../../ssh/localWorker";
import type { SshTargets } from "../../ssh/session";
import type { Slice } from "../../ssh/targets";
import { targetsOf } from "../../ssh/targets";
import { isTpu, type Resource } from "../../stack/graph";
import { observe } from "../request/survey/observe";
import { ownerByOutputs } from "../request/survey/ownership";
import { hasAddresses, hasAllNodes, isNodeAlive } from "../request/survey/readiness";
import type { Observation } from "../request/survey/readiness";
import type { CommandState } from "./state";

/** How Google is read. */
export interface Reader {
    api: TpuApi;
    config: Config;
    program: { urn?: string; identity?: Identity };
    /** The stack's resources as they are now. There are none if the stack cannot be read. */
    readResources(): Promise<Resource[]>;
}

/** For this long after its creation, a node may refuse a key that it is about to install, and may list further workers. */
const NEW_NODE_MS = 10 * 60_000;

const isNew = ({ createTime = "" }: Node, scale = 1): boolean =>
    Date.now() - Date.parse(createTime) < NEW_NODE_MS * scale;

/** A TPU is delivered with fewer workers than its type should have once that has lasted, and its Commands then run too. */
export const hasWorkers = (seen: Observation, { pollScale }: Config): boolean =>
    hasAllNodes(seen) &&
    seen.nodes.every((node) => hasAddresses(node) || (hasAddresses(node, 1) && !isNew(node, pollScale)));

export const slicesOf = ({ nodes }: Pick<Observation, "nodes">): Slice[] =>
    nodes.map((node) => ({ id: node.id || (node.createTime ?? ""), name: node.name, workers: workersOf(node) }));

async function isOthersRequest(reader: Reader, seen: Observation): Promise<boolean> {
    const holders = (await reader.readResources()).filter((it) => isTpu(it) && it.outputs?.name === seen.name);
    const owners = holders.map(({ outputs = {} }) => ownerByOutputs(outputs, seen));
    return owners.length > 0 && owners.every((owner) => owner === "stranger" || owner === "otherClaim");
}

/** A later request of the same name counts as none: it is another TPU, and may be somebody else's. */
export async function observeTpu(
    reader: Reader,
    tpu: { name: string; createTime?: string } | undefined,
): Promise<Observation> {
    if (!tpu) return { name: "", nodes: [] };
    const { name, createTime } = tpu;
    const seen = await observe(reader, name, { whole: true });
    const time = compareTimes(createTime, seen.request?.createTime);
    const isAnother =
        time === "different" || (time === "unknown" && seen.request && (await isOthersRequest(reader, seen)));
    return isAnother ? { name, nodes: [] } : seen;
}

/** A policy may forbid guest attributes. Any other failure leaves open whether the workers publish their host keys. */
async function guestAttributesOf(api: TpuApi, { name }: Slice, signal: AbortSignal): Promise<GuestAttributes[]> {
    try {
        return await api.limited({ signal, attempts: 2 }).getGuestAttributes(name);
    } catch (error) {
        if (!(error instanceof Failure)) throw error;
        if (["notFound", "permission", "invalid", "wrongState"].includes(error.kind)) return [];
        throw new Failure("unavailable", `The workers' host keys could not be read: ${error.message}`);
    }
}

/** The workers of the nodes that are alive. `runAs` is the user in whose home folder a run's record is. */
export function sshTargetsOf(
    { api, config, program }: Omit<Reader, "readResources">,
    seen: Pick<Observation, "nodes">,
    { ssh = {}, workers, copy = {} }: Pick<CommandValues, "ssh" | "workers" | "copy">,
    runAs?: string,
): SshTargets {
    const nodes = new Map(seen.nodes.filter(isNodeAlive).map((node) => [node.name, node]));
    const targets = targetsOf(slicesOf(seen), workers).filter(({ slice }) => nodes.has(slice.name));
    if (targets.some((target) => isLocalWorker(target, config.emulatorHost)))
        for (const destination of Object.values(copy)) checkLocalDestination("copy", destination);
    return {
        targets,
        access: {
            user: runAs,
            ...ssh,
            runAs,
            emulatorHost: config.emulatorHost,
            guestAttributes: (slice, signal) => guestAttributesOf(api, slice, signal),
            gcloudEnv: () => gcloudEnvironment(program.identity ?? {}, config),
        },
        isNew: ({ name }) => isNew(nodes.get(name) ?? { name }),
        pollScale: config.pollScale,
    };
}

/** The workers of a Command's last run that still exist, as the user who started it. */
export async function workersOfLastRun(reader: Reader, state: CommandState): Promise<SshTargets> {
    const { __run: run, ssh, workers } = state;
    return sshTargetsOf(reader, await observeTpu(reader, run?.tpu), { ssh, workers }, run?.user);
}
