/** Holds arguments against a request that was made elsewhere. What they leave out stays as it is. */
import get from "lodash/get";
import type { QueuedResource } from "../../client/types";
import type { Args } from "../../schema/schema";
import { mismatchedFields } from "./immutables";
import { specsOf } from "./plan";
import type { Plan } from "./plan";

export interface Fit {
    /** Declared, and not as the live request has it. */
    mismatched: string[];
    /** Set on the live request, and left out. */
    omitted: string[];
}

function isDeclared(args: Args, plan: Plan, path: string): boolean {
    const specs = args.tpu?.nodeSpec ?? [args];
    if (path === "nodeId" || path === "multiNodeParams") {
        return specs.some((spec) => spec.nodeId ?? spec.multiNodeParams ?? spec.multisliceParams);
    }
    return [args, ...specsOf(plan.body)].some((holder) => get(holder, path) !== undefined);
}

export function fitOf(args: Args, plan: Plan, live: QueuedResource): Fit {
    const paths = mismatchedFields(plan, live);
    return {
        mismatched: paths.filter((path) => isDeclared(args, plan, path)),
        omitted: paths.filter((path) => !isDeclared(args, plan, path)),
    };
}
