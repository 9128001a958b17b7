/** Writes an adoption as TypeScript. Whatever users put into a request stays text. */
import camelCase from "lodash/camelCase";
import { isObject } from "../../schema/json";
import { printableLine } from "../../system/printable";
import type { Adoption } from "./adoption";
import { ConfigSecret } from "./metadata";

export const INDENT = "    ";

function keyOf(key: string): string {
    // Written plainly, even in quotes, it would set the object's prototype.
    if (key === "__proto__") return '["__proto__"]';
    return /^[a-z_]\w*$/i.test(key) ? key : literal(key);
}

/** What stands between two brackets, one item on a line. `indent` is that of the brackets' own lines. */
export const block = (items: string[], indent: string): string =>
    `\n${items.map((item) => `${indent}${INDENT}${item},\n`).join("")}${indent}`;

function literal(value: unknown, indent = ""): string {
    const inner = indent + INDENT;
    if (value instanceof ConfigSecret) return `new pulumi.Config().requireSecret(${literal(value.name)})`;
    if (Array.isArray(value)) {
        const items = value.map((item) => literal(item, inner));
        return `[${value.some(isObject) ? block(items, indent) : items.join(", ")}]`;
    }
    if (!isObject(value)) return printableLine(JSON.stringify(value));
    const entries = Object.entries(value).map(([key, item]) => `${keyOf(key)}: ${literal(item, inner)}`);
    return entries.length > 0 ? `{${block(entries, indent)}}` : "{}";
}

/** The suffix keeps it from being a reserved word, or `tpu` itself. */
export const variableFor = (id: string): string => camelCase(`${id.replace(/^[^a-z]+/i, "") || "adopted"} request`);

/** The lines of a comment that says how to set the configuration. */
export const secretNotes = (secrets: ConfigSecret[]): string[] =>
    secrets.length > 0
        ? [
              "Metadata may be secret. Before `pulumi up`, copy its values into the stack's configuration:",
              ...secrets.map(({ command }) => `  ${command}`),
          ]
        : [];

export const toTypeScript = ({ id, args, notes, secrets = [] }: Adoption): string =>
    [
        ...(secrets.length > 0 ? ['import * as pulumi from "@pulumi/pulumi";'] : []),
        'import * as tpu from "pulumi-tpu";',
        "",
        ...[...notes, ...secretNotes(secrets)].map((note) => `// ${printableLine(note)}`),
        `const ${variableFor(id)} = new tpu.QueuedResource(${literal(id)}, ${literal(args)});`,
        "",
    ].join("\n");
