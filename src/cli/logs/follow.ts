/** Shows a job's output as it comes, into its next attempt and onto its next TPU, and says where its evidence is. */
import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { pause } from "../../client/limits";
import { readConfig } from "../../client/config";
import { recordIn } from "../../job/answer";
import { attemptName } from "../../job/attempts";
import { ownerOf } from "../../job/results/destination";
import { reportsOfWorkers } from "../../job/runs";
import { lastSavedAttempt, type Job } from "../../job/saved/attempts";
import { filesFolder } from "../../job/saved/limit";
import { isEnd, judge, type Judgement } from "../../job/verdict";
import { finalVerdictOf } from "../../provider/command/state";
import { readStack, type StackCommand, type StackItems } from "../ssh/stack";
import { jobIn, liveRun, nameOf, savedCommands } from "./source";
import { Viewer, type ViewOptions } from "./viewer";

/** While there is nothing to show. Each round reads the stack, which takes `pulumi` a second or two. */
const PAUSE_MS = { first: 2000, longest: 30_000 };

export interface FollowOptions extends ViewOptions {
    /** The Command's. Without it, the only detached Command, or else the only Command. */
    name?: string;
    /** Leaves it to `keep` to say how an attempt has ended, and whether another follows. */
    isBesideKeep?: boolean;
}

/** Whether no further attempt will come by itself. */
function isLastAttempt({ verdict, workers }: Judgement, { state }: StackCommand): boolean {
    if (finalVerdictOf(state)) return true;
    if (verdict !== "failed" && verdict !== "stalled") return isEnd(verdict);
    const restarts = Math.max(0, ...workers.map(({ answer }) => recordIn(answer)?.attempt.restarts ?? 0));
    return restarts >= (state.maxRestarts ?? 0);
}

export class Follower {
    private readonly viewer: Viewer;
    private job?: Job;
    private lastAttempt = "";
    private pauseMs = PAUSE_MS.first;

    constructor(private readonly options: FollowOptions) {
        this.viewer = new Viewer(options);
    }

    /** Shows the present attempt to its end. Gives the judgement if no attempt will follow. */
    async showAttempt(stack: StackItems, command: StackCommand): Promise<Judgement | undefined> {
        if (!command.state.__run) return undefined;
        this.viewer.mask = stack.mask;
        this.job = jobIn(command);
        const { job, workers } = await liveRun(command, this.options);
        const shown = await this.viewer.printLive(job, workers, true);
        if (this.options.signal?.aborted) return undefined;

        const attempt = shown.workers.flatMap(({ answer }) => recordIn(answer)?.attempt ?? []).map(attemptName)[0];
        if (attempt && attempt !== this.lastAttempt) [this.lastAttempt, this.pauseMs] = [attempt, PAUSE_MS.first];
        // Other workers may still be at work, and a trainer that is warned of a loss exits with 0.
        const now = shown.verdict === "preempted" ? workers : (await liveRun(command, this.options)).workers;
        const isPart = shown.workers.length < now.targets.length;
        const answers = isPart
            ? await reportsOfWorkers({ ...now, signal: this.options.signal }, job.command)
            : shown.workers.map(({ answer }) => answer);
        const isTpuLost = now.targets.length === 0;
        const { outcome = "unknown", isFinal } = (isTpuLost && lastSavedAttempt(job)) || {};
        const final = job.finalOutcome ?? (isFinal && isEnd(outcome) ? outcome : undefined);
        const judgement = judge({ ...job, answers, final, isTpuLost, isStackLocked: true });
        if (isLastAttempt(judgement, command)) return judgement;
        if (judgement.verdict === "unknown") this.noteOnce("A worker does not answer. Trying again.");
        else if (judgement.verdict !== "running" && !this.options.isBesideKeep)
            this.noteOnce(`The attempt's outcome is "${judgement.verdict}". Waiting for the next attempt.`);
        return undefined;
    }

    /** Prints what others have saved, and this has not shown. */
    async showRest(): Promise<void> {
        for (const attempt of this.job ? this.viewer.unfinished(this.job) : []) await this.viewer.printSaved(attempt);
    }

    noteOnce(text: string): void {
        this.viewer.noteOnce(text, this.lastAttempt);
    }

    async pause(): Promise<void> {
        const { signal = new AbortController().signal } = this.options;
        await pause(this.pauseMs * readConfig().pollScale, signal).catch(() => undefined);
        this.pauseMs = Math.min(this.pauseMs * 1.5, PAUSE_MS.longest);
    }
}

/**
 * Prints a Command's output to standard output until `signal` aborts, through every attempt and TPU. It waits for a Command
 * that the state lacks so far, and never rejects.
 */
export async function followOutput(options: FollowOptions & { signal: AbortSignal }): Promise<void> {
    const follower = new Follower(options);
    while (!options.signal.aborted) {
        try {
            const stack = await readStack(options.stack);
            const command = stack.findCommand(options.name);
            if (command) await follower.showAttempt(stack, command);
        } catch (error) {
            if (!options.signal.aborted)
                follower.noteOnce(`The job's output cannot be shown now. ${(error as Error).message}`);
        }
        await follower.pause();
    }
    await follower.showRest().catch((error: Error) => follower.noteOnce(error.message));
}

export interface EvidencePlace {
    /** The Command's name. */
    command: string;
    attempts: number;
    /** The latest attempt's folder, which has its logs. */
    logs: string;
    /** The folders that have the latest attempt's files: those of `fetch`, and that in the data folder. */
    results: string[];
}

/** Where the logs and results of each of the stack's Commands are. It reads only the data folder, so it works after a destroy. */
export function evidencePlaces(stack: string): EvidencePlace[] {
    return savedCommands(stack).flatMap((attempts) =>
        attempts.slice(-1).map(({ folder, savedFetch = "{}", outcome }) => {
            const isResult = outcome === "succeeded" || outcome === "ended";
            const named = isResult ? Object.values(JSON.parse(savedFetch) as Record<string, string>) : [];
            const own = named.filter((path) => ownerOf(path)?.command === basename(dirname(folder)));
            const results = [...new Set([...own, filesFolder(folder)])].filter((path) => existsSync(path));
            return { command: nameOf(attempts), attempts: attempts.length, logs: folder, results };
        }),
    );
}
