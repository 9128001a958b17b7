import type { Context } from "../actions/context";
import { allOrFail } from "../actions/poll";
import { remove } from "../actions/remove";
import { compareTimes } from "../../client/requests";
import { subject } from "../rules/messages";
import { evidenceOf } from "../rules/ownership";
import type { RequestRecord, State } from "../rules/state";

export async function deleteRequests(context: Context, state: State): Promise<void> {
    const { inputs, history } = state;
    // `--replace` skips the diff.
    context.states.set(inputs.claim.id, state);
    // A queued request cannot be relabelled, so only the stack shows that another of its resources has adopted it.
    const stack = history.ran || state.records.length === 0 ? undefined : await context.readStack();
    const adopted = [...context.states.values(), ...(stack?.states ?? [])]
        .filter((other) => other.history.adoptedMs > history.adoptedMs)
        .flatMap(({ records }) => records);
    const isAdopted = ({ name, createTime }: RequestRecord): boolean =>
        adopted.some((other) => other.name === name && compareTimes(other.createTime, createTime) !== "different");
    await allOrFail(
        state.records.map(async (record) => {
            if (!isAdopted(record)) return remove(context, record, evidenceOf(state));
            context.say("info", `${subject(record.name)} now belongs to another resource of this stack, and stays.`);
        }),
    );
}
