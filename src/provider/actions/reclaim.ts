/** Before anything is submitted: finds what an earlier, interrupted run left, and keeps what is still wanted. */
import { Failure } from "../../client/failure";
import { locationOf } from "../../client/names";
import type { Context } from "./context";
import type { ClaimFacts } from "../../schema/contract";
import type { Args } from "../../schema/schema";
import { adoptionMismatch, explain, nameTaken, subject, unproven } from "../rules/messages";
import { fitOf } from "../rules/adoption";
import { mismatchedFields } from "../rules/immutables";
import { changedEntryIds, entryId, entryIds } from "../rules/inPlace";
import { hasEnded, isDead, runningSlices } from "../rules/phase";
import type { Sighting } from "../rules/phase";
import type { Plan } from "../rules/plan";
import { settingsOf } from "../rules/settings";
import { observe } from "./observe";
import { dismiss, isAnonymous, isClaimed, suspectsIn } from "./ownership";
import { allOrFail } from "./remove";

export interface Reclaimed {
    found: Sighting[];
    /** In-place entries in which those may differ from the plans. */
    pending: string[];
    adopted: boolean;
    /** By location: why nothing can be submitted there. */
    blocked: Map<string, string>;
    /** Locations that could not be searched. */
    unswept: string[];
}

export interface Wanted {
    args: Args;
    claim: ClaimFacts;
    plans: Plan[];
    /** Requests that the state holds, which are not this step's to judge. */
    held: string[];
}

/** What differs from the request as it was submitted. Its echo may also show the `ssh-keys` that gcloud has added. */
const pendingFor = (plan: Plan, live: Plan): string[] =>
    changedEntryIds(live, plan).filter((id) => id !== entryId("metadata", "ssh-keys") || entryIds(plan).includes(id));

export async function reclaim(context: Context, { args, claim, plans, held }: Wanted): Promise<Reclaimed> {
    const result: Reclaimed = { found: [], pending: [], adopted: false, blocked: new Map(), unswept: [] };
    const strays: { seen: Sighting; retained: boolean }[] = [];

    function judge(seen: Sighting): void {
        const { name, request } = seen;
        if (!request) return;
        const plan = plans.find((plan) => plan.name === name);
        const { tracker } = context;
        const elsewhere =
            tracker.isDisowned(name, claim.id) || tracker.holdersOf(name).some(({ is }) => is !== claim.id);
        const own = isClaimed(seen, claim.id) && !elsewhere;
        const adopting = plan !== undefined && args.adopt === true;
        if (!own && !adopting) {
            if (claim.names[name] && !elsewhere && isAnonymous(seen)) throw new Error(unproven(name));
            if (plan) result.blocked.set(locationOf(name), nameTaken(name));
            return;
        }
        const mismatched = plan && (adopting ? fitOf(args, plan, request).mismatched : mismatchedFields(plan, request));
        if (!own && mismatched?.length) throw new Error(adoptionMismatch(name, mismatched));
        if (!plan || mismatched?.length) return void strays.push({ seen, retained: context.program.retained === true });
        const finished = settingsOf(args).onEnded === "keep" && hasEnded(seen, false);
        if (own && isDead(seen) && !finished && runningSlices(seen) === 0)
            return void strays.push({ seen, retained: false });
        context.say(
            "info",
            `${subject(name)} ${own ? "is left from an interrupted run, and is carried on" : "is adopted"}.`,
        );
        result.found.push(seen);
        result.adopted = adopting;
        result.pending.push(...(adopting ? entryIds(plan) : pendingFor(plan, { name, body: request })));
    }

    async function search(location: string): Promise<Sighting[]> {
        try {
            const planned = plans.map(({ name }) => name).filter((name) => locationOf(name) === location);
            const names = new Set([...(await suspectsIn(context, claim, location)), ...planned]);
            return await Promise.all(
                [...names]
                    .filter((name) => !held.includes(name))
                    .map((name) => observe(context, name, { whole: true })),
            );
        } catch (error) {
            if (!(error instanceof Failure)) throw error;
            result.unswept.push(location);
            result.blocked.set(location, `Could not read the requests of ${location}: ${explain(context, error)}`);
            return [];
        }
    }

    (await Promise.all(claim.locations.map(search))).flat().forEach(judge);
    await allOrFail(strays.map(({ seen, retained }) => dismiss(context, seen, retained)));
    return result;
}
