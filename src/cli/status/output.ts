/** Tables and JSON for a terminal. Names and Google's texts come from other people, so they reach it only as text. */
import prettyMs from "pretty-ms";
import stringWidth from "string-width";
import { printable, printableLine } from "../../system/printable";

/** The escapes are JSON's own, so the data stays the same. */
export const toJson = (data: unknown): string => printable(JSON.stringify(data, null, 2));

export type Columns<Row> = Record<string, (row: Row) => string | number | undefined>;

/** Fills each cell to the width of the widest, as a terminal shows them. */
function aligned(cells: string[]): string[] {
    const width = cells.reduce((widest, cell) => Math.max(widest, stringWidth(cell)), 0);
    return cells.map((cell) => cell + " ".repeat(width - stringWidth(cell)));
}

/** A column that is empty in every row is left out. */
export function toTable<Row>(columns: Columns<Row>, rows: Row[]): string {
    const shown = Object.entries(columns)
        .filter(([, cellOf]) => rows.some(cellOf))
        .map(([title, cellOf]) => aligned([title, ...rows.map((row) => printableLine(String(cellOf(row) || "-")))]));
    const lineAt = (index: number): string => shown.map((cells) => cells[index]).join("  ");
    return Array.from({ length: rows.length + 1 }, (_, index) => lineAt(index).trimEnd()).join("\n");
}

/** Such as "3h 12m". It is empty if Google gave no time. */
export function timeSince(time: string | undefined): string {
    const ms = Date.now() - Date.parse(time ?? "");
    return Number.isNaN(ms) ? "" : prettyMs(Math.max(ms, 1000), { unitCount: 2, secondsDecimalDigits: 0 });
}
