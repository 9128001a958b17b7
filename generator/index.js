// Writes the public types, the change table, the plugin's schema and the reference's tables from src/schema.
// With --check it writes nothing, and fails if any of them is stale.
const { existsSync, mkdirSync, readFileSync, writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { parseArgs } = require("node:util");
const { transformFileSync } = require("@swc/core");
const prettier = require("prettier");

// The schema is read from its source, as the build needs what is generated here.
require.extensions[".ts"] = (module, file) =>
    module._compile(transformFileSync(file, { jsc: { target: "es2022" }, module: { type: "commonjs" } }).code, file);

const cli = require("./cli");
const command = require("./command");
const emulator = require("./emulator");
const { withTables } = require("./markdown");
const { packageSchema } = require("./plugin");
const { files, tables } = require("./queuedResource");

const HEADER = "// Generated from src/schema by `npm run generate`. Do not edit.";
const REFERENCE = "docs/reference.md";

const pathOf = (file) => join(__dirname, "..", file);
const read = (file) => (existsSync(pathOf(file)) ? readFileSync(pathOf(file), "utf8") : "");

async function main() {
    const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
    const wanted = [
        ...Object.entries({ ...files, ...command.files }).map(([file, text]) => [file, `${HEADER}\n\n${text}`]),
        ["plugin/schema.json", JSON.stringify(packageSchema)],
        [REFERENCE, withTables(read(REFERENCE), tables)],
        ["docs/emulator.md", withTables(read("docs/emulator.md"), emulator.tables)],
        ["docs/cli.md", withTables(read("docs/cli.md"), cli.tables)],
        ["docs/commands.md", withTables(read("docs/commands.md"), command.tables)],
    ];
    for (const [file, text] of wanted) {
        const filepath = pathOf(file);
        const formatted = await prettier.format(text, { ...(await prettier.resolveConfig(filepath)), filepath });
        if (formatted === read(file)) continue;
        if (check) {
            console.error(`${file} is stale. Run \`npm run generate\`.`);
            process.exitCode = 1;
        } else {
            mkdirSync(dirname(filepath), { recursive: true });
            writeFileSync(filepath, formatted);
            console.log(`Wrote ${file}.`);
        }
    }
}

void main();
