/** Ends a Construct call that the SDK would leave pending for ever. */
import { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { unlessAborted } from "../../../client/limits";

const STOPPED = "The run stopped before it was finished. The cause is in another error here, and not in any traceback.";

export type Guard = <T>(call: () => Promise<T>) => Promise<T>;

/**
 * The SDK reports some failures only as unhandled rejections. Each of them fails the call that it came from, and no
 * other. `cancelled` fails every open call, as the engine never answers for a resource that failed.
 */
export function failureGuard(cancelled: AbortSignal): Guard {
    const failOwnCall = new AsyncLocalStorage<(reason: unknown) => void>();
    // Node runs this listener in the context of the promise that was rejected.
    process.on("unhandledRejection", (reason) => (failOwnCall.getStore() ?? console.error)(reason));
    setMaxListeners(0, cancelled);

    return <T>(call: () => Promise<T>) => {
        const result = new Promise<T>((resolve, reject) => void failOwnCall.run(reject, call).then(resolve, reject));
        return unlessAborted(result, cancelled).catch((error: unknown) => {
            throw error === cancelled.reason ? new Error(STOPPED) : error;
        });
    };
}
