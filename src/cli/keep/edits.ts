/** Reads a heal's preview for what the heal must not do: apply a pending edit, or give up a live TPU. */
import { isDeepStrictEqual } from "node:util";
import union from "lodash/union";
import { nameIn, UNKNOWN } from "../../schema/contract";
import type { Props } from "../../schema/contract";
import { ruleFor } from "../../schema/fields";
import type { Path } from "../../schema/fields";
import { formatPath, isObject } from "../../schema/json";
import { find, isClaim, isTpu } from "./graph";
import type { Resource } from "./graph";
import type { Step } from "./world";

const GIVES_UP = ["delete", "replace", "delete-replaced", "create-replacement"];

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

/** An input that is made from another target's outputs changes with no edit. A TPU's immutable fields may not. */
function editsOf(resource: Resource, step: Step, targets: string[]): string[] {
    const follows = ([key = ""]: Path): boolean =>
        resource.propertyDependencies?.[key]?.some((urn) => targets.includes(urn)) ?? false;
    return changedPaths(step.old?.inputs ?? {}, step.new?.inputs ?? {})
        .filter((path) => !follows(path) || (isTpu(resource) && ruleFor(path).change === "replace"))
        .map(formatPath);
}

export interface Heal {
    resources: Resource[];
    targets: string[];
    /** The TPUs that may be replaced. */
    lost: string[];
}

/** A sentence for each reason not to go on. */
export function objections({ resources, targets, lost }: Heal, steps: Step[]): string[] {
    const edited = targets.flatMap((urn) => {
        const resource = find(resources, urn);
        if (!resource || resource.external || isClaim(resource)) return [];
        const step = steps.findLast((step) => step.urn === urn && step.new);
        if (!step) return `${nameIn(urn)} has been removed from the program, or renamed.`;
        const edits = step.old ? editsOf(resource, step, targets) : [];
        return edits.length > 0 ? `${nameIn(urn)} has been edited: ${edits.join(", ")}.` : [];
    });
    const harmed = steps.flatMap((step) => {
        const { urn, op } = step;
        if (isTpu(step) && GIVES_UP.includes(op) && op !== "delete" && !lost.includes(urn))
            return `${nameIn(urn)} is a TPU that has not died, and would be replaced.`;
        // The engine applies a provider's edits whatever the targets are.
        const changes = op === "update" || GIVES_UP.includes(op);
        return changes && !targets.includes(urn) ? `${nameIn(urn)} is no dependent, and would be changed.` : [];
    });
    return union(edited, harmed);
}
