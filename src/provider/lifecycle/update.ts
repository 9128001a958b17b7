import type { Context } from "../context";
import { CLAIM_LABEL } from "../contract";
import type { ClaimFacts, Props } from "../contract";
import { parseArgs } from "../input/schema";
import { died, NEXT_UP_REPLACES } from "../messages";
import { Edit } from "../request/edit";
import { entryId, entryIds } from "../request/inPlace";
import { hasEnded, isDead, phaseOf, runningSlices } from "../request/phase";
import type { Sighting } from "../request/phase";
import { plansFor } from "../request/plan";
import { settingsOf } from "../settings";
import { openState, toState } from "../state";
import type { Notes } from "../state";
import { acquire } from "./acquire";
import { conclude } from "./attempt";
import { Contender } from "./contender";
import { tokenOf } from "./ownership";
import { observeState, refreshedStatus } from "./read";
import { reclaim } from "./reclaim";
import { allOrFail, remove } from "./remove";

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
