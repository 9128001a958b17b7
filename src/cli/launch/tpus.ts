/** The stack's TPUs as they are now, and what `launch` says of those that it leaves. */
import { relative } from "node:path";
import { readConfig } from "../../client/config";
import { Inspector } from "../../provider/request/report/inspect";
import { shellWord } from "../../ssh/text";
import type { Stack } from "../../stack";
import { projectFolder } from "../../stack/project";
import { commandsOf } from "../status/commands";
import { rowsOf, type Row } from "../status/rows";

const HOLDS_NOTHING = ["DELETED", "TAKEN", "NOT_CREATED"];
const DEAD = ["FAILED", "SUSPENDED"];

async function readTpus(stack: Stack): Promise<{ rows: Row[]; google: Parameters<typeof rowsOf>[0]; now: Stack }> {
    const [state, { env }] = await Promise.all([stack.read(), stack.environment()]);
    const config = readConfig(env);
    // Google's libraries and gcloud read the process's own variables.
    Object.assign(process.env, env);
    const google = { apiFor: new Inspector(config).apiFor, config };
    return { rows: await rowsOf(google, state), google, now: { ...stack, state } };
}

/** With those that could not be read. */
export async function heldRequests(stack: Stack): Promise<Row[]> {
    return (await readTpus(stack)).rows.filter(({ state }) => !HOLDS_NOTHING.includes(state));
}

export async function requestsWithRunningJob(stack: Stack): Promise<Row[]> {
    const { rows, google, now } = await readTpus(stack);
    const commands = await commandsOf(google, now, rows);
    return rows.filter((row) => commands.get(row)?.some(({ state }) => state === "running"));
}

function costOf({ state }: Row): string {
    if (state === "UNREADABLE") return "could not be read, and may be billed";
    if (DEAD.includes(state)) return `is ${state}, and holds quota`;
    return state === "ACTIVE" ? "is running, and is billed" : `is ${state}, and is billed once it runs`;
}

const word = (text: string): string => (/^[\w./-]+$/.test(text) ? text : shellWord(text));

/** `again` is the command line that goes on. */
export function leftBehind(held: Row[], stack: string, again: string): string[] {
    const { PULUMI_CONFIG_PASSPHRASE_FILE: file } = process.env;
    const passphrase = file ? `PULUMI_CONFIG_PASSPHRASE_FILE=${word(file)} ` : "";
    const folder = relative(process.cwd(), projectFolder());
    return [
        ...held.map((row) => `"${row.tpu}"${row.zone && ` (${row.acceleratorType} in ${row.zone})`} ${costOf(row)}.`),
        `To go on: ${again}`,
        `To stop:  ${passphrase}pulumi destroy --stack ${word(stack)}${folder && ` --cwd ${word(folder)}`}`,
    ];
}

export const commandLine = (args: string[]): string => ["npx pulumi-tpu", ...args.map(word)].join(" ");
