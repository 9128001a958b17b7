/** What each of Pulumi's calls does with the step: takes it again and again, until it is done or fails. */
import once from "lodash/once";
import type { Failure } from "../../../client/failure";
import { pause } from "../../../client/limits";
import { locationOf } from "../../../client/names";
import { tierOf } from "../../../client/requests";
import type { Context } from "../../context";
import { progressReporter } from "../../poll";
import { joined, unpatched } from "../messages";
import { unfinishedDelete } from "../next/cancellation";
import { noTpu, statusLine } from "../next/explain";
import { contenders } from "../next/race";
import { plansOf } from "../state/begin";
import type { State } from "../state/state";
import { findingFor } from "../survey/finding";
import { isIn } from "../survey/readiness";
import { ownHolders } from "./holders";
import { act, step, type Look, type Step } from "./step";

/** How a create or an update ended. A failure comes with a state whenever a request exists, or may. */
export type Outcome = { state: State; failure?: undefined } | { state?: State; failure: Failure };

/** A reservation with room grants a request sooner than this. */
const RESERVATION_MS = 60_000;

/** The locations in which a request for reserved chips is still queued, though it should not be. */
function lateReservations({ config }: Context, { situation }: Step): string[] {
    const { state, survey, nowMs } = situation;
    if (nowMs < state.progress.startMs + RESERVATION_MS * config.pollScale) return [];
    return plansOf(state)
        .filter(({ name, body }) => tierOf(body) === "reserved" && isIn(findingFor(survey, name).live, "queued"))
        .map(({ name }) => locationOf(name));
}

function interrupted({ situation: looked, next, state }: Step): Failure {
    const situation = {
        ...looked,
        state: { ...looked.state, ...state, progress: state.progress ?? looked.state.progress },
    };
    if (next.action === "patch") return unpatched(next.plan.name, "stopped");
    const deletes = next.cancellations.map(({ name }) => unfinishedDelete(situation, name, "stopped"));
    const isWaiting = contenders(situation).length > 0 && !situation.state.history.ran;
    return joined(
        ...deletes,
        (isWaiting || deletes.length === 0) && noTpu({ ...situation, nowMs: Date.now() }, "stopped"),
    );
}

/** Gives the last step, and the failure if there was one. A stop ends the loop, and every request keeps its place. */
export async function stepUntilDone(context: Context, first: Look): Promise<{ last: Step; failure?: Failure }> {
    const report = progressReporter(context);
    const nameHolders = once(async (locations: string[]) => {
        const text = await ownHolders(context, locations);
        if (text) context.say("warning", `The request still waits for its reservation. ${text}`);
    });
    for (let last = await act(context, first); ; last = await step(context, last.state, last)) {
        const { situation, next } = last;
        const line = next.action === "patch" ? "Updating the nodes" : statusLine(situation, next.cancellations);
        if (line && next.action !== "submit") report(line);
        if (next.action === "done") return { last };
        if (next.action === "fail") return { last, failure: next.failure };
        const reserved = lateReservations(context, last);
        if (reserved.length > 0) await nameHolders(reserved);
        const pauseMs = last.lookAgainMs - Date.now();
        if (pauseMs > 0) await pause(pauseMs, context.stop).catch(() => undefined);
        if (context.stop.aborted) return { last, failure: interrupted(last) };
    }
}

/** What Pulumi is to store of the last step. */
export function stateToStore(context: Context, { state }: Step): State {
    const stored = { ...state, progress: undefined };
    context.states.set(stored.inputs.claim.id, stored);
    return stored;
}
