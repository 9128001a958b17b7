/** Prints a run's output. It is saved first and then read from the data folder, so no line is missed or shown twice. */
import { reportsOfWorkers } from "../../job/runs";
import { attemptsIn, commandFolder, lastSavedAttempt, noteAnswers, noteFinalOutcome } from "../../job/saved/attempts";
import type { Job, SavedAttempt } from "../../job/saved/attempts";
import { writeFault } from "../../job/saved/folder";
import { START, workersIn, type Log, type Place } from "../../job/saved/log";
import { readLog, startOfLastLines } from "../../job/saved/read";
import { saveOutput, type Look, type SaveOptions } from "../../job/saved/save";
import { judge, type Judgement } from "../../job/verdict";
import type { Mask } from "../../schema/masking";
import type { SshTargets } from "../../ssh/session";
import { printableLine } from "../../system/printable";
import { privateFolder } from "../../system/temporary";
import { isSeveral, type AccessFlags } from "../ssh/flags";
import { OutputPrinter } from "../ssh/printer";
import { chosenWorkers } from "../ssh/workers";

export interface ViewOptions extends AccessFlags {
    /** Only so many of the lines that are there at first. */
    tail?: number;
    signal?: AbortSignal;
    /** Called whenever a worker has saved output to print. */
    onOutput?: () => void;
}

const UNSTORED_SECRET =
    "Only what `pulumi up` has saved is shown. Its update did not finish, so the state lacks a secret that the script may print.";

class SaveFault extends Error {}

export class Viewer {
    /** Hides the stack's secrets as they are now. */
    mask: Mask = String;
    private readonly printer: OutputPrinter;
    private readonly printedUpTo = new Map<string, Place>();
    private tail?: number;
    private lastLog?: Log;
    private lastNote = "";
    /** Takes the place of a data folder that cannot be written. */
    private spareFolder?: string;

    constructor(private readonly options: ViewOptions) {
        this.printer = new OutputPrinter(isSeveral(options), (text) => this.mask(text));
        this.tail = options.tail;
    }

    /** Prints what is new in the attempt's saved logs, and gives whether the chosen workers have any. */
    async printSaved({
        folder,
        firstFailedWorker,
    }: Pick<SavedAttempt, "folder" | "firstFailedWorker">): Promise<boolean> {
        const saved = workersIn(folder);
        const { worker = saved.find((index) => index === firstFailedWorker) ?? saved.slice(0, 1) } = this.options;
        const chosen = saved.filter((index) => worker === "all" || [worker].flat().includes(index));
        for (const index of chosen) await this.printLog({ folder, worker: index });
        await this.printer.end();
        return chosen.length > 0;
    }

    note(text: string): void {
        console.error(printableLine(this.mask(text)));
    }

    /** `topic` tells notes of the same text apart. */
    noteOnce(text: string, topic = ""): void {
        if (this.lastNote !== topic + text) this.note(text);
        this.lastNote = topic + text;
    }

    /** The Command's saved attempts from the one that was printed last, or else only the latest. */
    unfinished(job: Job): SavedAttempt[] {
        const attempts = attemptsIn(commandFolder({ ...job, dataFolder: this.spareFolder ?? job.dataFolder }));
        return attempts.slice(attempts.findIndex(({ folder }) => folder === this.lastLog?.folder));
    }

    /** Asks the workers, and gives how the run stands on those that were asked. */
    async printLive(given: Job, all: SshTargets, follow = false): Promise<Judgement> {
        const job = { ...given, dataFolder: this.spareFolder ?? given.dataFolder };
        try {
            return await this.saveAndPrint(job, { ...all, signal: this.options.signal }, follow);
        } catch (error) {
            if (this.spareFolder || !(error instanceof SaveFault)) throw error;
            this.note(`warning: The log is not saved. ${error.message}`);
            this.spareFolder = privateFolder();
            return this.printLive(given, all, follow);
        }
    }

    private async saveAndPrint(job: Job, all: SshTargets, follow: boolean): Promise<Judgement> {
        const fail = (error: unknown): never => {
            throw new SaveFault(writeFault(job.dataFolder, error));
        };
        if (all.targets.length === 0) {
            await noteFinalOutcome(job).catch(() => undefined);
            for (const attempt of this.unfinished(job)) await this.printSaved(attempt);
            return judge({ ...job, answers: [], isTpuLost: true });
        }

        if (job.hasUnstoredSecret && !lastSavedAttempt(job)?.hasWholeLog) this.noteOnce(UNSTORED_SECRET);
        let { worker } = this.options;
        if (worker === undefined && all.targets.length > 1) {
            await noteAnswers(job, await reportsOfWorkers(all, job.command)).catch(fail);
            worker = all.targets.find(({ index }) => index === lastSavedAttempt(job)?.firstFailedWorker)?.index;
        }
        const workers = chosenWorkers(all, worker);
        const areAll = workers.targets.length === all.targets.length;
        const look = async (more: Partial<SaveOptions>): Promise<Look> => {
            const found = await saveOutput(job, workers, { readMask: () => this.mask, areAll, ...more });
            if (found.fault) throw new SaveFault(found.fault);
            const { folder } = lastSavedAttempt(job) ?? {};
            if (!folder) return found;
            // An attempt may have begun and ended since the last look.
            for (const attempt of this.unfinished(job).slice(0, -1)) await this.printSaved(attempt);
            for (const { index } of workers.targets) await this.printLog({ folder, worker: index });
            return found;
        };

        const first = await look({});
        this.tail = undefined;
        const { answers, unsaved } = follow ? await look({ follow, onSaved: (log: Log) => this.printLog(log) }) : first;
        for (const [index, text] of follow ? [] : unsaved) await this.printer.print({ index }, Buffer.from(text));
        await this.printer.end();
        return judge({ ...job, answers });
    }

    private async printLog(log: Log): Promise<void> {
        this.options.onOutput?.();
        const key = `${log.folder} ${log.worker}`;
        const from =
            this.printedUpTo.get(key) ?? (this.tail === undefined ? START : await startOfLastLines(log, this.tail));
        const print = (data: Buffer): Promise<void> => {
            const last = this.lastLog ?? log;
            this.lastLog = log;
            if (last.folder !== log.folder) this.note("The next attempt has started.");
            if (last.worker !== log.worker && !isSeveral(this.options))
                this.note(`The output of worker ${log.worker}:`);
            return this.printer.print({ index: log.worker }, data);
        };
        this.printedUpTo.set(key, await readLog(log, from, print));
    }
}
