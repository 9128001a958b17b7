import type { Context } from "../context";
import type { Props } from "../contract";
import { subject } from "../messages";
import { heldBy, openState } from "../state";
import { removeHeld } from "./attempt";
import { allOrFail } from "./remove";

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
