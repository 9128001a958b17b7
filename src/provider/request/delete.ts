import type { Context } from "../context";
import { allOrFail } from "../poll";
import { remove } from "./step/remove";
import { evidenceOf } from "./survey/ownership";
import type { State } from "./state/state";

/** When a resource asked for its requests, or adopted one. */
const takenMs = ({ history }: State): number => Math.max(history.adoptedMs, history.queuedMs ?? 0);

export async function deleteRequests(context: Context, state: State): Promise<void> {
    const { inputs, history, records } = state;
    // `--replace` skips the diff.
    context.states.set(inputs.claim.id, state);
    // A queued request cannot be relabelled, and may show no label, so only the stack shows that another resource has it.
    const stack = history.ran || records.length === 0 ? undefined : await context.readStack();
    const all = [...context.states.values(), ...(stack?.states ?? [])];
    const evidence = { ...evidenceOf(state), outrankedBy: all.filter((other) => takenMs(other) > takenMs(state)) };
    await allOrFail(records.map((record) => remove(context, record, evidence)));
}
