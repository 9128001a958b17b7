/**
 * The fields that change on a running node, taken apart into entries: a label, a metadata key, a tag, a disk, the
 * description, the external IP switch. An update touches the entries that the program changed, and no others.
 */
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import difference from "lodash/difference";
import intersection from "lodash/intersection";
import uniq from "lodash/uniq";
import { idOf, zoneOf } from "../../../client/names";
import { nodeIdsOf, specsOf } from "../../../client/requests";
import type { AttachedDisk, Node, NodeFields, QueuedResource } from "../../../client/types";
import { CLAIM_LABEL, STACK_LABELS } from "../../../schema/labels";
import { withoutHost } from "../../../schema/values";
import type { Plan } from "./plan";

type Entries = [key: string, value: unknown][];

interface Field {
    split(node: NodeFields): Entries;
    join(entries: Entries): NodeFields;
}

const values = <T>(entries: Entries): T[] => entries.map(([, value]) => value as T);
const scalar = (value: unknown): Entries => (value === undefined ? [] : [["", value]]);

/** Without the project, which the service may give as a number. */
export const diskKey = (sourceDisk: string): string => `${zoneOf(withoutHost(sourceDisk))}/${idOf(sourceDisk)}`;

const map = (name: "labels" | "metadata"): Field => ({
    split: (node) => Object.entries(node[name] ?? {}),
    join: (entries) => ({ [name]: Object.fromEntries(entries) }),
});

/** By update mask. */
const FIELDS: Record<string, Field> = {
    labels: map("labels"),
    metadata: map("metadata"),
    tags: {
        split: (node) => (node.tags ?? []).map((tag) => [tag, tag]),
        join: (entries) => ({ tags: values<string>(entries) }),
    },
    dataDisks: {
        split: (node) => (node.dataDisks ?? []).map((disk) => [diskKey(disk.sourceDisk), disk]),
        join: (entries) => ({ dataDisks: values<AttachedDisk>(entries) }),
    },
    description: {
        split: (node) => scalar(node.description),
        join: (entries) => ({ description: values<string>(entries)[0] ?? "" }),
    },
    "networkConfig.enableExternalIps": {
        split: (node) => scalar(node.networkConfig?.enableExternalIps),
        join: (entries) => ({ networkConfig: { enableExternalIps: values<boolean>(entries)[0] ?? false } }),
    },
};

export const diskMeaning = ({ mode, workerIds = [] }: AttachedDisk): unknown => [
    mode === "READ_ONLY",
    workerIds.toSorted(),
];

function meaning(path: string, entries: Entries): Map<string, unknown> {
    if (path === "dataDisks") return new Map(entries.map(([key, disk]) => [key, diskMeaning(disk as AttachedDisk)]));
    return new Map(entries.filter(([key, value]) => key || value));
}

/** Entries are named in state by a digest, as a tag or a disk may be secret. */
export const entryId = (path: string, key: string): string =>
    createHash("sha256").update(`${path}/${key}`).digest("hex").slice(0, 16);

export const CLAIM_ENTRY = entryId("labels", CLAIM_LABEL);

/** Stands for the removal of some entry of a field, which a node that does not show the field cannot confirm. */
const removalId = (path: string): string => entryId(path, "/");

/** What would stand for the removal of a plan's labels, and of its metadata. */
export const removalIds = (plan: Plan): string[] =>
    (["labels", "metadata"] as const)
        .filter((path) => specsOf(plan.body).some(({ node }) => node?.[path]))
        .map(removalId);

export const entryIds = (plan: Plan): string[] =>
    specsOf(plan.body).flatMap(({ node = {} }) =>
        Object.entries(FIELDS).flatMap(([path, field]) => field.split(node).map(([key]) => entryId(path, key))),
    );

/** The index of a node's spec. A lone spec takes all nodes: an adopted request may name them itself. */
export function specIndexOf(plan: Plan, nodeId: string): number {
    const specs = specsOf(plan.body);
    return specs.length === 1 ? 0 : specs.findIndex((spec) => nodeIdsOf(spec, idOf(plan.name)).includes(nodeId));
}

