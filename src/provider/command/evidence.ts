/** Saves what the workers hold of a Command's last run. A save that fails stops no run and no delete. */
import { relative, resolve } from "node:path";
import { specsOf, tierOf } from "../../client/requests";
import { acceleratorTypeOf } from "../../client/workers";
import type { Answer } from "../../job/answer";
import { outputRequests } from "../../job/output";
import { hasSavedResults, saveResults } from "../../job/results/save";
import type { StartOptions } from "../../job/runs";
import { lastSavedAttempt, noteFinalOutcome } from "../../job/saved/attempts";
import type { Job, SavedAttempt } from "../../job/saved/attempts";
import { dataFolderOf, writeFault } from "../../job/saved/folder";
import { OutputSaver, saveOutput, type Look, type SaveOptions } from "../../job/saved/save";
import { isEnd } from "../../job/verdict";
import type { CommandValues } from "../../schema/command";
import { durationMs } from "../../schema/values";
import { localPath } from "../../ssh/copy/list";
import type { SshTargets } from "../../ssh/session";
import { projectFolder } from "../../stack/project";
import { chipsOf } from "../request/plan/plan";
import type { Observation } from "../request/survey/readiness";
import type { CommandContext } from "./context";
import { programFolder } from "./files";
import { finalVerdictOf, type CommandState } from "./state";
import { observeTpu, sshTargetsOf } from "./workers";

const LOG_LIMIT_MS = 2 * 60_000;
/** The TPU is billed meanwhile. */
export const FILES_LIMIT_MS = 30 * 60_000;
const FILES_RETRY_MS = 60_000;

/** `folder` is the project's, or one inside it. */
export function jobOf(
    state: CommandState,
    { urn, shownName, folder, pollScale }: Pick<Job, "urn" | "shownName" | "pollScale"> & { folder: string },
    { request }: Pick<Observation, "request"> = {},
): Job {
    const { __command, __run, stallTimeout } = state;
    return {
        dataFolder: dataFolderOf(projectFolder(folder)),
        urn,
        shownName,
        command: __command,
        runId: __run?.id ?? "",
        isDetached: __run?.detached ?? false,
        hasUnstoredSecret: __run?.hasUnstoredSecret,
        tpu: __run?.tpu ?? { name: "", createTime: "" },
        hardware: request && {
            acceleratorType: acceleratorTypeOf(specsOf(request)[0]?.node ?? {}),
            tier: tierOf(request),
            chips: chipsOf(request),
        },
        finalOutcome: finalVerdictOf(state)?.verdict,
        stallTimeoutMs: durationMs(stallTimeout),
        pollScale,
    };
}

/** What the state needs for a later fetch, which has no program to ask. */
export function storedFetch(context: CommandContext, { fetch }: CommandValues): Partial<CommandState> {
    const folder = programFolder(context);
    return { fetch, __folder: fetch && relative(projectFolder(folder), folder) };
}

/** The Command's `fetch`, with absolute local folders. */
export function fetchOf({ fetch = {}, __folder = "" }: CommandState, folder: string): Record<string, string> {
    const base = resolve(projectFolder(folder), __folder);
    return Object.fromEntries(Object.entries(fetch).map(([source, local]) => [source, localPath(local, base)]));
}

const jobIn = (context: CommandContext, state: CommandState, seen?: Observation): Job =>
    jobOf(state, { urn: context.program.urn, folder: programFolder(context), ...context.config }, seen);

const warnOf = (context: CommandContext, fault: string): void =>
    context.say("warning", `The run's log was not saved. ${fault}`);

/** Saves a run's output and outcome as its workers are asked. */
export interface RunEvidence {
    /** Asks each worker once. */
    look(workers: SshTargets): Promise<Answer[]>;
    /** For the connections that start the run, and `finish` for what they answered. */
    outputOf: StartOptions["outputOf"];
    finish(answers: Answer[]): Promise<Answer[]>;
}

