/** Starts a run where an earlier one may still be going. */
import type { SshTargets } from "../ssh/session";
import { recordIn, type Answer, type Attempt } from "./answer";
import { attemptToJoin, isSameAttempt } from "./attempts";
import { makeWayOnWorkers, prepareOnWorkers, startOnWorkers, type Run, type StartOptions } from "./runs";

export interface LaunchOptions extends StartOptions {
    /** Without it, the attempt that has begun is joined. */
    attempt?: Attempt;
    /** Called once every worker is ready, and before anything is ended. What it throws ends the launch. */
    onPrepared?: (answers: Answer[]) => void | Promise<void>;
    /** Called once the earlier attempt has ended everywhere, and while its record is still there. */
    onStopped?: (answers: Answer[]) => void | Promise<void>;
}

export interface Launch {
    /** The step in which the launch ended. After `"prepare"`, nothing has been ended or started. */
    step: "prepare" | "makeWay" | "start";
    answers: Answer[];
}

const allReported = (answers: Answer[]): boolean => answers.every(({ state }) => state === "reported");

/**
 * Each step ends on all workers before the next begins. So nothing is ended for a run that cannot start, and no new process
 * joins an old one on another worker. With `seen`, the launch ends as soon as someone else has started or stopped anything.
 */
export async function launch(workers: SshTargets, run: Run, options: LaunchOptions = {}): Promise<Launch> {
    const first = { runId: run.id, number: 1, restarts: 0 };
    const prepared = await prepareOnWorkers(workers, run, options.attempt ?? first, options.onProgress);
    if (!allReported(prepared)) return { step: "prepare", answers: prepared };
    await options.onPrepared?.(prepared);

    const attempt = options.attempt ?? attemptToJoin(prepared, run.id);
    const hasMadeWay = (answer: Answer): boolean => {
        const record = recordIn(answer);
        if (!record) return answer.state === "reported";
        return record.stop ? isSameAttempt(record.stop.next, attempt) : isSameAttempt(record.attempt, attempt);
    };
    // A stop that was cut short has left its record, and perhaps its processes.
    const busy = prepared.filter((answer) => !hasMadeWay(answer) || recordIn(answer)?.stop).map(({ target }) => target);
    const stopped = await makeWayOnWorkers({ ...workers, targets: busy }, run, attempt, options.seen);
    const answers = prepared.map((answer) => stopped.find(({ target }) => target === answer.target) ?? answer);
    if (!answers.every(hasMadeWay)) return { step: "makeWay", answers };
    if (busy.length > 0) await options.onStopped?.(answers);

    const seen = options.seen && answers;
    return { step: "start", answers: await startOnWorkers(workers, run, attempt, { ...options, seen }) };
}
