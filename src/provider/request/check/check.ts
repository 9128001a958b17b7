/** Refuses bad input at preview, and warns of doubtful input. It never reshapes the inputs. */
import { isDeepStrictEqual } from "node:util";
import get from "lodash/get";
import size from "lodash/size";
import { locationOf } from "../../../client/names";
import { conflicts } from "../../../schema/conflicts";
import type { ClaimFacts } from "../../../schema/contract";
import type { Props } from "../../../schema/props";
import { nameIn } from "../../../schema/urns";
import { isKnown } from "../../../schema/json";
import { argsSchema, argumentsOf, faultsOf, formatFault, MAX_ZONES, type Args } from "../../../schema/schema";
import { whatIsKnown } from "../../../schema/unknowns";
import { durationFault, durationMs } from "../../../schema/values";
import type { Context } from "../../context";
import { observe } from "../survey/observe";
import { cautions } from "./cautions";
import { adoptionFit } from "../plan/immutables";
import { adoptionMismatch, CLOSED_WINDOW, subject, takingOver } from "../messages";
import { ownerOf } from "../survey/ownership";
import { defaultsOf, plansFor, type Plan } from "../plan/plan";
import { waiting } from "../state/begin";
import { Edit } from "../plan/edit";
import { leaderOf } from "../survey/finding";
import { survey } from "../survey/survey";
import { isDead } from "../survey/readiness";
import { hasWindowClosed } from "../plan/queueTimes";
import { claimOf, newHistory } from "../state/state";
import { replaceRefusal, unlisted } from "./preflight";

function inputFaults(context: Context, args: Props, claim: ClaimFacts): string[] {
    const shape = faultsOf(argsSchema, args);
    // Conflicts are sought for each zone and spec, which a list that is past its limit would make slow.
    const oversized = shape.some(
        ({ path }) =>
            ["zones", "fallbacks", "nodeSpec", "dataDisks"].includes(String(path.at(-1))) &&
            size(get(args, path) as unknown[]) > MAX_ZONES,
    );
    const timeouts = Object.entries(context.program.customTimeouts ?? {})
        .filter(([, limit]) => durationMs(limit) === undefined)
        .map(([key, limit]) => ({ path: ["customTimeouts", key], message: durationFault(limit) }));
    return [...shape, ...(oversized ? [] : conflicts(args, claim)), ...timeouts].map(formatFault);
}

/** `--target` may have skipped the claim. A request in a place that the claim lacks could leak. */
function claimFaults(context: Context, args: Args, claim: ClaimFacts, plans: Plan[]): string[] {
    const lacking = (isKnown(claim) ? plans : []).flatMap(({ name, choice }) => {
        if (locationOf(name) in claim.unlistable) return [];
        if (!claim.locations.includes(locationOf(name))) return locationOf(name);
        return (args.queuedResourceId || choice) && !(name in claim.names) ? name : [];
    });
    const fix = `With --target, name both: --target '**tpu:**::${nameIn(context.program.urn)}'. If a resource that it depends on has failed, mend that first.`;
    return lacking.length > 0 ? [`The claim of this resource has not recorded ${lacking.join(", ")}. ${fix}`] : [];
}

async function adoptionFaults(context: Context, args: Args, plan: Plan, claimId: string): Promise<string[]> {
    const seen = await observe(context, plan.name, { whole: true }).catch(() => undefined);
    if (!seen?.request) {
        if (seen)
            context.say(
                "warning",
                `${subject(plan.name)} does not exist, so there is nothing to adopt. A new request is submitted.`,
            );
        return [];
    }
    const owner = ownerOf(seen, { claimIds: [claimId], history: newHistory() });
    if (owner === "ours") return [];
    const { mismatched, omitted } = adoptionFit(args, plan, seen.request);
    if (mismatched.length > 0) return [adoptionMismatch(plan.name, mismatched).message];
    if (owner === "otherClaim") context.say("warning", takingOver(seen));
    if (omitted.length > 0)
        context.say(
            "warning",
            `The program leaves out ${omitted.join(", ")}. They stay as they are, but a replacement would lack them.`,
        );
    return [];
}

/** `--replace` skips the diff, which guards every other replace. */
async function forcedReplaceFaults(context: Context, args: Args, plans: Plan[], claim: ClaimFacts): Promise<string[]> {
    // Reading the stack is slow, so that comes only once there is a doubt about the plans.
    if (!isKnown(claim) || !(await replaceRefusal(context, args, plans))) return [];
    const state = (await context.readStack())?.states.find(({ inputs }) => inputs.claim.id === claim.id);
    if (!state) return [];
    const [current] = new Edit(state, args, claim).plansOf(state.status.name);
    const refusal = await replaceRefusal(context, args, plans, current);
    if (!refusal) return [];
    const found = await survey(context, waiting(state, Date.now()), { names: state.records.map(({ name }) => name) });
    return found.findings.some(({ failure }) => failure) || !isDead(leaderOf(state, found)) ? [refusal] : [];
}

/** `olds` are the earlier inputs. There are none for a create, nor for the second check of a replace. */
export async function check(context: Context, olds: Props, news: Props): Promise<string[]> {
    const claim = claimOf(news.__claim);
    const faults = inputFaults(context, argumentsOf(news), claim);
    const { args, partial } = faults.length > 0 ? { args: undefined, partial: true } : whatIsKnown(news);
    if (!args) return faults;
    const defaults = defaultsOf(claim);
    const plans = plansFor(args, defaults);
    const isPlaced = (args.project ?? defaults.project) && (args.zone ?? args.zones ?? defaults.zone);
    const lacking = isPlaced ? claimFaults(context, args, claim, plans) : [];
    if (lacking.length > 0 || isDeepStrictEqual(argumentsOf(olds), argumentsOf(news))) return lacking;

    for (const caution of plans.flatMap(cautions)) context.say("warning", caution);
    if (partial || !isPlaced) return [];
    const lookUps = plans.flatMap((plan) => [
        unlisted(context, args, plan, "acceleratorType"),
        unlisted(context, args, plan, "runtimeVersion").then((all) =>
            all.map((it) => `${it} The list is incomplete, so the name may work.`),
        ),
    ]);
    for (const warning of (await Promise.all(lookUps)).flat()) context.say("warning", warning);
    if (Object.keys(argumentsOf(olds)).length > 0) return [];

    if (hasWindowClosed(args, Date.now())) context.say("warning", CLOSED_WINDOW);
    // After a diff that says "replace", the engine checks again as if the resource were new.
    if (context.states.has(claim.id)) return [];
    const adoption = args.adopt && plans[0] ? await adoptionFaults(context, args, plans[0], claim.id) : [];
    return [...adoption, ...(await forcedReplaceFaults(context, args, plans, claim))];
}
