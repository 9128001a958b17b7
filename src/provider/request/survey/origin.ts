/** What the rest of the stack says of a request: which resource holds it, and whether a killed step may have left it. */
import { locationOf } from "../../../client/names";
import { defaultsOf, plansFor, type Plan } from "../plan/plan";
import type { Waiting } from "../state/begin";
import { isReadable, type StackFacts } from "../state/stack";
import { mayLackRequests, newHistory, type State } from "../state/state";
import { tokenOf, tokensShown, unanswered, type Evidence } from "./ownership";
import type { Observation } from "./readiness";

/** The states that this run of Pulumi has met, as a `Context` has them. */
interface Run {
    states: Map<string, State>;
    deleted: Set<State>;
}

/** Where a request that the state does not hold may come from. */
export interface Origin {
    evidence: Evidence;
    /** A step of this stack may have left it. If not, it has left the state on purpose, as by `pulumi state move`. */
    isLeftOver: boolean;
    /** What the killed creates sent under its name, as far as their inputs can be read. */
    sent: Plan[];
}

/** When a resource asked for its requests, or adopted one. */
const takenMs = ({ history }: State): number => Math.max(history.adoptedMs, history.queuedMs ?? 0);

/** A queued request cannot be relabelled, so only the stack shows that another resource has taken its name since. */
export const laterHolders = ({ states }: Run, state: State, stack?: StackFacts): State[] =>
    [...states.values(), ...(stack?.states ?? [])].filter((other) => takenMs(other) > takenMs(state));

export function originOf(run: Run, state: Waiting, live: Observation, stack?: StackFacts): Origin {
    const { claim } = state.inputs;
    const { purpose } = state.progress;
    const isStored = purpose !== "create" && purpose !== "sweep";
    const stored = isStored ? state : run.states.get(claim.id);
    // Pulumi lists a create that is under way as pending too, before those that were killed.
    const killed = (stack?.pendingCreates ?? [])
        .filter((inputs) => inputs.claim.id === claim.id)
        .slice(purpose === "create" ? 1 : 0)
        .flatMap((inputs) => plansFor(inputs.args, defaultsOf(inputs.claim)).map((plan) => ({ plan, inputs })))
        .filter(({ plan }) => plan.name === live.name);

    // A killed update leaves no trace, so only a state that no update could have added to lists every request.
    const listsAll =
        !!stored &&
        (isStored || run.deleted.has(stored)) &&
        !stored.history.awaitsSubmission &&
        !stored.history.unsearched.includes(locationOf(live.name)) &&
        (!mayLackRequests(stored.history) || (stored.records.length === 0 && !isStored));
    // A killed adoption may have left the former owner's label on some slices, and that owner has let go.
    const tokens = tokensShown(live);
    const mayBeAdopted =
        !stored && killed.every(({ inputs }) => inputs.args.adopt) && tokens.includes(tokenOf(claim.id));
    // A name that was taken at first is free for the replacement of a request that was adopted.
    const mayBeSent = claim.names[live.name] || killed.length > 0 || !!stored?.history.adoptedMs || mayBeAdopted;
    const known = listsAll
        ? { history: stored.history, record: stored.records.find(({ name }) => name === live.name) }
        : {
              history: { ...newHistory(), formerTokens: mayBeAdopted ? tokens : [] },
              record: mayBeSent ? unanswered(live.name) : undefined,
          };

    const inRun = [...run.states].flatMap(([claimId, other]) => (claimId === claim.id ? [] : other));
    const inStack = (stack?.states ?? []).filter((other) => !isStored || other.inputs.claim.id !== claim.id);
    return {
        evidence: { ...known, claimIds: [claim.id], outrankedBy: [...inRun, ...inStack] },
        isLeftOver: killed.length > 0 || !!stored,
        sent: killed.every(({ inputs }) => isReadable(inputs)) ? killed.map(({ plan }) => plan) : [],
    };
}
