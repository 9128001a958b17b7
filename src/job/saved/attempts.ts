/** What the data folder knows of each attempt: where it ran, when, and how it ended. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import maxBy from "lodash/maxBy";
import sortBy from "lodash/sortBy";
import uniq from "lodash/uniq";
import { z } from "zod";
import { idOf, zoneOf } from "../../client/names";
import { nameIn } from "../../schema/urns";
import { recordIn, type Answer } from "../answer";
import { latestAttempt } from "../attempts";
import { END_VERDICTS, isEnd, isFinal, judge, type EndVerdict, type Judgement } from "../verdict";
import { checkFormat, namesIn, prepareDataFolder, readJson, replaceFile, stackFolder, withLock } from "./folder";

/** One run of a Command, and where its evidence goes. */
export interface Job {
    dataFolder: string;
    urn: string;
    /** What the command line calls the Command. The provider does not know. */
    shownName?: string;
    /** The Command's key, which outlives a rename. */
    command: string;
    runId: string;
    isDetached: boolean;
    /** The run may print a secret that no mask knows, so its output is not read. */
    hasUnstoredSecret?: boolean;
    tpu: { name: string; createTime: string };
    /** Undefined once Google no longer shows the request. */
    hardware?: { acceleratorType: string; tier: string; chips: number };
    /** The final verdict that the state holds. */
    finalOutcome?: EndVerdict;
    stallTimeoutMs?: number;
    pollScale?: number;
}

const attemptSchema = z.object({
    /** The Command's name. */
    name: z.string(),
    /** What goes before the name, as `trainer/` does, if another Command has the same. */
    qualifier: z.string().optional(),
    runId: z.string(),
    /** Among the attempts of its run. */
    number: z.number(),
    isDetached: z.boolean(),
    tpu: z.string(),
    zone: z.string(),
    acceleratorType: z.string().default(""),
    tier: z.string().default(""),
    chips: z.number().default(0),
    startMs: z.number(),
    /** Its end, or else the last time at which it was seen running. */
    lastMs: z.number(),
    outcome: z.enum([...END_VERDICTS, "preempted", "superseded", "unknown", "lost", "running"]),
    /** The outcome no longer changes. */
    isFinal: z.boolean().optional(),
    firstFailedWorker: z.number().optional(),
    /** Each worker's output has been saved to its end. */
    hasWholeLog: z.boolean().optional(),
    /** The `fetch` by which its files have been saved, as JSON. It is `{}` for the small files of the home folder. */
    savedFetch: z.string().optional(),
});

type Stored = z.output<typeof attemptSchema>;
export type SavedAttempt = Stored & { folder: string };

const FILE = "attempt.json";

export function commandFolder({ dataFolder, urn, command }: Pick<Job, "dataFolder" | "urn" | "command">): string {
    const [, stack = "", project = ""] = /^urn:pulumi:(.+?)::(.+?)::/.exec(urn) ?? [];
    return join(stackFolder(dataFolder, project, stack), encodeURIComponent(command));
}

/** A run's id follows from its nodes' ids, which a restarted emulator gives out again. */
const runPrefix = ({ runId, tpu }: Job): string =>
    `${encodeURIComponent(runId)}-${(Date.parse(tpu.createTime) || 0).toString(36)}-`;

export const attemptFolder = (job: Job, number: number): string => join(commandFolder(job), runPrefix(job) + number);

export function readAttempt(folder: string): SavedAttempt | undefined {
    const stored = attemptSchema.safeParse(readJson(join(folder, FILE))).data;
    return stored && { ...stored, folder };
}

/** The attempts of a Command, the earliest first. */
export function attemptsIn(folder: string): SavedAttempt[] {
    return sortBy(
        namesIn(folder).flatMap((name) => readAttempt(join(folder, name)) ?? []),
        "startMs",
    );
}

/** The attempts of each Command of a stack. */
export function attemptsOfStack(dataFolder: string, project: string, stack: string): SavedAttempt[][] {
    checkFormat(dataFolder);
    const folder = stackFolder(dataFolder, project, stack);
    return namesIn(folder)
        .map((name) => attemptsIn(join(folder, name)))
        .filter((attempts) => attempts.length > 0);
}

/** The numbers of the run's saved attempts, the latest first. */
export const savedNumbers = (job: Job): number[] =>
    namesIn(commandFolder(job))
        .filter((name) => name.startsWith(runPrefix(job)))
        .map((name) => Number(name.slice(runPrefix(job).length)))
        .sort((a, b) => b - a);

