import partition from "lodash/partition";
import union from "lodash/union";
import { Candidate } from "./step/candidate";
import type { Context } from "../context";
import { observeState } from "./survey/observe";
import { allOrFail } from "../poll";
import { Race } from "./step/race";
import { remove } from "./step/remove";
import { cancelUntracked, findLeftOvers, isLoser } from "./survey/untracked";
import { Edit } from "./plan/edit";
import { choiceOf } from "./plan/fallbacks";
import { CLAIM_ENTRY, entryIds } from "./plan/inPlace";
import { died, joined, NEXT_UP_REPLACES } from "./messages";
import { evidenceOf, labelFor, recordOf, tokenOf } from "./survey/ownership";
import { plansFor } from "./plan/plan";
import { hasAllNodes, isDead, isIn, runningSlices, type Observation } from "./survey/readiness";
import { isFinished } from "./plan/settings";
import type { Inputs, RequestRecord, State } from "./state/state";
import { statusOf } from "./state/status";
import { acquire, type Outcome } from "./step/acquire";
import { refuseIfNotOurs } from "./diff";

/** Resumes a wait, finishes a race, and applies what changes in place. */
export async function update(context: Context, state: State, inputs: Inputs): Promise<Outcome> {
    const { args, claim } = inputs;
    const { history, status } = state;
    const evidence = evidenceOf(state, claim.id);
    const observations = await observeState(context, state, evidence);
    refuseIfNotOurs(observations, state, inputs);
    const [leader] = observations;
    const recordFor = (seen: Observation): RequestRecord =>
        recordOf(
            seen,
            state.records.find(({ name }) => name === seen.name),
        );
    const removeAll = (unwanted: Observation[]): Promise<void> =>
        allOrFail(unwanted.filter(({ request }) => request).map((seen) => remove(context, recordFor(seen), evidence)));

    const edit = new Edit(state, args, claim);
    const lastChoice = Math.max(...observations.map(({ name }) => choiceOf(name, state.inputs.args, history.slots)));
    Object.assign(history, { slots: edit.defaults.slots, abridged: undefined });
    const addPending = (entries: string[]): void =>
        void (history.pendingEntries = union(history.pendingEntries, entries));
    addPending(observations.flatMap(({ name }) => edit.changedEntries(name)));
    if (claim.id !== state.inputs.claim.id) {
        addPending([CLAIM_ENTRY]);
        history.formerTokens &&= union(history.formerTokens, [tokenOf(state.inputs.claim.id)]);
    }

    const plans = plansFor(args, { ...edit.defaults, token: labelFor(claim.id, state.inputs.claim.id) });
    const names = plans.map(({ name }) => name);
    /** Once the race is decided, what a killed update has submitted for it has lost. */
    async function findLosers(): Promise<Observation[]> {
        const { found, isWhole } = await findLeftOvers(context, state, claim);
        const [losers, others] = partition(found, (it) => isLoser(it, names));
        await allOrFail(others.map((other) => cancelUntracked(context, other)));
        history.needsSearch = !isWhole || undefined;
        return losers.map(({ seen }) => seen);
    }

    if (isFinished(args, leader, history)) {
        await removeAll([...observations.slice(1), ...(await findLosers())]);
        const ended = statusOf(leader, context.scrub, status.createTime, edit.plansOf(leader.name)[1]?.body);
        return { state: { inputs, status: ended, records: [recordFor(leader)], history: { ...history, ran: true } } };
    }
    if (leader.owner === "unproven") Object.assign(history, { ran: false, runEndMs: undefined });
    // It died since the diff. Only a replace, which a preview shows and dependents follow, may give it up.
    if (history.ran ? isDead(leader) : runningSlices(leader) > 0)
        throw joined(died(leader, context.scrub), NEXT_UP_REPLACES);

    const fits = (seen: Observation): boolean => !isDead(seen) && edit.changedImmutables(seen).length === 0;
    const wanted = history.ran ? [leader] : observations.filter(fits);
    const unwanted = observations.filter((seen) => seen.request && !wanted.includes(seen));
    const race = new Race(inputs, history.ran ? plans.filter(({ name }) => name === leader.name) : plans, evidence);
    for (const seen of wanted) {
        const plan = plans.find(({ name }) => name === seen.name);
        if (!plan) throw new Error(`${seen.name} no longer fits the program. Run \`pulumi up\` again.`);
        race.candidates.push(new Candidate(plan, evidence, seen, recordFor(seen)));
    }
    if (!history.ran) {
        await removeAll(unwanted);
        history.unsearched = claim.locations;
        if (isDead(leader)) history.reachedChoice = Math.max(lastChoice, history.reachedChoice ?? 0) + 1;
        if (wanted.length === 0) Object.assign(history, { adoptedMs: 0, pendingEntries: [], formerTokens: [] });
        return acquire(context, race, wanted.some(({ name }) => name === status.name) ? state : undefined);
    }

    race.losers = [...unwanted, ...(await findLosers())].map(recordFor);
    race.closedNames = names;
    // A repaired slice may come back as the request first described it.
    const isRepaired = !hasAllNodes(leader) || leader.nodes.some(({ id }) => !status.nodes.some((it) => it.id === id));
    if (isRepaired) addPending(race.plans.flatMap(entryIds));
    return acquire(context, race, state, { workers: status.workers.length, unusable: isIn(leader, "unusable") });
}
