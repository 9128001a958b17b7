import { Field, isMessage, Message } from "./messages";

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
    typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * Copies JSON and shares its strings, which may be large. Not `structuredClone`: under jest its results belong to
 * another realm, and fail strict comparisons.
 */
export function copy<T>(value: T): T {
    if (Array.isArray(value)) return value.map(copy) as T;
    if (!isObject(value)) return value;
    const fields = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.fromEntries(fields.map(([name, item]) => [name, copy(item)])) as T;
}

export const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
export const camelCase = (name: string): string => name.replace(/_([a-z])/g, (_, c: string) => c.toUpperCase());

/** Copies a message at every depth, under the names that `nameOf` gives. A field without a name is left out. */
function rewrite(
    type: Message,
    json: object,
    nameOf: (name: string, field: Field, value: unknown) => string | false,
): JsonObject {
    const result: JsonObject = {};
    for (const [key, value] of Object.entries(json) as [string, unknown][]) {
        const field = type.fields.get(key) ?? { type: "opaque" };
        const name = value !== undefined && nameOf(key, field, value);
        if (!name) continue;
        const inner = field.type;
        if (!isMessage(inner)) result[name] = value;
        else if (field.repeated) result[name] = (value as object[]).map((item) => rewrite(inner, item, nameOf));
        else result[name] = rewrite(inner, value as object, nameOf);
    }
    return result;
}

function isDefault({ type, repeated }: Field, value: unknown): boolean {
    if (repeated || type === "map") return Object.keys(value as object).length === 0;
    if (typeof type === "object") return "numbers" in type && type.numbers.get(value as string) === 0;
    return !value || (type === "int64" && value === "0");
}

/** What the service keeps of a message: no output fields, and no field that holds its default. */
export const stored = <T extends object>(type: Message, json: T): T =>
    rewrite(type, json, (name, field, value) => !field.outputOnly && !isDefault(field, value) && name) as T;

export const inV2 = (type: Message, json: object): JsonObject => rewrite(type, json, (name, { v2 }) => v2 ?? name);
