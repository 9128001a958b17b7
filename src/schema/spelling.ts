/** Python spells arguments in snake_case, and the provider in camelCase. The keys of a map are the user's in both. */
import mapValues from "lodash/mapValues";
import upperFirst from "lodash/upperFirst";
import { SIGNATURE_KEY } from "./props";
import type { Props } from "./props";
import { MAP_KEYS } from "./generated/names";
import { isObject } from "./json";
import { packageSchema } from "./packageSchema";
import type { TypeSpec } from "./packageSchema";

export interface Spelling {
    /** One of our messages, with arguments and options named as the program names them. */
    message: (text: string) => string;
    /** A path in a resource option, such as `ignoreChanges`, as the engine must have it. */
    path: (text: string) => string;
    /** A resource's inputs, in Pulumi's wire format, with the provider's keys. */
    inputs: (type: string, inputs: Props) => Props;
}

/** Names in messages that are no arguments. */
const OPTIONS = ["customTimeouts", "deleteBeforeReplace", "dependsOn", "ignoreChanges", "retainOnDelete"];

/** Text in double quotes is the user's. So is a word that touches a slash or a hyphen: it is part of a name. */
const QUOTE_OR_PATH = /"(?:[^"\\\n]|\\.)*"|(?<![\w./-])\w+(?:\.[\w*]+|\[[\d*]+\])*(?![\w/-])/g;

const { types, resources } = packageSchema;
const NAMES = [...Object.values(types), ...Object.values(resources)]
    .flatMap((owner) => Object.keys({ ...owner.properties, ...owner.inputProperties }))
    .concat(OPTIONS);

export const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

const TO_SNAKE = new Map(NAMES.map((name) => [name, snakeCase(name)]));
const TO_CAMEL = new Map(NAMES.map((name) => [snakeCase(name), name]));

const respelled = (text: string, words: Map<string, string>): string =>
    text.replace(QUOTE_OR_PATH, (found) => {
        if (found.startsWith('"')) return found;
        const parts = found.split(/\b/);
        const map = parts.findIndex((part) => MAP_KEYS.includes(TO_CAMEL.get(part) ?? part));
        return parts.map((part, index) => (map >= 0 && index > map ? part : (words.get(part) ?? part))).join("");
    });

/** Python's SDK does the same, but older ones skip a dict that is one of several types, such as a `zones` entry. */
function withCamelKeys(value: unknown, spec: TypeSpec | undefined): unknown {
    const choices = spec?.oneOf ?? [spec];
    if (Array.isArray(value)) return value.map((item) => withCamelKeys(item, choices.find((it) => it?.items)?.items));
    if (!isObject(value)) return value;
    if (SIGNATURE_KEY in value) return "value" in value ? { ...value, value: withCamelKeys(value.value, spec) } : value;
    const properties = choices.map((it) => types[it?.$ref?.replace("#/types/", "") ?? ""]?.properties).find(Boolean);
    if (!properties) return value;
    const entries = Object.entries(value).map(([given, item]) => {
        const camel = TO_CAMEL.get(given) ?? given;
        // Given in both spellings, one of the two stays unknown, and is refused.
        const key = Object.hasOwn(properties, camel) && !Object.hasOwn(value, camel) ? camel : given;
        return [key, withCamelKeys(item, properties[key])];
    });
    return Object.fromEntries(entries);
}

export const CAMEL_CASE: Spelling = { message: (text) => text, path: (text) => text, inputs: (_, inputs) => inputs };

export const PYTHON: Spelling = {
    message: (text) =>
        respelled(text, TO_SNAKE)
            .replace(/`([\w.]+): (\w+|"\w+")`/g, (_, name: string, value: string) =>
                ["true", "false"].includes(value) ? `\`${name}=${upperFirst(value)}\`` : `\`${name}=${value}\``,
            )
            .replaceAll("JSON.stringify()", "json.dumps()"),
    path: (text) => respelled(text, TO_CAMEL),
    inputs: (type, inputs) =>
        mapValues(inputs, (value, key) => withCamelKeys(value, resources[type]?.inputProperties?.[key])),
};
