/** What each of Pulumi's calls does with the step: takes it again and again, until it is done or fails. */
import type { Failure } from "../../../client/failure";
import { pause } from "../../../client/limits";
import type { Context } from "../../context";
import { progressReporter } from "../../poll";
import { joined, unpatched } from "../messages";
import { unfinishedDelete } from "../next/cancellation";
import { noTpu, statusLine } from "../next/explain";
import { contenders } from "../next/race";
import type { State } from "../state/state";
import { act, step, type Look, type Step } from "./step";

/** How a create or an update ended. A failure comes with a state whenever a request exists, or may. */
export type Outcome = { state: State; failure?: undefined } | { state?: State; failure: Failure };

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
    for (let last = await act(context, first); ; last = await step(context, last.state, last)) {
        const { situation, next } = last;
        const line = next.action === "patch" ? "Updating the nodes" : statusLine(situation, next.cancellations);
        if (line && next.action !== "submit") report(line);
        if (next.action === "done") return { last };
        if (next.action === "fail") return { last, failure: next.failure };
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
