import round from "lodash/round";
import sortBy from "lodash/sortBy";
import prettyMs from "pretty-ms";
import type { SavedAttempt } from "../../job/saved/attempts";
import { selectedName } from "../../stack";
import { printable } from "../../system/printable";
import { dataFolder, nameOf, savedCommands } from "../logs/source";
import { toJson, toTable, type Columns } from "../status/output";

const HOUR_MS = 3_600_000;

type Row = SavedAttempt & { command: string; attempt: number };

const lengthMs = ({ startMs, lastMs }: Row): number => Math.max(lastMs - startMs, 0);
const chipHours = (row: Row): number => (row.chips * lengthMs(row)) / HOUR_MS;
const hasEnded = ({ outcome }: Row): boolean => outcome !== "running" && outcome !== "unknown";

const COLUMNS: Columns<Row> = {
    COMMAND: (row) => row.command,
    ATTEMPT: (row) => row.attempt,
    TPU: (row) => row.tpu,
    ZONE: (row) => row.zone,
    TYPE: (row) => row.acceleratorType,
    TIER: (row) => row.tier,
    STARTED: (row) => new Date(row.startMs).toISOString().replace(/\.\d+/, ""),
    TIME: (row) => prettyMs(Math.max(lengthMs(row), 1000), { unitCount: 2, secondsDecimalDigits: 0 }),
    "CHIP HOURS": (row) => chipHours(row).toFixed(2),
    OUTCOME: (row) => row.outcome,
};

const dataOf = (row: Row): object => ({
    command: row.command,
    attempt: row.attempt,
    tpu: row.tpu,
    zone: row.zone,
    acceleratorType: row.acceleratorType,
    tier: row.tier,
    startTime: new Date(row.startMs).toISOString(),
    endTime: hasEnded(row) ? new Date(row.startMs + lengthMs(row)).toISOString() : undefined,
    chipHours: round(chipHours(row), 4),
    outcome: row.outcome,
});

export async function printHistory(given: string | undefined, json: boolean): Promise<void> {
    if (given?.trim() === "") throw new Error("--stack is empty. Give it a stack's name, or leave it out.");
    const stack = given ?? (await selectedName());
    const all = savedCommands(stack).flatMap((attempts) =>
        attempts.map((attempt, index) => ({ ...attempt, command: nameOf(attempts), attempt: index + 1 })),
    );
    const rows = sortBy(all, "startMs");
    if (json) console.log(toJson(rows.map(dataOf)));
    else if (rows.length > 0) console.log(toTable(COLUMNS, rows));
    else console.log(printable(`${dataFolder()} has no attempt of stack "${stack}".`));
}
