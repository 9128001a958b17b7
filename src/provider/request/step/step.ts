/**
 * One step: survey, learn, decide, and do one thing. It never waits for the queue, and keeps nothing: all that the next
 * step needs is in the state that it returns. Whoever takes it must hold the stack's lock.
 */
import type { Failure } from "../../../client/failure";
import type { Context } from "../../context";
import { forOneRound, nextLookMs } from "../../poll";
import { hasNews } from "../next/change";
import { deliveryNotes, leftOutNotes } from "../next/explain";
import { learn } from "../next/learn";
import { next, type Next } from "../next/next";
import type { Draft } from "../next/situation";
import { released, waiting, type Waiting } from "../state/begin";
import type { State } from "../state/state";
import { leaderOf, type Survey } from "../survey/finding";
import type { Observation } from "../survey/readiness";
import { survey, type Surveyor } from "../survey/survey";
import { cancel } from "./cancel";
import { withHolders } from "./holders";
import { patch } from "./patch";
import { submit } from "./submit";

type Looker = Surveyor & Pick<Context, "scrub">;

/** What a look has found, and what is to be done about it. */
export interface Look {
    /** The state with what the survey showed, and the survey. */
    situation: Draft;
    next: Next;
    /** The request that the outputs describe. It has no `request` if it is gone, or not ours. */
    leader: Observation;
    /** The stored state is out of date, as after a grant or a repair, even if `next` has nothing to do. */
    hasNews: boolean;
    /** When to look again, as `Date.now()` counts. */
    lookAgainMs: number;
}

/** A look that has been acted on. `next` is what was done, or `fail` if that failed. */
export interface Step extends Look {
    /** The state to save, and to take the next step from. After `done` and `fail` it has no progress. */
    state: State;
}

/** A wait's last look is at its deadline. */
function whenToLook({ config }: Looker, { progress }: Waiting, { slowestMs, deadlineMs }: Next): number {
    return Math.min(nextLookMs(Date.now(), progress.actedMs, slowestMs, config.pollScale), deadlineMs);
}

/** Asks the table about a survey that has been made. */
export function decide(context: Looker, state: Waiting, found: Survey): Look {
    const { pollScale, deleteUntracked } = context.config;
    const { scrub } = context;
    const situation = learn({ state, survey: found, nowMs: found.startMs, pollScale, deleteUntracked, scrub });
    const action = next(situation);
    const leader = leaderOf(situation.state, situation.survey);
    return {
        situation,
        next: action,
        leader,
        hasNews: hasNews(state, situation.state, leader),
        lookAgainMs: whenToLook(context, state, action),
    };
}

const readerFor = (context: Looker, before?: Look): Looker =>
    before ? forOneRound(context, before.next.deadlineMs) : context;

/**
 * Changes nothing, and needs no lock. Given the look before it, it tries each call once, and shares its zone's lists with
 * other looks. A list may be old and lacks some fields, so a watcher leaves `before` out now and then.
 */
export async function look(context: Looker, given: State, before?: Look): Promise<Look> {
    const state = waiting(given, Date.now());
    return decide(context, state, await survey(readerFor(context, before), state, { last: before?.situation.survey }));
}

/** Does what a look that has just been made calls for. */
export async function act(given: Context, looked: Look): Promise<Step> {
    const { situation, next } = looked;
    const context = forOneRound(given, next.deadlineMs);
    const notes = [
        ...situation.notes,
        ...(next.action === "fail" || situation.state.progress.purpose === "sweep" ? [] : leftOutNotes(situation)),
        ...(next.action === "done" ? deliveryNotes(situation) : []),
    ];
    for (const { level, text } of notes) context.say(level, text);

    const going = (state: Waiting, atOnce = false): Step => ({
        ...looked,
        state,
        lookAgainMs: atOnce ? Date.now() : whenToLook(context, state, next),
    });
    const ended = (state: Waiting, failure?: Failure): Step => ({
        ...looked,
        next: failure ? { ...next, action: "fail", failure } : next,
        state: { ...state, progress: undefined },
    });
    switch (next.action) {
        case "submit":
            return going(await submit(context, situation.state, next.plans), true);
        case "cancel": {
            const state = await cancel(context, situation, next.requests, next.timeout);
            // A delete that cannot be sent must not keep the table's other rows from their turn.
            const isUnsent = next.requests.some(({ name }) => state.progress.attempts[name]?.unsentMs);
            return going(state, isUnsent || !!next.timeout);
        }
        case "patch": {
            const { state, failure } = await patch(context, situation.state, next.plan);
            return failure ? ended(state, failure) : going(state, !state.progress.patching);
        }
        case "wait":
            return { ...looked, state: situation.state };
        case "done":
            return ended(situation.state);
        case "fail":
            return ended(situation.state, await withHolders(context, situation.state, next.failure));
    }
}

/** `before` is the step before this one under the same lock. Without it, every name is read afresh. */
export async function step(context: Context, given: State, before?: Look): Promise<Step> {
    const state = waiting(given, Date.now());
    const last = await survey(readerFor(context, before), state, { last: before?.situation.survey });
    const first = decide(context, state, last);
    // A list may be old, so nothing is cancelled, and no wait ends, on the word of a list.
    const isFinal = ["cancel", "done", "fail"].includes(first.next.action);
    if (!isFinal || !last.findings.some(({ mayBeStale }) => mayBeStale)) return act(context, first);
    const confirmed = await survey(readerFor(context, before), state, { last, confirm: true });
    return act(context, decide(context, state, confirmed));
}

/**
 * Gives a TPU up, whatever its health, so that later steps submit afresh. It sends the deletes that Google would take
 * now, and never submits: the state that it returns must be saved first, so that a kill leaves something to search by.
 */
export async function release(context: Context, state: State): Promise<Step> {
    const looked = await look(context, released(state, Date.now()));
    if (looked.next.action !== "submit") return act(context, looked);
    return { ...looked, state: looked.situation.state, lookAgainMs: Date.now() };
}
