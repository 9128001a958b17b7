import type { Context } from "../context";
import { Race } from "./step/race";
import { tokenOf } from "./survey/ownership";
import { defaultsOf, plansFor } from "./plan/plan";
import { newHistory, type Inputs } from "./state/state";
import { statusOf } from "./state/status";
import { acquire, type Outcome } from "./step/acquire";

/**
 * A replacement that fails with no request in hand still leaves a state, an empty one. Without it, engine 3.125 drops
 * the resource on its next try, and then refuses the stack, because the resource's dependents point at nothing.
 */
export async function create(context: Context, inputs: Inputs): Promise<Outcome> {
    const { args, claim } = inputs;
    const plans = plansFor(args, { ...defaultsOf(claim), token: tokenOf(claim.id) });
    const replaced = context.states.get(claim.id);
    const history = {
        ...newHistory(),
        unsearched: claim.locations,
        requestShowsLabel: !!replaced?.history.requestShowsLabel,
    };
    const race = new Race(inputs, plans, { claimIds: [claim.id], history }, true);
    const outcome = await acquire(context, race);
    // A create that lost its name to a stranger leaves one too, by which the claim knows that the request is not its own.
    const isNameLost = race.candidates.some(({ seen }) => seen.owner === "stranger");
    if (outcome.state || !(replaced ?? isNameLost) || !plans[0]) return outcome;
    const status = statusOf({ name: plans[0].name, nodes: [] }, context.scrub, "", plans[0].body);
    return { ...outcome, state: { inputs, status, records: [], history } };
}