export function runEvidence(context: CommandContext, state: CommandState, seen: Observation): RunEvidence {
    const job = jobIn(context, state, seen);
    const options: SaveOptions = { readMask: () => context.readWholeMask() };
    const saver = new OutputSaver(job, options);
    function answersOf({ answers, fault }: Look): Answer[] {
        if (fault) warnOf(context, fault);
        return answers;
    }
    return {
        look: (workers) => saveOutput(job, { ...workers, retryMs: 0 }, options).then(answersOf),
        outputOf: (target) => outputRequests(target, saver),
        finish: (answers) => saver.finish(answers).then(answersOf),
    };
}

/**
 * Which files to save. `"ended"`: those of `fetch`, if the attempt has ended by itself. `"named"`: those in any case.
 * `"any"`: with no `fetch`, the small files of a detached job too.
 */
export type Files = "none" | "ended" | "named" | "any";

function lacksFiles(files: Files, job: Job, fetch: Record<string, string>, attempt?: SavedAttempt): boolean {
    if (files === "none" || hasSavedResults(attempt, fetch)) return false;
    if (Object.keys(fetch).length === 0) return files === "any" && job.isDetached;
    return files !== "ended" || (!!attempt && isEnd(attempt.outcome));
}

async function save(context: CommandContext, state: CommandState, files: Files): Promise<string | undefined> {
    const fetch = fetchOf(state, programFolder(context));
    const known = jobIn(context, state);
    const saved = lastSavedAttempt(known);
    if (saved?.isFinal && saved.hasWholeLog && !lacksFiles(files, known, fetch, saved)) return undefined;

    const within = (ms: number): AbortSignal => AbortSignal.any([context.stop, AbortSignal.timeout(ms)]);
    const signal = within(LOG_LIMIT_MS);
    const reader = { ...context, api: context.api.limited({ signal, attempts: 2 }) };
    const seen = await observeTpu(reader, state.__run?.tpu);
    const job = jobIn(context, state, seen);
    const workers = sshTargetsOf(context, seen, state, state.__run?.user);
    if (workers.targets.length === 0) return void (await noteFinalOutcome(job));

    const answers = await runEvidence(context, state, seen).look({ ...workers, signal });
    if (!lacksFiles(files, job, fetch, lastSavedAttempt(job))) return undefined;

    const isReached = answers.every(({ state }) => state === "reported");
    // `keep` has had its own time for the files before it destroys.
    const limits = {
        signal: within(context.config.keepRun ? LOG_LIMIT_MS : FILES_LIMIT_MS),
        retryMs: isReached ? FILES_RETRY_MS * context.config.pollScale : 0,
    };
    const results = await saveResults(
        job,
        { ...workers, ...limits },
        { fetch, onProgress: (text) => context.status(text) },
    );
    if (results.summary) context.say("info", (await context.readOutputMask())(results.summary));
    return results.fault;
}

/** Saves the log and the outcome, unless the data folder has them. Gives why files that were due are missing, if any are. */
export async function saveLastRun(
    context: CommandContext,
    state: CommandState,
    files: Files,
): Promise<string | undefined> {
    if (!state.__run || state.__omitted?.includes("ssh")) return undefined;
    let fault: string | undefined;
    try {
        fault = await save(context, state, files);
    } catch (error) {
        const reason = context.scrub(writeFault(jobIn(context, state).dataFolder, error));
        if (state.fetch && files !== "none") fault = reason;
        else if (!context.stop.aborted) warnOf(context, reason);
    }
    return fault && `The run's files were not all saved. ${(await context.readOutputMask())(fault)}`;
}

/** The same, with a warning for missing files. */
export async function saveLastRunOrWarn(context: CommandContext, state: CommandState, files: Files): Promise<void> {
    const fault = await saveLastRun(context, state, files);
    if (fault) context.say("warning", fault);
}
