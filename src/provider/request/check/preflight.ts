/** Looks ahead, for what would make a submission fail. A look-up that fails blocks nothing. */
import { locationOf, zoneOf } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import { acceleratorTypeOf } from "../../../client/workers";
import { nearestNames } from "../../../schema/hints";
import type { Args } from "../../../schema/schema";
import type { Context } from "../../context";
import { CLOSED_WINDOW } from "../messages";
import type { Plan } from "../plan/plan";
import { hasWindowClosed } from "../plan/settings";

const LISTS = { acceleratorType: "listAcceleratorTypes", runtimeVersion: "listRuntimeVersions" } as const;

/** A sentence for each value of the field that the plan's zone does not list. */
export async function unlisted(context: Context, args: Args, plan: Plan, field: keyof typeof LISTS): Promise<string[]> {
    const offered = args.skipPreflight ? undefined : await context.offered(LISTS[field], locationOf(plan.name));
    const sentences = specsOf(plan.body).flatMap(({ node = {} }) => {
        const name = field === "acceleratorType" ? acceleratorTypeOf(node) : node[field];
        if (!name || !offered || offered.includes(name)) return [];
        const nearest =
            offered.length > 0
                ? `The nearest names there are ${nearestNames(name, offered).join(", ")}.`
                : "The zone lists no names.";
        return `node.${node[field] ? field : "acceleratorConfig"}: ${zoneOf(plan.name)} does not list "${name}". ${nearest}`;
    });
    return [...new Set(sentences)];
}

/** Why a TPU must not be given up for these plans: none of them can be expected to work. */
export async function replaceRefusal(context: Context, args: Args, plans: Plan[]): Promise<string | undefined> {
    const types = await Promise.all(plans.map((plan) => unlisted(context, args, plan, "acceleratorType")));
    const reasons = hasWindowClosed(args, Date.now()) ? [CLOSED_WINDOW] : [];
    if (types.length > 0 && types.every((faults) => faults.length > 0))
        reasons.push(...types.flat(), "If the name is right, set `skipPreflight: true`.");
    return reasons.length > 0
        ? `The live request is not replaced, as its replacement would fail. ${reasons.join(" ")}`
        : undefined;
}
