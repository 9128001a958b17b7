import type { Context } from "../actions/context";
import { CLAIM_LABEL } from "../../schema/contract";
import type { ClaimFacts, Props } from "../../schema/contract";
import { parseArgs } from "../../schema/schema";
import { died, NEXT_UP_REPLACES } from "../rules/messages";
import { Edit } from "../rules/edit";
import { entryId, entryIds } from "../rules/inPlace";
import { hasEnded, isDead, phaseOf, runningSlices } from "../rules/phase";
import type { Sighting } from "../rules/phase";
import { plansFor } from "../rules/plan";
import { settingsOf } from "../rules/settings";
import { openState, toState } from "../rules/state";
import type { Notes } from "../rules/state";
import { acquire } from "../actions/acquire";
import { conclude } from "../actions/attempt";
import { Contender } from "../actions/contender";
import { tokenOf } from "../actions/ownership";
import { observeState, refreshedStatus } from "./read";
import { reclaim } from "../actions/reclaim";
import { allOrFail, remove } from "../actions/remove";

/** Resumes a wait, finishes a race, and applies what changes in place. */
export async function update(context: Context, olds: Props, news: Props): Promise<Props> {
    const stored = openState(olds);
    const args = parseArgs(news);
    const claim = news.__claim as ClaimFacts;
    const settings = settingsOf(args);
    const edit = new Edit(stored, news, args);
    const sightings = await observeState(context, stored);
    const [leader] = sightings;
    const ran = stored.notes.ran === true;
    const removeAll = (unwanted: Sighting[]): Promise<void> =>
        allOrFail(unwanted.map((seen) => remove(context, seen.name, () => Promise.resolve(seen))));

    const relabel = claim.id === stored.claimId ? [] : [entryId("labels", CLAIM_LABEL)];
    const pending = [
        ...(stored.notes.pending ?? []),
        ...relabel,
        ...sightings.flatMap(({ name }) => edit.entries(name)),
    ];
    const notes: Notes = { ...stored.notes, pending: [...new Set(pending)] };

    if (settings.onEnded === "keep" && hasEnded(leader, ran)) {
        await removeAll(sightings.slice(1));
        return toState(news, refreshedStatus(context, stored, leader), { ...notes, ran: true, rivals: [] });
    }
    // It died since the diff. Only a replace, which a preview shows and dependents follow, may give it up.
    if (ran ? isDead(leader) : runningSlices(leader) > 0)
        throw new Error(`${died(context, leader)}\n${NEXT_UP_REPLACES}`);

    if (!ran) {
        const isWanted = (seen: Sighting): boolean => !isDead(seen) && edit.misfits(seen).length === 0;
        await removeAll(sightings.filter((seen) => !isWanted(seen)));
        return acquire(context, news, edit.defaults, sightings.filter(isWanted), notes);
    }

    const plans = plansFor(args, { ...edit.defaults, token: tokenOf(claim.id) }).filter(
        ({ name }) => name === leader.name,
    );
    if (notes.unswept?.length) {
        const held = sightings.map(({ name }) => name);
        notes.unswept = (await reclaim(context, { args, claim, plans: [], held })).unswept;
    }
    // A repaired slice may come back as the request first described it.
    const known = new Set(stored.status.nodes.map(({ id }) => id));
    const repaired = phaseOf(leader) !== "ready" || leader.nodes.some(({ id = "" }) => !known.has(id));
    if (repaired) notes.pending = [...new Set([...pending, ...plans.flatMap(entryIds)])];
    const contenders = plans.map((plan) => new Contender(context, claim.id, plan, leader));
    return conclude(context, { inputs: news, claimId: claim.id, settings, contenders, absences: [], notes });
}
