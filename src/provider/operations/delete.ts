import type { Context } from "../actions/context";
import type { Props } from "../../schema/contract";
import { subject } from "../rules/messages";
import { heldBy, openState } from "../rules/state";
import { removeHeld } from "../actions/attempt";
import { allOrFail } from "../actions/remove";

export async function deleteRequests(context: Context, outputs: Props): Promise<void> {
    const { tracker } = context;
    const stored = openState(outputs);
    // `--replace` skips the diff.
    tracker.inState.add(context.program.urn);
    if (stored.notes.empty) return;
    await allOrFail(
        heldBy(stored).map(async (held) => {
            if (tracker.holdersOf(held.name).some(({ was }) => was !== stored.claimId)) {
                return context.say(
                    "info",
                    `${subject(held.name)} now belongs to another resource of this stack, and stays.`,
                );
            }
            await removeHeld(context, held, stored);
            tracker.release(held.name, stored.claimId);
        }),
    );
}
