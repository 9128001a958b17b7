/** Requests that the resource's state does not hold: left by an interrupted run, moved elsewhere, or never ours. */
import type { ClaimFacts } from "../../schema/contract";
import { untracked, unproven } from "../rules/messages";
import { evidenceOf, ownerOf, recordOf, unanswered, type Evidence, type Owner } from "../rules/ownership";
import { defaultsOf, plansFor, type Plan } from "../rules/plan";
import { isDead, isRunning, type Observation } from "../rules/readiness";
import { isReadable } from "../rules/stack";
import { newHistory, type State } from "../rules/state";
import type { Context } from "./context";
import { remove } from "./remove";

export interface Untracked {
    seen: Observation;
    evidence: Evidence;
    owner: Owner;
    /** A step of this stack may have left it. If not, it has left the state on purpose, as by `pulumi state move`. */
    isLeftOver: boolean;
    /** What the killed creates sent under its name, as far as their inputs can be read. */
    sent: Plan[];
}

export const holds = (state: State, seen: Observation): boolean =>
    state.records.some((record) => record.name === seen.name && ownerOf(seen, evidenceOf(state), record) === "ours");

export async function examine(context: Context, claim: ClaimFacts, seen: Observation): Promise<Untracked> {
    const stack = await context.readStack();
    const state = context.states.get(claim.id);
    const killed = (stack?.killedCreates ?? []).flatMap((inputs) => {
        const plans = inputs.claim.id === claim.id ? plansFor(inputs.args, defaultsOf(inputs.claim)) : [];
        return plans.filter(({ name }) => name === seen.name).map((plan) => ({ plan, inputs }));
    });
    // An update submits only until the TPU has run, and leaves no trace when it is killed.
    const mayBeSent = claim.names[seen.name] && (!stack || killed.length > 0 || state?.history.ran === false);
    const requestShowsLabel = state?.history.requestShowsLabel ?? false;
    const evidence: Evidence = { claimIds: [claim.id], history: { ...newHistory(), requestShowsLabel } };
    const others = [...context.states.values()].filter((other) => other !== state);
    const isHeld = [...others, ...(stack?.states ?? [])].some((other) => holds(other, seen));
    return {
        seen,
        evidence,
        owner: isHeld ? "otherClaim" : ownerOf(seen, evidence, mayBeSent ? unanswered(seen.name) : undefined),
        isLeftOver: killed.length > 0 || state !== undefined,
        sent: killed.every(({ inputs }) => isReadable(inputs)) ? killed.map(({ plan }) => plan) : [],
    };
}

/** No preview showed this delete, so a request that runs, or that may be wanted elsewhere, fails the step. */
export async function cancelUntracked(
    context: Context,
    { seen, evidence, owner, isLeftOver }: Untracked,
): Promise<void> {
    if (owner === "unproven") throw unproven(seen.name);
    const guard = (now: Observation): void => {
        if (isRunning(now) || (!isDead(now) && (!isLeftOver || context.program.retained))) throw untracked(now);
    };
    if (owner === "ours")
        await remove(context, recordOf(seen), evidence, context.config.deleteUntracked ? undefined : guard);
}
