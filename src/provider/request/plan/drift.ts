/** Writes live values over the declared in-place arguments, where they differ and as the user laid them out. */
import { isDeepStrictEqual } from "node:util";
import cloneDeep from "lodash/cloneDeep";
import get from "lodash/get";
import omit from "lodash/omit";
import set from "lodash/set";
import uniqBy from "lodash/uniqBy";
import unset from "lodash/unset";
import { idOf, zoneOf } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import type { Node, NodeFields } from "../../../client/types";
import type { Props } from "../../../schema/props";
import type { Path } from "../../../schema/fields";
import { startsWith } from "../../../schema/json";
import { candidatesOf, sourceOf, specPaths } from "../../../schema/sources";
import { programOf, type History } from "../state/state";
import { diskKey, diskMeaning, specIndexOf } from "./inPlace";
import { withCleanScripts, type Plan } from "./plan";

/** Each declared entry that the node does not hold, with what it holds in its place. */
function drifts(declared: NodeFields, live: Node, history: History): [Path, unknown][] {
    const { nodesShow: shown, adoptedMs, adoptedPrivate } = history;
    // Left out, the switch is off. But an adopted TPU keeps what it came with, and `networkConfigs` cannot be patched.
    const isPrivate = (adoptedMs === 0 || adoptedPrivate) && !declared.networkConfigs;
    const disks = (declared.dataDisks ?? []).map((disk) => ({
        disk,
        found: live.dataDisks?.find(({ sourceDisk }) => diskKey(sourceDisk) === diskKey(disk.sourceDisk)),
    }));
    const liveDisks = disks.flatMap(({ found }) => found ?? []);
    const compared: [path: Path, declared: unknown, live: unknown, write?: unknown][] = [
        ...(["labels", "metadata"] as const).flatMap((name) =>
            // A reply may omit either, which says nothing unless earlier replies have shown it.
            Object.entries((shown.includes(name) && declared[name]) || {}).map(
                ([key, value]): [Path, unknown, unknown] => [[name, key], value, live[name]?.[key]],
            ),
        ),
        [["tags"], declared.tags, declared.tags?.filter((tag) => live.tags?.includes(tag))],
        [["dataDisks"], declared.dataDisks?.map(diskMeaning), liveDisks.map(diskMeaning), liveDisks],
        [["description"], declared.description, live.description],
        [
            ["networkConfig", "enableExternalIps"],
            declared.networkConfig?.enableExternalIps ?? (isPrivate ? false : undefined),
            live.networkConfig?.enableExternalIps ?? false,
        ],
    ];
    return compared
        .filter(([, wanted, found]) => wanted !== undefined && !isDeepStrictEqual(wanted, found))
        .map(([path, , found, write = found]) => [path, write]);
}

/** The declared values that drift has written over, the earliest first. One that was left out has no value. */
type Overwritten = { path: Path; value?: unknown }[];

/** It holds them as one opaque secret, as some may be secrets and the others must not be masked in logs. */
const APPLIED_KEY = "__applied";

const overwrittenIn = ({ [APPLIED_KEY]: text }: Props): Overwritten =>
    typeof text === "string" && text ? (JSON.parse(Buffer.from(text, "base64").toString()) as Overwritten) : [];

const put = (props: Props, path: Path, value: unknown): unknown =>
    value === undefined ? unset(props, path) : set(props, path, value);

/** The arguments as `up` last applied them. `engineInputs` are the resource's own, from which any `up` takes the key out. */
export function withoutDrift(inputs: Props, engineInputs: Props = {}): Props {
    if (!(APPLIED_KEY in engineInputs)) return inputs;
    const applied = cloneDeep(omit(inputs, APPLIED_KEY));
    for (const { path, value } of overwrittenIn(inputs).toReversed()) put(applied, path, value);
    return applied;
}

/** Nobody has looked at metadata that drifted, and it may hold a token, so it becomes a secret. */
export function withDrift(
    inputs: Props,
    plan: Plan,
    nodes: Node[],
    history: History,
): { props: Props; newSecrets: Path[] } {
    const drifted = cloneDeep(inputs);
    const { secretPaths = [] } = programOf(inputs);
    const newSecrets: Path[] = [];
    const overwritten = overwrittenIn(inputs);
    const candidate = candidatesOf(inputs).find(({ zone }) => zone === zoneOf(plan.name)) ?? {};
    const fallback = plan.choice ? ["fallbacks", plan.choice - 1] : undefined;
    for (const node of nodes) {
        // An earlier release sent scripts as they were saved.
        const live = { ...node, metadata: withCleanScripts(node.metadata) };
        const index = specIndexOf(plan, idOf(node.name));
        for (const [field, value] of drifts(specsOf(plan.body)[index]?.node ?? {}, live, history)) {
            const { path } = sourceOf(inputs, specPaths(inputs)[index] ?? [], { ...candidate, fallback }, [
                "node",
                ...field,
            ]);
            overwritten.push({ path, value: get(drifted, path) });
            put(drifted, path, value);
            const isSecret = [...secretPaths, ...newSecrets].some((secret) => startsWith(path, secret));
            if (field[0] === "metadata" && value !== undefined && !isSecret) newSecrets.push(path);
        }
    }
    if (!isDeepStrictEqual(drifted, inputs)) {
        drifted[APPLIED_KEY] = Buffer.from(
            JSON.stringify(uniqBy(overwritten, ({ path }) => JSON.stringify(path))),
        ).toString("base64");
        newSecrets.push([APPLIED_KEY]);
    }
    if (newSecrets.length > 0) set(drifted, ["__program", "secretPaths"], [...secretPaths, ...newSecrets]);
    return { props: drifted, newSecrets };
}
