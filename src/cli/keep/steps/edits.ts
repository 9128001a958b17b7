/** Reads a preview for what `keep` must not apply: an edit that nobody has applied. It is pure. */
import { isDeepStrictEqual } from "node:util";
import union from "lodash/union";
import type { Path } from "../../../schema/fields";
import { formatPath, isKnown, isObject } from "../../../schema/json";
import { UNKNOWN, type Props } from "../../../schema/props";
import { nameIn } from "../../../schema/urns";
import { find, isCommand, isTpu, type Resource } from "../../../stack/graph";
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

/** An old state has no times, and then it may be so. */
const isOlder = (resource: Resource, upstream: Resource): boolean =>
    !(Date.parse(resource.modified ?? "") >= Date.parse(upstream.modified ?? ""));

/** Whether the resource takes an input from one that the preview changes, so that the input's value is not shown. */
export function hasChangingSource({ propertyDependencies = {} }: Resource, steps: EngineStep[]): boolean {
    const sources = Object.values(propertyDependencies).flat();
    return steps.some(({ urn, op }) => sources.includes(urn) && op !== "same" && op !== "read");
}

/**
 * Why a resource differs from the program, if it does. The preview has shown it the TPU's earlier outputs, but cannot do so
 * for another provider's resource. Once that one has changed, an input that is made from it can no longer be compared, and
 * passes only with `wasUnedited`: a preview found no edit before the change.
 */
export function editOf(
    resources: Resource[],
    resource: Resource,
    steps: EngineStep[],
    wasUnedited: boolean,
): string | undefined {
    const name = nameIn(resource.urn);
    const step = steps.find(({ urn }) => urn === resource.urn);
    if (!step?.new) return `${name} has been removed from the program, or renamed.`;
    if (resource.type === "pulumi:pulumi:Stack") {
        const paths = changedPaths(step.old?.outputs ?? {}, step.new.outputs ?? {});
        return paths.length > 0 ? `They have been edited: ${paths.map(formatPath).join(", ")}.` : undefined;
    }
    if (step.op === "same" || step.op === "read") return undefined;

    const changedSourceOf = ([key = ""]: Path): Resource | undefined =>
        (resource.propertyDependencies?.[key] ?? [])
            .flatMap((urn) => find(resources, urn) ?? [])
            .find((source) => !isTpu(source) && !isCommand(source) && isOlder(resource, source));
    const changed = changedInputs(step).filter(([key]) => key !== "tpu" || !isCommand(resource));
    const edited = changed.filter((path) => !changedSourceOf(path));
    if (edited.length > 0) return `${name} has been edited: ${edited.map(formatPath).join(", ")}.`;
    const [path = []] = changed;
    const source = changedSourceOf(path);
    if (source && !wasUnedited)
        return `${name} may have been edited: ${formatPath(path)} comes from ${nameIn(source.urn)}, which has changed since.`;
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
