import type { Context } from "../context";
import type { Props } from "../contract";
import { parseArgs } from "../input/schema";
import { claimDefaults } from "../request/edit";
import { plansFor } from "../request/plan";
import { statusOf } from "../request/status";
import { toState, Unfinished } from "../state";
import { acquire } from "./acquire";

/**
 * A replacement that fails with no request in hand still leaves a state, an empty one. Without it, engine 3.125 drops
 * the resource on its next try, and then refuses the stack, because the resource's dependents point at nothing.
 */
export async function create(context: Context, inputs: Props): Promise<Props> {
    const defaults = claimDefaults(inputs);
    try {
        return await acquire(context, inputs, defaults, [], {});
    } catch (error) {
        const [plan] = plansFor(parseArgs(inputs), defaults);
        if (error instanceof Unfinished || !plan || !context.tracker.inState.has(context.program.urn)) throw error;
        const status = statusOf({ name: plan.name, nodes: [] }, context.scrub);
        throw new Unfinished(context.describe(error), toState(inputs, status, { empty: true }));
    }
}
