/** One look at a run's workers, which saves what is new. It takes one connection for each worker. */
import type { Mask } from "../../schema/masking";
import type { SshTargets } from "../../ssh/session";
import type { Target } from "../../ssh/targets";
import type { Answer } from "../answer";
import { outputOfWorkers, type Position } from "../output";
import { attemptFolder, ensureAttempt, noteAnswers, savedNumbers, updateAttempt, type Job } from "./attempts";
import { prepareDataFolder, writeFault } from "./folder";
import { limitLogs } from "./limit";
import { endOf, LogWriter, type Log } from "./log";

export interface SaveOptions {
    /** It must know the secrets of this run, and is asked for only once there is output. If it rejects, no output is saved. */
    readMask: () => Mask | Promise<Mask>;
    /** False if these are only some of the Command's workers. */
    areAll?: boolean;
    /** Goes on until the attempt ends. */
    follow?: boolean;
    /** The worker is held back until the promise settles. */
    onSaved?: (log: Log) => Promise<void>;
}

export interface Look {
    /** They are there even if nothing could be saved. */
    answers: Answer[];
    /** Why something was not saved. The next look tries again. */
    fault?: string;
    /** By worker: a last line that has no end yet, masked. */
    unsaved: Map<number, string>;
}

export async function saveOutput(job: Job, workers: SshTargets, options: SaveOptions): Promise<Look> {
    const writers = new Map<number, LogWriter>();
    const wholeAttempts = new Map<number, number>();
    let mask: Promise<Mask> | Mask | undefined;
    let fault: string | undefined;
    const noteFault = (error: unknown): void => void (fault ??= writeFault(job.dataFolder, error));

    function savedPosition({ index }: Target, numbers: number[]): Position | undefined {
        for (const attempt of numbers) {
            const { offset } = endOf({ folder: attemptFolder(job, attempt), worker: index });
            if (offset > 0) return { runId: job.runId, attempt, offset };
        }
        return undefined;
    }

    async function saveData({ index }: Target, data: Buffer, at: Position): Promise<Log> {
        const log = { folder: attemptFolder(job, at.attempt), worker: index };
        let writer = writers.get(index);
        if (writer?.log.folder !== log.folder) {
            prepareDataFolder(job.dataFolder);
            await ensureAttempt(job, at.attempt);
            writer = new LogWriter(log, await (mask ??= options.readMask()));
            writers.set(index, writer);
        }
        await writer.add(data, at.offset);
        limitLogs(job.dataFolder, data.length);
        return log;
    }

    const positions = new Map<Target, Position | undefined>();
    try {
        const numbers = savedNumbers(job);
        for (const target of workers.targets) positions.set(target, savedPosition(target, numbers));
    } catch (error) {
        noteFault(error);
    }

    // A look that follows would otherwise never tell of its fault.
    const failed = new AbortController();
    const signals = [failed.signal, ...(workers.signal ? [workers.signal] : [])];
    const reach = options.follow ? { ...workers, signal: AbortSignal.any(signals) } : workers;
    const answers = await outputOfWorkers(reach, job.command, {
        runId: job.runId,
        follow: options.follow,
        from: (target) => positions.get(target),
        async onData(target, data, at) {
            const log = fault ? undefined : await saveData(target, data, at).catch(noteFault);
            if (log) await options.onSaved?.(log);
            else failed.abort();
        },
        async onWhole({ index }, attempt) {
            wholeAttempts.set(index, attempt);
            if (!fault) await writers.get(index)?.finish().catch(noteFault);
        },
    });

    await noteAnswers(job, answers, options).catch(noteFault);
    const [attempt, ...others] = new Set(answers.map(({ target }) => wholeAttempts.get(target.index)));
    if (attempt && others.length === 0 && options.areAll !== false && !fault)
        await updateAttempt(job, attempt, () => ({ hasWholeLog: true })).catch(noteFault);
    const unsaved = new Map(fault ? [] : [...writers].map(([index, writer]) => [index, writer.unsaved()]));
    return { answers, fault, unsaved };
}
