/** Saves what is new of a run's output, and what its workers say of it. */
import type { Mask } from "../../schema/masking";
import type { SshTargets } from "../../ssh/session";
import type { Target } from "../../ssh/targets";
import { withoutOutput, type Answer } from "../answer";
import { outputOfWorkers, type OutputOptions, type Position } from "../output";
import { reportsOfWorkers } from "../runs";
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

/** Takes the output of one look. After a fault it saves no more output, and throws nothing. */
export class OutputSaver implements OutputOptions {
    readonly runId: string;
    readonly follow?: boolean;
    private readonly failure = new AbortController();
    private readonly writers = new Map<number, LogWriter>();
    private readonly wholeAttempts = new Map<number, number>();
    private numbers?: number[];
    private mask?: Promise<Mask> | Mask;
    private fault?: string;

    constructor(
        private readonly job: Job,
        private readonly options: SaveOptions,
    ) {
        this.runId = job.runId;
        this.follow = options.follow;
    }

    get failed(): AbortSignal {
        return this.failure.signal;
    }

    from({ index }: Target): Position | undefined {
        try {
            for (const attempt of (this.numbers ??= savedNumbers(this.job))) {
                const { offset } = endOf({ folder: attemptFolder(this.job, attempt), worker: index });
                if (offset > 0) return { runId: this.runId, attempt, offset };
            }
        } catch (error) {
            this.noteFault(error);
        }
        return undefined;
    }

    async onData({ index }: Target, data: Buffer, at: Position): Promise<void> {
        const log = { folder: attemptFolder(this.job, at.attempt), worker: index };
        if (!this.fault) await this.save(log, data, at).catch(this.noteFault);
        if (!this.fault) await this.options.onSaved?.(log);
    }

    async onWhole({ index }: Target, attempt: number): Promise<void> {
        this.wholeAttempts.set(index, attempt);
        if (!this.fault) await this.writers.get(index)?.finish().catch(this.noteFault);
    }

    async finish(answers: Answer[]): Promise<Look> {
        const { job, options } = this;
        await noteAnswers(job, answers, options).catch(this.noteFault);
        const [attempt, ...others] = new Set(answers.map(({ target }) => this.wholeAttempts.get(target.index)));
        if (attempt && others.length === 0 && options.areAll !== false && !this.fault)
            await updateAttempt(job, attempt, () => ({ hasWholeLog: true })).catch(this.noteFault);
        const writers = this.fault ? [] : [...this.writers];
        return { answers, fault: this.fault, unsaved: new Map(writers.map(([index, it]) => [index, it.unsaved()])) };
    }

    private async save(log: Log, data: Buffer, at: Position): Promise<void> {
        let writer = this.writers.get(log.worker);
        if (writer?.log.folder !== log.folder) {
            prepareDataFolder(this.job.dataFolder);
            await ensureAttempt(this.job, at.attempt);
            writer = new LogWriter(log, await (this.mask ??= this.options.readMask()));
            this.writers.set(log.worker, writer);
        }
        await writer.add(data, at.offset);
        limitLogs(this.job.dataFolder, data.length);
    }

    private readonly noteFault = (error: unknown): void => {
        this.fault ??= writeFault(this.job.dataFolder, error);
        this.failure.abort();
    };
}

/** One look at a run's workers, with one connection for each. */
export async function saveOutput(job: Job, workers: SshTargets, options: SaveOptions): Promise<Look> {
    const saver = new OutputSaver(job, options);
    if (job.hasUnstoredSecret) return saver.finish((await reportsOfWorkers(workers, job.command)).map(withoutOutput));
    // A look that follows would otherwise never tell of its fault.
    const signal = options.follow ? AbortSignal.any([saver.failed, workers.signal ?? saver.failed]) : workers.signal;
    return saver.finish(await outputOfWorkers({ ...workers, signal }, job.command, saver));
}
