/** How the race stands after a survey: which request has won or ended, and which are no longer wanted. */
import sortBy from "lodash/sortBy";
import { workersOf } from "../../../client/workers";
import { isFinished, runEndMs } from "../plan/finished";
import { coresOf } from "../plan/plan";
import { showsOtherScript, STARTUP_ENTRIES } from "../plan/inPlace";
import { settingsOf } from "../plan/settings";
import { isDeleting, planNamed, plansOf } from "../state/begin";
import { findingFor, heldFindings, ownPart } from "../survey/finding";
import { isDead, isIn } from "../survey/readiness";
import { contenders, labelOf, joiningPlans, winnerOf } from "./race";
import { attemptAt, draftAttempt, markUnwanted, recordAt, type Draft, type Situation } from "./situation";

/** Makes a request the TPU. Every other request has lost. */
function decideRace(draft: Draft, winner: string): void {
    const { state } = draft;
    state.history.ran = true;
    state.records = sortBy(state.records, ({ name }) => name !== winner);
}

/** A request that ended before this wait, and is not to be asked for again, decides the race too. */
export function noteFinished(draft: Draft): void {
    const { state, survey, nowMs } = draft;
    const [leader] = heldFindings(state, survey);
    if (!leader || leader.failure || state.history.ran || isDeleting(state)) return;
    const { seen, submission } = attemptAt(draft, leader.name);
    if (!seen && !submission && isFinished(state.inputs.args, ownPart(leader), state.history, nowMs))
        decideRace(draft, leader.name);
}

/** If all requests of a race have failed since its last wait, the next fallback need not wait for its time. */
export function noteFailedRace({ state, survey }: Draft): void {
    const held = heldFindings(state, survey);
    const hasFailed = held.length > 0 && held.every((it) => !it.failure && isDead(ownPart(it)));
    if (!hasFailed || state.history.ran || held.some(({ name }) => state.progress.attempts[name])) return;
    const choices = held.map(({ name }) => planNamed(state, name)?.choice ?? 0);
    state.history.reachedChoice = Math.max(...choices, state.history.reachedChoice ?? 0) + 1;
}

export function markLosers(draft: Draft): void {
    const { state } = draft;
    const { ran } = state.history;
    const isOver = isDeleting(state) || !!state.progress.timeout;
    for (const [index, { name, released }] of state.records.entries())
        if (isOver || released || (ran ? index > 0 : !planNamed(state, name))) markUnwanted(draft, name);
    // A submission that has no record yet is not tried again.
    for (const [name, { submission, failure }] of Object.entries(state.progress.attempts))
        if ((isOver || ran) && submission && !failure && !recordAt(draft, name)) markUnwanted(draft, name);
}

export function noteWinner(draft: Draft): void {
    const { state, survey } = draft;
    const winner = winnerOf(draft);
    if (!winner) return;
    const { live } = findingFor(survey, winner.name);
    if (!isIn(live, "ready") && settingsOf(state.inputs.args).waitFor === "accepted") return;
    // The TPU has booted with the script that was submitted. Nobody has been given its addresses yet.
    const { ran, adoptedMs, pendingEntries } = state.history;
    const mayReset = !ran && adoptedMs === 0 && settingsOf(state.inputs.args).waitFor === "active";
    const isPending = pendingEntries.some((id) => STARTUP_ENTRIES.includes(id));
    if (mayReset && isPending && live.request && showsOtherScript(winner, live.request))
        state.history.needsReset = true;
    decideRace(draft, winner.name);
    state.history.runEndMs ??= runEndMs(winner.body, live);
    draftAttempt(draft, winner.name).tolerated ??= { workers: live.nodes.flatMap(workersOf).length, unusable: false };
}

/** While the race goes on, a request that has died is deleted at once: it holds quota, and may have slices that run. */
export function noteDropOuts(draft: Draft, before: Situation): void {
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
export function noteQuota(draft: Draft): void {
    const { state, nowMs } = draft;
    const [plan] = plansOf(state);
    const quota = plan && attemptAt(draft, plan.name).failure?.quota;
    if (!plan || !quota || state.history.ran || settingsOf(state.inputs.args).onQuota !== "wait") return;
    const needed = quota.name?.startsWith("TPU") ? coresOf(plan.body) : 1;
    if ((quota.limit ?? Infinity) < needed) return;
    state.history.quota ??= { ...quota, refusedMs: nowMs };
    if (recordAt(draft, plan.name)) markUnwanted(draft, plan.name);
}
