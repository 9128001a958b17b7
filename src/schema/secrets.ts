/** The engine hands over secrets unwrapped. These find them again, by the paths that the program noted. */
import cloneDeep from "lodash/cloneDeep";
import get from "lodash/get";
import has from "lodash/has";
import set from "lodash/set";
import { SIGNATURE_KEY, type ProgramFacts, type Props } from "./contract";
import type { Path } from "./fields";
import { leaves } from "./json";

/** Shorter texts, such as `true`, are too common in other words to be masked. */
const MIN_SECRET_LENGTH = 3;
const MIN_METADATA_LENGTH = 6;
/** Inside an object that is secret as a whole, these still end up in names. */
const NAME_KEYS = ["zone", "nodeId", "nodeIdPrefix", "parent"];

const secretPaths = (props: Props): Path[] => (props.__program as ProgramFacts | undefined)?.secretPaths ?? [];

export const secretValues = (props: Props): string[] =>
    secretPaths(props)
        .flatMap((path) => leaves(get(props, path), path))
        .filter(
            ([path, value]) =>
                value !== undefined &&
                !(path.length > 1 && NAME_KEYS.includes(String(path.at(-1))) && !path.includes("metadata")),
        )
        .map(([, value]) => String(value));

/** A value may be quoted whole, escaped, or by the line. */
const formsOf = (value: string, least: number): string[] =>
    [value, JSON.stringify(value).slice(1, -1), ...value.split("\n").map((line) => line.trim())].filter(
        (form) => form.length >= (form === value ? least : MIN_METADATA_LENGTH),
    );

const secretForms = (sources: Props[]): string[] =>
    sources.flatMap(secretValues).flatMap((value) => formsOf(value, MIN_SECRET_LENGTH));

function masker(hidden: string[]): (text: string) => string {
    const longestFirst = hidden.toSorted((a, b) => b.length - a.length);
    return (text) => longestFirst.reduce((masked, value) => masked.replaceAll(value, "[secret]"), text);
}

/** Masks these values, but for those too short to be a secret, such as `1`. */
export const valueMasker = (values: string[]): ((text: string) => string) =>
    masker(values.flatMap((value) => formsOf(value, MIN_METADATA_LENGTH)));

/** Masks secrets and metadata values: for Google's texts. */
export function scrubber(...sources: Props[]): (text: string) => string {
    const metadata = sources.flatMap((props) => leaves(props).filter(([path]) => path.at(-2) === "metadata"));
    return masker([
        ...secretForms(sources),
        ...metadata.flatMap(([, value]) => formsOf(String(value), MIN_METADATA_LENGTH)),
    ]);
}

/** Masks secrets alone: for texts of our own, which quote arguments but never metadata. */
export const secretScrubber = (...sources: Props[]): ((text: string) => string) => masker(secretForms(sources));

/** A secret in Pulumi's wire format. */
export const asSecret = (value: unknown): Props => ({ [SIGNATURE_KEY]: "1b47061264138c4ac30d75fd1eb44270", value });

/** The engine would only mark the secrets at paths that it has seen before. */
export function withSecretsWrapped(inputs: Props): Props {
    const wrapped = cloneDeep(inputs);
    for (const path of secretPaths(inputs)) if (has(inputs, path)) set(wrapped, path, asSecret(get(inputs, path)));
    return wrapped;
}
