/** The engine hands over secrets unwrapped. These find them again, by the paths that the program noted. */
import cloneDeep from "lodash/cloneDeep";
import get from "lodash/get";
import has from "lodash/has";
import set from "lodash/set";
import type { ProgramFacts } from "./contract";
import { SIGNATURE_KEY, type Props } from "./props";
import type { Path } from "./fields";
import { usualSpelling } from "./hints";
import { isObject, leaves } from "./json";
import { formsOf, formsOfSecret, formsOfVariable, maskOf, MIN_GUESSED_LENGTH, type Mask } from "./masking";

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

/** For a name in the API's spelling, such as an accelerator type. */
export const isSecretText = (props: Props, name: string): boolean =>
    secretValues(props).some((value) => usualSpelling(value.trim()) === name);

const secretForms = (sources: Props[]): string[] => sources.flatMap(secretValues).flatMap(formsOfSecret);

/** The texts to hide for a Command's inputs. Its `env` is stored as a secret whole, though most values are none. */
export function formsOfCommand(inputs: Props): string[] {
    const variables = Object.entries(isObject(inputs.env) ? inputs.env : {});
    const privateKey: unknown = get(inputs, "ssh.privateKey");
    return [
        ...secretForms([inputs]),
        ...variables.flatMap(([name, value]) => formsOfVariable(name, String(value))),
        ...(typeof privateKey === "string" ? formsOfSecret(privateKey) : []),
    ];
}

/** Masks secrets and metadata values: for Google's texts, which may quote a request. */
export function scrubber(...sources: Props[]): Mask {
    const metadata = sources.flatMap((props) => leaves(props).filter(([path]) => path.at(-2) === "metadata"));
    return maskOf([
        ...secretForms(sources),
        ...metadata.flatMap(([, value]) => formsOf(String(value), MIN_GUESSED_LENGTH)),
    ]);
}

/** Masks secrets alone: for texts of our own, which quote arguments but never metadata. */
export const secretScrubber = (...sources: Props[]): Mask => maskOf(secretForms(sources));

/** A secret in Pulumi's wire format. */
export const asSecret = (value: unknown): Props => ({ [SIGNATURE_KEY]: "1b47061264138c4ac30d75fd1eb44270", value });

/** The engine would only mark the secrets at paths that it has seen before. */
export function withSecretsWrapped(inputs: Props): Props {
    const wrapped = cloneDeep(inputs);
    for (const path of secretPaths(inputs)) if (has(inputs, path)) set(wrapped, path, asSecret(get(inputs, path)));
    return wrapped;
}
