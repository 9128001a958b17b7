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

export async function deleteRequests(context: Context, state: State): Promise<void> {
    // `--replace` skips the diff.
    context.states.set(state.inputs.claim.id, state);
    context.deleted.add(state);
    await deleteAll(context, withPurpose(waiting({ ...state, progress: undefined }, Date.now()), "delete"));
}
