/** The arguments and options that steer the provider, with their defaults, and its time limits. */
import type { RequestBody } from "../../../client/types";
import type { ProgramFacts } from "../../../schema/contract";
import type { Args } from "../../../schema/schema";
import { durationMs, timeMs } from "../../../schema/values";
import { choiceOf, choicesOf, delayMs, termsOf } from "./fallbacks";
import { hasEnded, type Observation } from "../survey/readiness";
import type { History, State } from "../state/state";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
/** Large slices have taken over two hours. */
export const PROVISIONING_LIMIT_MS = 3 * HOUR_MS;
/** The service fails a request whose window has closed, and its reason is worth waiting for. */
const EXPIRY_GRACE_MS = 5 * MINUTE_MS;

export type Settings = Required<Pick<Args, "waitFor" | "onTimeout" | "onEnded">>;

export const settingsOf = (args: Args): Settings => ({
    waitFor: args.waitFor ?? "active",
    // Left alone, every candidate of a race could be granted and billed.
    onTimeout: args.onTimeout ?? ((args.zones ?? args.fallbacks) ? "cancel" : "keep"),
    // A finished job is not bought again.
    onEnded: args.onEnded ?? (args.runDuration ? "keep" : "replace"),
});

/** When a limited run ends, at the earliest: it cannot start before its request or its node exists. */
export function runEndMs({ runDuration }: RequestBody, { request, nodes: [node] }: Observation): number | undefined {
    const [startMs, limitMs] = [
        timeMs(node?.createTime ?? request?.createTime),
        durationMs(runDuration?.maxRunDuration),
    ];
    const endMs = timeMs(node?.schedulingConfig?.terminationTimestamp ?? runDuration?.terminationTime);
    return endMs ?? (startMs && limitMs && startMs + limitMs);
}

/** Whether a request has ended, and is not to be asked for again. A run that Google ends before its time was preempted. */
export function isFinished(args: Args, seen: Observation, history: History): boolean {
    const terms = termsOf(args, choiceOf(seen.name, args, history.slots));
    // The margin allows for a clock that is behind Google's.
    const isEarly = Date.now() + MINUTE_MS < (history.runEndMs ?? runEndMs(terms, seen) ?? 0);
    const isPreempted = seen.request?.state?.stateInitiator === "SERVICE" && isEarly;
    return (
        hasEnded(seen, history.ran) && (args.onEnded ? args.onEnded === "keep" : !!terms.runDuration && !isPreempted)
    );
}

/** When a choice joins a race in which the earlier ones are still waiting. */
export const joinMs = (args: Args, { queuedMs = Date.now(), reachedChoice = 0 }: History, choice = 0): number =>
    choice <= reachedChoice ? 0 : queuedMs + delayMs(args, choice);

/** When a race that was left in the queue must be resumed, for its next fallback to join. */
export function nextFallbackMs({ inputs: { args }, history, records }: State): number | undefined {
    const times = choicesOf(args).map((choice) => joinMs(args, history, choice));
    const later = times.filter((ms) => ms > (history.waitedUntilMs ?? 0));
    return history.ran || records.length === 0 || later.length === 0 ? undefined : Math.min(...later);
}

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
    program.deletedWith ?? false,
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
