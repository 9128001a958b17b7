/** Looks ahead, for what would make a submission fail. A look-up that fails blocks nothing. */
import { locationOf, zoneOf } from "../client/names";
import type { Context } from "./context";
import { nearestNames } from "./input/hints";
import type { Args } from "./input/schema";
import { validWindow } from "./request/limits";
import { specsOf } from "./request/plan";
import type { Plan } from "./request/plan";

const LISTS = { acceleratorType: "listAcceleratorTypes", runtimeVersion: "listRuntimeVersions" } as const;

/** A sentence for each value of the field that the plan's zone does not list. */
export async function unlisted(context: Context, plan: Plan, field: keyof typeof LISTS): Promise<string[]> {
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
