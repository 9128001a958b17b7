/** What a Command needs next. It is a pure function of the state and of the verdict on its run. */
import { recordIn, type Answer, type Attempt } from "../../../job/answer";
import { attemptToJoin, isRestartUnfinished, latestAttempt, nextAttempt } from "../../../job/attempts";
import { isFinal, type Judgement, type TpuFacts } from "../../../job/verdict";
import { backOffMs, DOUBTFUL_TRIES } from "../retries";
import type { StoredCommand } from "../state/group";

/**
 * - `"assign"`, `"program"`: it has not run on these nodes. The state can give it a run, or only the program can.
 * - `"start"`: its run is lost, or has not begun. `"restart"`: its run has failed, and has restarts left.
 * - `"busy"`: a set-up is running, or waits for its next try. `"exhausted"`: it has had all its tries.
 * - `"ending"`: a job has ended, and the TPU has not outlived that yet. `"finalize"`: it has. `"final"`: the state says so.
 */
export type Need =
    | "assign"
    | "program"
    | "start"
    | "restart"
    | "unknown"
    | "busy"
    | "exhausted"
    | "done"
    | "running"
    | "ending"
    | "finalize"
    | "final";

export interface CommandStanding extends StoredCommand {
    need: Need;
    /** Present if the workers were asked. */
    judgement?: Judgement;
}

export const answersOf = ({ judgement }: CommandStanding): Answer[] =>
    judgement?.workers.map(({ answer }) => answer) ?? [];

/** What depends on the Command may start. */
export const hasDelivered = ({ need }: CommandStanding): boolean =>
    ["done", "running", "ending", "finalize", "final"].includes(need);

export function needAfter({ state }: StoredCommand, judgement: Judgement, tpu: TpuFacts, pollScale: number): Need {
    const { verdict, workers, endedAgoMs = 0 } = judgement;
    const answers = workers.map(({ answer }) => answer);
    const restarts = latestAttempt(answers, state.__run?.id ?? "")?.restarts ?? 0;
    const hasFailed = verdict === "failed" || verdict === "stalled";
    const isOutlived = isFinal(judgement, tpu, pollScale);
    if (verdict === "unknown" || verdict === "preempted") return "unknown";
    if (verdict === "lost" || verdict === "superseded") return "start";
    if (state.detach) {
        if (verdict === "running") return "running";
        if (hasFailed && restarts < (state.maxRestarts ?? 0)) return "restart";
        return isOutlived ? "finalize" : "ending";
    }
    if (!hasFailed) return verdict === "running" ? "busy" : "done";
    if (restarts + 1 >= DOUBTFUL_TRIES) return isOutlived ? "exhausted" : "busy";
    return endedAgoMs >= backOffMs(restarts + 1, 0) * pollScale ? "restart" : "busy";
}

/** The attempt that a `"start"` or a `"restart"` begins, or finishes. */
export function attemptFor(command: CommandStanding): Attempt {
    const answers = answersOf(command);
    const runId = command.state.__run?.id ?? "";
    if (command.need === "restart") return nextAttempt(answers, runId, true);
    const states = command.judgement?.workers.map(({ state }) => state) ?? [];
    const isFirstStart =
        command.state.state === "interrupted" && !states.some((it) => it === "lost" || it === "failed");
    const mayJoin = isFirstStart || (isRestartUnfinished(answers, runId) && !states.includes("lost"));
    return mayJoin ? attemptToJoin(answers, runId) : nextAttempt(answers, runId);
}

/** Whether the workers show the work of somebody's `up`, which may not have ended. Only the stack's lock can tell. */
export const showsOthersWork = (command: CommandStanding): boolean =>
    answersOf(command).some((answer) => {
        const record = recordIn(answer);
        return record && (record.stop ? record.stop.next?.runId : record.attempt.runId) !== command.state.__run?.id;
    });
