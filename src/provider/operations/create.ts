import type { Context } from "../actions/context";
import type { Props } from "../../schema/contract";
import { parseArgs } from "../../schema/schema";
import { claimDefaults } from "../rules/edit";
import { plansFor } from "../rules/plan";
import { statusOf } from "../rules/status";
import { toState, Unfinished } from "../rules/state";
import { acquire } from "../actions/acquire";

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
