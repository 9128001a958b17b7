/** What a worker says of its record. Ages come from the worker's own clock. */
import type { PerWorker } from "../ssh/fanOut";
import { TAIL_BYTES } from "./worker/record";

/** One start of a run's script on all of its workers. */
export interface Attempt {
    runId: string;
    /** From 1. */
    number: number;
    /** How often the run has been started again after a failure or a stall of its own. */
    restarts: number;
}

export interface RunRecord {
    attempt: Attempt;
    /** Set if we have ended the attempt. */
    stop?: { next?: Attempt };
    isScriptRunning: boolean;
    hasRebooted: boolean;
    exitCode?: number;
    /** The line of the script whose failure ended it. */
    failedLine?: number;
    startedAgoMs: number;
    printedAgoMs: number;
    /** Since the script's end. */
    endedAgoMs?: number;
    /** Set if processes have outlived a detached script. `names` are those that run now. */
    leftovers?: { names: string[]; seenAgoMs: number };
    /** Set if a process of a detached run has had the chips open. */
    chips?: { usedAgoMs: number; wereUsedAfterScript: boolean };
    /** The end of the output, unless the exit code is 0. */
    tail: string;
}

export interface Report {
    state: "reported";
    /** Undefined if the command has never run on the worker's disk. */
    record?: RunRecord;
    /** It changes with each start and each stop. */
    version: string;
}

/** The worker could not do what was asked, as with a full disk. */
export interface Refusal {
    state: "refused";
    reason: string;
}

export type Answer = PerWorker<Report | Refusal>;

export const recordIn = (answer: Answer): RunRecord | undefined =>
    answer.state === "reported" ? answer.record : undefined;

export const withoutOutput = (answer: Answer): Answer =>
    answer.state === "reported" && answer.record ? { ...answer, record: { ...answer.record, tail: "" } } : answer;

/** A line that was cut could hold a part of a secret, which no mask would find. */
function decodeTail(base64 = ""): string {
    const bytes = Buffer.from(base64, "base64");
    return bytes.length < TAIL_BYTES ? bytes.toString() : bytes.toString().replace(/^[^\r\n]*/, "");
}

function attemptOf(runId = "", number = "", restarts = ""): Attempt {
    return { runId: runId.replace(/[^\w-]/g, ""), number: Number(number) || 0, restarts: Number(restarts) || 0 };
}

/** `text` has words of the form `key=value`. The names of the record's files stand for the times of their last writes. */
export function parseReport(text: string): Report {
    const pairs = [...text.matchAll(/([\w-]+)=(\S*)/g)].map(([, key = "", value = ""]) => [key, value] as const);
    const fields = new Map(pairs.filter(([, value]) => value !== ""));
    const version = fields.get("version") ?? "";
    if (!fields.has("run")) return { state: "reported", version };

    const numberOf = (key: string): number | undefined =>
        fields.has(key) ? Number(fields.get(key)?.replace(",", ".")) : undefined;
    function agoMs(file: string): number | undefined {
        const written = numberOf(file);
        return written === undefined ? undefined : Math.max(Math.round(((numberOf("now") ?? 0) - written) * 1000), 0);
    }
    const exitCode = numberOf("code");
    const startedAgoMs = agoMs("id") ?? 0;
    const [, ...next] = fields.get("stop")?.split(",") ?? [];
    const names = [
        ...new Set(
            Buffer.from(fields.get("names") ?? "", "base64")
                .toString()
                .split("\n"),
        ),
    ].filter(Boolean);
    const seenAgoMs = names.length > 0 ? 0 : agoMs("leftovers");
    const usedAgoMs = agoMs("chips");
    const record: RunRecord = {
        attempt: attemptOf(fields.get("run"), fields.get("attempt"), fields.get("restarts")),
        stop: fields.has("stop") ? { next: next[0] ? attemptOf(...next) : undefined } : undefined,
        isScriptRunning: fields.has("alive") && exitCode === undefined,
        hasRebooted: fields.has("boot") && fields.get("boot") !== fields.get("this_boot"),
        exitCode,
        failedLine: numberOf("line"),
        startedAgoMs,
        printedAgoMs: agoMs("output") ?? startedAgoMs,
        endedAgoMs: exitCode === undefined ? undefined : agoMs("exit"),
        leftovers: seenAgoMs === undefined ? undefined : { names, seenAgoMs },
        chips: usedAgoMs === undefined ? undefined : { usedAgoMs, wereUsedAfterScript: fields.has("chips-after") },
        tail: decodeTail(fields.get("tail")),
    };
    return { state: "reported", record, version };
}
