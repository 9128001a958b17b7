/** Tables and JSON for a terminal. Names and Google's texts come from other people, so they reach it only as text. */
import Table from "cli-table3";
import prettyMs from "pretty-ms";

/** Control characters, and those that break a line or reorder it. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const BORDERS = ["top", "bottom"].flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`]);
const NO_BORDERS = Object.fromEntries(
    [...BORDERS, "left", "left-mid", "mid", "mid-mid", "right", "right-mid"].map((part) => [part, ""]),
);

const oneLine = (text: string): string =>
    text.replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const printable = (text: string): string => text.split("\n").map(oneLine).join("\n");

/** The escapes are JSON's own, so the data stays the same. */
export const toJson = (data: unknown): string => printable(JSON.stringify(data, null, 2));

export type Columns<Row> = Record<string, (row: Row) => string | number | undefined>;

/** A column that is empty in every row is left out. */
export function toTable<Row>(columns: Columns<Row>, rows: Row[]): string {
    const used = Object.entries(columns).filter(([, cellOf]) => rows.some(cellOf));
    const table = new Table({
        head: used.map(([title]) => title),
        chars: { ...NO_BORDERS, middle: "  " },
        style: { head: [], border: [], "padding-left": 0, "padding-right": 0 },
    });
    table.push(...rows.map((row) => used.map(([, cellOf]) => oneLine(String(cellOf(row) || "-")))));
    return table.toString().replace(/ +$/gm, "");
}

/** Such as "3h 12m". It is empty if Google gave no time. */
export function timeSince(time: string | undefined): string {
    const ms = Date.now() - Date.parse(time ?? "");
    return Number.isNaN(ms) ? "" : prettyMs(Math.max(ms, 1000), { unitCount: 2, secondsDecimalDigits: 0 });
}
