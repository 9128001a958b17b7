/** Requests that the resource's state does not hold: left by an interrupted run, moved elsewhere, or never ours. */
import { locationOf } from "../../../client/names";
import type { ClaimFacts } from "../../../schema/contract";
import { isKnown } from "../../../schema/json";
import { namesUnder } from "../claim/names";
import { untracked, unproven } from "../messages";
import { ownerOf, recordOf, tokenOf, tokensShown, unanswered, type Evidence, type Owner } from "./ownership";
import { defaultsOf, plansFor, type Plan } from "../plan/plan";
import { isDead, isIn, isRunning, type Observation } from "./readiness";
import { isReadable } from "../state/stack";
import { mayLackRequests, newHistory, type State } from "../state/state";
import type { Context } from "../../context";
import { observe, unreadable } from "./observe";
import { remove } from "../step/remove";

export interface Untracked {
    seen: Observation;
    evidence: Evidence;
    owner: Owner;
    /** A step of this stack may have left it. If not, it has left the state on purpose, as by `pulumi state move`. */
    isLeftOver: boolean;
    /** What the killed creates sent under its name, as far as their inputs can be read. */
    sent: Plan[];
}

/** Once a race is decided, a request of ours that turns up under one of its `names` has lost. */
export const isLoser = ({ seen, owner }: Untracked, names: string[]): boolean =>
    owner === "ours" && names.includes(seen.name);

/** Pulumi lists a create that is under way as pending too, before those that were killed. */
export async function examine(
    context: Context,
    claim: ClaimFacts,
    seen: Observation,
    isCreating = false,
): Promise<Untracked> {
    const stack = await context.readStack();
    const state = context.states.get(claim.id);
    const killed = (stack?.pendingCreates ?? [])
        .filter((inputs) => inputs.claim.id === claim.id)
        .slice(isCreating ? 1 : 0)
        .flatMap((inputs) => plansFor(inputs.args, defaultsOf(inputs.claim)).map((plan) => ({ plan, inputs })))
        .filter(({ plan }) => plan.name === seen.name);
    // A killed update leaves no trace, nor does a killed create once the pending creates are cleared.
    const isAccountedFor =
        !!state && !!stack && killed.length === 0 && (!mayLackRequests(state.history) || state.records.length === 0);
    // A killed adoption may have left the former owner's label on some slices, and that owner has let go.
    const tokens = tokensShown(seen);
    const mayBeAdopted =
        !state && killed.every(({ inputs }) => inputs.args.adopt) && tokens.includes(tokenOf(claim.id));
    const learnt = { requestShowsLabel: !!state?.history.requestShowsLabel, formerTokens: mayBeAdopted ? tokens : [] };
    const history = isAccountedFor ? state.history : { ...newHistory(), ...learnt };
    // A name that was taken at first is free for the replacement of a request that was adopted.
    const wasFree = claim.names[seen.name] || killed.length > 0 || !!state?.history.adoptedMs || mayBeAdopted;
    const mayBeSent = wasFree ? unanswered(seen.name) : undefined;
    const record = isAccountedFor ? state.records.find(({ name }) => name === seen.name) : mayBeSent;
    const others = [...context.states.values()].filter((other) => other !== state);
    const evidence: Evidence = { claimIds: [claim.id], history, outrankedBy: [...others, ...(stack?.states ?? [])] };
    return {
        seen,
        evidence,
        owner: ownerOf(seen, evidence, record),
        isLeftOver: killed.length > 0 || state !== undefined,
        sent: killed.every(({ inputs }) => isReadable(inputs)) ? killed.map(({ plan }) => plan) : [],
    };
}

/** What a killed update has left beside the requests of a state, or may have. `isWhole` if every name could be read. */
export async function findLeftOvers(
    context: Context,
    { history, records }: State,
    claim: ClaimFacts,
): Promise<{ found: Untracked[]; isWhole: boolean }> {
    const locations = mayLackRequests(history) && isKnown(claim) ? claim.locations : [];
    const names = locations.flatMap((location) => namesUnder(claim, location));
    const look = (name: string): Promise<Observation | void> =>
        observe(context, name, { whole: true }).catch((error: unknown) =>
            context.say("warning", unreadable(context, locationOf(name), error).message),
        );
    const all = await Promise.all(names.filter((name) => !records.some((it) => it.name === name)).map(look));
    const found = await Promise.all(all.flatMap((seen) => (seen?.request ? examine(context, claim, seen) : [])));
    return {
        found: found.filter(({ owner }) => owner === "ours" || owner === "unproven"),
        isWhole: all.every(Boolean),
    };
}

/** No preview showed this delete, so a request that runs, or that may be wanted elsewhere, fails the step. */
export async function cancelUntracked(
    context: Context,
    { seen, evidence, owner, isLeftOver }: Untracked,
): Promise<void> {
    if (owner === "unproven") throw unproven(seen.name);
    const guard = (now: Observation): void => {
        const mayGo = isIn(now, "failed", "deleting") || (isLeftOver && (isDead(now) || !context.program.retained));
        if (isRunning(now) || !mayGo) throw untracked(now);
    };
    if (owner === "ours")
        await remove(context, recordOf(seen), evidence, context.config.deleteUntracked ? undefined : guard);
}
