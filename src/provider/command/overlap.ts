/**
 * Pulumi deletes a removed Command only at the end of an update. A job that the update has started meanwhile may have found
 * the chips or a port in use, so the delete starts that job again.
 */
import pLimit from "p-limit";
import { recordIn } from "../../job/answer";
import { nextAttempt } from "../../job/attempts";
import { launch } from "../../job/launch";
import { reportsOfWorkers } from "../../job/runs";
import { workerStandings, type WorkerStanding } from "../../job/verdict";
import { nameIn } from "../../schema/urns";
import { workerAlias } from "../../ssh/targets";
import type { CommandContext, StartedJob } from "./context";
import { failureOn } from "./messages";
import type { RunPlan } from "./run";
import type { CommandState } from "./state";
import { judgeLastRun } from "./status";

const RETRY_MS = 60_000;

interface Overlap {
    job: StartedJob;
    sharedAliases: string[];
}

const aliasOf = ({ answer }: WorkerStanding): string => workerAlias(answer.target);

const isUnhindered = ({ state, answer }: WorkerStanding): boolean =>
    state === "succeeded" || ((state === "running" || state === "ended") && !!recordIn(answer)?.chips);

async function restartIfHindered(
    context: CommandContext,
    { run, evidence, ...plan }: RunPlan,
    removedUrn: string,
    sharedAliases: string[],
): Promise<void> {
    const workers = { ...plan.workers, signal: context.stop, retryMs: RETRY_MS * context.config.pollScale };
    const before = await reportsOfWorkers(workers, run.command);
    const shared = workerStandings({ runId: run.id, answers: before }).filter((it) =>
        sharedAliases.includes(aliasOf(it)),
    );
    if (shared.every(isUnhindered)) return;

    const cause = `it began beside the run of "${nameIn(removedUrn)}", which has now ended`;
    let answers = before;
    if (before.every(({ state }) => state === "reported")) {
        context.say("info", `The job is started again, as ${cause}.`);
        const attempt = nextAttempt(before, run.id);
        const onStopped = async (): Promise<void> => void (await evidence.look(workers));
        answers = await evidence.finish((await launch(workers, run, { attempt, onStopped })).answers);
    }
    const unanswered = workerStandings({ runId: run.id, answers }).filter(({ state }) => state === "unknown");
    if (unanswered.length === 0) return;
    const lead = `The job could not be started again, though ${cause}.`;
    context.say("warning", failureOn(unanswered, lead, "`pulumi-tpu restart` starts it again.").message);
}

export function noteStartedJob(context: CommandContext, plan: RunPlan, startedMs: number): void {
    // Pulumi deletes several Commands at once.
    const inTurn = pLimit(1);
    context.startedJobs.push({
        tpuName: plan.tpu.name,
        startedMs,
        restartIfHindered: (removedUrn, sharedAliases) =>
            inTurn(() => restartIfHindered(context, plan, removedUrn, sharedAliases)),
    });
}

/** The jobs that have run beside the last run of `removed`, each with the workers that the two shared. */
export async function findOverlaps(context: CommandContext, removed: CommandState): Promise<Overlap[]> {
    const jobs = context.startedJobs.filter(({ tpuName }) => tpuName === removed.__run?.tpu.name);
    if (jobs.length === 0) return [];
    const { workers } = await judgeLastRun(context, removed);
    const wasBeside = ({ startedMs }: StartedJob, { state, endedAgoMs = Infinity }: WorkerStanding): boolean =>
        state === "running" || state === "unknown" || Date.now() - endedAgoMs > startedMs;
    return jobs
        .map((job) => ({ job, sharedAliases: workers.filter((worker) => wasBeside(job, worker)).map(aliasOf) }))
        .filter(({ sharedAliases }) => sharedAliases.length > 0);
}
