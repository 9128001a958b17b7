/** Reads a queued resource in any of the forms in which it is sent or echoed. */
import get from "lodash/get";
import { idOf } from "./names";
import type { Node, NodeFields, NodeSpec, QueuedResource, RequestBody } from "./types";

export const specsOf = (body: RequestBody): NodeSpec[] => body.tpu?.nodeSpec ?? [];

export const stateOf = (request: QueuedResource): string => String(request.state?.state ?? "STATE_UNSPECIFIED");

/** The kind of capacity that a request asks for. Google's protos lack `provisioningModel`, so read the request whole. */
export function tierOf(body: RequestBody): string {
    const own = tierOfTerms(body);
    const node: NodeFields & { schedulingConfig?: Scheduling } = specsOf(body)[0]?.node ?? {};
    const { preemptible, reserved, ...same } = node.schedulingConfig ?? {};
    return own === "on-demand"
        ? tierOfTerms({ ...same, bestEffort: preemptible, guaranteed: reserved && { reserved } })
        : own;
}

/** A node's own form of the request's terms. */
interface Scheduling {
    spot?: boolean;
    preemptible?: boolean;
    reserved?: boolean;
    provisioningModel?: string;
    reservationName?: string;
}

function tierOfTerms(terms: Partial<Record<keyof RequestBody, unknown>>): string {
    const { spot, bestEffort, guaranteed, provisioningModel, reservationName } = terms;
    if (provisioningModel === "FLEX_START") return "flex-start";
    if (spot || provisioningModel === "SPOT") return "spot";
    if (bestEffort) return "best-effort";
    if (reservationName || get(guaranteed, "reserved") || provisioningModel === "RESERVATION_BOUND") return "reserved";
    return guaranteed ? "guaranteed" : "on-demand";
}

export function nodeIdsOf({ nodeId, multiNodeParams }: NodeSpec, requestId: string): string[] {
    if (nodeId || !multiNodeParams) return [nodeId || requestId];
    const prefix = multiNodeParams.nodeIdPrefix || requestId;
    return Array.from({ length: multiNodeParams.nodeCount }, (_, slice) => `${prefix}-${slice}`);
}

/** In slice order. Get gives a multislice as a spec for each slice, and promises no order. */
export function expectedNodeIds(request: QueuedResource): string[] {
    const ids = specsOf(request).flatMap((spec) => nodeIdsOf(spec, idOf(request.name)));
    const prefixes = new Set(ids.map((id) => id.replace(/\d+$/, "")));
    return prefixes.size === 1 ? ids.sort((a, b) => a.length - b.length || (a < b ? -1 : 1)) : ids;
}

/** A request's nodes among others, in slice order. After a clash of ids, a node of the expected name is not its own. */
export function nodesOf(request: QueuedResource, nodes: Node[]): Node[] {
    const own = nodes.filter((node) => idOf(node.queuedResource || request.name) === idOf(request.name));
    const byId = new Map(own.map((node) => [idOf(node.name), node]));
    return expectedNodeIds(request).flatMap((id) => byId.get(id) ?? []);
}

/** Whether a field holds more than its default, which a reply may spell `""`, `0`, `"0"`, `[]` or `*_UNSPECIFIED`. */
export const isSet = (value: unknown): boolean =>
    Array.isArray(value) ? value.length > 0 : Boolean(value) && !/^(0|.*_UNSPECIFIED)$/.test(value as string);

const withoutTrailingZeros = (time: string): string => time.replace(/(\.\d*[1-9])0*Z$|\.0+Z$/, "$1Z");

/** gRPC and JSON may give one time with different numbers of digits, and a reply may give none. */
export function compareTimes(a: string | undefined, b: string | undefined): "same" | "different" | "unknown" {
    if (!a || !b) return "unknown";
    return withoutTrailingZeros(a) === withoutTrailingZeros(b) ? "same" : "different";
}
