import type { Context } from "../actions/context";
import type { ProgramFacts, Props } from "../../schema/contract";
import { decide } from "../rules/decide";
import type { Decision } from "../rules/decide";
import { observe } from "../actions/observe";
import { isClaimed, ownersIn } from "../actions/ownership";
import { observeState } from "./read";
import { nameTaken, subject } from "../rules/messages";
import { replaceRefusal } from "./preflight";
import { claimDefaults } from "../rules/edit";
import type { Edit } from "../rules/edit";
import { isDead } from "../rules/phase";
import type { Sighting } from "../rules/phase";
import { openState } from "../rules/state";
import type { Stored } from "../rules/state";

/** A replace deletes first, so what can be known to go wrong must stop it here. */
async function guardReplace(
    context: Context,
    stored: Stored,
    leader: Sighting,
    edit: Edit | undefined,
    claimId: string,
): Promise<void> {
    if ((stored.inputs.__program as ProgramFacts).retained) {
        throw new Error(
            `${subject(leader.name)} has \`retainOnDelete\`, so a replace would leave it outside the stack, and billed. ` +
                "Take that option out and run `pulumi up` first. To keep the TPU, remove this resource and declare another.",
        );
    }
    if (!edit) return;
    const refusal = await replaceRefusal(context, edit.args, edit.plans);
    if (refusal) throw new Error(context.mask(refusal));
    const [plan, ...others] = edit.plans;
    if (!plan || others.length > 0 || plan.name === leader.name || !edit.args.queuedResourceId || edit.args.adopt)
        return;
    const seen = await observe(context, plan.name).catch(() => undefined);
    if (seen?.request && !isClaimed(seen, claimId)) throw new Error(nameTaken(plan.name));
}

/** Reads the live state first: the stored one goes stale. A read that fails is an error, never a replace. */
export async function diff(context: Context, olds: Props, news: Props): Promise<Decision> {
    const stored = openState(olds);
    context.tracker.inState.add(context.program.urn);
    const claimId = claimDefaults(news).id || stored.claimId;
    const sightings = await observeState(context, stored);
    for (const { name, request } of sightings)
        if (request) context.tracker.hold(name, { was: stored.claimId, is: claimId });

    const decision = decide(stored, news, sightings);
    if (decision.action === "replace" && !isDead(sightings[0]))
        await guardReplace(context, stored, sightings[0], decision.edit, claimId);
    for (const note of decision.notes) context.say("info", note);
    for (const warning of decision.warnings) context.say("warning", warning);
    if (decision.action !== "same" || isDead(sightings[0])) return decision;

    const listable = await Promise.allSettled(
        (stored.notes.unswept ?? []).map((location) => ownersIn(context, location)),
    );
    return listable.some(({ status }) => status === "fulfilled") ? { ...decision, action: "resume" } : decision;
}
