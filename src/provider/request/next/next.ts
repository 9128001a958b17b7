/** The one decision: what to do next about a resource's requests. */
import { Failure } from "../../../client/failure";
import { ADOPTED_AND_GONE, CANCELLED, failureFrom, faultFrom, joined, NEEDS_INPUTS, NO_LONGER_FITS } from "../messages";
import { isFinished } from "../plan/finished";
import type { Plan } from "../plan/plan";
import { HOUR_MS, settingsOf } from "../plan/settings";
import { isDeleting, planNamed } from "../state/begin";
import type { Fault } from "../state/progress";
import { findingFor, heldFindings, ownPart } from "../survey/finding";
import { hasAllNodes, isGranted, isIn } from "../survey/readiness";
import { cancellationsOf, type Cancellation } from "./cancellation";
import { noTpu, reasonsOf, unsweptFailures } from "./explain";
import { contenders, joiningPlans, plansToRetry, raceDeadlineMs, winnerOf } from "./race";
import { attemptAt, isDenied, type Situation } from "./situation";

export type Action =
    | { action: "submit"; plans: Plan[] }
    /** With `timeout`, the wait has run out, and all of its requests are to go. */
    | { action: "cancel"; requests: Cancellation[]; timeout?: Fault }
    | { action: "patch"; plan: Plan }
    | { action: "wait" }
    /** `"finished"`: the TPU has ended, and is not asked for again. `"held"`: it is as far as `waitFor` asks. */
    | { action: "done"; outcome: "held" | "finished" | "waitsForQuota" | "deleted" }
    | { action: "fail"; failure: Failure };

export type Next = Action & {
    /** The requests that are no longer wanted, and not gone yet. */
    cancellations: Cancellation[];
    /** The longest pause before the next look, and when the present wait runs out. */
    slowestMs: number;
    deadlineMs: number;
};

const WAIT: Action = { action: "wait" };
const fail = (failure: Failure): Action => ({ action: "fail", failure });

/** The first row that holds decides. `docs/architecture.md` has the same rows. */
export function next(situation: Situation): Next {
    const { state, survey, nowMs } = situation;
    const { inputs, history, progress } = state;
    const cancellations = cancellationsOf(situation);
    // A request that has dropped out of a race holds up nothing while the race goes on.
    const isRaceOver = history.ran || !!progress.timeout || !!history.quota;
    const inTheWay = cancellations.filter(({ name }) => isRaceOver || !attemptAt(situation, name).failure);
    const toDelete = cancellations.filter(({ need }) => need === "delete");
    const stuck = [
        ...inTheWay.flatMap(({ need }) => (need instanceof Failure ? need : [])),
        ...unsweptFailures(situation),
    ];

    const [leader] = heldFindings(state, survey);
    const hasEnded =
        history.ran && !!leader && !leader.failure && !["otherClaim", "unproven"].includes(`${leader.owner}`);
    const running = contenders(situation);
    const isDoubtBilled = heldFindings(state, survey).some(
        ({ name, owner, live }) => owner === "unproven" && hasAllNodes(live) && !running.some((it) => it.name === name),
    );
    const toSubmit = [...joiningPlans(situation), ...plansToRetry(situation)];
    const winner = winnerOf(situation);
    // While the request is queued there is no node to patch, and the entries stay pending in the state.
    const isUnpatched =
        !!winner && history.pendingEntries.length > 0 && hasAllNodes(findingFor(survey, winner.name).live);
    const deadlineMs = raceDeadlineMs(situation);
    const isLate = nowMs >= deadlineMs;
    // A TPU that has run is waiting for a slice's repair, not for the queue, and is never given up for that.
    const cancelsWhenLate = settingsOf(inputs.args).onTimeout === "cancel" && !history.ran;
    const timeout = progress.timeout && failureFrom(progress.timeout);

    const table: [holds: boolean, action: () => Action][] = [
        [toDelete.length > 0, () => ({ action: "cancel", requests: toDelete })],
        [inTheWay.some(({ need }) => need === "wait"), () => WAIT],
        [stuck.length > 0, () => fail(joined(timeout ?? false, ...stuck))],
        [!!timeout, () => fail(joined(timeout ?? false, CANCELLED))],
        [isDeleting(state), () => ({ action: "done", outcome: "deleted" })],
        [
            hasEnded && isFinished(inputs.args, ownPart(leader), history, nowMs),
            () => ({ action: "done", outcome: "finished" }),
        ],
        [history.ran && !planNamed(state, state.status.name), () => fail(new Failure("invalid", NO_LONGER_FITS))],
        [
            !!history.abridged && (toSubmit.length > 0 || isUnpatched || (running.length === 0 && !leader)),
            () => fail(new Failure("invalid", NEEDS_INPUTS)),
        ],
        [isDoubtBilled, () => fail(noTpu(situation))],
        [toSubmit.length > 0 && !!progress.mayNotSubmit, () => fail(new Failure("other", ADOPTED_AND_GONE))],
        [toSubmit.length > 0, () => ({ action: "submit", plans: toSubmit })],
        [!!history.quota, () => ({ action: "done", outcome: "waitsForQuota" })],
        [isUnpatched, () => ({ action: "patch", plan: winner as Plan })],
        [!!winner, () => ({ action: "done", outcome: "held" })],
        [running.every(({ name }) => isDenied(attemptAt(situation, name))), () => fail(noTpu(situation))],
        [
            isLate && cancelsWhenLate,
            () => ({ action: "cancel", requests: [], timeout: faultFrom(joined(...reasonsOf(situation, "timeout"))) }),
        ],
        [isLate, () => fail(noTpu(situation, "timeout"))],
    ];
    const action = table.find(([holds]) => holds)?.[1]() ?? WAIT;

    if (inTheWay.length > 0)
        return {
            ...action,
            cancellations,
            slowestMs: 3000,
            deadlineMs: Math.max(...inTheWay.map((it) => it.deadlineMs)),
        };
    if (isUnpatched) return { ...action, cancellations, slowestMs: 3000, deadlineMs: nowMs + HOUR_MS };
    const isSoon = running
        .map(({ name }) => findingFor(survey, name).live)
        .some((it) => isGranted(it) || isIn(it, "suspending"));
    return { ...action, cancellations, slowestMs: isSoon ? 1500 : 24_000, deadlineMs };
}
