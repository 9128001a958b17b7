/** Whether a request that has ended is to be asked for again. */
import type { RequestBody } from "../../../client/types";
import type { Args } from "../../../schema/schema";
import { durationMs, timeMs } from "../../../schema/values";
import type { History } from "../state/state";
import { hasEnded, type Observation } from "../survey/readiness";
import { choiceOf, termsOf } from "./fallbacks";
import { MINUTE_MS } from "./settings";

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
export function isFinished(args: Args, seen: Observation, history: History, nowMs: number): boolean {
    const terms = termsOf(args, choiceOf(seen.name, args, history.slots));
    // The margin allows for a clock that is behind Google's.
    const isEarly = nowMs + MINUTE_MS < (history.runEndMs ?? runEndMs(terms, seen) ?? 0);
    const isPreempted = seen.request?.state?.stateInitiator === "SERVICE" && isEarly;
    return (
        hasEnded(seen, history.ran) && (args.onEnded ? args.onEnded === "keep" : !!terms.runDuration && !isPreempted)
    );
}
