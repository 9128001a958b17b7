import type { Context } from "../context";
import { newState, withPurpose } from "./state/begin";
import type { Inputs } from "./state/state";
import { stateToStore, stepUntilDone, type Outcome } from "./step/loop";
import { look } from "./step/step";

export async function create(context: Context, inputs: Inputs): Promise<Outcome> {
    const isReplacement = context.states.has(inputs.claim.id);
    const state = withPurpose(newState(inputs, Date.now()), "create");
    const { last, failure } = await stepUntilDone(context, await look(context, state));
    // A create that lost its name to a stranger leaves an empty state, by which the claim knows that the request is not ours.
    const { survey, state: ended } = last.situation;
    const isNameLost = survey.findings.some(
        (it) => it.owner === "stranger" && ended.progress.attempts[it.name]?.submission,
    );
    // So does a replacement. Without it, engine 3.125 drops the resource on its next try, and then refuses the stack,
    // because the resource's dependents point at nothing.
    if (failure && last.state.records.length === 0 && !isReplacement && !isNameLost) return { failure };
    const stored = stateToStore(context, last);
    return failure ? { state: stored, failure } : { state: stored };
}
