/** How a job stands. This is the only code that judges a run, and it is pure. */
import { recordIn, type Answer, type RunRecord } from "./answer";
import { isSameAttempt, latestAttempt } from "./attempts";

const MINUTE_MS = 60_000;
/** Once the chips have been closed for this long, what a script has left running is no longer its job. */
const CHIPS_CLOSED_MS = 2 * MINUTE_MS;
/** A trainer that is warned of a loss saves, and exits with 0. With `autocheckpointEnabled` it is warned five minutes ahead. */
const OUTLIVE_MS = { usual: 2 * MINUTE_MS, withAutocheckpoint: 6 * MINUTE_MS };

/** The verdicts at which a job's work can end. */
export const END_VERDICTS = ["succeeded", "ended", "failed", "stalled"] as const;
export type EndVerdict = (typeof END_VERDICTS)[number];
export type Verdict = EndVerdict | "preempted" | "superseded" | "unknown" | "lost" | "running";

export interface Evidence {
    /** The run that the state holds. */
    runId: string;
    answers: Answer[];
    /** The final verdict that the state holds for this run. */
    final?: EndVerdict;
    isTpuLost?: boolean;
    isStackLocked?: boolean;
    stallTimeoutMs?: number;
    /** Multiplies the built-in delays. */
    pollScale?: number;
}

/** `"replaced"`: the worker holds another run, or an earlier attempt. `"ended"`: a trainer outlived its script. */
export type WorkerState =
    "unknown" | "not-started" | "replaced" | "stopped" | "lost" | "failed" | "running" | "ended" | "succeeded";

export interface WorkerStanding {
    answer: Answer;
    state: WorkerState;
    /** Since the work ended on this worker. */
    endedAgoMs?: number;
}

export interface Judgement {
    verdict: Verdict;
    workers: WorkerStanding[];
    /** For an end: since the first worker failed, since the output stalled, or since the last worker ended. */
    endedAgoMs?: number;
    /** Since any worker printed. */
    printedAgoMs?: number;
}

function standingAfterSuccess(
    { leftovers, chips, endedAgoMs = 0 }: RunRecord,
    pollScale: number,
): Omit<WorkerStanding, "answer"> {
    if (!leftovers) return { state: "succeeded", endedAgoMs };
    const state = chips && !chips.wereUsedAfterScript ? "succeeded" : "ended";
    if (leftovers.names.length === 0) return { state, endedAgoMs: Math.min(leftovers.seenAgoMs, endedAgoMs) };
    const closedAgoMs = Math.min(chips?.usedAgoMs ?? 0, endedAgoMs);
    return closedAgoMs >= CHIPS_CLOSED_MS * pollScale ? { state, endedAgoMs: closedAgoMs } : { state: "running" };
}

export function workerStandings({ runId, answers, pollScale = 1 }: Evidence): WorkerStanding[] {
    const latest = latestAttempt(answers, runId);
    function standingOf(answer: Answer): Omit<WorkerStanding, "answer"> {
        const record = recordIn(answer);
        if (answer.state !== "reported") return { state: "unknown" };
        if (!record) return { state: "not-started" };
        if (record.stop) return { state: "stopped" };
        if (!isSameAttempt(record.attempt, latest)) return { state: "replaced" };
        if (record.isScriptRunning) return { state: "running" };
        if (record.hasRebooted || record.exitCode === undefined) return { state: "lost" };
        if (record.exitCode !== 0) return { state: "failed", endedAgoMs: record.endedAgoMs };
        return standingAfterSuccess(record, pollScale);
    }
    return answers.map((answer) => ({ answer, ...standingOf(answer) }));
}

export function judge(evidence: Evidence): Judgement {
    const { final, isTpuLost = false, isStackLocked = false, stallTimeoutMs = Infinity } = evidence;
    const workers = workerStandings(evidence);
    const any = (...states: WorkerState[]): boolean => workers.some(({ state }) => states.includes(state));
    const endAges = (...states: WorkerState[]): number[] =>
        workers.filter(({ state }) => states.includes(state)).map(({ endedAgoMs = 0 }) => endedAgoMs);
    const printAges = workers.flatMap(({ answer }) => recordIn(answer)?.printedAgoMs ?? []);
    const printedAgoMs = printAges.length > 0 ? Math.min(...printAges) : undefined;
    const stalledAgoMs = (printedAgoMs ?? 0) - stallTimeoutMs;
    const lastEndAgoMs = Math.min(...endAges("ended", "succeeded"));

    // The first row that holds decides.
    const table: [holds: boolean, Verdict, endedAgoMs?: number][] = [
        [final !== undefined, final ?? "unknown", Infinity],
        [isTpuLost, "preempted"],
        [isStackLocked && any("stopped", "replaced"), "superseded"],
        [any("unknown") || workers.length === 0, "unknown"],
        [any("lost", "not-started", "replaced", "stopped"), "lost"],
        [any("failed"), "failed", Math.max(...endAges("failed"))],
        [any("running") && stalledAgoMs >= 0, "stalled", stalledAgoMs],
        [any("running"), "running"],
        [any("ended"), "ended", lastEndAgoMs],
    ];
    const [, verdict, endedAgoMs] = table.find(([holds]) => holds) ?? [true, "succeeded", lastEndAgoMs];
    return { verdict, workers, endedAgoMs, printedAgoMs };
}

export const isEnd = (verdict: Verdict): verdict is EndVerdict => END_VERDICTS.some((end) => end === verdict);

export interface TpuFacts {
    hasAutocheckpoint: boolean;
    isInMaintenance: boolean;
}

/** An end is final only once the TPU has outlived it. `tpu` must have been read after the workers were asked. */
export function isFinal({ verdict, endedAgoMs = 0 }: Judgement, tpu: TpuFacts, pollScale = 1): boolean {
    if (endedAgoMs === Infinity) return true;
    const outliveMs = tpu.hasAutocheckpoint ? OUTLIVE_MS.withAutocheckpoint : OUTLIVE_MS.usual;
    return isEnd(verdict) && !tpu.isInMaintenance && endedAgoMs >= outliveMs * pollScale;
}
