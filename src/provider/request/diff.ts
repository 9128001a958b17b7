import { Failure } from "../../client/failure";
import { isKnown } from "../../schema/json";
import { argsSchema, argumentsOf, faultsOf } from "../../schema/schema";
import type { Context } from "../context";
import { replaceRefusal } from "./check/preflight";
import { nameTaken, subject, unusable } from "./messages";
import { changeOf, hasOtherRequests, refuseIfInDoubt, type Change } from "./next/change";
import { leftOutNotes } from "./next/explain";
import { defaultsOf } from "./plan/plan";
import { settingsOf } from "./plan/settings";
import { givingUp } from "./preview/request";
import { updateLine } from "./preview/update";
import { waiting, type Waiting } from "./state/begin";
import type { Inputs, State } from "./state/state";
import { decide } from "./step/step";
import { heldFindings, leaderOf, type Survey } from "./survey/finding";
import { observe } from "./survey/observe";
import { evidenceOf, ownerOf } from "./survey/ownership";
import { isDead, isIn } from "./survey/readiness";
import { survey, type Surveyor } from "./survey/survey";

/** A replace deletes first, so what can be known to go wrong must stop it here. */
async function guardReplace(context: Context, state: State, inputs: Inputs, { edit }: Change): Promise<void> {
    const { name } = state.status;
    const { program, dropped } = state.inputs;
    const refusal =
        (program.retained &&
            `${subject(name)} has \`retainOnDelete\`, so a replace would leave it outside the stack, and billed. ` +
                "Take that option out and run `pulumi up` first. To keep the TPU, remove this resource and declare another.") ||
        (dropped.length > 0 &&
            `${subject(name)} was made with ${dropped.join(", ")}, which this release does not know, so it is not replaced. Upgrade pulumi-tpu.`) ||
        (edit && (await replaceRefusal(context, edit.args, edit.plans, edit.plansOf(name)[0])));
    if (refusal) throw new Failure("invalid", context.mask(refusal));
    const [plan, ...others] = edit?.plans ?? [];
    if (!plan || others.length > 0 || plan.name === name || !inputs.args.queuedResourceId || inputs.args.adopt) return;
    const seen = await observe(context, plan.name).catch(() => undefined);
    const owner = seen?.request && ownerOf(seen, evidenceOf(state, plan.name));
    if (owner && owner !== "ours") throw nameTaken(plan.name, owner);
}

/** The stored state, with the names and the token of the claim that the resource has now. */
function underClaim(stored: State, { claim }: Inputs): Waiting {
    const state = waiting({ ...stored, progress: undefined }, Date.now());
    const storedId = stored.inputs.claim.id;
    const id = defaultsOf(claim).id || storedId;
    return {
        ...state,
        inputs: { ...state.inputs, claim: isKnown(claim) && claim.id ? claim : { ...stored.inputs.claim, id } },
        progress: { ...state.progress, claimIds: [id, storedId] },
    };
}

/** What the inputs change. If they change nothing, the table says whether an update has work to do all the same. */
export function changeOrResume(
    context: Surveyor & Pick<Context, "scrub">,
    stored: State,
    inputs: Inputs,
    found: Survey,
): Change {
    const change = changeOf(stored, inputs, found);
    if (change.action !== "same") return change;
    const { next, hasNews, situation } = decide(context, underClaim(stored, inputs), found);
    // With "accepted", `up` does not follow a request's progress. A refresh does.
    const isFollowed = settingsOf(stored.inputs.args).waitFor === "active" || hasOtherRequests(stored, situation.state);
    return next.action === "done" && !(hasNews && isFollowed) ? change : { ...change, action: "resume" };
}

/**
 * Reads the live state first: the stored one goes stale. A read that fails is an error, never a replace. A refresh and a
 * destroy diff too, and update nothing: only a resource that the program has declared gets a line for its update.
 */
export async function diff(context: Context, stored: State, inputs: Inputs, isDeclared: boolean): Promise<Change> {
    const state = underClaim(stored, inputs);
    context.states.set(state.inputs.claim.id, stored);
    // A refresh or a destroy diffs the stored inputs, unchecked. Those of a later release cannot be judged.
    if (inputs.dropped.length > 0 && faultsOf(argsSchema, argumentsOf(inputs.props)).length > 0)
        return { action: "same" };

    let found = await survey(context, state, { cheap: true });
    const isDoubted = heldFindings(state, found).some(({ owner }) => owner && owner !== "ours");
    const hasFailed = heldFindings(state, found).some(({ failure }) => failure);
    const mayBeStale = isDoubted || (!hasFailed && changeOrResume(context, stored, inputs, found).action === "resume");
    if (mayBeStale && stored.status.nodes.length > 1) found = await survey(context, state);
    refuseIfInDoubt(stored, found, inputs);

    const change = changeOrResume(context, stored, inputs, found);
    const leader = leaderOf(stored, found);
    // Only `adopt` gets this far. A replace could not delete what is in doubt, and an update takes it over.
    if (heldFindings(stored, found)[0]?.owner === "unproven") return { action: "resume" };
    if (change.action === "replace" && !isDead(leader)) await guardReplace(context, state, inputs, change);
    if (change.note) context.say("info", change.note);
    if (change.why && leader.request) context.givingUp.set(state.inputs.claim.id, givingUp(stored, leader, change.why));
    if (isDeclared && (change.action === "update" || change.action === "resume"))
        context.say("info", updateLine(stored, inputs, decide(context, state, found)));
    for (const warning of change.warnings ?? []) if (warning) context.say("warning", warning);
    if (change.action !== "same") return change;
    if (isIn(leader, "unusable")) context.say("warning", unusable(leader));
    for (const { level, text } of leftOutNotes(decide(context, state, found).situation)) context.say(level, text);
    return change;
}