export function lastSavedAttempt(job: Job): SavedAttempt | undefined {
    const [number] = savedNumbers(job);
    return number === undefined ? undefined : readAttempt(attemptFolder(job, number));
}

/** Makes the attempt's file if there is none. */
export async function updateAttempt(job: Job, number: number, change: (old: Stored) => Partial<Stored>): Promise<void> {
    prepareDataFolder(job.dataFolder);
    const path = join(attemptFolder(job, number), FILE);
    await withLock(path, () => {
        const facts = { name: nameIn(job.urn), runId: job.runId, number, isDetached: job.isDetached, ...job.hardware };
        const place = { tpu: idOf(job.tpu.name), zone: zoneOf(job.tpu.name) };
        const first = { ...facts, ...place, startMs: Date.now(), lastMs: 0, outcome: "unknown" };
        const old = attemptSchema.safeParse(readJson(path)).data ?? attemptSchema.parse(first);
        const qualifier = job.shownName?.slice(0, -facts.name.length) || old.qualifier;
        replaceFile(path, JSON.stringify({ ...old, ...facts, qualifier, ...change(old) }));
    });
}

export async function ensureAttempt(job: Job, number: number): Promise<void> {
    if (!existsSync(join(attemptFolder(job, number), FILE))) await updateAttempt(job, number, () => ({}));
}

function judgedChange(job: Job, judgement: Judgement, old: Stored): Partial<Stored> {
    const { verdict, workers, endedAgoMs = 0 } = judgement;
    const failed = workers.filter(({ state }) => state === "failed");
    const firstFailedWorker = old.firstFailedWorker ?? maxBy(failed, "endedAgoMs")?.answer.target.index;
    const lastMs = workers.some(({ state }) => state === "running") ? Date.now() : old.lastMs;
    if (verdict === "unknown") return { firstFailedWorker, lastMs };
    if (!isEnd(verdict)) return { firstFailedWorker, lastMs, outcome: verdict };
    // Without the TPU's own facts, the longer wait counts.
    const isOutlived = isFinal(judgement, { hasAutocheckpoint: true, isInMaintenance: false }, job.pollScale);
    const isOver = !job.isDetached || (isOutlived && verdict !== "stalled");
    return { firstFailedWorker, lastMs: Date.now() - endedAgoMs, outcome: verdict, isFinal: isOver };
}

/** The exit code of a stopped script is our own doing, so what was known before the stop stands. */
const stoppedChange = (old: Stored, endedAgoMs = 0): Partial<Stored> =>
    old.outcome === "running" || old.outcome === "unknown"
        ? { outcome: "superseded", lastMs: Date.now() - endedAgoMs, isFinal: true }
        : { isFinal: true };

/** Stores what the workers say of the run. A verdict needs the answers of all of the Command's workers. */
export async function noteAnswers(job: Job, answers: Answer[], { areAll = true } = {}): Promise<void> {
    // A worker that never ran the command answers a stop with an attempt 0.
    const records = answers
        .flatMap((answer) => recordIn(answer) ?? [])
        .filter(({ attempt }) => attempt.runId === job.runId && attempt.number > 0);
    for (const number of uniq(records.map(({ attempt }) => attempt.number))) {
        const own = records.filter(({ attempt }) => attempt.number === number);
        const stopped = own.find(({ stop }) => stop);
        const isJudged = areAll && latestAttempt(answers, job.runId)?.number === number;
        await updateAttempt(job, number, (old) => {
            const startMs = Math.min(old.startMs, ...own.map(({ startedAgoMs }) => Date.now() - startedAgoMs));
            if (old.isFinal) return { startMs };
            if (stopped) return { startMs, ...stoppedChange(old, stopped.endedAgoMs) };
            return { startMs, ...(isJudged && judgedChange(job, judge({ ...job, answers }), old)) };
        });
    }
}

/** For a run whose TPU is lost, or whose verdict is final. An attempt that has a final outcome keeps it. */
export async function noteFinalOutcome(job: Job): Promise<void> {
    const outcome = job.finalOutcome ?? "preempted";
    const last = lastSavedAttempt(job);
    if (last && !last.isFinal)
        await updateAttempt(job, last.number, (old) => (old.isFinal ? {} : { outcome, isFinal: true }));
}
