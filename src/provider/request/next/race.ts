/**
 * Which requests are still in the race, which may join it, and which has won. One zone is a race of one request.
 * A request wins when it is ready, which means:
 *
 * 1. the request is ACTIVE,
 * 2. each of its nodes is READY, and reports no bad health, and
 * 3. each node lists all of its workers, with external addresses if it asked for them.
 */
import { Failure } from "../../../client/failure";
import { locationOf, zoneOf } from "../../../client/names";
import { workersOf } from "../../../client/workers";
import { unreadable } from "../messages";
import type { Plan } from "../plan/plan";
import { defaultQueueDeadline, joinMs } from "../plan/queueTimes";
import { MINUTE_MS, PROVISIONING_LIMIT_MS, queueLimitMs, settingsOf } from "../plan/settings";
import { plansOf } from "../state/begin";
import type { Fault } from "../state/progress";
import { findingFor, ownPart, type Finding } from "../survey/finding";
import { hasAddresses, hasAllNodes, isDead, isGranted, isIn } from "../survey/readiness";
import { attemptAt, mayRetry, recordAt, type Situation } from "./situation";

/** Our table of workers may be wrong. A healthy node whose list stays the same for this long has listed them all. */
const SETTLE_MS = 10 * MINUTE_MS;

export const isTransientFault = (fault?: Fault): boolean =>
    !!fault && ["unavailable", "internal", "rateLimit"].includes(fault.kind);

/** Nothing shows yet whose the request is, but its nodes may. Watching it changes nothing. */
function awaitsProof({ state }: Situation, { live }: Finding): boolean {
    if (settingsOf(state.inputs.args).waitFor === "accepted") return isIn(live, "creating");
    return !isDead(live) && !hasAllNodes(live);
}

/** The plans whose request exists or is being submitted, and may still give a TPU. */
export function contenders(situation: Situation): Plan[] {
    return plansOf(situation.state).filter(({ name }) => {
        const { submission, failure, unwantedMs } = attemptAt(situation, name);
        const finding = findingFor(situation.survey, name);
        if (failure || unwantedMs !== undefined || !(submission ?? recordAt(situation, name))) return false;
        const isFollowed = !!submission?.operation || !!finding.failure;
        return finding.owner !== "unproven" || isFollowed || awaitsProof(situation, finding);
    });
}

/** Why nothing may be submitted in a location: a request there could not be found again, or may exist already. */
export function obstacleIn(situation: Situation, location: string): Failure | undefined {
    const { state, survey, scrub } = situation;
    const { locations, unlistable } = state.inputs.claim;
    if (!locations.includes(location))
        return new Failure("other", unlistable[location] ?? `The claim lacks ${location}.`);
    const isSearched = (name: string): boolean => !recordAt(situation, name) && !attemptAt(situation, name).submission;
    const unread = survey.findings.find((it) => it.failure && locationOf(it.name) === location && isSearched(it.name));
    return unread && unreadable(location, unread.failure, scrub);
}

/** The plans under whose name this wait has neither found nor tried anything. */
export function untriedPlans(situation: Situation): Plan[] {
    return plansOf(situation.state).filter(({ name }) => {
        const { submission, failure } = attemptAt(situation, name);
        return !submission && !failure && !recordAt(situation, name);
    });
}

/** The plans that may still be submitted. None may while a request has been granted. */
function openPlans(situation: Situation): Plan[] {
    const { state, survey } = situation;
    const isOneGranted = contenders(situation).some(({ name }) => isGranted(ownPart(findingFor(survey, name))));
    if (state.history.ran || isOneGranted) return [];
    return untriedPlans(situation).filter(({ name }) => !obstacleIn(situation, locationOf(name)));
}

/** The plans that join the race now: their `after` has passed, or all earlier choices have failed. */
export function joiningPlans(situation: Situation): Plan[] {
    const { inputs, history } = situation.state;
    const open = openPlans(situation);
    const first = Math.min(...[...open, ...contenders(situation)].map(({ choice = 0 }) => choice));
    const times = { ...history, queuedMs: history.queuedMs ?? situation.nowMs };
    return open.filter(({ choice }) => choice === first || joinMs(inputs.args, times, choice) <= situation.nowMs);
}

/** The plans whose create met an outage or a rate limit, and has made no request. */
export function plansToRetry(situation: Situation): Plan[] {
    const { survey } = situation;
    return contenders(situation).filter(({ name }) => {
        const { submission } = attemptAt(situation, name);
        const isDue = !!submission && mayRetry(situation, submission.sentMs);
        return isDue && isTransientFault(submission.refusal) && !findingFor(survey, name).live.request;
    });
}

const settledMs = (situation: Situation, name: string): number =>
    (attemptAt(situation, name).seen?.sinceMs ?? situation.nowMs) + SETTLE_MS * situation.pollScale;

function hasWon(situation: Situation, { name }: Plan): boolean {
    const finding = findingFor(situation.survey, name);
    const { tolerated } = attemptAt(situation, name);
    const seen = ownPart(finding);
    if (finding.failure) return false;
    if (settingsOf(situation.state.inputs.args).waitFor === "accepted") return isIn(seen, "queued") || isGranted(seen);
    if (!isIn(seen, "incomplete")) return isIn(seen, "ready") || (isIn(seen, "unusable") && !!tolerated?.unusable);
    const isSettled =
        seen.nodes.flatMap(workersOf).length === tolerated?.workers || situation.nowMs >= settledMs(situation, name);
    return isSettled && seen.nodes.every((node) => hasAddresses(node, 1));
}

/** Of several that are ready, the earliest in the list. */
export const winnerOf = (situation: Situation): Plan | undefined =>
    contenders(situation).find((plan) => hasWon(situation, plan));

function deadlineOf(situation: Situation, plan: Plan): number {
    const { inputs, history, progress } = situation.state;
    const seen = ownPart(findingFor(situation.survey, plan.name));
    const { grantedMs } = attemptAt(situation, plan.name);
    if (isIn(seen, "incomplete")) return settledMs(situation, plan.name);
    if (grantedMs !== undefined && !isIn(seen, "queued")) return grantedMs + PROVISIONING_LIMIT_MS;
    const limitMs = queueLimitMs(inputs.program);
    if (limitMs) return progress.startMs + limitMs;
    const fromMs = Math.max(progress.startMs, joinMs(inputs.args, history, plan.choice));
    return defaultQueueDeadline(seen.request ?? plan.body, fromMs);
}

/** When the wait for a winner runs out. Outside Pulumi's calls it never does. */
export function raceDeadlineMs(situation: Situation): number {
    if (!situation.state.progress.purpose) return Infinity;
    return Math.max(...[...contenders(situation), ...openPlans(situation)].map((plan) => deadlineOf(situation, plan)));
}

export const labelOf = ({ name, choice }: Plan): string => zoneOf(name) + (choice ? ` (fallback ${choice})` : "");
