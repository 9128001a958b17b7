/** Brings a state up to date with a survey: what has arrived, died, gone or won, and so what is no longer wanted. */
import cloneDeep from "lodash/cloneDeep";
import isEmpty from "lodash/isEmpty";
import omit from "lodash/omit";
import sortBy from "lodash/sortBy";
import union from "lodash/union";
import without from "lodash/without";
import { Failure, isTransient } from "../../../client/failure";
import { locationOf, zoneOf } from "../../../client/names";
import { workersOf } from "../../../client/workers";
import { condition, died, faultFrom, nameTaken, notOurs, takenOver } from "../messages";
import { isFinished, runEndMs } from "../plan/finished";
import { entryIds } from "../plan/inPlace";
import { chipsOf, type Plan } from "../plan/plan";
import { settingsOf } from "../plan/settings";
import { isDeleting, planNamed, plansOf, type Waiting } from "../state/begin";
import type { History } from "../state/state";
import { statusOf, WAITING_FOR_QUOTA } from "../state/status";
import { findingFor, heldFindings, leaderOf, ownPart, type Finding } from "../survey/finding";
import { evidenceOf, isSuccessor, ownerOf, recordFrom, tokenOf, tokensShown } from "../survey/ownership";
import { hasAllNodes, isDead, isGranted, isIn, type Observation } from "../survey/readiness";
import { followDeletion } from "./cancellation";
import { contenders, isTransientFault, joiningPlans, winnerOf } from "./race";
import { attemptAt, draftAttempt, recordAt, setRecord, type Draft, type Situation } from "./situation";
import { followSubmission, isUnderWay } from "./submission";
import { meetUnrecorded } from "./takeOver";

export const labelOf = ({ name, choice }: Plan): string => zoneOf(name) + (choice ? ` (fallback ${choice})` : "");

/** What a request of ours adds to the history. A refresh learns this much too. */
export function historyAfter(state: Waiting, seen: Observation): History {
    const { history, status, inputs } = state;
    const tokens = without(tokensShown(seen), tokenOf(inputs.claim.id));
    const shown = (["labels", "metadata"] as const).filter((field) => seen.nodes.some((it) => !isEmpty(it[field])));
    // A repaired slice may come back as the request first described it.
    const hasNewNode = !hasAllNodes(seen) || seen.nodes.some(({ id }) => !status.nodes.some((it) => it.id === id));
    const plan = history.ran && seen.name === status.name && isGranted(seen) && planNamed(state, seen.name);
    const entries = plan && hasNewNode ? union(entryIds(plan), history.removedEntries) : [];
    return {
        ...history,
        formerTokens: tokens.length > 0 ? union(history.formerTokens, tokens) : history.formerTokens,
        nodesShow: union(history.nodesShow, shown),
        pendingEntries: union(history.pendingEntries, entries),
    };
}

function markUnwanted(draft: Draft, name: string): void {
    draftAttempt(draft, name).unwantedMs ??= draft.nowMs;
}

function meetOwn(draft: Draft, finding: Finding): void {
    const { name, live } = finding;
    const { state, nowMs } = draft;
    const [attempt, record] = [draftAttempt(draft, name), recordAt(draft, name)];
    const { submission } = attempt;
    const isKnown = !!(attempt.seen ?? submission) || !!finding.origin;
    setRecord(draft, name, recordFrom(live, record));
    state.history = historyAfter(state, live);
    // It may be an earlier run's, which did not show yet when the zone was searched.
    const plan = submission?.refusal?.kind === "exists" && planNamed(state, name);
    if (plan) state.history.pendingEntries = union(state.history.pendingEntries, entryIds(plan));
    if (submission) submission.refusal = undefined;

    if (state.history.ran)
        attempt.tolerated ??= { workers: state.status.workers.length, unusable: isIn(live, "unusable") };
    if (attempt.seen?.condition !== condition(live)) attempt.seen = { condition: condition(live), sinceMs: nowMs };
    if (isGranted(live)) attempt.grantedMs ??= nowMs;
    if (attempt.unwantedMs !== undefined) return followDeletion(draft, finding);

    if (!isDead(live)) attempt.failure = undefined;
    // A request that was dead before this wait makes way for a new one. One that dies during the wait has failed.
    else if (!isKnown && !state.history.ran) markUnwanted(draft, name);
    // The reason for a preemption arrives with SUSPENDED.
    else if (!isIn(live, "suspending") || !isKnown)
        attempt.failure ??= faultFrom(died(live, draft.scrub, nowMs), live.request?.state?.failedData?.error);
}

