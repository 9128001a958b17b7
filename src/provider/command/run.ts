/** One run of a Command during `up`, and the ways in which it can be cut short. */
import { Failure } from "../../client/failure";
import { pause, within } from "../../client/limits";
import type { Answer } from "../../job/answer";
import { launch, type Launch } from "../../job/launch";
import { startOnWorkers, stopOnWorkers, type Run } from "../../job/runs";
import { judge, workerStandings, type Judgement } from "../../job/verdict";
import type { SshTargets } from "../../ssh/session";
import { poll } from "../poll";
import { formatWait } from "../request/messages";
import { queueLimitMs } from "../request/plan/settings";
import { observeAgain } from "../request/survey/observe";
import { isDead } from "../request/survey/readiness";
import type { Observation } from "../request/survey/readiness";
import type { CommandContext } from "./context";
import type { RunEvidence } from "./evidence";
import { failureOn, GOES_ON, RUNS_AGAIN, tpuLost } from "./messages";
import { RunProgress } from "./progress";
import { slicesHash, type CommandState } from "./state";
import { slicesOf } from "./workers";

const LOOK_MS = 30_000;

export interface RunPlan {
    run: Run;
    tpu: Observation;
    workers: SshTargets;
    stallTimeoutMs?: number;
    evidence: RunEvidence;
    /** Set if a worker may hold a run of the command that is still going. It is called once the new run can start. */
    beforeEnding?: () => Promise<void>;
    /** Called once that run has ended, and before its record is removed. */
    afterEnding?: () => Promise<void>;
}

export interface RunResult {
    state: CommandState["state"];
    /** Whom the workers let in. */
    user?: string;
    failure?: Failure;
    /** What the workers said last, before any stop of ours. */
    answers: Answer[];
    /** The run failed before anything was ended or started. */
    hasChangedNothing?: boolean;
}

/** Gives whether the TPU is lost. A worker that is gone would be tried for five minutes, while the replacement could be in the queue. */
async function watchTpu(
    context: CommandContext,
    first: Observation,
    signal: AbortSignal,
    onRound: () => void,
): Promise<boolean> {
    let seen = first;
    const isLost = (): boolean => isDead(seen) || slicesHash(slicesOf(seen)) !== slicesHash(slicesOf(first));
    const verdict = () => ({ done: isLost(), slowestMs: 12_000, deadlineMs: Infinity }) as const;
    const watcher = { ...context, stop: signal, api: context.api.limited({ signal }) };
    const round: Parameters<typeof poll>[1] = async (limited) => {
        onRound();
        // As JSON: the start of gRPC would hold up every connection to a worker.
        seen = await observeAgain(limited, seen, { whole: true });
    };
    // The script can do without Google, so a read that fails ends only the watch.
    await poll(watcher, round, verdict).catch(() => undefined);
    return isLost();
}

/** Looks at a run that `up` waits for. Gives the judgement once the run has stalled, and undefined once `signal` aborts. */
async function watchOutput(
    { run, workers, evidence, stallTimeoutMs = Infinity }: RunPlan,
    signal: AbortSignal,
): Promise<Judgement | undefined> {
    while (!run.detach && !signal.aborted) {
        await pause(Math.min(stallTimeoutMs, LOOK_MS), signal).catch(() => undefined);
        if (signal.aborted) break;
        const judgement = judge({
            runId: run.id,
            answers: await evidence.look({ ...workers, signal }),
            stallTimeoutMs,
        });
        // The others may be waiting for a worker that has failed.
        const isSilent = judgement.verdict === "failed" && (judgement.printedAgoMs ?? 0) >= stallTimeoutMs;
        if (judgement.verdict === "stalled" || isSilent) return judgement;
    }
    return undefined;
}

async function startRun(
    { run, workers, evidence, beforeEnding, afterEnding }: RunPlan,
    progress: RunProgress,
    signal: AbortSignal,
): Promise<Launch> {
    const options = { onProgress: progress.onProgress, onAnswer: progress.onAnswer, outputOf: evidence.outputOf };
    if (beforeEnding)
        return launch({ ...workers, signal }, run, { ...options, onPrepared: beforeEnding, onStopped: afterEnding });
    const attempt = { runId: run.id, number: 1, restarts: 0 };
    return { step: "start", answers: await startOnWorkers({ ...workers, signal }, run, attempt, options) };
}

function resultOf(run: Run, { step, answers }: Launch): RunResult {
    const user = answers.find((answer) => answer.user)?.user;
    const workers = workerStandings({ runId: run.id, answers });
    // `up` does not judge how a detached script ends, though it may have ended already.
    const started = run.detach ? ["running", "succeeded", "ended", "failed"] : ["succeeded"];
    const unanswered = workers.filter(({ state }) => state === "unknown");
    const failed = step === "start" ? workers.filter(({ state }) => !started.includes(state)) : unanswered;
    if (step === "start" && failed.length === 0) return { user, answers, state: run.detach ? "started" : "succeeded" };
    const counted = `${failed.length} of ${workers.length} workers`;
    const leads = {
        prepare: `The command could not be started on ${counted}.`,
        makeWay:
            failed.length > 0
                ? `The earlier run could not be ended on ${counted}.`
                : "Someone else has started the command meanwhile.",
        start: `The command failed on ${counted}.`,
    };
    return {
        user,
        answers,
        state: "failed",
        failure: failureOn(failed, leads[step], RUNS_AGAIN),
        hasChangedNothing: step === "prepare",
    };
}

export async function runCommand(context: CommandContext, plan: RunPlan): Promise<RunResult> {
    const { run, workers, stallTimeoutMs = 0 } = plan;
    const limitMs = queueLimitMs(context.program);
    const progress = new RunProgress(context, run, workers.targets.length);
    const over = new AbortController();

    return within({ signal: context.stop, deadlineMs: Date.now() + (limitMs ?? Infinity) }, async (interrupted) => {
        const signal = AbortSignal.any([interrupted, over.signal]);
        const endIfFound = <T>(found: T): T => (found && over.abort(), found);
        const losing = watchTpu(context, plan.tpu, signal, progress.refresh).then(endIfFound);
        const stalling = watchOutput(plan, signal).then(endIfFound);
        const launched = await startRun(plan, progress, signal).finally(() => over.abort());
        const [isTpuLost, stall] = await Promise.all([losing, stalling]);
        progress.showOutputOf(stall?.workers.filter(({ state }) => state === "running") ?? []);
        await progress.flush();

        const result = resultOf(run, launched);
        const isCutShort = launched.answers.some(({ state }) => state === "unreachable");
        if (!result.failure) return result;
        if (isTpuLost) return { ...result, failure: tpuLost() };
        if (!isCutShort) return result;
        if (stall) {
            await stopOnWorkers({ ...workers, signal: interrupted, retryMs: 0 }, run);
            const message = `No worker has printed for ${formatWait(stallTimeoutMs)}, which is the \`stallTimeout\`. ${RUNS_AGAIN}`;
            const answers = stall.workers.map(({ answer }) => answer);
            return { ...result, answers, failure: new Failure("other", message) };
        }
        if (!interrupted.aborted) return result;
        const failure = context.stop.aborted
            ? new Failure("stopped", `The wait was stopped. ${GOES_ON}`)
            : new Failure("timeout", `The command has not ended after ${formatWait(limitMs ?? 0)}. ${GOES_ON}`);
        return { ...result, state: "interrupted", failure };
    });
}
