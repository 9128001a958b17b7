/** Refuses bad input at preview, and warns of doubtful input. It never reshapes the inputs. */
import { isDeepStrictEqual } from "node:util";
import { locationOf } from "../../client/names";
import type { Context } from "../actions/context";
import { nameIn } from "../../schema/contract";
import type { ClaimFacts, Props } from "../../schema/contract";
import { cautions } from "../rules/cautions";
import { conflicts } from "../../schema/conflicts";
import { argsSchema, argumentsOf, faultsOf, formatFault } from "../../schema/schema";
import { whatIsKnown } from "../../schema/unknowns";
import { durationFault, durationMs } from "../../schema/values";
import { isKnown } from "../../schema/json";
import { submissionFaults, warnOfUnlisted } from "./preflight";
import { claimDefaults } from "../rules/edit";
import { plansFor } from "../rules/plan";
import type { Plan } from "../rules/plan";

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
    const name = nameIn(context.program.urn);
    return [
        `The claim of this resource has not recorded ${lacking.join(", ")}. With --target, name both: --target '**tpu:*::${name}'.`,
    ];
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
    await Promise.all(plans.map((plan) => warnOfUnlisted(context, args, plan)));
    return Object.keys(argumentsOf(olds)).length > 0 ? [] : submissionFaults(context, args, plans, claim);
}
