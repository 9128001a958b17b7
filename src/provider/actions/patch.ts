import { Failure, failureOf } from "../../client/failure";
import { idOf } from "../../client/names";
import type { Context } from "./context";
import { stepFailed, subject } from "../rules/messages";
import { nodeFieldsOf, patchFor } from "../rules/inPlace";
import type { Patch } from "../rules/inPlace";
import { isGranted, phaseOf } from "../rules/phase";
import type { Plan } from "../rules/plan";
import { HOUR_MS } from "../rules/settings";
import type { Held } from "../rules/state";
import { isSameTime, observe } from "./observe";
import { poll } from "./poll";
import { progressReporter } from "./progress";

const PATCH_LIMIT_MS = HOUR_MS;

/** Applies the pending in-place entries to every slice, and ends when the service has done so. */
export async function patchNodes(context: Context, plan: Plan, held: Held, pending: string[]): Promise<void> {
    const { api } = context;
    const deadline = Date.now() + PATCH_LIMIT_MS;
    const report = progressReporter(context);
    const entries = new Set(pending);
    /** By the node's name and id: the operation under way, or `true` once it is done. */
    const started = new Map<string, string | true>();
    let done = false;

    async function advance(key: string, { node, paths }: Patch): Promise<void> {
        const operationName = started.get(key);
        if (operationName === true) return;
        if (!operationName)
            return void started.set(key, paths.length === 0 || (await api.updateNode(node, paths)).name);
        const operation = await api.getOperation(operationName);
        if (operation && !operation.done) return;
        if (operation && !operation.error) return void started.set(key, true);
        started.delete(key);
        if (operation?.error) throw failureOf(operation.error);
    }

    // There is no etag, so each patch is made from a fresh read.
    async function step(): Promise<void> {
        const seen = await observe(context, plan.name, { whole: true });
        if (!isGranted(seen) || !isSameTime(held.createTime, seen.request?.createTime)) {
            throw new Error(`${subject(plan.name)} ended while its nodes were being updated. Run \`pulumi up\` again.`);
        }
        if (phaseOf(seen) !== "ready") return;
        const patches = seen.nodes.map(
            (node) =>
                [`${node.name} ${node.id}`, patchFor(node, nodeFieldsOf(plan, idOf(node.name)), entries)] as const,
        );
        const results = await Promise.allSettled(patches.map(([key, patch]) => advance(key, patch)));
        const failure = results.find((result) => result.status === "rejected");
        if (failure) throw failure.reason;
        const left = patches.filter(([key]) => started.get(key) !== true).length;
        done = left === 0;
        if (!done) report(`Updating ${left} of ${patches.length} nodes`);
    }

    const outcome = await poll(context, step, () => ({ done, slowestMs: 3000, deadline })).catch((error: unknown) => {
        throw error instanceof Failure
            ? new Error(stepFailed(context, "update the nodes of", plan.name, error))
            : error;
    });
    if (outcome !== "done")
        throw new Error(`${subject(plan.name)} has nodes that are not updated yet. Run \`pulumi up\` to go on.`);
}
