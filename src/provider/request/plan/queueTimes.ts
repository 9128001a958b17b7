/** When a request joins the queue, and when it may be granted. */
import type { RequestBody } from "../../../client/types";
import type { Args } from "../../../schema/schema";
import { durationMs, timeMs } from "../../../schema/values";
import type { History } from "../state/state";
import { delayMs } from "./fallbacks";
import { MINUTE_MS } from "./settings";

/** The service fails a request whose window has closed, and its reason is worth waiting for. */
const EXPIRY_GRACE_MS = 5 * MINUTE_MS;

/** When a choice joins a race in which the earlier ones are still waiting. */
export const joinMs = (args: Args, { queuedMs = Infinity, reachedChoice = 0 }: History, choice = 0): number =>
    choice <= reachedChoice ? 0 : queuedMs + delayMs(args, choice);

/** The last time at which a request may be granted. A relative time counts from `submittedMs`. */
function windowEndMs({ queueingPolicy: policy = {} }: RequestBody, submittedMs: number): number {
    const endMs = timeMs(policy.validUntilTime ?? policy.validInterval?.endTime);
    return endMs ?? submittedMs + (durationMs(policy.validUntilDuration) ?? Infinity);
}

export const hasWindowClosed = (body: RequestBody, nowMs: number): boolean => windowEndMs(body, nowMs) <= nowMs;

/** When a wait that began at `startMs` ends, if the user set no limit: never, unless `queueingPolicy` has an end. */
export const defaultQueueDeadline = (request: RequestBody & { createTime?: string }, startMs: number): number =>
    Math.max(windowEndMs(request, timeMs(request.createTime) ?? startMs), startMs) + EXPIRY_GRACE_MS;
