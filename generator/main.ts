/**
 * Writes the public types, the change table, the plugin's schema and the manual's tables from their sources in src.
 * With --check it writes nothing, and fails if any of them is stale.
 */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import mapValues from "lodash/mapValues";
import * as prettier from "prettier";
import * as cli from "./cli";
import * as command from "./command";
import * as emulator from "./emulator";
import * as errors from "./errors";
import { withTables } from "./markdown";
import * as names from "./names";
import { packageSchema } from "./plugin";
import * as queuedResource from "./queuedResource";

const HEADER = "// Generated from src/schema by `npm run generate`. Do not edit.";

/** The tables of each page of the manual. */
const PAGES = {
    "docs/reference.md": queuedResource.tables,
    "docs/emulator.md": emulator.tables,
    "docs/cli.md": cli.tables,
    "docs/commands.md": command.tables,
    "docs/errors.md": errors.tables,
};

const pathOf = (file: string): string => join(__dirname, "..", file);
const read = (file: string): string => (existsSync(pathOf(file)) ? readFileSync(pathOf(file), "utf8") : "");

async function main(): Promise<void> {
    const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
    const wanted = {
        ...mapValues({ ...queuedResource.files, ...command.files, ...names.files }, (text) => `${HEADER}\n\n${text}`),
        "plugin/schema.json": JSON.stringify(packageSchema),
        ...mapValues(PAGES, (tables, page) => withTables(read(page), tables)),
    };
    for (const [file, text] of Object.entries(wanted)) {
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