export const nodeFieldsOf = (plan: Plan, nodeId: string): NodeFields =>
    specsOf(plan.body)[specIndexOf(plan, nodeId)]?.node ?? {};

/** The fields to which some of these entries of the plans belong. */
export const fieldsWith = (ids: string[], plans: Plan[]): string[] =>
    Object.entries(FIELDS)
        .filter(([path, field]) =>
            plans
                .flatMap(({ body }) => specsOf(body).flatMap(({ node = {} }) => field.split(node)))
                .some(([key]) => ids.includes(entryId(path, key))),
        )
        .map(([path]) => path);

/** The entries that were added, changed or removed. */
export function changedEntryIds(before: Plan, after: Plan): string[] {
    return specsOf(after.body).flatMap((spec) => {
        const old = nodeFieldsOf(before, nodeIdsOf(spec, idOf(after.name))[0] ?? "");
        return Object.entries(FIELDS).flatMap(([path, field]) => {
            const [a, b] = [meaning(path, field.split(old)), meaning(path, field.split(spec.node ?? {}))];
            const changed = [...new Set([...a.keys(), ...b.keys()])].filter(
                (key) => !isDeepStrictEqual(a.get(key), b.get(key)),
            );
            return changed.flatMap((key) => [entryId(path, key), ...(b.has(key) ? [] : [removalId(path)])]);
        });
    });
}

/** The entries to patch on a request that an interrupted run left: those in which its echo, or what was `sent`, differs. */
export function leftOverEntries(plan: Plan, live: QueuedResource, sent: Plan[]): string[] {
    const edited = [{ name: plan.name, body: live }, ...sent].flatMap((earlier) => changedEntryIds(earlier, plan));
    // The echo also shows the stack's labels, and the `ssh-keys` that gcloud may have added.
    const added = difference(
        [entryId("metadata", "ssh-keys"), ...STACK_LABELS.map((key) => entryId("labels", key))],
        entryIds(plan),
    );
    return difference(uniq(edited), added);
}

/**
 * What sets or removes the `pending` entries on a live node, and keeps all others. The API replaces a field whole, and
 * a reply may omit labels or metadata that the node holds, so a field that is sent has every declared entry.
 */
export function patchFor(
    live: Node,
    wanted: NodeFields,
    pending: ReadonlySet<string>,
): { node: Node; paths: string[] } {
    const patch = { node: { name: live.name }, paths: [] as string[] };
    for (const [path, field] of Object.entries(FIELDS)) {
        const isPending = ([key]: Entries[number]): boolean => pending.has(entryId(path, key));
        const [before, declared] = [field.split(live), new Map(field.split(wanted))];
        const kept = before.filter((entry) => !isPending(entry) || declared.has(entry[0]));
        const after = new Map([...kept, ...[...declared].filter(isPending)]);
        const mayHide = ["labels", "metadata"].includes(path) && before.length === 0 && pending.has(removalId(path));
        if (!mayHide && isDeepStrictEqual(meaning(path, before), meaning(path, [...after]))) continue;
        Object.assign(patch.node, field.join([...after, ...[...declared].filter(([key]) => !after.has(key))]));
        patch.paths.push(path);
    }
    return patch;
}

const STARTUP_KEYS = ["startup-script", "startup-script-url"];

export const STARTUP_ENTRIES = STARTUP_KEYS.map((key) => entryId("metadata", key));

/** Whether a request's echo shows another startup script than the plan's. */
export function showsOtherScript(plan: Plan, live: QueuedResource): boolean {
    const showsMetadata = specsOf(live).some(({ node }) => Object.keys(node?.metadata ?? {}).length > 0);
    const changed = changedEntryIds({ name: plan.name, body: live }, plan);
    return showsMetadata && intersection(changed, STARTUP_ENTRIES).length > 0;
}