/** Nothing of ours is under a name that is on record, or that this wait has used. */
function meetAbsent(draft: Draft, { name, owner }: Finding): void {
    const { history, progress, records } = draft.state;
    const [attempt, record] = [draftAttempt(draft, name), recordAt(draft, name)];
    const { submission, seen, unwantedMs, deletion } = attempt;
    if (owner ? submission?.operation : isUnderWay(draft, name)) return;

    const refusal = owner ? undefined : submission?.refusal;
    const isWinner = history.ran && unwantedMs === undefined && record === records[0];
    // A create that got no answer may still arrive, and a TPU that has run stays on record until it is replaced.
    if (!isWinner && !(isTransientFault(refusal) && unwantedMs === undefined)) setRecord(draft, name, undefined);
    if (unwantedMs !== undefined) {
        if (owner && record && !deletion)
            draft.notes.push({ level: "warning", text: owner === "otherClaim" ? takenOver(name) : notOurs(name) });
        progress.attempts[name] = { failure: attempt.failure };
    } else if (owner === "otherClaim" && record && !record.unanswered)
        attempt.failure ??= faultFrom(new Failure("conflict", takenOver(name)));
    else if (owner && submission && !seen) attempt.failure ??= faultFrom(nameTaken(name, owner));
    else if (isWinner || seen || submission)
        attempt.failure ??= refusal ?? faultFrom(died({ name, nodes: [] }, draft.scrub, draft.nowMs));
}

/** Asks the ownership rule again, after a change of the name's record. */
function reidentify(draft: Draft, finding: Finding): Finding {
    const owner = finding.live.request && ownerOf(finding.live, evidenceOf(draft.state, finding.name));
    draft.survey.findings = draft.survey.findings.map((it) => (it === finding ? { ...it, owner } : it));
    return { ...finding, owner };
}

function meetKnown(draft: Draft, given: Finding): void {
    const { name } = given;
    const before = recordAt(draft, name);
    followSubmission(draft, given);
    const finding = recordAt(draft, name) === before ? given : reidentify(draft, given);
    const { submission, unwantedMs } = attemptAt(draft, name);
    if (finding.owner === "unproven") return;
    if (finding.owner !== "ours") return meetAbsent(draft, finding);
    if (before ?? submission) meetOwn(draft, finding);
    else if (unwantedMs !== undefined) followDeletion(draft, finding);
}

/** A step has submitted again after a release, and was killed before it was saved. The new request is wanted. */
function noteResubmissions(draft: Draft): void {
    const { state, survey } = draft;
    for (const record of isDeleting(state) ? [] : state.records) {
        const { name, live, owner, failure } = findingFor(survey, record.name);
        if (!record.released || failure || owner !== "ours" || !isSuccessor(live, record)) continue;
        setRecord(draft, name, recordFrom(live));
        // An update starts afresh, and has marked the request as unwanted only if its edit makes the request unfit.
        if (state.progress.purpose !== "update") delete state.progress.attempts[name];
    }
}

/** With `adopt: true`, an update forgets the record of a request in doubt, and then adopts the request. */
function forgetDoubted(draft: Draft): void {
    const { state, survey } = draft;
    if (state.progress.purpose !== "update" || !state.inputs.args.adopt) return;
    for (const { name, owner, failure } of heldFindings(state, survey)) {
        if (failure || owner !== "unproven" || state.progress.attempts[name]) continue;
        Object.assign(state.history, { ran: false, runEndMs: undefined });
        setRecord(draft, name, undefined);
    }
}

/** Makes a request the TPU. Every other request has lost. */
function decideRace(draft: Draft, winner: string): void {
    const { state } = draft;
    state.history.ran = true;
    state.records = sortBy(state.records, ({ name }) => name !== winner);
}

/** A request that ended before this wait, and is not to be asked for again, decides the race too. */
function noteFinished(draft: Draft): void {
    const { state, survey, nowMs } = draft;
    const [leader] = heldFindings(state, survey);
    if (!leader || leader.failure || state.history.ran || isDeleting(state)) return;
    const { seen, submission } = attemptAt(draft, leader.name);
    if (!seen && !submission && isFinished(state.inputs.args, ownPart(leader), state.history, nowMs))
        decideRace(draft, leader.name);
}

/** If all requests of a race have failed since its last wait, the next fallback need not wait for its time. */
function noteFailedRace({ state, survey }: Draft): void {
    const held = heldFindings(state, survey);
    const hasFailed = held.length > 0 && held.every((it) => !it.failure && isDead(ownPart(it)));
    if (!hasFailed || state.history.ran || held.some(({ name }) => state.progress.attempts[name])) return;
    const choices = held.map(({ name }) => planNamed(state, name)?.choice ?? 0);
    state.history.reachedChoice = Math.max(...choices, state.history.reachedChoice ?? 0) + 1;
}

function markLosers(draft: Draft): void {
    const { state } = draft;
    const { ran } = state.history;
    const isOver = isDeleting(state) || !!state.progress.timeout;
    for (const [index, { name, released }] of state.records.entries())
        if (isOver || released || (ran ? index > 0 : !planNamed(state, name))) markUnwanted(draft, name);
    // A submission that has no record yet is not tried again.
    for (const [name, { submission, failure }] of Object.entries(state.progress.attempts))
        if ((isOver || ran) && submission && !failure && !recordAt(draft, name)) markUnwanted(draft, name);
}

