/** The emulator's reference tables, from the hover text of its options. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { table } from "./markdown";

const source = readFileSync(join(__dirname, "../src/emulator/options.ts"), "utf8");

function tableOf(name: string, head: string): string {
    const body = new RegExp(`^export interface ${name} \\{[^]*?^\\}`, "m").exec(source)?.[0] ?? "";
    const rows = [...body.matchAll(/\/\*\* (.*) @default (.*) \*\/\n +(\w+):/g)];
    if (rows.length !== body.match(/^ +\w+:/gm)?.length)
        throw new Error(`Each field of ${name} needs one line of text with @default.`);
    return table(
        [head, "Default", "Meaning"],
        rows.map(([, meaning, value, key]) => [`\`${key}\``, `\`${value}\``, meaning]),
    );
}

export const tables = { timings: tableOf("Timings", "`timings.`"), behaviour: tableOf("Behaviour", "`behaviour.`") };
