/** Applies the pending in-place entries to every slice. */
import cloneDeep from "lodash/cloneDeep";
import isEmpty from "lodash/isEmpty";
import omit from "lodash/omit";
import pLimit from "p-limit";
import { Failure, failureOf, isTransient } from "../../../client/failure";
import { idOf } from "../../../client/names";
import type { Node, Operation } from "../../../client/types";
import { STACK_LABEL, STACK_LABELS } from "../../../schema/labels";
import type { Context } from "../../context";
import { couldNot, unpatched } from "../messages";
import { CLAIM_ENTRY, entryId, nodeFieldsOf, patchFor } from "../plan/inPlace";
import { stackLabels, type Plan } from "../plan/plan";
import { HOUR_MS } from "../plan/settings";
import type { Waiting } from "../state/begin";
import type { Patching } from "../state/progress";
import { findingFor, ownPart } from "../survey/finding";
import { CALLS_AT_ONCE } from "../survey/observe";
import { hasAllNodes } from "../survey/readiness";
import { survey } from "../survey/survey";

const MOST_TRIES = 5;

/** The stack's labels follow an adoption, and outlive a patch of labels that the node does not show. */
function patchOf({ inputs, history }: Waiting, plan: Plan, live: Node): ReturnType<typeof patchFor> {
    const entries = history.pendingEntries;
    const wanted = nodeFieldsOf(plan, idOf(live.name));
    const hasLabel = live.labels?.[STACK_LABEL] !== undefined;
    const all = { ...omit(live.labels, STACK_LABELS), ...wanted.labels };
    const own = hasLabel || isEmpty(live.labels) ? stackLabels(inputs.program.urn, all) : {};
    const more = hasLabel && entries.includes(CLAIM_ENTRY) ? STACK_LABELS.map((key) => entryId("labels", key)) : [];
    return patchFor(live, { ...wanted, labels: { ...own, ...wanted.labels } }, new Set([...entries, ...more]));
}

/** Notes in `patching` how a node's patch stands, from its call or a read of its operation. */
async function follow(patching: Patching, key: string, call: Promise<Operation | undefined>): Promise<void> {
    const operation = await call.catch((error: unknown): Operation | "outage" => {
        // An outage is outlasted, but not a fault that this very patch causes.
        if (!isTransient(error)) throw error;
        const isOwnFault = error.kind === "internal" && !patching.operations[key];
        return isOwnFault ? { name: "", done: true, error: error.status } : "outage";
    });
    if (operation === "outage") return;
    if (operation && !operation.done) return void (patching.operations[key] = operation.name);
    delete patching.operations[key];
    if (operation && !operation.error) return void patching.patched.push(key);
    const tries = (patching.failedTries[key] = (patching.failedTries[key] ?? 0) + 1);
    const failure = operation?.error && failureOf(operation.error);
    if (failure && (!isTransient(failure) || tries >= MOST_TRIES)) throw failure;
}

/** Each call gets its turn, whatever the others do. */
async function forEach<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
    const limit = pLimit(CALLS_AT_ONCE);
    const errors = await Promise.all(items.map((item) => limit(work, item).catch((error: Error) => error)));
    const error = errors.find((it) => it !== undefined);
    if (error) throw error;
}

/** Gives whether every node holds the entries, and has booted with its startup script if that is needed. */
async function advance(context: Context, state: Waiting, plan: Plan, patching: Patching): Promise<boolean> {
    const { api } = context;
    await forEach(Object.entries(patching.operations), ([key, name]) => follow(patching, key, api.getOperation(name)));
    if (!isEmpty(patching.operations)) return false;
    // There is no etag, so each patch is made from a fresh read.
    const finding = findingFor(await survey(context, state, { names: [plan.name], whole: true }), plan.name);
    if (isTransient(finding.failure)) return false;
    if (finding.failure) throw finding.failure as Failure;
    const seen = ownPart(finding);
    if (!hasAllNodes(seen)) return false;
    const patches = seen.nodes
        .map((live) => ({ key: `${live.name} ${live.id}`, ...patchOf(state, plan, live) }))
        .filter(({ key, paths }) => paths.length > 0 && !patching.patched.includes(key));
    await forEach(patches, ({ key, node, paths }) => follow(patching, key, api.updateNode(node, paths)));
    if (patches.length > 0) return false;
    if (!state.history.needsReset || patching.patched.includes(plan.name)) return true;
    await follow(patching, plan.name, api.resetRequest(plan.name));
    return false;
}

/** Follows the patches that are under way, or sends those that are needed. Once none is, nothing is pending. */
export async function patch(
    context: Context,
    state: Waiting,
    plan: Plan,
): Promise<{ state: Waiting; failure?: Failure }> {
    const { history, progress } = state;
    const patching = cloneDeep(progress.patching) ?? {
        startMs: Date.now(),
        operations: {},
        patched: [],
        failedTries: {},
    };
    if (progress.purpose && Date.now() >= patching.startMs + HOUR_MS)
        return { state, failure: unpatched(plan.name, "timeout") };
    try {
        const isDone = await advance(context, state, plan, patching);
        return {
            state: {
                ...state,
                history: { ...history, ...(isDone && { pendingEntries: [], needsReset: undefined }) },
                progress: { ...progress, actedMs: patching.startMs, patching: isDone ? undefined : patching },
            },
        };
    } catch (error) {
        return { state, failure: couldNot("update the nodes of", plan.name, error, context.scrub) };
    }
}
