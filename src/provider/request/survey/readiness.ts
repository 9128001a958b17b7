/** What a request's state and its nodes, taken together, mean for someone who wants a TPU. */
import { expectedNodeIds, isSet, specsOf, stateOf } from "../../../client/requests";
import type { Node, NodeFields, QueuedResource } from "../../../client/types";
import { hasExternalIps, workerCount, workersOf } from "../../../client/workers";

/** One read of a request and its nodes. Without `request`, there is none, or it is not ours. */
export interface Observation {
    name: string;
    request?: QueuedResource;
    /** In slice order. A slice under repair may be missing. */
    nodes: Node[];
}

/** `incomplete`: the nodes are well, but lack addresses. `unusable`: a node is not READY, or reports bad health. */
const GRANTED = ["ready", "incomplete", "unusable", "provisioning"] as const;
const DEAD = ["suspending", "ended", "failed", "deleting", "gone"] as const;
/** The nearest to a TPU first. */
const PHASES = [...GRANTED, "unknown", "queued", "creating", ...DEAD] as const;

export type Phase = (typeof PHASES)[number];

const PHASE_OF_STATE = new Map<string, Phase>([
    ["CREATING", "creating"],
    ["ACCEPTED", "queued"],
    ["WAITING_FOR_RESOURCES", "queued"],
    ["PROVISIONING", "provisioning"],
    ["SUSPENDING", "suspending"],
    ["SUSPENDED", "ended"],
    ["FAILED", "failed"],
    ["DELETING", "deleting"],
]);

/** The fields of each slice. The request's copy does not follow updates, so it counts only while there is no node. */
export const fieldsNow = ({ request, nodes }: Observation): NodeFields[] =>
    nodes.length > 0 ? nodes : specsOf(request ?? {}).map(({ node = {} }) => node);

export const isNodeAlive = ({ state }: Node): boolean => !["PREEMPTED", "TERMINATED", "DELETING"].includes(`${state}`);

/** A good node may report no health. */
export const isNodeUsable = ({ state, health }: Node): boolean =>
    state === "READY" && (!isSet(health) || health === "HEALTHY");

/** A node may turn READY before it lists all of its workers. */
export function hasAddresses(node: Node, expected = workerCount(node)): boolean {
    const workers = workersOf(node);
    return workers.length >= expected && (!hasExternalIps(node) || workers.every(({ externalIp }) => externalIp));
}

/** Nodes appear while PROVISIONING. */
export const mayHaveNodes = (request: QueuedResource): boolean =>
    !["creating", "queued"].includes(PHASE_OF_STATE.get(stateOf(request)) ?? "");

export function phaseOf({ request, nodes }: Observation): Phase {
    if (!request) return "gone";
    if (stateOf(request) !== "ACTIVE") return PHASE_OF_STATE.get(stateOf(request)) ?? "unknown";
    const expected = expectedNodeIds(request).length;
    const alive = nodes.filter(isNodeAlive);
    // The service repairs the slices of a multislice by itself, but never a lone node.
    if (expected === 1 && alive.length === 0) return "ended";
    if (alive.filter(({ state }) => state !== "CREATING").length < Math.max(expected, 1)) return "provisioning";
    if (!alive.every(isNodeUsable)) return "unusable";
    return alive.every((node) => hasAddresses(node)) ? "ready" : "incomplete";
}

export const isIn = (seen: Observation, ...phases: Phase[]): boolean => phases.includes(phaseOf(seen));

/** It will never give a TPU again. */
export const isDead = (seen: Observation): boolean => isIn(seen, ...DEAD);

export const isGranted = (seen: Observation): boolean => isIn(seen, ...GRANTED);

export const hasAllNodes = (seen: Observation): boolean => isGranted(seen) && !isIn(seen, "provisioning");

/** A FAILED multislice may keep some slices running. */
export const runningSlices = (seen: Observation): number =>
    isIn(seen, "failed") ? seen.nodes.filter(isNodeAlive).length : 0;

/** Deleting it may take a TPU away from someone. */
export const isRunning = (seen: Observation): boolean => isIn(seen, ...GRANTED, "unknown") || runningSlices(seen) > 0;

/** It ran and is over. One that is gone tells nothing, so `ran` says whether it was ever seen running. */
export const hasEnded = (seen: Observation, ran: boolean): boolean =>
    isIn(seen, "suspending", "ended") || (ran && isIn(seen, "deleting", "gone"));

/** Orders the candidates of a race: the nearest to a TPU first. */
export const byProgress = (a: Observation, b: Observation): number =>
    PHASES.indexOf(phaseOf(a)) - PHASES.indexOf(phaseOf(b));
