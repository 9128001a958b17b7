/**
 * A preview cannot show a program the earlier outputs of another provider's resource. So an input that is made from them is
 * compared by its pattern: its text, with a name in place of each output. `http://10.0.0.7:80` has the pattern
 * `http://<address>:80` before and after the address changes, and an edit gives it another.
 */
import { scryptSync } from "node:crypto";
import sortBy from "lodash/sortBy";
import { leaves } from "../../../schema/json";
import { find, isCommand, isTpu, type Resource } from "../../../stack/graph";
import type { Group } from "./group";
import { needingProgram } from "./sources";

/** The resources of other providers from which an input takes its value. */
export const otherSourcesOf = (resources: Resource[], { propertyDependencies }: Resource, key: string): Resource[] =>
    (propertyDependencies?.[key] ?? [])
        .flatMap((urn) => find(resources, urn) ?? [])
        .filter((source) => !isTpu(source) && !isCommand(source));

interface Leaf {
    path: string;
    text: string;
}

const leavesOf = (value: unknown): Leaf[] =>
    sortBy(
        leaves(value).map(([path, leaf]) => ({ path: JSON.stringify(path), text: String(leaf) })),
        "path",
    );

/** `outputs` has the longest first, as one may be a part of another. */
function patternOf(text: string, outputs: Leaf[]): string {
    const output = outputs.find((it) => it.text !== "" && text.includes(it.text));
    if (!output) return text;
    return text
        .split(output.text)
        .map((part) => patternOf(part, outputs))
        .join(`<${output.path}>`);
}

/** The digest is in plain state and may cover a secret, so it is salted, and slow to guess at. */
export function patternDigest(resources: Resource[], resource: Resource, key: string, value: unknown): string {
    const sources = otherSourcesOf(resources, resource, key).map(({ urn, id, outputs }) => [urn, { id, outputs }]);
    // A program often trims what a command has printed.
    const trimmed = leavesOf(Object.fromEntries(sources)).map(({ path, text }) => ({ path, text: text.trim() }));
    const outputs = sortBy(trimmed, ({ text }) => -text.length);
    const pattern = leavesOf(value).map(({ path, text }) => [path, patternOf(text, outputs)]);
    return scryptSync(JSON.stringify([key, pattern]), resource.urn, 16).toString("hex");
}

/** The digests of the stored inputs that come from another provider's dependent of the TPU. */
export function storedPatterns(group: Group): string[] {
    const { resources } = group.snapshot;
    return needingProgram(group).flatMap((resource) =>
        Object.entries(resource.inputs ?? {})
            .filter(([key]) => otherSourcesOf(resources, resource, key).some((it) => group.dependents.includes(it)))
            .map(([key, value]) => patternDigest(resources, resource, key, value)),
    );
}
