/** Looks ahead, for what would make a submission fail. A look-up that fails blocks nothing. */
import { locationOf, zoneOf } from "../../client/names";
import type { Context } from "../actions/context";
import type { ClaimFacts } from "../../schema/contract";
import { nearestNames } from "../../schema/hints";
import type { Args } from "../../schema/schema";
import { isKnown } from "../../schema/json";
import { observe } from "../actions/observe";
import { isClaimed, suspectsIn } from "../actions/ownership";
import { adoptionMismatch, subject } from "../rules/messages";
import { fitOf } from "../rules/adoption";
import { mismatchedFields } from "../rules/immutables";
import { validWindow } from "../rules/limits";
import { isDead } from "../rules/phase";
import { specsOf } from "../rules/plan";
import type { Plan } from "../rules/plan";

const LISTS = { acceleratorType: "listAcceleratorTypes", runtimeVersion: "listRuntimeVersions" } as const;

/** A sentence for each value of the field that the plan's zone does not list. */
async function unlisted(context: Context, plan: Plan, field: keyof typeof LISTS): Promise<string[]> {
    const wanted = [...new Set(specsOf(plan.body).flatMap(({ node }) => node?.[field] ?? []))];
    if (wanted.length === 0) return [];
    const location = locationOf(plan.name);
    const offered = await context.remember(`${field} ${location}`, () =>
        context.api.listOffered(LISTS[field], location).catch(() => undefined),
    );
    if (!offered) return [];
    return wanted
        .filter((name) => !offered.includes(name))
        .map((name) => {
            const nearest =
                offered.length > 0
                    ? `The nearest names there are ${nearestNames(name, offered).join(", ")}.`
                    : "It lists none.";
            return `node.${field}: ${zoneOf(location)} does not list "${name}". ${nearest}`;
        });
}

export function closedWindow({ body }: Plan): string[] {
    const { until = Infinity } = validWindow(body, Date.now());
    return until < Date.now()
        ? ["queueingPolicy: its end has passed, so a new request would fail. Move it, or take it out."]
        : [];
}

/** Why a TPU must not be given up for these plans: none of them can be expected to work. */
export async function replaceRefusal(context: Context, args: Args, plans: Plan[]): Promise<string | undefined> {
    const types = args.skipPreflight
        ? []
        : await Promise.all(plans.map((plan) => unlisted(context, plan, "acceleratorType")));
    const reasons = plans.slice(0, 1).flatMap(closedWindow);
    if (types.length > 0 && types.every((faults) => faults.length > 0)) {
        reasons.push(...types.flat(), "If the name is right, set `skipPreflight: true`.");
    }
    return reasons.length > 0
        ? `The live request is not replaced, as its replacement would fail. ${reasons.join(" ")}`
        : undefined;
}

async function adoptionFaults(context: Context, args: Args, plan: Plan, claimId: string): Promise<string[]> {
    // On a replace the engine checks again, as if the resource were new, while the old request still exists.
    if (context.tracker.holdersOf(plan.name).some(({ is }) => is === claimId)) return [];
    const seen = await observe(context, plan.name, { whole: true }).catch(() => undefined);
    if (!seen || isClaimed(seen, claimId)) return [];
    if (!seen.request) {
        context.say(
            "warning",
            `${subject(plan.name)} does not exist, so there is nothing to adopt. A new request is submitted.`,
        );
        return [];
    }
    const { mismatched, omitted } = fitOf(args, plan, seen.request);
    if (mismatched.length > 0) return [adoptionMismatch(plan.name, mismatched)];
    if (omitted.length > 0)
        context.say(
            "warning",
            `The program leaves out ${omitted.join(", ")}. They stay as they are, but a replacement would lack them.`,
        );
    return [];
}

/** `--replace` skips the diff, which guards every other replace. */
async function forcedReplaceFaults(
    context: Context,
    args: Args,
    plans: Plan[],
    claim: Partial<ClaimFacts>,
): Promise<string[]> {
    const refusal = await replaceRefusal(context, args, plans);
    const { id, locations, names = {} } = claim;
    if (!refusal || !id || !locations || !isKnown(claim)) return [];
    const suspects = await Promise.all(
        locations.map((location) => suspectsIn(context, { id, names }, location).catch(() => [])),
    );
    for (const name of suspects.flat()) {
        const seen = await observe(context, name, { whole: true });
        const plan = plans.find((plan) => plan.name === name);
        // One that matches may be the request of an interrupted create, which must be carried on.
        if (seen.request && !isDead(seen) && (!plan || mismatchedFields(plan, seen.request).length > 0))
            return [refusal];
    }
    return [];
}

export async function warnOfUnlisted(context: Context, args: Args, plan: Plan): Promise<void> {
    if (args.skipPreflight) return;
    const [types, runtimes] = await Promise.all([
        unlisted(context, plan, "acceleratorType"),
        unlisted(context, plan, "runtimeVersion"),
    ]);
    for (const warning of types) context.say("warning", warning);
    for (const warning of runtimes) context.say("warning", `${warning} The list is incomplete, so the name may work.`);
}

/** For a check without earlier inputs, which a submission may follow. */
export async function submissionFaults(
    context: Context,
    args: Args,
    plans: Plan[],
    claim: Partial<ClaimFacts>,
): Promise<string[]> {
    for (const warning of plans.flatMap(closedWindow)) context.say("warning", warning);
    const [adopted] = args.adopt ? plans : [];
    return [
        ...(adopted ? await adoptionFaults(context, args, adopted, claim.id ?? "") : []),
        ...(await forcedReplaceFaults(context, args, plans, claim)),
    ];
}
