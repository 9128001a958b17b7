/** What a request's state and its nodes, taken together, mean for someone who wants a TPU. */
import { idOf } from "../../client/names";
import type { Node, QueuedResource } from "../../client/types";
import { nodeIdsOf, specsOf } from "./plan";
import { hasAllAddresses } from "./workers";

/** One look at a request. Without `request`, the service has said that there is none. */
export interface Sighting {
    name: string;
    request?: QueuedResource;
    /** In slice order. A slice under repair may be missing. */
    nodes: Node[];
}

export type Phase =
    | "creating"
    | "queued"
    | "provisioning"
    | "ready"
    | "suspending"
    | "ended"
    | "failed"
    | "deleting"
    | "gone"
    | "unknown";

const PHASES = new Map<string, Phase>([
    ["CREATING", "creating"],
    ["ACCEPTED", "queued"],
    ["WAITING_FOR_RESOURCES", "queued"],
    ["PROVISIONING", "provisioning"],
    ["SUSPENDING", "suspending"],
    ["SUSPENDED", "ended"],
    ["FAILED", "failed"],
    ["DELETING", "deleting"],
]);

const DEAD_NODE_STATES = ["PREEMPTED", "TERMINATED", "DELETING"];

export const stateOf = (request: QueuedResource): string => String(request.state?.state ?? "STATE_UNSPECIFIED");

/** In slice order. Get gives a multislice as a spec for each slice, and promises no order. */
export function expectedNodeIds(request: QueuedResource): string[] {
    const ids = specsOf(request).flatMap((spec) => nodeIdsOf(spec, idOf(request.name)));
    const prefixes = new Set(ids.map((id) => id.replace(/\d+$/, "")));
    return prefixes.size === 1 ? ids.sort((a, b) => a.length - b.length || (a < b ? -1 : 1)) : ids;
}

export const isNodeAlive = (node: Node): boolean => !DEAD_NODE_STATES.includes(String(node.state));

/** Nodes appear while PROVISIONING. */
export const mayHaveNodes = (request: QueuedResource): boolean =>
    !["creating", "queued"].includes(PHASES.get(stateOf(request)) ?? "");

export function phaseOf({ request, nodes }: Sighting): Phase {
    if (!request) return "gone";
    if (stateOf(request) !== "ACTIVE") return PHASES.get(stateOf(request)) ?? "unknown";
    const expected = expectedNodeIds(request).length;
    const alive = nodes.filter(isNodeAlive);
    // The service repairs the slices of a multislice by itself, but never a lone node.
    if (expected === 1 && alive.length === 0) return "ended";
    return alive.length > 0 && alive.length >= expected && alive.every(hasAllAddresses) ? "ready" : "provisioning";
}

/** It will never give a TPU again. */
export const isDead = (seen: Sighting): boolean =>
    ["suspending", "ended", "failed", "deleting", "gone"].includes(phaseOf(seen));

export const isGranted = (seen: Sighting): boolean => ["provisioning", "ready"].includes(phaseOf(seen));

/** A FAILED multislice may keep some slices running. */
export const runningSlices = (seen: Sighting): number =>
    phaseOf(seen) === "failed" ? seen.nodes.filter(isNodeAlive).length : 0;

/** Deleting it may take a TPU away from someone. */
export const isRunning = (seen: Sighting): boolean =>
    isGranted(seen) || phaseOf(seen) === "unknown" || runningSlices(seen) > 0;

/** It ran and is over. One that is gone tells nothing, so `ran` says whether it was ever seen running. */
export const hasEnded = (seen: Sighting, ran: boolean): boolean =>
    ["suspending", "ended"].includes(phaseOf(seen)) || (ran && ["deleting", "gone"].includes(phaseOf(seen)));

const RANKING: Phase[] = [
    "ready",
    "provisioning",
    "unknown",
    "queued",
    "creating",
    "suspending",
    "ended",
    "failed",
    "deleting",
    "gone",
];

/** Orders the requests of a race: the nearest to a TPU first. */
export const byProgress = (a: Sighting, b: Sighting): number =>
    RANKING.indexOf(phaseOf(a)) - RANKING.indexOf(phaseOf(b));
