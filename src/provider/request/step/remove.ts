import { Failure, failureOf, isTransient } from "../../../client/failure";
import { zoneOf } from "../../../client/names";
import { stateOf } from "../../../client/requests";
import type { Operation } from "../../../client/types";
import { couldNot, deleteUnfinished, joined, notOurs, takenOver, unproven } from "../messages";
import { recordOf, type Evidence } from "../survey/ownership";
import { isDead, isIn, type Observation } from "../survey/readiness";
import { deleteLimitMs } from "../plan/settings";
import type { RequestRecord } from "../state/state";
import type { Context } from "../../context";
import { ifOurs, observe, observeAgain, type Owned } from "../survey/observe";
import { poll, progressReporter } from "../../poll";

/** A delete can be accepted and then do nothing. */
const STALL_MS = 60_000;
/** A delete sent in these is refused, and while SUSPENDING a forced one can wedge the request. */
const HANDS_OFF = ["CREATING", "SUSPENDING"];
/** In these a delete is expected to be refused for as long as they last. */
const PASSING = ["PROVISIONING", "DELETING"];
const MOST_REFUSALS = 3;
const FAILED_PRECONDITION = 9;

/** Google refuses a delete in the call or in its operation. This makes the first look like the second. */
function asOperation(error: unknown): Operation {
    const status = error instanceof Failure && error.status;
    if (status && !isTransient(error)) return { name: "", done: true, error: status };
    throw error;
}

const mayPass = (refusal: Failure): boolean =>
    refusal.kind === "wrongState" || refusal.status?.code === FAILED_PRECONDITION || isTransient(refusal);

/**
 * Deletes a request if it is ours, and ends when it is gone. `guard` may throw to spare the request. With one, only a
 * dead request is forced, so that a grant that comes between the look and the delete loses no TPU.
 */
export async function remove(
    context: Context,
    record: RequestRecord,
    evidence: Evidence,
    guard?: (seen: Observation) => void,
): Promise<void> {
    const { name } = record;
    const deadlineMs = Date.now() + deleteLimitMs(context.program);
    const report = progressReporter(context);
    let seen: Owned | undefined;
    let asked: { state: string; atMs: number; operation?: string; refusals: Failure[] } | undefined;

    const isDue = (state: string): boolean =>
        !HANDS_OFF.includes(state) &&
        (asked?.state !== state || Date.now() - asked.atMs >= STALL_MS * context.config.pollScale);

    /** Gives the request's state, or undefined once it is gone. */
    function take(now: Observation): string | undefined {
        seen = ifOurs(now, { ...evidence, isRecordFresh: !!seen }, record);
        if (seen.owner === "unproven") throw unproven(name);
        if (seen.owner === "otherClaim" && !asked) context.say("warning", takenOver(name));
        if (seen.owner === "stranger" && !asked) context.say("warning", notOurs(name));
        if (!seen.request) return undefined;
        record = recordOf(seen, record);
        guard?.(seen);
        if (isIn(seen, "deleting") && asked?.state !== "DELETING")
            asked = { state: "DELETING", atMs: Date.now(), refusals: [] };
        return stateOf(seen.request);
    }

    async function round({ api }: Context): Promise<void> {
        const isFirst = !seen;
        let state = take(await (seen ? observeAgain({ api }, seen) : observe({ api }, name)));
        // That look may have come from a list.
        if (state && !isFirst && isDue(state)) state = take(await observe({ api }, name));
        if (!state || !seen) return;
        let operation;
        if (isDue(state)) {
            operation = await api.deleteRequest(name, !guard || isDead(seen)).catch(asOperation);
            asked = {
                state,
                atMs: Date.now(),
                operation: operation?.name,
                refusals: asked?.state === state ? asked.refusals : [],
            };
        } else if (asked?.operation) operation = await api.getOperation(asked.operation);
        if (asked && (operation?.done ?? true)) asked.operation = undefined;
        if (operation?.error) asked?.refusals.push(failureOf(operation.error));

        const refusals = asked?.state === state ? asked.refusals : [];
        const refusal = refusals.at(-1);
        if (refusal && (!mayPass(refusal) || (refusals.length >= MOST_REFUSALS && !PASSING.includes(state))))
            throw couldNot("delete", name, refusal, context.scrub);
        report(
            `Deleting in ${zoneOf(name)}: ${state}${refusal ? `; refused with ${context.scrub(refusal.message)}` : ""}`,
        );
    }

    const ending = await poll(context, round, () => ({ done: !seen?.request, slowestMs: 3000, deadlineMs })).catch(
        (error: unknown) => Promise.reject(couldNot("delete", name, error, context.scrub)),
    );
    const refusal = asked?.refusals.at(-1);
    if (ending !== "done")
        throw joined(
            new Failure(ending, deleteUnfinished(name, seen, ending === "timeout")),
            !!refusal && couldNot("delete", name, refusal, context.scrub),
        );
    if (asked) report(`Deleted in ${zoneOf(name)}`);
}
