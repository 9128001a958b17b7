/** Refuses bad input at preview, and warns of doubtful input. It never reshapes the inputs. */
import { isDeepStrictEqual } from "node:util";
import { locationOf, projectOf, zoneOf } from "../../../client/names";
import type { ClaimFacts } from "../../../schema/contract";
import { argumentFaults } from "../../../schema/faults";
import type { Props } from "../../../schema/props";
import { nameIn } from "../../../schema/urns";
import { isKnown } from "../../../schema/json";
import { argumentsOf, formatFault, type Args } from "../../../schema/schema";
import { whatIsKnown, type Known } from "../../../schema/unknowns";
import { durationFault, durationMs } from "../../../schema/values";
import type { Context } from "../../context";
import { observe } from "../survey/observe";
import { cautions } from "./cautions";
import { adoptionRefusal } from "../next/adoption";
import { adoptionLine } from "../preview/adoption";
import { requestLine } from "../preview/request";
import { CLOSED_WINDOW, subject, takingOver } from "../messages";
import { evidenceOf, ownerOf } from "../survey/ownership";
import { defaultsOf, plansFor, type Plan } from "../plan/plan";
import { waiting } from "../state/begin";
import { Edit } from "../plan/edit";
import { leaderOf } from "../survey/finding";
import { survey } from "../survey/survey";
import { isDead, type Observation } from "../survey/readiness";
import { hasWindowClosed } from "../plan/queueTimes";
import { openClaim, newHistory, type State } from "../state/state";
import { replaceRefusal, unlisted } from "./preflight";

function inputFaults(context: Context, args: Props, claim: ClaimFacts): string[] {
    const timeouts = Object.entries(context.program.customTimeouts ?? {})
        .filter(([, limit]) => durationMs(limit) === undefined)
        .map(([key, limit]) => ({ path: ["customTimeouts", key], message: durationFault(limit) }));
    return [...argumentFaults(args, claim, context.program.secretPaths), ...timeouts.map(formatFault)];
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

/** The stack's other TPUs, which hand a request over without `adoptFrom`. */
async function otherResources(context: Context, claimId: string): Promise<State[]> {
    const stored = (await context.readStack())?.states ?? [];
    return [...context.states.values(), ...stored].filter(({ inputs }) => inputs.claim.id !== claimId);
}

/** The request that `adopt` would take, and why it may not. Undefined if there is none but the resource's own. */
async function findAdoption(
    context: Context,
    args: Args,
    plan: Plan,
    claimId: string,
): Promise<{ seen: Observation; refusal?: string } | undefined> {
    const stored = context.states.get(claimId);
    const seen = await observe(context, plan.name, { whole: true }).catch(() => undefined);
    const nothing = `${subject(plan.name)} does not exist, so there is nothing to adopt. A new request is submitted.`;
    if (seen && !seen.request && !stored) context.say("warning", nothing);
    const evidence = stored ? evidenceOf(stored, plan.name) : { claimIds: [claimId], history: newHistory() };
    const owner = seen?.request && ownerOf(seen, evidence);
    if (!seen || !owner || owner === "ours") return undefined;
    const outrankedBy = owner === "otherClaim" ? await otherResources(context, claimId) : [];
    const refusal = adoptionRefusal(args, plan, seen, { ...evidence, outrankedBy })?.message;
    if (owner === "otherClaim" && !refusal) context.say("warning", takingOver(seen));
    return { seen, refusal };
}

/** For a create, or the second check of a replace, which comes before its delete. It says the step's line. */
async function newRequestFaults(context: Context, news: Props, { args, partial }: Known): Promise<string[]> {
    const claim = openClaim(news.__claim);
    const plans = args ? plansFor(args, defaultsOf(claim)) : [];
    const isPlaced = plans.every(({ name }) => projectOf(name) && zoneOf(name));
    const [plan] = plans;
    const adoption = args?.adopt && plan && isPlaced ? await findAdoption(context, args, plan, claim.id) : undefined;
    if (adoption?.refusal) return [adoption.refusal];
    // After a diff that says "replace", the engine checks again as if the resource were new.
    const isJudged = context.states.has(claim.id) || partial || !isPlaced;
    const faults = args && !isJudged ? await forcedReplaceFaults(context, args, plans, claim) : [];
    if (faults.length > 0) return faults;

    const old = context.givingUp.get(claim.id);
    if (args && plan && adoption) {
        if (old) context.say("info", `${old.what}, as ${old.why}.`);
        const { level, text } = adoptionLine(args, plan, adoption.seen, partial);
        context.say(level, text);
    } else if (news.adopt === true && (!args || !isPlaced) && !old)
        context.say("info", "Adopts the request if it exists, and submits it if not. Only `up` can tell which.");
    else context.say("info", requestLine(news, claim, old));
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

async function warnOfUnlisted(context: Context, args: Args, plans: Plan[]): Promise<void> {
    const lookUps = plans.flatMap((plan) => [
        unlisted(context, args, plan, "acceleratorType"),
        unlisted(context, args, plan, "runtimeVersion").then((all) =>
            all.map((it) => `${it} The list is incomplete, so the name may work.`),
        ),
    ]);
    for (const warning of (await Promise.all(lookUps)).flat()) context.say("warning", warning);
}

/** `olds` are the earlier inputs. There are none for a create, nor for the second check of a replace. */
export async function check(context: Context, olds: Props, news: Props): Promise<string[]> {
    const claim = openClaim(news.__claim);
    const faults = inputFaults(context, argumentsOf(news), claim);
    if (faults.length > 0) return faults;
    const known = whatIsKnown(news);
    const { args, partial } = known;
    const isNew = Object.keys(argumentsOf(olds)).length === 0;
    if (args) {
        const defaults = defaultsOf(claim);
        const plans = plansFor(args, defaults);
        const isPlaced = (args.project ?? defaults.project) && (args.zone ?? args.zones ?? defaults.zone);
        const lacking = isPlaced ? claimFaults(context, args, claim, plans) : [];
        if (lacking.length > 0 || isDeepStrictEqual(argumentsOf(olds), argumentsOf(news))) return lacking;

        for (const caution of plans.flatMap(cautions)) context.say("warning", caution);
        if (!partial && isPlaced) await warnOfUnlisted(context, args, plans);
        if (isNew && hasWindowClosed(args, Date.now())) context.say("warning", CLOSED_WINDOW);
    }
    return isNew ? newRequestFaults(context, news, known) : [];
}
