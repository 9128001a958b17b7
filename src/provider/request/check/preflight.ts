/** Looks ahead, for what would make a submission fail. A doubt warns, and stops the replace of a live request. */
import difference from "lodash/difference";
import { locationOf, zoneOf } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import type { NodeFields } from "../../../client/types";
import { acceleratorTypeOf } from "../../../client/workers";
import { nearestNames } from "../../../schema/hints";
import type { Args } from "../../../schema/schema";
import type { Context } from "../../context";
import { CLOSED_WINDOW } from "../messages";
import type { Plan } from "../plan/plan";
import { hasWindowClosed } from "../plan/queueTimes";
import { nodeWarnings } from "./cautions";

const LISTS = { acceleratorType: "listAcceleratorTypes", runtimeVersion: "listRuntimeVersions" } as const;

type Field = keyof typeof LISTS;

const valueOf = (node: NodeFields, field: Field): string | undefined =>
    field === "acceleratorType" ? acceleratorTypeOf(node) : node[field];

const valuesOf = (plan: Plan, field: Field): string[] =>
    specsOf(plan.body).flatMap(({ node = {} }) => valueOf(node, field) || []);

/** A sentence for each value of the field that the plan's zone does not list. */
export async function unlisted(context: Context, args: Args, plan: Plan, field: Field): Promise<string[]> {
    const offered = args.skipPreflight ? undefined : await context.offered(LISTS[field], locationOf(plan.name));
    const sentences = specsOf(plan.body).flatMap(({ node = {} }) => {
        const name = valueOf(node, field);
        if (!name || !offered || offered.includes(name)) return [];
        const nearest =
            offered.length > 0
                ? `The nearest names there are ${nearestNames(name, offered).join(", ")}.`
                : "The zone lists no names.";
        return `node.${node[field] ? field : "acceleratorConfig"}: ${zoneOf(plan.name)} does not list "${name}". ${nearest}`;
    });
    return [...new Set(sentences)];
}

/** The doubts about a plan's type or runtime. A value that the live request has in the same zone is known to work. */
async function nameDoubts(context: Context, args: Args, plan: Plan, field: Field, current?: Plan): Promise<string[]> {
    const isNew = !current || difference(valuesOf(plan, field), valuesOf(current, field)).length > 0;
    // The lists of runtimes are incomplete, and the same in all zones.
    const hasMoved = field === "acceleratorType" && locationOf(plan.name) !== locationOf(current?.name ?? plan.name);
    if (!isNew && !hasMoved) return [];
    if (await context.offered(LISTS[field], locationOf(plan.name))) return unlisted(context, args, plan, field);
    return isNew ? [`node.${field}: the names that ${zoneOf(plan.name)} offers could not be looked up.`] : [];
}

async function doubtsAbout(context: Context, args: Args, plan: Plan, current?: Plan): Promise<string[]> {
    const fields = ["acceleratorType", "runtimeVersion"] as const;
    const names = await Promise.all(fields.map((field) => nameDoubts(context, args, plan, field, current)));
    return [...names.flat(), ...difference(nodeWarnings(plan), current ? nodeWarnings(current) : [])];
}

/** Why the live request, whose plan is `current`, must not be given up: none of the new plans can be expected to work. */
export async function replaceRefusal(
    context: Context,
    args: Args,
    plans: Plan[],
    current?: Plan,
): Promise<string | undefined> {
    const checked = args.skipPreflight ? [] : plans;
    const doubts = await Promise.all(checked.map((plan) => doubtsAbout(context, args, plan, current)));
    const reasons = hasWindowClosed(args, Date.now()) ? [CLOSED_WINDOW] : [];
    if (doubts.length > 0 && doubts.every((each) => each.length > 0))
        reasons.push(...new Set(doubts.flat()), "If the arguments are right, set `skipPreflight: true`.");
    return reasons.length > 0
        ? `The live request is not replaced, as its replacement would likely fail. ${reasons.join(" ")}`
        : undefined;
}
