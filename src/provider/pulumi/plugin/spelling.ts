/** Python spells arguments in snake_case, and the provider in camelCase. The keys of a map are the user's in both. */
import mapValues from "lodash/mapValues";
import type { Props } from "../../../schema/contract";
import { isObject } from "../../../schema/json";
import type { PackageSchema, TypeSpec } from "./packageSchema";
import { isWrapped } from "./secrets";

export interface Spelling {
    /** One of our messages, with arguments and options named as the program names them. */
    message(text: string): string;
    /** A path in a resource option, such as `ignoreChanges`, as the engine must have it. */
    path(text: string): string;
    /** A resource's inputs with the provider's keys. */
    inputs(type: string, inputs: Props): Props;
}

export const CAMEL_CASE: Spelling = { message: (text) => text, path: (text) => text, inputs: (_, inputs) => inputs };

/** Names in messages that are no arguments. */
const OPTIONS = ["customTimeouts", "deleteBeforeReplace", "dependsOn", "ignoreChanges", "retainOnDelete"];

/** Text in double quotes is the user's. So is a word that touches a slash or a hyphen: it is part of a name. */
const QUOTE_OR_PATH = /"(?:[^"\\\n]|\\.)*"|(?<![\w./-])\w+(?:\.[\w*]+|\[[\d*]+\])*(?![\w/-])/g;

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

export function pythonSpelling({ types, resources }: PackageSchema): Spelling {
    const fields = [...Object.values(types), ...Object.values(resources)].flatMap((owner) =>
        Object.entries({ ...owner.properties, ...owner.inputProperties }),
    );
    const names = [...fields.map(([name]) => name), ...OPTIONS];
    const maps = new Set(fields.flatMap(([name, { additionalProperties }]) => (additionalProperties ? [name] : [])));
    const toSnake = new Map(names.map((name) => [name, snakeCase(name)]));
    const toCamel = new Map(names.map((name) => [snakeCase(name), name]));

    const respelled = (text: string, words: Map<string, string>): string =>
        text.replace(QUOTE_OR_PATH, (found) => {
            if (found.startsWith('"')) return found;
            const parts = found.split(/\b/);
            const map = parts.findIndex((part) => maps.has(toCamel.get(part) ?? part));
            return parts.map((part, index) => (map >= 0 && index > map ? part : (words.get(part) ?? part))).join("");
        });

    /** Python's SDK does the same, but older ones skip a dict that is one of several types, such as a `zones` entry. */
    function withCamelKeys(value: unknown, spec: TypeSpec | undefined): unknown {
        if (isWrapped(value)) return "value" in value ? { ...value, value: withCamelKeys(value.value, spec) } : value;
        if (Array.isArray(value)) return value.map((item) => withCamelKeys(item, spec?.items));
        const properties = (spec?.oneOf ?? [spec])
            .map((choice) => types[choice?.$ref?.replace("#/types/", "") ?? ""]?.properties)
            .find(Boolean);
        if (!isObject(value) || !properties) return value;
        const entries = Object.entries(value).map(([given, item]) => {
            const camel = toCamel.get(given) ?? given;
            // Given in both spellings, one of the two stays unknown, and is refused.
            const key = Object.hasOwn(properties, camel) && !Object.hasOwn(value, camel) ? camel : given;
            return [key, withCamelKeys(item, properties[key])];
        });
        return Object.fromEntries(entries);
    }

    return {
        message: (text) =>
            respelled(text, toSnake).replace(/`([\w.]+): (true|false)`/g, (_, name: string, value: string) =>
                value === "true" ? `\`${name}=True\`` : `\`${name}=False\``,
            ),
        path: (text) => respelled(text, toCamel),
        inputs: (type, inputs) =>
            mapValues(inputs, (value, key) => withCamelKeys(value, resources[type]?.inputProperties?.[key])),
    };
}
