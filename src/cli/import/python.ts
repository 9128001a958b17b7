/** Writes an adoption as Python. Whatever users put into a request stays text. */
import { isObject } from "../../schema/json";
import { MAP_KEYS } from "../../schema/generated/names";
import { PYTHON, snakeCase } from "../../schema/spelling";
import type { Adoption } from "./adoption";
import { printableLine } from "../../system/printable";
import { block, INDENT, secretNotes, variableFor } from "./code";
import { ConfigSecret } from "./metadata";

/** `name` is the argument that holds the value. A string or a number is the same in JSON and in Python. */
function literal(value: unknown, name = "", indent = INDENT): string {
    const inner = indent + INDENT;
    if (value instanceof ConfigSecret) return `pulumi.Config().require_secret(${literal(value.name)})`;
    if (typeof value === "boolean") return value ? "True" : "False";
    if (Array.isArray(value)) {
        const items = value.map((item) => literal(item, name, inner));
        return `[${value.some(isObject) ? block(items, indent) : items.join(", ")}]`;
    }
    if (!isObject(value)) return printableLine(JSON.stringify(value));
    const entries = Object.entries(value).map(
        ([key, item]) => `${literal(MAP_KEYS.includes(name) ? key : snakeCase(key))}: ${literal(item, key, inner)}`,
    );
    return entries.length > 0 ? `{${block(entries, indent)}}` : "{}";
}

export function toPython({ id, args, notes, secrets = [] }: Adoption): string {
    const given = Object.entries(args).map(([key, value]) => `${snakeCase(key)}=${literal(value, key)}`);
    return [
        ...(secrets.length > 0 ? ["import pulumi"] : []),
        "import pulumi_tpu as tpu",
        "",
        ...[...notes.map((note) => PYTHON.message(note)), ...secretNotes(secrets)].map(
            (note) => `# ${printableLine(note)}`,
        ),
        `${snakeCase(variableFor(id))} = tpu.QueuedResource(${block([literal(id), ...given], "")})`,
        "",
    ].join("\n");
}
