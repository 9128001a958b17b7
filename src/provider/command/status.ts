/** What the command line can learn of a Command from the stack's state, with its secrets revealed. */
import { reportsOfWorkers } from "../../job/runs";
import { judge, type Evidence, type Judgement } from "../../job/verdict";
import { durationMs } from "../../schema/values";
import { finalVerdictOf, isSameTpu, slicesHash } from "./state";
import type { CommandState } from "./state";
import { workersOfLastRun, type Reader } from "./workers";

const STATUS_LIMIT_MS = 30_000;

/** Whether the last run was on just these nodes: not on an earlier TPU, and not before a slice was repaired. */
export const hasRunOn = (
    { __run }: CommandState,
    { name, nodes }: { name: string; nodes: { id: string }[] },
): boolean => isSameTpu(__run, { name, createTime: "", slices: slicesHash(nodes) });

/** What the state gives to a verdict on the Command's last run. */
export const storedEvidence = (state: CommandState, pollScale: number): Omit<Evidence, "answers"> => ({
    runId: state.__run?.id ?? "",
    final: finalVerdictOf(state)?.verdict,
    stallTimeoutMs: durationMs(state.stallTimeout),
    pollScale,
});

/** Asks each worker once. It rejects if Google cannot be read. */
export async function judgeLastRun(
    reader: Reader,
    state: CommandState,
    { limitMs = STATUS_LIMIT_MS, isStackLocked = false } = {},
): Promise<Judgement> {
    const signal = AbortSignal.timeout(limitMs);
    const workers = await workersOfLastRun({ ...reader, api: reader.api.limited({ signal }) }, state);
    const answers = await reportsOfWorkers({ ...workers, signal, retryMs: 0 }, state.__command);
    const stored = storedEvidence(state, reader.config.pollScale);
    return judge({ ...stored, answers, isTpuLost: answers.length === 0, isStackLocked });
}
