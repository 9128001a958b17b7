import groupBy from "lodash/groupBy";
import pick from "lodash/pick";
import uniq from "lodash/uniq";
import { readConfig } from "../../client/config";
import { Inspector } from "../../provider/request/report/inspect";
import type { Stack } from "../../stack";
import { printable } from "../../system/printable";
import { commandsOf, type CommandReport } from "./commands";
import { timeSince, toJson, toTable, type Columns } from "./output";
import { rowsOf, type Row } from "./rows";

type Shown = Row & { commands: CommandReport[] };

const labelled = (label: string, text: string): string => text && `${label} ${text}`;

const lastOutputTime = ({ printedAgoMs }: CommandReport): string | undefined =>
    printedAgoMs === undefined ? undefined : new Date(Date.now() - printedAgoMs).toISOString();

const ago = (time: string | undefined): string => (time ? `${timeSince(time)} ago` : "-");

const COLUMNS: Columns<Shown> = {
    NAME: (row) => row.tpu,
    ID: (row) => row.id,
    ZONE: (row) => row.zone,
    STATE: (row) => row.state,
    TYPE: (row) => row.acceleratorType,
    TIER: (row) => row.tier,
    CHIPS: (row) => row.chips,
    WORKERS: (row) => row.nodes.flatMap(({ workers }) => workers).length,
    TIME: (row) => labelled("running", timeSince(row.runningSince)) || labelled("waiting", timeSince(row.waitingSince)),
    HEALTH: (row) => row.health,
    MAINTENANCE: ({ maintenance: next }) =>
        next && [next.maintenanceStatus ?? "PENDING", next.windowStartTime].join(" ").trim(),
    COMMANDS: (row) => row.commands.map(({ name, state }) => `${name}: ${state}`).join(", "),
    "LAST OUTPUT": ({ commands }) =>
        commands.some(lastOutputTime) ? commands.map((command) => ago(lastOutputTime(command))).join(", ") : "",
};

const dataOf = (row: Shown): object => ({
    name: row.tpu,
    id: row.id,
    project: row.project,
    zone: row.zone,
    state: row.state,
    acceleratorType: row.acceleratorType,
    tier: row.tier,
    createTime: row.createTime,
    chips: row.chips,
    workers: row.nodes.flatMap(({ workers }) => workers),
    health: row.health,
    maintenance: row.maintenance,
    commands: row.commands.map((command) => ({
        ...pick(command, "name", "state", "workers"),
        lastOutputTime: lastOutputTime(command),
    })),
});

/** A text that is the same for several TPUs is given once. */
function notesOf(rows: Shown[]): string[] {
    const notes = rows.flatMap(({ tpu, notes, commands }) => [
        ...notes.map((text) => ({ tpu, text })),
        ...commands.flatMap(({ name, note }) => (note ? { tpu, text: `Command "${name}": ${note}` } : [])),
    ]);
    return Object.entries(groupBy(notes, "text")).map(([text, same]) =>
        `${uniq(same.map(({ tpu }) => tpu)).join(", ")}: ${text}`.replaceAll("\n", "\n    "),
    );
}

/** Gives the exit code. */
export async function runStatus(stack: Stack, json: boolean): Promise<number> {
    const { env, mask } = await stack.environment();
    // Google's libraries and gcloud read the process's own variables.
    Object.assign(process.env, env);
    const config = readConfig();
    const google = { apiFor: new Inspector(config).apiFor, config };
    const found = await rowsOf(google, stack.state);
    const commands = await commandsOf(google, stack, found);
    const rows = found.map((row) => ({ ...row, commands: commands.get(row) ?? [] }));

    const unreadable = rows.filter(({ state }) => state === "UNREADABLE");
    const notes = json ? [] : notesOf(rows.filter((row) => !unreadable.includes(row)));
    if (json) console.log(toJson(rows.map(dataOf)));
    else console.log(rows.length > 0 ? toTable(COLUMNS, rows) : printable(`Stack "${stack.name}" has no TPUs.`));
    if (notes.length > 0) console.log(printable(mask(`\n${notes.join("\n")}`)));
    for (const note of notesOf(unreadable)) console.error(printable(mask(`error: ${note}`)));
    return unreadable.length > 0 ? 1 : 0;
}
