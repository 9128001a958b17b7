// The emulator's reference tables, from the hover text of its options.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { table } = require("./markdown");

const source = readFileSync(join(__dirname, "../src/emulator/options.ts"), "utf8");

function tableOf(name, head) {
    const [body] = new RegExp(`^export interface ${name} \\{[^]*?^\\}`, "m").exec(source);
    const rows = [...body.matchAll(/\/\*\* (.*) @default (.*) \*\/\n +(\w+):/g)];
    if (rows.length !== body.match(/^ +\w+:/gm).length)
        throw new Error(`Each field of ${name} needs one line of text with @default.`);
    return table(
        [head, "Default", "Meaning"],
        rows.map(([, meaning, value, key]) => [`\`${key}\``, `\`${value}\``, meaning]),
    );
}

module.exports = {
    tables: { timings: tableOf("Timings", "`timings.`"), behaviour: tableOf("Behaviour", "`behaviour.`") },
};
