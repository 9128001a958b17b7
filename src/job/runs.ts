/** What can be done with a script on workers: run it, stop it, ask how it is, and read its output. */
import { statSync } from "node:fs";
import { fanOut } from "../ssh/fanOut";
import type { PerWorker, Reach, Unreachable, Visit } from "../ssh/fanOut";
import { workerAlias } from "../ssh/targets";
import type { Target } from "../ssh/targets";
import { unixText } from "../ssh/text";
import { OUTPUT_FILE_BYTES, STOP_GRACE_SECONDS, TAIL_BYTES, workerProgram } from "./workerProgram";

/** One run of a command. Both parts hold only letters, digits and `-`. */
export interface RunRef {
    /** The same for all runs of a command. A worker has one run of a command at a time. */
    command: string;
    /** A worker starts a run with this id only once. Without it, any run of the command is meant. */
    id?: string;
}

export interface Run extends Required<RunRef> {
    script: string;
    /** The variables of a worker. There is at least one. */
    env: (target: Target) => Record<string, string>;
    /** The path of an archive to unpack first. */
    archive?: string;
    detach?: boolean;
    stopGraceSeconds?: number;
    outputFileBytes?: number;
}

/** `tail` is the end of the output, unless the exit code is 0. */
export type Outcome =
    | { state: "running" | "not-started" | "stopped" }
    | { state: "exited"; code: number; tail: string }
    /** It started, and ended with no exit code, as in a reboot. */
    | { state: "lost"; tail: string }
    /** The worker could not do what was asked, as with a full disk. */
    | { state: "failed"; reason: string };

export type OnLine = (target: Target, line: string) => void;

export type Result = PerWorker<Outcome>;

/** How long a connection may wait for a script's end while other workers wait to start. */
const TURN_MS = 1000;

/** A line that was cut could hold a part of a secret, which no mask would find. */
function decodeTail(base64 = ""): string {
    const bytes = Buffer.from(base64, "base64");
    return bytes.length < TAIL_BYTES ? bytes.toString() : bytes.toString().replace(/^[^\r\n]*/, "");
}

/** The outcome that a reply stands for, if it is a last reply. */
function outcomeOf(word: string, text: string): Outcome | undefined {
    const [first, second] = text.split(" ");
    if (word === "exited") return { state: word, code: Number(first), tail: decodeTail(second) };
    if (word === "lost") return { state: word, tail: decodeTail(first) };
    if (word === "failed") return { state: word, reason: text.trim() };
    return word === "running" || word === "not-started" || word === "stopped" ? { state: word } : undefined;
}

/** Workers may share a home folder, so each has a record of its own. */
const recordOf = ({ command, id = "" }: RunRef, target: Target): { name: string; id: string } => ({
    name: `${command}.${workerAlias(target)}`,
    id,
});

function startProgram(run: Run, target: Target): string {
    return workerProgram("start", {
        ...recordOf(run, target),
        script: unixText(run.script),
        variables: Object.entries(run.env(target)).map(([name, value]) => `${name}=${value}`),
        archive_bytes: run.archive ? statSync(run.archive).size : 0,
        detach: run.detach ?? false,
        grace: run.stopGraceSeconds ?? STOP_GRACE_SECONDS,
        output_bytes: run.outputFileBytes ?? OUTPUT_FILE_BYTES,
    });
}

export interface Progress {
    started: number;
    ended: number;
}

/**
 * Starts a run on every worker that has not started it, and waits for its end unless it is detached.
 *
 * The script runs apart from the connection. So a dropped connection is simply made again, and a connection that only
 * waits can make room for another: scripts that wait for each other all start, however few connections are allowed.
 */
export function runOnWorkers(reach: Reach, run: Run, onProgress?: (progress: Progress) => void): Promise<Result[]> {
    const progress = { started: 0, ended: 0 };
    let unstarted = reach.targets.length;
    const count = (key: keyof Progress): void => onProgress?.({ ...progress, [key]: ++progress[key] });

    async function follow(visit: Visit): Promise<Outcome | Unreachable> {
        let started = false;
        let outcome: Outcome | undefined;
        function onReply(word: string, text: string): boolean {
            if (word === "started") visit.resetPatience();
            if (word === "started" && !started) {
                started = true;
                unstarted--;
                count("started");
            }
            outcome = word === "started" && run.detach ? { state: "running" } : outcomeOf(word, text);
            return outcome !== undefined;
        }

        for (;;) {
            let turn: NodeJS.Timeout | undefined;
            let madeRoom = false;
            const trouble = await visit.connect((_, hangUp) => {
                turn = setInterval(() => {
                    if (!started || !unstarted || !visit.isCrowded()) return;
                    madeRoom = true;
                    hangUp();
                }, TURN_MS);
                const record = recordOf(run, visit.target);
                const program = started ? workerProgram("await", record) : startProgram(run, visit.target);
                return { program, upload: run.archive, onReply };
            });
            clearInterval(turn);
            const result = outcome ?? (trouble && !madeRoom ? await visit.giveUp(trouble) : undefined);
            if (!result) continue;
            if (!started) unstarted--;
            if (result.state === "exited") count("ended");
            return result;
        }
    }

    return fanOut(reach, follow);
}

/** Runs a program until it answers. With `onLine`, a turn ends once the worker is reached, so all print at once. */
function ask(reach: Reach, programFor: (target: Target) => string, onLine?: OnLine): Promise<Result[]> {
    return fanOut(reach, async (visit) => {
        for (;;) {
            let outcome: Outcome | undefined;
            const trouble = await visit.connect((release) => ({
                program: programFor(visit.target),
                onLine: (line) => onLine?.(visit.target, line),
                onReply(word, text) {
                    if (onLine) release();
                    outcome = outcomeOf(word, text);
                    return outcome !== undefined;
                },
            }));
            const result = outcome ?? (trouble && (await visit.giveUp(trouble)));
            if (result) return result;
        }
    });
}

/** Ends a run with all of its processes, and removes its record. */
export const stopOnWorkers = (reach: Reach, ref: RunRef, grace = STOP_GRACE_SECONDS): Promise<Result[]> =>
    ask(reach, (target) => workerProgram("stop", { ...recordOf(ref, target), grace }));

export const statusOnWorkers = (reach: Reach, ref: RunRef): Promise<Result[]> =>
    ask(reach, (target) => workerProgram("status", recordOf(ref, target)));

/** Gives a run's kept output, and then its status. With `follow`, it goes on until the run ends. */
export const logsOfWorkers = (reach: Reach, ref: RunRef, follow: boolean, onLine: OnLine): Promise<Result[]> =>
    ask({ ...reach, retryMs: 0 }, (target) => workerProgram("logs", { ...recordOf(ref, target), follow }), onLine);

/** Runs a script as plain `ssh` would, with one try and no record on the worker. */
export const execOnWorkers = (reach: Reach, script: string, onLine: OnLine): Promise<Result[]> =>
    ask({ ...reach, retryMs: 0 }, () => workerProgram("exec", { script: unixText(script) }), onLine);
