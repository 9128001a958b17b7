import { Failure } from "../../client/failure";
import { requestName } from "../../client/names";
import { argsSchema, argumentsOf, faultsOf } from "../../schema/schema";
import type { Context } from "../context";
import { observe, observeState, type Owned } from "./survey/observe";
import { findLeftOvers } from "./survey/untracked";
import { decide, type Decision } from "./next/decide";
import { nameTaken, subject, takenOver, unproven, unusable } from "./messages";
import { evidenceOf, ownerOf } from "./survey/ownership";
import { defaultsOf } from "./plan/plan";
import { isDead, isIn } from "./survey/readiness";
import type { Inputs, State } from "./state/state";
import { replaceRefusal } from "./check/preflight";

/** A replacement would clash with such a request, or with `adopt` take it back unasked. */
export function refuseIfNotOurs(observations: Owned[], { status }: State, { args }: Inputs): void {
    for (const { name, owner } of observations) {
        if (owner === "unproven" && !args.adopt) throw unproven(name);
        if (owner !== "otherClaim" || name !== status.name) continue;
        const fix =
            "Take this resource out of the program and run `pulumi up`, or run `pulumi refresh` to forget the request.";
        throw new Failure("conflict", `${takenOver(name)} ${fix}`);
    }
}

/** A replace deletes first, so what can be known to go wrong must stop it here. */
async function guardReplace(context: Context, state: State, inputs: Inputs, { edit }: Decision): Promise<void> {
    const { name } = state.status;
    const { program, dropped } = state.inputs;
    const refusal =
        (program.retained &&
            `${subject(name)} has \`retainOnDelete\`, so a replace would leave it outside the stack, and billed. ` +
                "Take that option out and run `pulumi up` first. To keep the TPU, remove this resource and declare another.") ||
        (dropped.length > 0 &&
            `${subject(name)} was made with ${dropped.join(", ")}, which this release does not know, so it is not replaced. Upgrade pulumi-tpu.`) ||
        (edit && (await replaceRefusal(context, edit.args, edit.plans)));
    if (refusal) throw new Failure("invalid", context.mask(refusal));
    const [plan, ...others] = edit?.plans ?? [];
    if (!plan || others.length > 0 || plan.name === name || !inputs.args.queuedResourceId || inputs.args.adopt) return;
    const seen = await observe(context, plan.name).catch(() => undefined);
    const owner = seen?.request && ownerOf(seen, evidenceOf(state, inputs.claim.id));
    if (owner && owner !== "ours") throw nameTaken(plan.name, owner);
}

/** Reads the live state first: the stored one goes stale. A read that fails is an error, never a replace. */
export async function diff(context: Context, state: State, inputs: Inputs): Promise<Decision> {
    const claimId = defaultsOf(inputs.claim).id || state.inputs.claim.id;
    context.states.set(claimId, state);
    // A refresh or a destroy diffs the stored inputs, unchecked. Those of a later release cannot be judged.
    if (inputs.dropped.length > 0 && faultsOf(argsSchema, argumentsOf(inputs.props)).length > 0)
        return { action: "same" };

    const look = async (cheap: boolean): Promise<[Decision, [Owned, ...Owned[]]]> => {
        const observations = await observeState(context, state, evidenceOf(state, claimId), cheap);
        return [decide(state, inputs, observations), observations];
    };
    let [decision, observations] = await look(true);
    const mayBeStale = decision.action === "resume" || observations.some(({ owner }) => owner);
    if (mayBeStale && state.status.nodes.length > 1) [decision, observations] = await look(false);
    const [leader] = observations;

    refuseIfNotOurs(observations, state, inputs);
    // Only `adopt` gets this far. A replace could not delete what is in doubt, and an update takes it over.
    if (decision.action === "replace" && leader.owner === "unproven") return { action: "resume" };
    if (decision.action === "replace" && !isDead(leader)) await guardReplace(context, state, inputs, decision);
    if (decision.note) context.say("info", decision.note);
    for (const warning of decision.warnings ?? []) if (warning) context.say("warning", warning);
    if (decision.action !== "same") return decision;
    if ((await findLeftOvers(context, state, inputs.claim)).found.length > 0) return { action: "resume" };
    if (isDead(leader)) return decision;
    if (isIn(leader, "unusable")) context.say("warning", unusable(leader));

    const api = context.api.limited({ attempts: 1 });
    const reads = await Promise.allSettled(
        state.history.unsearched.map((it) => api.getRequest(requestName(it, claimId))),
    );
    return reads.some(({ status }) => status === "fulfilled") ? { action: "resume" } : decision;
}
