import type { RequestBody } from "../../client/types";
import { durationMs, timeMs } from "../../schema/values";
import { HOUR_MS } from "./settings";

/** Large slices have taken over two hours. */
export const PROVISIONING_LIMIT_MS = 3 * HOUR_MS;
const DEFAULT_QUEUE_LIMIT_MS = 24 * HOUR_MS;
/** The service fails a request whose window has closed, and its reason is worth waiting for. */
const EXPIRY_GRACE_MS = 5 * 60_000;

/** When a request may be granted. Relative times count from `submittedMs`. */
export function validWindow(
    { queueingPolicy: policy = {} }: RequestBody,
    submittedMs: number,
): { from?: number; until?: number } {
    const later = (duration: string | undefined): number | undefined =>
        duration ? submittedMs + (durationMs(duration) ?? 0) : undefined;
    return {
        from: timeMs(policy.validAfterTime ?? policy.validInterval?.startTime) ?? later(policy.validAfterDuration),
        until: timeMs(policy.validUntilTime ?? policy.validInterval?.endTime) ?? later(policy.validUntilDuration),
    };
}

/** When a wait in the queue that began at `startMs` ends, if the user set no limit. */
export function defaultQueueDeadline(request: RequestBody & { createTime?: string }, startMs: number): number {
    const { from = 0, until } = validWindow(request, timeMs(request.createTime) ?? startMs);
    return until ? Math.max(until, startMs) + EXPIRY_GRACE_MS : Math.max(from, startMs) + DEFAULT_QUEUE_LIMIT_MS;
}
