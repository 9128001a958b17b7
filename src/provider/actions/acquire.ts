import { locationOf, zoneOf } from "../../client/names";
import type { Context } from "./context";
import type { ClaimFacts, Props } from "../../schema/contract";
import { parseArgs } from "../../schema/schema";
import { byProgress, hasEnded, isGranted } from "../rules/phase";
import type { Sighting } from "../rules/phase";
import { plansFor } from "../rules/plan";
import type { Defaults } from "../rules/plan";
import { statusOf } from "../rules/status";
import { settingsOf } from "../rules/settings";
import { toState } from "../rules/state";
import type { Notes } from "../rules/state";
import { conclude } from "./attempt";
import { Contender } from "./contender";
import { tokenOf } from "./ownership";
import { reclaim } from "./reclaim";

/** Gets a TPU for these inputs, carrying on with the requests in `kept` and any that an interrupted run left. */
export async function acquire(
    context: Context,
    inputs: Props,
    defaults: Defaults,
    kept: Sighting[],
    before: Notes,
): Promise<Props> {
    const args = parseArgs(inputs);
    const claim = inputs.__claim as ClaimFacts;
    const settings = settingsOf(args);
    const plans = plansFor(args, { ...defaults, token: tokenOf(claim.id) });
    const reclaimed = await reclaim(context, { args, claim, plans, held: kept.map(({ name }) => name) });
    const found = [...kept, ...reclaimed.found].sort(byProgress);
    const { unswept } = reclaimed;
    const pending = found.length > 0 ? [...new Set([...(before.pending ?? []), ...reclaimed.pending])] : [];
    const notes: Notes = { adopted: reclaimed.adopted || (kept.length > 0 && before.adopted), pending, unswept };
    for (const { name } of found) context.tracker.hold(name, { was: claim.id, is: claim.id });

    const [leader, ...others] = found;
    if (leader && others.length === 0 && settings.onEnded === "keep" && hasEnded(leader, false)) {
        return toState(inputs, statusOf(leader, context.scrub), { ...notes, ran: true });
    }

    const contenders: Contender[] = [];
    const obstacles = new Map(reclaimed.blocked);
    for (const plan of plans) {
        const location = locationOf(plan.name);
        const seen = found.find(({ name }) => name === plan.name);
        if (!claim.locations.includes(location))
            obstacles.set(location, claim.unlistable[location] ?? `The claim lacks ${location}.`);
        if (seen || !(obstacles.has(location) || (leader && isGranted(leader))))
            contenders.push(new Contender(context, claim.id, plan, seen));
    }
    const absences = plans.flatMap(({ name }) => obstacles.get(locationOf(name)) ?? []);
    if (contenders.length === 0) throw new Error(absences.join("\n"));
    for (const [location, reason] of obstacles) context.say("warning", `${zoneOf(location)} is left out. ${reason}`);
    return conclude(context, { inputs, claimId: claim.id, settings, contenders, absences, notes });
}
