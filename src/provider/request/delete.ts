import unionBy from "lodash/unionBy";
import type { Context } from "../context";
import { deleteLimitMs } from "./plan/settings";
import { waiting, withPurpose, type Waiting } from "./state/begin";
import type { State } from "./state/state";
import { stepUntilDone } from "./step/loop";
import { look } from "./step/step";

/** Takes steps from a state that wants no request, until none is left. */
export async function deleteAll(given: Context, state: Waiting): Promise<void> {
    const context = { ...given, api: given.api.limited({ deadlineMs: Date.now() + deleteLimitMs(given.program) }) };
    const { failure } = await stepUntilDone(context, await look(context, state));
    if (failure) throw failure;
}

/** `keep` submits only from a state that has not run. If it is killed then, Pulumi has no pending create to show for it. */
async function withUnsavedRequests(context: Context, state: State): Promise<State> {
    if (state.history.ran || state.history.abridged) return state;
    const { situation } = await look({ ...context, api: context.api.limited({ attempts: 2 }) }, state);
    const isOurs = (name: string): boolean =>
        situation.survey.findings.some((it) => it.name === name && it.owner === "ours");
    const found = situation.state.records.filter(({ name }) => isOurs(name));
    return { ...state, records: unionBy(found, state.records, "name") };
}

/** With `isReplace`, a create follows, which goes on with any request that the state lacks. */
export async function deleteRequests(context: Context, state: State, isReplace: boolean): Promise<void> {
    // `--replace` skips the diff.
    context.states.set(state.inputs.claim.id, state);
    context.deleted.add(state);
    const stored = { ...state, progress: undefined };
    const whole = isReplace ? stored : await withUnsavedRequests(context, stored);
    await deleteAll(context, withPurpose(waiting(whole, Date.now()), "delete"));
}
