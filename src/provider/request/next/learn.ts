/** Brings a state up to date with a survey: what has arrived, died, gone or won, and so what is no longer wanted. */
import cloneDeep from "lodash/cloneDeep";
import omit from "lodash/omit";
import sortBy from "lodash/sortBy";
import uniq from "lodash/uniq";
import { isTransient } from "../../../client/failure";
import { locationOf } from "../../../client/names";
import { planNamed } from "../state/begin";
import { statusOf, WAITING_FOR_QUOTA } from "../state/status";
import { heldFindings, leaderOf, type Finding } from "../survey/finding";
import { attemptAt, draftAttempt, recordAt, type Draft, type Situation } from "./situation";
import { meetUnrecorded } from "./takeOver";
import { forgetDoubted, meetKnown, meetOwn, noteResubmissions, reidentify } from "./records";
import { markLosers, noteDropOuts, noteFailedRace, noteFinished, noteQuota, noteWinner } from "./standings";

/** Writes the outputs, and what a later wait must know of this one. */
function summarize(draft: Draft): void {
    const { state, survey } = draft;
    const { history, progress, status } = state;
    const held = heldFindings(state, survey);
    const order = held.map(({ name }) => name);
    state.records = sortBy(state.records, ({ name, released }) => (released ? Infinity : order.indexOf(name)));

    function isOpen({ name, failure }: Finding): boolean {
        const { unwantedMs, submission } = attemptAt(draft, name);
        // Google may make a request in spite of its refusal, and show it late.
        const mayShowLate = !history.ran && !!submission?.refusal && submission.refusal.kind !== "exists";
        return !!failure || unwantedMs !== undefined || mayShowLate;
    }
    const open = survey.findings.filter((it) => !recordAt(draft, it.name) && isOpen(it));
    history.unsearched = uniq(open.map(({ name }) => locationOf(name)));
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

    // First the names that the state knows.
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

    // Then the requests that the search has found.
    const unrecorded = readable().filter(({ name }) => !recordAt(draft, name) && !attemptAt(draft, name).submission);
    for (const finding of unrecorded) meetUnrecorded(draft, finding);
    const taken = unrecorded.filter(({ name }) => recordAt(draft, name)).map((it) => reidentify(draft, it));
    noteFinished(draft);
    markLosers(draft);
    for (const finding of taken) if (finding.owner === "ours") meetOwn(draft, finding);

    // Then the race as a whole.
    noteWinner(draft);
    markLosers(draft);
    noteDropOuts(draft, before);
    noteQuota(draft);
    summarize(draft);
    return draft;
}
