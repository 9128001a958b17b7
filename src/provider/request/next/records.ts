/** What a survey shows of each name that is on record, or that this wait has used. */
import isEmpty from "lodash/isEmpty";
import union from "lodash/union";
import without from "lodash/without";
import { Failure } from "../../../client/failure";
import { condition, died, faultFrom, madeAgain, nameTaken, notOurs, takenOver } from "../messages";
import { entryIds } from "../plan/inPlace";
import { isDeleting, planNamed, type Waiting } from "../state/begin";
import type { History } from "../state/state";
import { findingFor, heldFindings, type Finding } from "../survey/finding";
import { evidenceOf, isSuccessor, ownerOf, recordFrom, tokenOf, tokensShown } from "../survey/ownership";
import { hasAllNodes, isDead, isGranted, isIn, type Observation } from "../survey/readiness";
import { followDeletion } from "./cancellation";
import { isTransientFault } from "./race";
import { attemptAt, draftAttempt, markUnwanted, recordAt, setRecord, type Draft } from "./situation";
import { followSubmission, isUnderWay } from "./submission";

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

/** The request under the name is ours. */
export function meetOwn(draft: Draft, finding: Finding): void {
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
        const ofStranger = draft.state.inputs.args.adopt && history.ran ? madeAgain : notOurs;
        if (owner && record && !deletion)
            draft.notes.push({ level: "warning", text: owner === "otherClaim" ? takenOver(name) : ofStranger(name) });
        progress.attempts[name] = { failure: attempt.failure };
    } else if (owner === "otherClaim" && record && !record.unanswered)
        attempt.failure ??= faultFrom(new Failure("conflict", takenOver(name)));
    else if (owner && submission && !seen) attempt.failure ??= faultFrom(nameTaken(name, owner));
    else if (isWinner || seen || submission)
        attempt.failure ??= refusal ?? faultFrom(died({ name, nodes: [] }, draft.scrub, draft.nowMs));
}

/** Asks the ownership rule again, after a change of the name's record. */
export function reidentify(draft: Draft, finding: Finding): Finding {
    const owner = finding.live.request && ownerOf(finding.live, evidenceOf(draft.state, finding.name));
    draft.survey.findings = draft.survey.findings.map((it) => (it === finding ? { ...it, owner } : it));
    return { ...finding, owner };
}

export function meetKnown(draft: Draft, given: Finding): void {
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
export function noteResubmissions(draft: Draft): void {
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
export function forgetDoubted(draft: Draft): void {
    const { state, survey } = draft;
    if (state.progress.purpose !== "update" || !state.inputs.args.adopt) return;
    for (const { name, owner, failure } of heldFindings(state, survey)) {
        if (failure || owner !== "unproven" || state.progress.attempts[name]) continue;
        state.progress.mayNotSubmit ||= state.history.ran;
        Object.assign(state.history, { ran: false, runEndMs: undefined });
        setRecord(draft, name, undefined);
    }
}
