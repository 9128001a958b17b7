/** The arguments and options that steer the provider, with their defaults, and its time limits. */
import type { RequestBody } from "../../client/types";
import type { ProgramFacts } from "../../schema/contract";
import type { Args } from "../../schema/schema";
import { durationMs, timeMs } from "../../schema/values";
import { hasEnded, type Observation } from "./readiness";
import type { History } from "./state";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
/** Large slices have taken over two hours. */
export const PROVISIONING_LIMIT_MS = 3 * HOUR_MS;
/** The service fails a request whose window has closed, and its reason is worth waiting for. */
const EXPIRY_GRACE_MS = 5 * MINUTE_MS;

export type Settings = Required<Pick<Args, "waitFor" | "onTimeout" | "onEnded">>;

export const settingsOf = (args: Args): Settings => ({
    waitFor: args.waitFor ?? "active",
    // Left alone, every zone of a race could be granted and billed.
    onTimeout: args.onTimeout ?? (args.zones ? "cancel" : "keep"),
    // A finished job is not bought again.
    onEnded: args.onEnded ?? (args.runDuration ? "keep" : "replace"),
});

/** Whether a request has ended, and is not to be asked for again. */
export const isFinished = (args: Args, seen: Observation, history: History): boolean =>
    settingsOf(args).onEnded === "keep" && hasEnded(seen, history.ran);

/** To Pulumi, a limit of zero is no limit set. */
export const queueLimitMs = (program: ProgramFacts): number | undefined =>
    durationMs(program.customTimeouts?.create) || undefined;

export const deleteLimitMs = (program: ProgramFacts): number =>
    durationMs(program.customTimeouts?.delete) || 3 * HOUR_MS;

/** The program's facts that a delete reads from state, so that a change of them must be stored. */
export const storedFacts = (program: ProgramFacts): unknown => [
    program.identity ?? {},
    deleteLimitMs(program),
    program.retained ?? false,
];

/** When a request may be granted. Relative times count from `submittedMs`. */
export function validWindow({ queueingPolicy: policy = {} }: RequestBody, submittedMs: number): [number, number] {
    const later = (duration?: string): number | undefined =>
        duration ? submittedMs + (durationMs(duration) ?? 0) : undefined;
    return [
        timeMs(policy.validAfterTime ?? policy.validInterval?.startTime) ?? later(policy.validAfterDuration) ?? 0,
        timeMs(policy.validUntilTime ?? policy.validInterval?.endTime) ?? later(policy.validUntilDuration) ?? Infinity,
    ];
}

export const hasWindowClosed = (body: RequestBody, nowMs: number): boolean => validWindow(body, nowMs)[1] <= nowMs;

/** When a wait in the queue that began at `startMs` ends, if the user set no limit. */
export function defaultQueueDeadline(request: RequestBody & { createTime?: string }, startMs: number): number {
    const [from, until] = validWindow(request, timeMs(request.createTime) ?? startMs);
    return until < Infinity ? Math.max(until, startMs) + EXPIRY_GRACE_MS : Math.max(from, startMs) + 24 * HOUR_MS;
}
