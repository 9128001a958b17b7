/** Ends a Command's last run. */
import { Failure } from "../../client/failure";
import { stopOnWorkers } from "../../job/runs";
import { workerStandings } from "../../job/verdict";
import type { Target } from "../../ssh/targets";
import { isCommand, isTpu } from "../../stack/graph";
import type { CommandContext } from "./context";
import { saveLastRunOrWarn } from "./evidence";
import { pinFiles, programFolder } from "./files";
import { failureOn } from "./messages";
import { findOverlaps } from "./overlap";
import { mayBeRunning, openCommand, type CommandState } from "./state";
import { workersOfLastRun } from "./workers";

/** For all workers together: a worker is tried for a minute, and a run has half a minute to end after SIGTERM. */
const STOP_LIMIT_MS = 180_000;
const STOP_RETRY_MS = 60_000;
/** A TPU that is about to be deleted is billed while its workers are tried. */
const BRIEF_RETRY_MS = 5000;

const NOT_ENDED = "The last run could not be ended, and may still be going.";

interface StopOptions {
    retryMs?: number;
    isSpared?: (target: Target) => boolean;
}

/** Gives why the run may still be going, if it may. */
export async function stopLastRun(
    context: CommandContext,
    state: CommandState,
    { retryMs = STOP_RETRY_MS, isSpared }: StopOptions = {},
): Promise<Failure | undefined> {
    const signal = AbortSignal.any([context.stop, AbortSignal.timeout(STOP_LIMIT_MS)]);
    const id = state.__run?.id ?? "";
    try {
        const workers = await workersOfLastRun(
            { ...context, api: context.api.limited({ signal, attempts: 3 }) },
            state,
        );
        const targets = workers.targets.filter((target) => !isSpared?.(target));
        if (targets.length === 0) return undefined;
        if (state.__omitted?.includes("ssh"))
            return new Failure(
                "other",
                `${NOT_ENDED} The state of the failed run had no room for the \`ssh\` argument.`,
            );
        context.status("Ending the last run");
        const limits = { targets, signal, retryMs: retryMs * context.config.pollScale };
        const answers = await stopOnWorkers({ ...workers, ...limits }, { command: state.__command, id });
        const missed = workerStandings({ runId: id, answers }).filter((worker) => worker.state !== "stopped");
        return missed.length > 0 ? failureOn(missed, NOT_ENDED, "") : undefined;
    } catch (error) {
        const kind = error instanceof Failure ? error.kind : "other";
        return new Failure(kind, `${NOT_ENDED} ${context.scrub((error as Error).message)}`);
    }
}

/** For a delete. It throws if the run may go on, on a TPU that stays. */
async function endRemovedRun(context: CommandContext, old: CommandState, tpuStays: boolean): Promise<void> {
    // Only before the stop can a job that has ended by itself be told from one that we end.
    await saveLastRunOrWarn(context, old, "none");
    const overlaps = await findOverlaps(context, old);
    const failure = await stopLastRun(context, old, { retryMs: tpuStays ? STOP_RETRY_MS : BRIEF_RETRY_MS });
    if (failure && tpuStays) {
        const ways =
            "Run the same command again once the workers answer. To leave the script as it is, run `pulumi state delete` on the Command.";
        throw new Failure(failure.kind, `${failure.message.trim()}\n${ways}`);
    }
    if (failure) context.say("warning", failure.message.trim());
    await Promise.all(
        overlaps.map(({ job, sharedAliases }) => job.restartIfHindered(context.program.urn, sharedAliases)),
    );
}

export async function deleteCommand(context: CommandContext, old: CommandState): Promise<void> {
    const resources = mayBeRunning(old) ? await context.readResources() : [];
    const holders = resources.filter(
        (it) => isCommand(it) && openCommand(it.outputs ?? {}).__command === old.__command,
    );
    // The Command has been renamed, and the new resource has taken the run over.
    if (holders.length > 1) return;

    const tpuStays = resources.some(
        (it) =>
            isTpu(it) &&
            it.outputs?.name === old.__run?.tpu.name &&
            (context.declared.has(it.urn) || it.retainOnDelete),
    );
    if (mayBeRunning(old)) await endRemovedRun(context, old, tpuStays);
    await saveLastRunOrWarn(context, old, tpuStays ? "named" : "any");
    pinFiles(programFolder(context), { ...old, __files: undefined });
}