function noteWinner(draft: Draft): void {
    const { state, survey } = draft;
    const winner = winnerOf(draft);
    if (!winner) return;
    const { live } = findingFor(survey, winner.name);
    if (!isIn(live, "ready") && settingsOf(state.inputs.args).waitFor === "accepted") return;
    decideRace(draft, winner.name);
    state.history.runEndMs ??= runEndMs(winner.body, live);
    draftAttempt(draft, winner.name).tolerated ??= { workers: live.nodes.flatMap(workersOf).length, unusable: false };
}

/** While the race goes on, a request that has died is deleted at once: it holds quota, and may have slices that run. */
function noteDropOuts(draft: Draft, before: Situation): void {
    if (contenders(draft).length + joiningPlans(draft).length === 0) return;
    for (const plan of plansOf(draft.state)) {
        const { failure } = attemptAt(draft, plan.name);
        if (!failure) continue;
        if (!attemptAt(before, plan.name).failure)
            draft.notes.push({ level: "warning", text: `${labelOf(plan)} drops out of the race. ${failure.message}` });
        if (findingFor(draft.survey, plan.name).owner === "ours") markUnwanted(draft, plan.name);
    }
}

/** Under `onQuota: "wait"`, a refusal for quota that others are using is no failure. */
function noteQuota(draft: Draft): void {
    const { state, nowMs } = draft;
    const [plan] = plansOf(state);
    const quota = plan && attemptAt(draft, plan.name).failure?.quota;
    if (!plan || !quota || state.history.ran || settingsOf(state.inputs.args).onQuota !== "wait") return;
    const needed = quota.name?.startsWith("TPU") ? chipsOf(plan.body) : 1;
    if ((quota.limit ?? Infinity) < needed) return;
    state.history.quota ??= { ...quota, refusedMs: nowMs };
    if (recordAt(draft, plan.name)) markUnwanted(draft, plan.name);
}

/** Writes the outputs, and what a later wait must know of this one. */
function summarize(draft: Draft): void {
    const { state, survey } = draft;
    const { history, progress, status } = state;
    const held = heldFindings(state, survey);
    const order = held.map(({ name }) => name);
    state.records = sortBy(state.records, ({ name, released }) => (released ? Infinity : order.indexOf(name)));

    const isOpen = ({ name, failure }: Finding): boolean =>
        !!failure || attemptAt(draft, name).unwantedMs !== undefined;
    const open = survey.findings.filter((it) => !recordAt(draft, it.name) && isOpen(it));
    history.unsearched = union(open.map(({ name }) => locationOf(name)));
    history.needsSearch = undefined;
    if (held.some(({ name }) => attemptAt(draft, name).unwantedMs === undefined)) history.quota = undefined;
    history.awaitsSubmission = !!history.quota || (history.awaitsSubmission && held.length === 0) || undefined;
    // The queue's limit does not run while requests are cleared away to make room.
    const attempts = Object.values(progress.attempts);
    if (attempts.some((it) => it.unwantedMs !== undefined && !it.failure) && !attempts.some((it) => it.submission))
        progress.startMs = draft.nowMs;

    if (held[0]?.failure && !held[0].live.request) return;
    const leader = leaderOf(state, survey);
    const earlier = leader.name === status.name && held.length > 0 && !attemptAt(draft, leader.name).submission;
    const body = planNamed(state, leader.name)?.body;
    state.status = statusOf(leader, draft.scrub, earlier ? status.createTime : "", body);
    if (history.quota) state.status.state = WAITING_FOR_QUOTA;
}

/** The situation as it is after its survey. The given one is not changed. */
export function learn(before: Situation): Draft {
    const { history, progress } = before.state;
    const draft: Draft = {
        ...before,
        survey: { ...before.survey },
        state: {
            ...before.state,
            history: { ...history },
            progress: { ...cloneDeep(omit(progress, "defaults")), defaults: progress.defaults },
        },
        notes: [],
    };
    const readable = (): Finding[] => draft.survey.findings.filter(({ failure }) => !failure);
    const isKnown = (name: string): boolean => !!(recordAt(draft, name) ?? draft.state.progress.attempts[name]);

    noteResubmissions(draft);
    forgetDoubted(draft);
    noteFinished(draft);
    noteFailedRace(draft);
    markLosers(draft);
    for (const { name, failure } of draft.survey.findings.filter(({ name }) => isKnown(name))) {
        const attempt = draftAttempt(draft, name);
        attempt.denials = failure ? (attempt.denials ?? 0) + (isTransient(failure) ? 0 : 1) : undefined;
    }
    for (const finding of readable()) if (isKnown(finding.name)) meetKnown(draft, finding);

    const unrecorded = readable().filter(({ name }) => !recordAt(draft, name) && !attemptAt(draft, name).submission);
    for (const finding of unrecorded) meetUnrecorded(draft, finding);
    const taken = unrecorded.filter(({ name }) => recordAt(draft, name)).map((it) => reidentify(draft, it));
    noteFinished(draft);
    markLosers(draft);
    for (const finding of taken) if (finding.owner === "ours") meetOwn(draft, finding);

    noteWinner(draft);
    markLosers(draft);
    noteDropOuts(draft, before);
    noteQuota(draft);
    summarize(draft);
    return draft;
}
