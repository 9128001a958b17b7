/** The half that create and update share: search, wait, cancel the losers, patch, and say what the state is now. */
import { Failure } from "../../../client/failure";
import { workersOf } from "../../../client/workers";
import type { Candidate } from "./candidate";
import type { Context } from "../../context";
import { patchNodes } from "./patch";
import { allOrFail, formatWait } from "../../poll";
import type { Race } from "./race";
import { remove } from "./remove";
import { waitForGrant, type Known } from "./wait";
import * as messages from "../messages";
import { hasAllNodes, isDead, isIn } from "../survey/readiness";
import { isFinished, runEndMs, settingsOf } from "../plan/settings";
import type { State } from "../state/state";
import { statusOf } from "../state/status";

/** How a create or an update ended. A failure comes with a state whenever a request exists, or may. */
export type Outcome = { state: State; failure?: undefined } | { state?: State; failure: Failure };

async function cancelLosers(context: Context, race: Race): Promise<void> {
    await allOrFail(
        race.losers.map(async (loser) => {
            await remove(context, loser, race.evidence);
            race.losers = race.losers.filter((other) => other !== loser);
        }),
    );
}

const lookAfterRefusals = (context: Context, { candidates }: Race): Promise<unknown> =>
    Promise.all(candidates.map((candidate) => candidate.lookAfterRefusal(context)));

function nextStep({ candidates, inputs, evidence }: Race): string {
    const left = candidates.map(({ seen }) => seen).filter(({ request }) => request);
    const isUnsure = ({ record, seen }: Candidate): boolean => !!record && !seen.owner;
    if (left.length === 0) return candidates.some(isUnsure) ? messages.OUTCOME_UNKNOWN : "";
    if (left.some(hasAllNodes)) return messages.NEXT_UP_WAITS;
    if (!left.every(isDead)) return messages.NEXT_UP_RESUMES;
    return left.some((seen) => isFinished(inputs.args, seen, evidence.history))
        ? messages.NEXT_UP_KEEPS
        : messages.NEXT_UP_REPLACES;
}

async function awaitWinner(context: Context, race: Race, known: Known): Promise<Candidate> {
    const startMs = Date.now();
    const { ending, winner } = await waitForGrant(context, race, known);
    if (winner) return winner;
    const reasonOf = ({ failure, setbacks: [setback], seen }: Candidate): Failure[] => {
        if (failure) return [failure];
        const calls =
            setback && ending !== "stopped"
                ? [messages.couldNot(seen.request ? "read" : "submit", seen.name, setback, context.scrub)]
                : [];
        const waited = messages.stillWaiting(seen, formatWait(Date.now() - startMs));
        return ending === "done" ? calls : [new Failure(ending, waited), ...calls];
    };
    const reasons = [
        ...race.candidates.flatMap(reasonOf),
        ...race.plans.flatMap((plan) => race.obstacleTo(plan) ?? []),
    ];
    // A TPU that has run is waiting for a slice's repair, not for the queue, and is never given up for that.
    if (ending !== "timeout" || settingsOf(race.inputs.args).onTimeout === "keep" || race.evidence.history.ran)
        throw messages.joined(
            ending === "done" &&
                reasons.length > 1 &&
                (race.inputs.args.fallbacks ? "No choice was granted." : "No zone granted the request."),
            ...reasons,
            nextStep(race),
        );
    await lookAfterRefusals(context, race);
    const cancelling = race.candidates.map(async (candidate) => {
        if (candidate.record) await remove(context, candidate.record, race.evidence);
        race.candidates = race.candidates.filter((other) => other !== candidate);
    });
    throw messages.joined(
        ...reasons,
        await allOrFail(cancelling).then(
            () => messages.CANCELLED,
            (error: Error) => error,
        ),
    );
}

async function run(context: Context, race: Race, known: Known): Promise<void> {
    const { inputs, evidence } = race;
    const { history } = evidence;
    await race.search(context);
    const [found, ...others] = race.candidates;
    if (found && others.length === 0 && isFinished(inputs.args, found.seen, history)) return void (history.ran = true);
    if (found || race.due.length > 0) race.warnOfObstacles(context);

    const winner = await awaitWinner(context, race, known);
    await lookAfterRefusals(context, race);
    race.losers.push(...race.candidates.flatMap((other) => (other !== winner && other.record) || []));
    race.candidates = [winner];
    race.plans = [winner.plan];
    history.ran ||= isIn(winner.seen, "ready") || settingsOf(inputs.args).waitFor === "active";
    if (history.ran) history.runEndMs ??= runEndMs(winner.plan.body, winner.seen);
    // While the request is queued there is no node to patch, and the entries stay pending in the state.
    const mustPatch = hasAllNodes(winner.seen) && history.pendingEntries.length > 0;
    if (mustPatch || race.losers.length > 0) {
        await cancelLosers(context, race);
        if (mustPatch && winner.record) await patchNodes(context, winner.plan, winner.record, evidence);
        if (mustPatch) history.pendingEntries = [];
        // Both can take minutes, in which the TPU may die, and a patch may change its addresses.
        winner.distrustLists();
        await awaitWinner(context, race, { ...known, workers: winner.seen.nodes.flatMap(workersOf).length });
    }
    if (isIn(winner.seen, "unusable")) context.say("warning", messages.unusable(winner.seen));
    else if (history.ran && isIn(winner.seen, "incomplete"))
        context.say(
            "warning",
            `${messages.situation(winner.seen)} The node has not changed for ten minutes, so the TPU is accepted as it is.`,
        );
}

/** Gets the race's TPU. `earlier` is the state before an update. */
export async function acquire(context: Context, race: Race, earlier?: State, known: Known = {}): Promise<Outcome> {
    const failure = await run(context, race, known).catch((error: unknown) =>
        messages.explained(error, "A call to the TPU API failed with", context.scrub),
    );
    const { leader, candidates, losers, inputs, evidence } = race;
    const others = [...candidates.flatMap((other) => (other !== leader && other.record) || []), ...losers];
    if (!leader || (!leader.record && others.length === 0)) return { failure: failure ?? new Failure("other", "") };
    const { seen, record = { name: seen.name, createTime: "" } } = leader;
    const status = statusOf(
        seen,
        context.scrub,
        earlier?.status.name === seen.name ? earlier.status.createTime : "",
        leader.plan.body,
    );
    const state = { inputs, status, records: [record, ...others], history: evidence.history };
    context.states.set(inputs.claim.id, state);
    return failure ? { state, failure } : { state };
}
