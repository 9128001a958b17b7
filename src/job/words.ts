/** How many workers stand, in few words. */
import groupBy from "lodash/groupBy";
import type { Mask } from "../schema/masking";
import type { Target } from "../ssh/targets";
import { lastLines } from "../ssh/text";
import { printableLine } from "../system/printable";
import { recordIn } from "./answer";
import type { WorkerStanding, WorkerState } from "./verdict";

const LAST_LINES = 20;
// eslint-disable-next-line no-control-regex -- The codes for colours start with ESC.
const COLOUR = /\x1b\[[\d;]*m/g;

/** Such as "worker 3", or "workers 0-2, 5". */
export function nameWorkers(targets: Target[]): string {
    const indexes = targets.map(({ index }) => index);
    const starts = indexes.filter((index, at) => indexes[at - 1] !== index - 1);
    const ends = indexes.filter((index, at) => indexes[at + 1] !== index + 1);
    const ranges = starts.map((start, at) => (start === ends[at] ? start : `${start}-${ends[at]}`));
    return `worker${targets.length > 1 ? "s" : ""} ${ranges.join(", ")}`;
}

/** One entry for each text, such as "workers 0-3: exited with 1". */
export const groupWorkers = (texts: { target: Target; text: string }[]): string[] =>
    Object.entries(groupBy(texts, "text")).map(
        ([text, group]) => `${nameWorkers(group.map(({ target }) => target))}: ${text}`,
    );

const PLAIN_STATES: Partial<Record<WorkerState, string>> = {
    "not-started": "has no such run",
    replaced: "holds another run",
    stopped: "stopped",
    succeeded: "exited with 0",
    ended: "the script exited with 0, and the exit code of what it left running is unknown",
};

/** What became of a worker, after its name. */
export function stateText({ answer, state }: WorkerStanding): string {
    const { exitCode, failedLine, leftovers, hasRebooted } = recordIn(answer) ?? {};
    if (state === "unknown") return answer.state === "refused" ? "could not do it" : "could not be reached";
    if (state === "lost") return hasRebooted ? "has rebooted" : "ended with no exit code, as in a reboot";
    if (state === "failed") return `exited with ${exitCode}${failedLine ? ` at line ${failedLine}` : ""}`;
    if (state === "running" && leftovers)
        return `running, as the script has left ${printableLine(leftovers.names.join(", "))}`;
    return PLAIN_STATES[state] ?? state;
}

/** Why a worker gave no report, or else the last lines of its output. They are safe for a terminal, and for Pulumi's markup. */
export function detailLines({ answer }: Pick<WorkerStanding, "answer">, mask: Mask): string[] {
    const text = answer.state === "reported" ? (answer.record?.tail ?? "") : answer.reason;
    const lines = lastLines(mask(text.replace(COLOUR, "")), LAST_LINES);
    return lines.map((line) => printableLine(line.replaceAll("\t", "    ")).replaceAll("<{%", "<{ %"));
}

export const summarize = (workers: WorkerStanding[]): string[] =>
    groupWorkers(workers.map((worker) => ({ target: worker.answer.target, text: stateText(worker) })));

/** A paragraph for each group of workers that fared alike, with the reason or the last lines of output. */
export function describe(workers: WorkerStanding[], mask: Mask): string[] {
    const textOf = (worker: WorkerStanding): string =>
        [stateText(worker), ...detailLines(worker, mask).map((line) => `    ${line}`)].join("\n");
    return groupWorkers(workers.map((worker) => ({ target: worker.answer.target, text: textOf(worker) })));
}

/** A sentence for all workers, and the first reason why one gave no report. */
export function sentenceOf(workers: WorkerStanding[]): string {
    const reasons = workers.flatMap(({ answer }) => (answer.state === "reported" ? [] : answer.reason));
    return [`${summarize(workers).join("; ") || "It has no workers"}.`, ...reasons.slice(0, 1)].join(" ");
}
