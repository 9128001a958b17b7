/** Results of many workers, in few words. */
import groupBy from "lodash/groupBy";
import type { Result } from "./runs";
import { lastLines } from "../ssh/text";

const LAST_LINES = 20;

/** Such as "worker 3", or "workers 0-2, 5". */
export function nameWorkers(results: Result[]): string {
    const indexes = results.map(({ target }) => target.index);
    const starts = indexes.filter((index, at) => indexes[at - 1] !== index - 1);
    const ends = indexes.filter((index, at) => indexes[at + 1] !== index + 1);
    const ranges = starts.map((start, at) => (start === ends[at] ? start : `${start}-${ends[at]}`));
    return `worker${results.length > 1 ? "s" : ""} ${ranges.join(", ")}`;
}

/** What became of a worker, after its name. */
export function verdictOf(result: Result): string {
    switch (result.state) {
        case "exited":
            return `exited with ${result.code}`;
        case "lost":
            return "ended with no exit code, as in a reboot";
        case "unreachable":
            return "could not be reached";
        case "not-started":
            return "has no such run";
        default:
            return result.state;
    }
}

export const isFailure = (result: Result): boolean =>
    result.state === "exited" ? result.code !== 0 : !["running", "stopped"].includes(result.state);

/** A line for each verdict, such as "workers 0-3: exited with 1". */
export const summarize = (results: Result[]): string[] =>
    Object.entries(groupBy(results, verdictOf)).map(([verdict, group]) => `${nameWorkers(group)}: ${verdict}`);

/** A paragraph for each group of workers that fared alike, with the reason or the last lines of output. */
export function describe(results: Result[], mask: (text: string) => string = String): string[] {
    const textOf = (result: Result): string => {
        const lines = "tail" in result ? lastLines(mask(result.tail), LAST_LINES) : [];
        const details = "reason" in result ? result.reason.split("\n") : lines;
        return [verdictOf(result), ...details.map((line) => `    ${line}`)].join("\n");
    };
    return Object.entries(groupBy(results, textOf)).map(([text, group]) => `${nameWorkers(group)}: ${text}`);
}
