/** Reads what scripts print on workers. */
import type { Exchange } from "../ssh/connection";
import { fanOut, type PerWorker } from "../ssh/fanOut";
import type { Line, SshTargets } from "../ssh/session";
import type { Target } from "../ssh/targets";
import { unixText } from "../ssh/text";
import type { Answer } from "./answer";
import { askWorker, recordName, withPart, type RequestPart } from "./runs";
import { workerProgram } from "./worker/program";

/** A place in all that an attempt has printed on one worker. */
export interface Position {
    runId: string;
    attempt: number;
    offset: number;
}

/** The worker is held back until the promise settles. */
export type OnOutput = (target: Target, data: Buffer) => void | Promise<void>;

export interface OutputOptions {
    /** Without it, the output of whichever run the worker holds. */
    runId?: string;
    /** Goes on until the attempt ends. */
    follow?: boolean;
    /** What has been read before. */
    from?: (target: Target) => Position | undefined;
    /** `at` is where the data starts. It may be past what was asked for, as a worker keeps only the end. */
    onData: (target: Target, data: Buffer, at: Position) => void | Promise<void>;
    /** Called if the attempt with this number had ended before its output was read. */
    onWhole?: (target: Target, attempt: number) => void | Promise<void>;
}

/** Gives, for each try at one worker, what a request needs to get the output from where the last try ended. */
export function outputRequests(target: Target, options: OutputOptions): () => RequestPart {
    let position = options.from?.(target);
    return () => ({
        variables: {
            with_output: true,
            follow: options.follow,
            offset_of: position && `${position.runId} ${position.attempt}`,
            offset: position?.offset,
        },
        async onReply(word, text, line) {
            // All workers must print at once, however many there are.
            if (options.follow) line.release();
            const [, runId, attempt, offset] = /^([\w-]+) (\d+) (\d+)$/.exec(text) ?? [];
            if (word === "output" && runId) position = { runId, attempt: Number(attempt), offset: Number(offset) };
            if (word === "whole") await options.onWhole?.(target, Number(text));
        },
        async onData(data) {
            if (!position) return;
            await options.onData(target, data, position);
            position = { ...position, offset: position.offset + data.length };
        },
    });
}

/** Gives the output that each worker has kept, and then its report. */
export function outputOfWorkers(workers: SshTargets, command: string, options: OutputOptions): Promise<Answer[]> {
    return fanOut(workers, (session) => {
        const variables = { name: recordName(command, session.target), id: options.runId };
        const nextPart = outputRequests(session.target, options);
        return askWorker(session, () => withPart({ action: "output", variables }, nextPart()));
    });
}

export type ExecResult = PerWorker<{ state: "exited"; exitCode: number }>;

/** Runs a script as plain `ssh` would, with one try and no record on the worker. */
export function execOnWorkers(workers: SshTargets, script: string, onOutput: OnOutput): Promise<ExecResult[]> {
    return fanOut({ ...workers, retryMs: 0 }, async (session) => {
        let exitCode = 0;
        const exchangeFor = (line: Line): Exchange => ({
            program: workerProgram("exec", { script: unixText(script) }),
            onData: (data) => onOutput(session.target, data),
            onReply(word, text) {
                // Scripts that wait for each other must all start.
                line.release();
                exitCode = Number(text);
                return word === "exited";
            },
        });
        const trouble = await session.connect(exchangeFor);
        return (trouble && (await session.waitOrFail(trouble))) ?? { state: "exited" as const, exitCode };
    });
}
