import isEmpty from "lodash/isEmpty";
import pLimit from "p-limit";
import { Failure, failureOf, isTransient } from "../../../client/failure";
import { idOf } from "../../../client/names";
import type { Node, Operation } from "../../../client/types";
import { STACK_LABEL } from "../../../schema/contract";
import { CLAIM_ENTRY, entryId, nodeFieldsOf, patchFor } from "../plan/inPlace";
import { couldNot, subject, takenOver } from "../messages";
import type { Evidence } from "../survey/ownership";
import { stackLabel, type Plan } from "../plan/plan";
import { hasAllNodes, isGranted } from "../survey/readiness";
import { HOUR_MS } from "../plan/settings";
import type { RequestRecord } from "../state/state";
import type { Context } from "../../context";
import { CALLS_AT_ONCE, ifOurs, observe } from "../survey/observe";
import { poll, progressReporter } from "../../poll";

const MOST_TRIES = 5;

/** Applies the pending in-place entries to every slice, and ends when the service has done so. */
export async function patchNodes(
    context: Context,
    plan: Plan,
    record: RequestRecord,
    evidence: Evidence,
): Promise<void> {
    const { name } = plan;
    const deadlineMs = Date.now() + HOUR_MS;
    const report = progressReporter(context);
    const entries = new Set(evidence.history.pendingEntries);
    // These go by a node's name and id, as a slice that is swapped meanwhile needs a patch of its own.
    const underWay = new Map<string, string>();
    const patched = new Set<string>();
    const failedTries = new Map<string, number>();
    const limit = pLimit(CALLS_AT_ONCE);
    let done = false;

    async function follow(key: string, call: Promise<Operation | undefined>): Promise<void> {
        // An outage is outlasted, but not a fault that this very patch causes.
        const operation = await call.catch((error: unknown): Operation => {
            if (!(error instanceof Failure) || error.kind !== "internal" || underWay.has(key)) throw error;
            return { name: "", done: true, error: error.status };
        });
        if (operation && !operation.done) return void underWay.set(key, operation.name);
        underWay.delete(key);
        if (operation && !operation.error) return void patched.add(key);
        const tries = (failedTries.get(key) ?? 0) + 1;
        failedTries.set(key, tries);
        const failure = operation?.error && failureOf(operation.error);
        if (failure && (!isTransient(failure) || tries >= MOST_TRIES))
            throw couldNot("update the nodes of", name, failure, context.scrub);
    }

    /** Each call gets its turn, whatever the others do. */
    async function forEach<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
        const errors = await Promise.all(items.map((item) => limit(work, item).catch((error: Error) => error)));
        const [error] = errors.filter((it) => it !== undefined).sort((a, b) => +isTransient(a) - +isTransient(b));
        if (error) throw error;
    }

    /** The stack's label follows an adoption, and outlives a patch of labels that the node does not show. */
    function patchOf(live: Node): ReturnType<typeof patchFor> {
        const wanted = nodeFieldsOf(plan, idOf(live.name));
        const hasLabel = live.labels?.[STACK_LABEL] !== undefined;
        const label = hasLabel || isEmpty(live.labels) ? stackLabel(context.program.urn, wanted.labels) : {};
        const more = hasLabel && entries.has(CLAIM_ENTRY) ? [entryId("labels", STACK_LABEL)] : [];
        return patchFor(live, { ...wanted, labels: { ...label, ...wanted.labels } }, new Set([...entries, ...more]));
    }

    async function round({ api }: Context): Promise<void> {
        await forEach([...underWay], ([key, operation]) => follow(key, api.getOperation(operation)));
        if (underWay.size > 0) return report(`Updating ${underWay.size} nodes`);
        // There is no etag, so each patch is made from a fresh read.
        const seen = ifOurs(await observe({ api }, name, { whole: true }), evidence, record);
        if (seen.owner === "otherClaim") throw new Failure("conflict", takenOver(name));
        if (!isGranted(seen))
            throw new Failure(
                "preempted",
                `${subject(name)} ended while its nodes were being updated. Run \`pulumi up\` again.`,
            );
        if (!hasAllNodes(seen)) return;
        const patches = seen.nodes
            .map((live) => ({
                key: `${live.name} ${live.id}`,
                ...patchOf(live),
            }))
            .filter(({ key, paths }) => paths.length > 0 && !patched.has(key));
        done = patches.length === 0;
        await forEach(patches, ({ key, node, paths }) => follow(key, api.updateNode(node, paths)));
    }

    const ending = await poll(context, round, () => ({ done, slowestMs: 3000, deadlineMs })).catch((error: unknown) =>
        Promise.reject(couldNot("update the nodes of", name, error, context.scrub)),
    );
    if (ending !== "done")
        throw new Failure(ending, `${subject(name)} has nodes that are not updated yet. Run \`pulumi up\` to go on.`);
}
