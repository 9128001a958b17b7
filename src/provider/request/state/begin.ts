/** The states from which a wait begins. */
import difference from "lodash/difference";
import union from "lodash/union";
import type { ClaimFacts, ProgramFacts } from "../../../schema/contract";
import { Edit } from "../plan/edit";
import { CLAIM_ENTRY, entryIds, STARTUP_ENTRIES } from "../plan/inPlace";
import { defaultsOf, plansFor, settledRuntimes, type Defaults, type Plan } from "../plan/plan";
import { settingsOf } from "../plan/settings";
import { labelFor, tokenOf } from "../survey/ownership";
import type { Progress, Purpose } from "./progress";
import { newHistory, type Inputs, type State } from "./state";
import { statusOf } from "./status";

/** A state in the middle of a wait. */
export type Waiting = State & { progress: Progress };

function newProgress(defaults: Defaults, claimId: string, storedId: string, nowMs: number): Progress {
    return {
        startMs: nowMs,
        actedMs: nowMs,
        claimIds: [claimId, storedId],
        defaults: { ...defaults, token: labelFor(claimId, storedId) },
        attempts: {},
    };
}

/** The state with its progress, or with a new wait if it has none. */
export function waiting(state: State, nowMs: number): Waiting {
    if (state.progress) return { ...state, progress: state.progress };
    const { args, claim } = state.inputs;
    return { ...state, progress: newProgress(new Edit(state, args, claim).defaults, claim.id, claim.id, nowMs) };
}

export const withPurpose = (state: Waiting, purpose: Purpose): Waiting => ({
    ...state,
    progress: { ...state.progress, purpose },
});

export const isDeleting = ({ progress: { purpose } }: Waiting): boolean => purpose === "delete" || purpose === "sweep";

/** A wait takes thousands of steps, and a plan may hold a large script. */
const knownPlans = new WeakMap<Defaults, Plan[]>();

/** The requests that the state asks for, in order of preference. */
export function plansOf(state: Waiting): Plan[] {
    if (isDeleting(state)) return [];
    const { defaults } = state.progress;
    const plans = knownPlans.get(defaults) ?? plansFor(state.inputs.args, defaults);
    knownPlans.set(defaults, plans);
    return plans;
}

export const planNamed = (state: Waiting, name: string): Plan | undefined =>
    plansOf(state).find((plan) => plan.name === name);

/** A resource that has asked for nothing yet. */
export function newState(inputs: Inputs, nowMs: number): Waiting {
    const { args, claim } = inputs;
    const [plan] = plansFor(args, defaultsOf(claim));
    return {
        inputs,
        status: statusOf({ name: plan?.name ?? "", nodes: [] }, String, "", plan?.body),
        records: [],
        history: { ...newHistory(), runtimes: settledRuntimes(args, defaultsOf(claim)) },
        progress: newProgress(defaultsOf(claim), claim.id, claim.id, nowMs),
    };
}

/** A claim without its resource: it knows names, holds no request, and wants none. */
export function claimState(claim: ClaimFacts, program: ProgramFacts, nowMs: number): Waiting {
    return withPurpose(newState({ props: {}, args: {}, dropped: [], program, claim }, nowMs), "sweep");
}

/** The state under new inputs. What changes in place becomes pending. */
export function withInputs(state: State, inputs: Inputs, nowMs: number): Waiting {
    const { history, records } = state;
    const [claimId, storedId] = [inputs.claim.id, state.inputs.claim.id];
    const edit = new Edit(state, inputs.args, inputs.claim);
    const changed = records.flatMap(({ name }) => edit.changedEntries(name));
    const declared = records.flatMap(({ name }) => edit.plansOf(name)[1] ?? []).flatMap(entryIds);
    const isNewClaim = claimId !== storedId;
    // An abridged state lacks the script, which then only seems to have changed.
    const hasNewScript = !history.abridged && changed.some((id) => STARTUP_ENTRIES.includes(id));
    const mayReset = history.adoptedMs === 0 && settingsOf(inputs.args).waitFor === "active";
    return {
        ...state,
        inputs,
        history: {
            ...history,
            slots: edit.defaults.slots,
            runtimes: settledRuntimes(inputs.args, edit.defaults),
            abridged: undefined,
            needsReset: (mayReset && (history.needsReset || (hasNewScript && !history.ran))) || undefined,
            pendingEntries: union(history.pendingEntries, changed, isNewClaim ? [CLAIM_ENTRY] : []),
            removedEntries: difference(union(history.removedEntries, changed), declared),
            formerTokens: history.formerTokens && union(history.formerTokens, isNewClaim ? [tokenOf(storedId)] : []),
        },
        progress: newProgress(edit.defaults, claimId, storedId, nowMs),
    };
}

/**
 * The state of a TPU that is given up, and wanted again. It has not run, and has no addresses. Its old requests stay on
 * record only until they are seen to be gone, as Google may refuse a delete, or accept it and do nothing.
 */
export function released(state: State, nowMs: number): Waiting {
    const { inputs, status, records, history } = state;
    const { adoptedMs, formerTokens, pendingEntries, abridged, slots, runtimes } = history;
    const ended = { state: "DELETED", stateInitiator: undefined, error: undefined, createTime: "" };
    const given = {
        inputs,
        status: { ...status, ...ended, nodes: [], workers: [] },
        records: records.map((record) => ({ ...record, released: true })),
        // What proves that an adopted request is ours is still needed for its delete.
        history: {
            ...newHistory(),
            adoptedMs,
            formerTokens,
            pendingEntries,
            abridged,
            slots,
            runtimes,
            awaitsSubmission: true,
        },
    };
    return waiting(given, nowMs);
}
