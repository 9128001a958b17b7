/** Which attempt of a run to start, given what its workers hold. */
import maxBy from "lodash/maxBy";
import { recordIn, type Answer, type Attempt, type RunRecord } from "./answer";

/** The text in `PULUMI_TPU_ATTEMPT`. */
export const attemptName = ({ runId, number }: Pick<Attempt, "runId" | "number">): string => `${runId}-${number}`;

export const isSameAttempt = (a: Attempt | undefined, b: Attempt | undefined): boolean =>
    !!a && !!b && attemptName(a) === attemptName(b);

const recordsIn = (answers: Answer[]): RunRecord[] => answers.flatMap((answer) => recordIn(answer) ?? []);

/** The last attempt of the run that any worker holds, or has been told will follow. */
export function latestAttempt(answers: Answer[], runId: string): Attempt | undefined {
    const named = recordsIn(answers).flatMap(({ attempt, stop }) => [attempt, ...(stop?.next ? [stop.next] : [])]);
    return maxBy(
        named.filter((attempt) => attempt.runId === runId),
        "number",
    );
}

/** A new attempt. It counts against `maxRestarts` only if the job is at fault. */
export function nextAttempt(answers: Answer[], runId: string, isJobAtFault = false): Attempt {
    const { number = 0, restarts = 0 } = latestAttempt(answers, runId) ?? {};
    return { runId, number: number + 1, restarts: restarts + (isJobAtFault ? 1 : 0) };
}

/** The attempt that another process has begun, if it can go on. Otherwise a new one. */
export function attemptToJoin(answers: Answer[], runId: string): Attempt {
    const latest = latestAttempt(answers, runId);
    const isOver = recordsIn(answers).some(({ attempt, stop }) => isSameAttempt(attempt, latest) && stop);
    return latest && !isOver ? latest : nextAttempt(answers, runId);
}

/** Whether some worker has made way for the run's latest attempt, and has not started it. */
export function isRestartUnfinished(answers: Answer[], runId: string): boolean {
    const latest = latestAttempt(answers, runId);
    return recordsIn(answers).some(({ stop }) => isSameAttempt(stop?.next, latest));
}
