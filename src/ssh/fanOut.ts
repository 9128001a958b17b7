/** Work on many workers at once. */
import { setMaxListeners } from "node:events";
import { withRouter } from "./routes";
import { WorkerSession, type SshTargets, type Unreachable } from "./session";
import type { Target } from "./targets";

export type PerWorker<T> = (T | Unreachable) & { target: Target; user?: string };

/** Gives a result for every worker, in order. One worker's trouble stops the work of no other. */
export async function fanOut<T extends object>(
    workers: SshTargets,
    work: (session: WorkerSession) => Promise<T | Unreachable>,
): Promise<PerWorker<T>[]> {
    const { targets, access, signal } = workers;
    if (targets.length === 0) return [];
    if (signal) setMaxListeners(0, signal);
    const settled = await withRouter(
        access,
        (router) =>
            Promise.allSettled(
                targets.map(async (target) => {
                    const session = new WorkerSession(target, workers, router);
                    return { ...(await work(session)), target, user: session.user };
                }),
            ),
        signal,
    );
    return settled.map((result) => {
        if (result.status === "rejected") throw result.reason;
        return result.value;
    });
}
