/** Reads a preview for what `keep` must not apply: an edit that nobody has applied. It is pure. */
import { isDeepStrictEqual } from "node:util";
import union from "lodash/union";
import uniq from "lodash/uniq";
import type { Path } from "../../../schema/fields";
import { formatPath, isKnown, isObject } from "../../../schema/json";
import { UNKNOWN, type Props } from "../../../schema/props";
import { nameIn } from "../../../schema/urns";
import { displayName, isCommand, type Resource } from "../../../stack/graph";
import type { Group } from "../state/group";
import { notesIn } from "../state/notes";
import { otherSourcesOf, patternDigest } from "../state/patterns";
import type { EngineStep } from "../world";

export const isProvider = ({ type }: { type: string }): boolean => type.startsWith("pulumi:providers:");

/** A value that is not known yet equals any. Providers keep their own notes under `__` keys, and list their defaults. */
function changedPaths(before: unknown, after: unknown, path: Path = []): Path[] {
    if (after === UNKNOWN) return [];
    if (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
        return after.flatMap((item, index) => changedPaths(before[index], item, [...path, index]));
    if (!isObject(before) || !isObject(after)) return isDeepStrictEqual(before ?? null, after ?? null) ? [] : [path];
    const isDefault = (props: Props, key: string): boolean =>
        Array.isArray(props.__defaults) && props.__defaults.includes(key);
    return union(Object.keys(before), Object.keys(after))
        .filter((key) => !key.startsWith("__") || path.at(-1) === "metadata")
        .filter((key) => !(isDefault(before, key) && isDefault(after, key)))
        .flatMap((key) => changedPaths(before[key], after[key], [...path, key]));
}

const changedInputs = (step: EngineStep): Path[] => changedPaths(step.old?.inputs ?? {}, step.new?.inputs ?? {});

/** Whether the resource takes an input from one that the preview changes, so that the input's value is not shown. */
export function hasChangingSource({ propertyDependencies = {} }: Resource, steps: EngineStep[]): boolean {
    const sources = Object.values(propertyDependencies).flat();
    return steps.some(({ urn, op }) => sources.includes(urn) && op !== "same" && op !== "read");
}

/** Why a resource differs from the program, if it does. The preview has shown it the TPU's earlier outputs. */
export function editOf(
    { tpu, snapshot: { resources } }: Group,
    resource: Resource,
    steps: EngineStep[],
): string | undefined {
    const name = displayName(resources, resource.urn);
    const step = steps.find(({ urn }) => urn === resource.urn);
    if (!step?.new) return `${name} has been removed from the program, or renamed.`;
    if (resource.type === "pulumi:pulumi:Stack") {
        const paths = changedPaths(step.old?.outputs ?? {}, step.new.outputs ?? {});
        return paths.length > 0 ? `They have been edited: ${paths.map(formatPath).join(", ")}.` : undefined;
    }
    if (step.op === "same" || step.op === "read") return undefined;

    const patterns = notesIn(tpu?.outputs).earlier?.flatMap((it) => it.patterns) ?? [];
    const hasOtherSource = (key: string): boolean => otherSourcesOf(resources, resource, key).length > 0;
    const hasSamePattern = (key: string): boolean =>
        patterns.includes(patternDigest(resources, resource, key, step.new?.inputs?.[key]));
    const changed = changedInputs(step).filter(([key]) => key !== "tpu" || !isCommand(resource));
    const following = uniq(changed.map(([key]) => String(key))).filter(
        (key) => hasOtherSource(key) && hasSamePattern(key),
    );
    const edited = changed.filter(([key]) => !following.includes(String(key)));
    const what = edited.every(([key]) => hasOtherSource(String(key))) ? "may have been" : "has been";
    if (edited.length > 0) return `${name} ${what} edited: ${edited.map(formatPath).join(", ")}.`;
    const isExplained = changed.length > 0 || !isKnown(step.new.inputs ?? {}) || !!resource.initErrors?.length;
    return isExplained ? undefined : `${name} has been edited, in a secret or in its options.`;
}

/**
 * The engine applies a provider's edits whatever the targets are. A default provider holds the stack's configuration,
 * so any `pulumi config set` updates it, and what that does to a target shows in the target's own step.
 */
export function providerEdit(steps: EngineStep[]): string | undefined {
    const edited = steps.find((step) => {
        if (!isProvider(step) || !step.old) return false;
        const isDefault = /^default(_|$)/.test(nameIn(step.urn));
        return step.op.includes("replace") || (step.op === "update" && !isDefault && changedInputs(step).length > 0);
    });
    return edited && `The provider ${nameIn(edited.urn)} has been edited.`;
}
