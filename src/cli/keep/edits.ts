/** Reads a heal's preview for what the heal must not do: apply a pending edit, or give up a live TPU. */
import { isDeepStrictEqual } from "node:util";
import union from "lodash/union";
import { UNKNOWN } from "../../schema/props";
import { nameIn } from "../../schema/urns";
import type { Props } from "../../schema/props";
import { ruleFor } from "../../schema/fields";
import type { Path } from "../../schema/fields";
import { formatPath, isObject } from "../../schema/json";
import { find, isClaim, isTpu } from "../../stack/graph";
import { isCutShort, isOlder } from "./state";
import type { Resource, Step } from "./world";

const REPLACES = ["replace", "delete-replaced", "create-replacement"];

export const isReplace = ({ op }: Step): boolean => REPLACES.includes(op);
export const isChange = (step: Step): boolean => isReplace(step) || ["create", "update", "delete"].includes(step.op);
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

const changesOf = (step: Step): Path[] => changedPaths(step.old?.inputs ?? {}, step.new?.inputs ?? {});

/** An input changes with no edit if it is made from a resource that changes, or did. A TPU's immutable fields may not. */
function editsOf(resources: Resource[], resource: Resource, step: Step, steps: Step[]): string[] {
    const hasMoved = (urn: string): boolean =>
        isCutShort(resource) ||
        isOlder(resource, find(resources, urn)) ||
        steps.some((other) => other.urn === urn && isChange(other));
    const follows = ([key = ""]: Path): boolean => resource.propertyDependencies?.[key]?.some(hasMoved) ?? false;
    return changesOf(step)
        .filter((path) => !follows(path) || (isTpu(resource) && ruleFor(path).change === "replace"))
        .map(formatPath);
}

/**
 * The engine applies a provider's edits whatever the targets are. A default provider holds the stack's configuration,
 * so any `pulumi config set` updates it, and what that does to a target shows in the target's own step.
 */
function isProviderEdit(step: Step): boolean {
    if (!isProvider(step) || !step.old) return false;
    const isDefault = /^default(_|$)/.test(nameIn(step.urn));
    return isReplace(step) || (step.op === "update" && !isDefault && changesOf(step).length > 0);
}

export interface Heal {
    resources: Resource[];
    targets: string[];
    /** The TPUs that may be replaced. */
    lost: string[];
}

/** A sentence for each reason not to go on. The preview may have had further targets. */
export function objections({ resources, targets, lost }: Heal, steps: Step[]): string[] {
    const edited = targets.flatMap((urn) => {
        const resource = find(resources, urn);
        if (!resource || resource.external || isClaim(resource)) return [];
        const step = steps.findLast((step) => step.urn === urn && step.new);
        if (!step) return `${nameIn(urn)} has been removed from the program, or renamed.`;
        const edits = step.old ? editsOf(resources, resource, step, steps) : [];
        if (edits.length > 0) return `${nameIn(urn)} has been edited: ${edits.join(", ")}.`;
        const isGivenUp = isTpu(resource) && steps.some((it) => it.urn === urn && isReplace(it));
        return isGivenUp && !lost.includes(urn)
            ? `${nameIn(urn)} is a TPU that has not died, and Pulumi would replace it.`
            : [];
    });
    const providers = steps.filter(isProviderEdit).map(({ urn }) => `The provider ${nameIn(urn)} has been edited.`);
    return union(edited, providers);
}
