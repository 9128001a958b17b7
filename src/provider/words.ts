import { printableLine } from "../system/printable";

const MOST_LISTED = 10;

/** "a, b and c". The end of a long list is counted. */
export function listed(items: string[], word: "and" | "or" = "and"): string {
    const more = items.length - MOST_LISTED;
    const shown = more > 1 ? [...items.slice(0, MOST_LISTED), `${more} more`] : items;
    return printableLine(shown.length > 1 ? `${shown.slice(0, -1).join(", ")} ${word} ${shown.at(-1)}` : shown.join());
}
