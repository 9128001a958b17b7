/** What each request that is no longer wanted needs: a delete call, more time, or the user. */
import { Failure, failureOf, isTransient } from "../../../client/failure";
import { stateOf } from "../../../client/requests";
import type { Status } from "../../../client/types";
import { couldNot, deleteUnfinished, failureFrom, joined, unproven, untracked } from "../messages";
import type { Scrub } from "../messages";
import { deleteLimitMs } from "../plan/settings";
import { planNamed } from "../state/begin";
import type { Deletion } from "../state/progress";
import { findingFor, type Finding } from "../survey/finding";
import { isDead, isIn, isRunning } from "../survey/readiness";
import { attemptAt, draftAttempt, isDenied, mayRetry, recordAt, type Draft, type Situation } from "./situation";

/** A delete can be accepted and then do nothing. */
const STALL_MS = 60_000;
/** A delete sent in these is refused, and while SUSPENDING a forced one can wedge the request. */
const NO_DELETE_IN = ["CREATING", "SUSPENDING"];
/** In these a delete is expected to be refused for as long as they last. */
const REFUSED_IN = ["PROVISIONING", "DELETING"];
const MOST_REFUSALS = 3;
const FAILED_PRECONDITION = 9;

export interface Cancellation {
    name: string;
    need: "delete" | "wait" | Failure;
    /** Whether to delete the request's nodes too. */
    force: boolean;
    deadlineMs: number;
}

/** Google refuses a delete in the call or in its operation. */
export function refusalOf(name: string, status: Partial<Status>, scrub: Scrub): Deletion["refusals"][number] {
    const failure = failureOf(status);
    const { kind, message } = couldNot("delete", name, failure, scrub);
    return {
        kind,
        message,
        mayPass: kind === "wrongState" || status.code === FAILED_PRECONDITION || isTransient(failure),
    };
}

/** Notes what has become of the delete of a request that is still there. */
export function followDeletion(draft: Draft, { name, live, operation }: Finding): void {
    const attempt = draftAttempt(draft, name);
    if (attempt.deletion && operation?.done) {
        attempt.deletion.operation = undefined;
        if (operation.error) attempt.deletion.refusals.push(refusalOf(name, operation.error, draft.scrub));
    }
    if (isIn(live, "deleting") && attempt.deletion?.state !== "DELETING")
        attempt.deletion = { state: "DELETING", sentMs: draft.nowMs, refusals: [] };
}

/** No preview showed the delete of a request that the state does not hold. It stays if it runs, or may be wanted elsewhere. */
function mayGoUnasked({ state }: Situation, { name, live, origin }: Finding): boolean {
    if (isRunning(live)) return false;
    if (isIn(live, "failed", "deleting")) return true;
    if (isDead(live)) return !!origin?.isLeftOver || !!planNamed(state, name);
    return !!origin?.isLeftOver && !state.inputs.program.retained;
}

function needOf(situation: Situation, finding: Finding, isGuarded: boolean): Cancellation["need"] {
    const { name, live, owner, failure } = finding;
    const attempt = attemptAt(situation, name);
    const { deletion, submission } = attempt;
    if (failure) return isDenied(attempt) ? couldNot("delete", name, failure, situation.scrub) : "wait";
    // Its create is still under way.
    if (!live.request || (owner !== "ours" && submission?.operation)) return "wait";

    const state = stateOf(live.request);
    const hasStalled = !deletion || situation.nowMs >= deletion.sentMs + STALL_MS * situation.pollScale;
    // A request loses its nodes before it goes, and with them what showed that it is ours.
    if (owner !== "ours") return isIn(live, "deleting") || !hasStalled ? "wait" : unproven(name);
    if (isGuarded && !mayGoUnasked(situation, finding)) return untracked(live);

    const refusals = deletion?.state === state ? deletion.refusals : [];
    const refusal = refusals.at(-1);
    if (refusal && (!refusal.mayPass || (refusals.length >= MOST_REFUSALS && !REFUSED_IN.includes(state))))
        return failureFrom(refusal);
    if (!mayRetry(situation, attempt.unsentMs)) return "wait";
    const isDue = deletion ? deletion.state !== state || hasStalled : state !== "DELETING";
    return isDue && !NO_DELETE_IN.includes(state) ? "delete" : "wait";
}

/** Why a wait for a request's end is over, though the request is not gone. */
export function unfinishedDelete(situation: Situation, name: string, kind: "timeout" | "stopped"): Failure {
    const { live } = findingFor(situation.survey, name);
    const refusal = attemptAt(situation, name).deletion?.refusals.at(-1);
    const text = deleteUnfinished(name, live.request && live, kind === "timeout");
    return joined(new Failure(kind, text), !!refusal && failureFrom(refusal));
}

export function cancellationsOf(situation: Situation): Cancellation[] {
    const { state, survey, nowMs } = situation;
    return Object.entries(state.progress.attempts).flatMap(([name, { unwantedMs }]) => {
        if (unwantedMs === undefined) return [];
        const finding = findingFor(survey, name);
        const isHeld = !!recordAt(situation, name);
        if (!isHeld && !finding.live.request) return [];
        const isGuarded = !isHeld && !situation.deleteUntracked;
        const deadlineMs = state.progress.purpose ? unwantedMs + deleteLimitMs(state.inputs.program) : Infinity;
        const need = needOf(situation, finding, isGuarded);
        const isLate = nowMs >= deadlineMs && typeof need === "string";
        // Without force, a grant that comes between the look and the delete loses no TPU.
        const force = !isGuarded || isDead(finding.live);
        return { name, need: isLate ? unfinishedDelete(situation, name, "timeout") : need, force, deadlineMs };
    });
}
