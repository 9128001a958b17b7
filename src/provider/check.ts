/** Refuses bad input at preview, and warns of doubtful input. It never reshapes the inputs. */
import { isDeepStrictEqual } from "node:util";
import { locationOf } from "../client/names";
import type { Context } from "./context";
import type { ClaimFacts, Props } from "./contract";
import { cautions } from "./input/cautions";
import { conflicts } from "./input/conflicts";
import { argsSchema, argumentsOf, faultsOf, formatFault } from "./input/schema";
import type { Args } from "./input/schema";
import { whatIsKnown } from "./input/unknowns";
import { durationFault, durationMs } from "./input/values";
import { isKnown } from "./json";
import { observe } from "./lifecycle/observe";
import { isClaimed, suspectsIn } from "./lifecycle/ownership";
import { adoptionMismatch, subject } from "./messages";
import { closedWindow, replaceRefusal, unlisted } from "./preflight";
import { fitOf } from "./request/adoption";
import { claimDefaults } from "./request/edit";
import { mismatchedFields } from "./request/immutables";
import { isDead } from "./request/phase";
import { plansFor } from "./request/plan";
import type { Plan } from "./request/plan";

function inputFaults(context: Context, news: Props): string[] {
    const args = argumentsOf(news);
    const shape = faultsOf(argsSchema, args);
    // Conflicts are sought for each zone and spec, which a list that is past its limit would make slow.
    const oversized = shape.some(
        ({ path, message }) =>
            ["zones", "nodeSpec", "dataDisks"].includes(String(path.at(-1))) && message.startsWith("has more"),
    );
    const timeouts = Object.entries(context.program.customTimeouts ?? {})
        .filter(([, limit]) => durationMs(limit) === undefined)
        .map(([key, limit]) => ({ path: ["customTimeouts", key], message: durationFault(limit) }));
    return [...shape, ...(oversized ? [] : conflicts(args, news.__claim ?? {})), ...timeouts].map(formatFault);
}

/** `--target` may have skipped the claim. A request in a location that the claim lacks could leak. */
function claimFaults(context: Context, claim: Partial<ClaimFacts>, plans: Plan[]): string[] {
    if (!isKnown(claim)) return [];
    const { locations = [], unlistable = {} } = claim;
    const lacking = plans
        .map(({ name }) => locationOf(name))
        .filter((location) => !locations.includes(location) && !(location in unlistable));
    if (lacking.length === 0) return [];
    const name = context.program.urn.split("::").slice(3).join("::");
    return [
        `The claim of this resource has not recorded ${lacking.join(", ")}. With --target, name both: --target '**tpu:*::${name}'.`,
    ];
}

async function adoptionFaults(context: Context, args: Args, plan: Plan, claimId: string): Promise<string[]> {
    // On a replace the engine checks again, as if the resource were new, while the old request still exists.
    if (context.tracker.holdersOf(plan.name).some(({ is }) => is === claimId)) return [];
    const seen = await observe(context, plan.name, { whole: "request" }).catch(() => undefined);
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
        const seen = await observe(context, name, { whole: "request" });
        const plan = plans.find((plan) => plan.name === name);
        // One that matches may be the request of an interrupted create, which must be carried on.
        if (seen.request && !isDead(seen) && (!plan || mismatchedFields(plan, seen.request).length > 0))
            return [refusal];
    }
    return [];
}

async function lookAhead(context: Context, args: Args, plan: Plan): Promise<void> {
    if (args.skipPreflight) return;
    const [types, runtimes] = await Promise.all([
        unlisted(context, plan, "acceleratorType"),
        unlisted(context, plan, "runtimeVersion"),
    ]);
    for (const warning of types) context.say("warning", warning);
    for (const warning of runtimes) context.say("warning", `${warning} The list is incomplete, so the name may work.`);
}

/** `olds` are the earlier inputs. There are none for a create, nor for the second check of a replace. */
export async function check(context: Context, olds: Props, news: Props): Promise<string[]> {
    const faults = inputFaults(context, news);
    if (faults.length > 0) return faults;
    const { args, partial } = whatIsKnown(news, undefined);
    if (!args) return [];
    const claim = (news.__claim ?? {}) as Partial<ClaimFacts>;
    const defaults = claimDefaults(news);
    const plans = plansFor(args, defaults);
    const placed = (args.project ?? defaults.project) && (args.zone ?? args.zones ?? defaults.zone);
    const lacking = placed ? claimFaults(context, claim, plans) : [];
    if (lacking.length > 0 || isDeepStrictEqual(argumentsOf(olds), argumentsOf(news))) return lacking;

    for (const caution of plans.flatMap(cautions)) context.say("warning", caution);
    if (partial || !placed) return [];
    await Promise.all(plans.map((plan) => lookAhead(context, args, plan)));
    if (Object.keys(argumentsOf(olds)).length > 0) return [];
    for (const warning of plans.flatMap(closedWindow)) context.say("warning", warning);
    const adoptions = args.adopt
        ? await Promise.all(plans.map((plan) => adoptionFaults(context, args, plan, defaults.id)))
        : [];
    return [...adoptions.flat(), ...(await forcedReplaceFaults(context, args, plans, claim))];
}
