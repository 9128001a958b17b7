/** Work on many workers, over a bounded number of connections that are tried again. */
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { connect } from "./connection";
import type { Exchange, Trouble } from "./connection";
import { withRouter } from "./routes";
import type { Access, Route } from "./routes";
import type { Slice, Target } from "./targets";

export const MAX_CONNECTIONS = 64;
/** Each tunnel is a gcloud process of about 100 MB. */
const MAX_TUNNELS = 16;
export const RETRY_MS = 300_000;
const RETRY_PAUSE_MS = 3000;
/** How long a key that gcloud has just added may take to reach a worker. */
const NEW_KEY_MS = 60_000;

export interface Reach {
    targets: Target[];
    access: Access;
    /** How long a worker that does not answer is tried. With 0, it is tried once. */
    retryMs?: number;
    /** Whether a slice may still be installing keys, so that a refused key is worth another try. */
    isNew?: (slice: Slice) => boolean;
    maxConnections?: number;
    /** Multiplies the pause between tries. */
    pollScale?: number;
    /** Hangs up. What has started on a worker goes on. */
    signal?: AbortSignal;
}

export interface Unreachable {
    state: "unreachable";
    /** With the fix, if there is one. It is the same for workers with the same trouble. */
    reason: string;
}

/** One worker's share of a fan-out. */
export interface Visit {
    target: Target;
    /** One connection. It waits for its turn, which lasts until the connection ends or `release` is called. */
    connect(exchange: (release: () => void, hangUp: () => void) => Exchange): Promise<Trouble | undefined>;
    /** Whether other workers wait for a turn. */
    isCrowded(): boolean;
    /** Pauses and gives undefined if the trouble is worth another try. */
    giveUp(trouble: Trouble): Promise<Unreachable | undefined>;
    /** Starts the time for tries again. */
    resetPatience(): void;
}

const REASONS: Record<Trouble["kind"], (detail: string, route: Route) => string> = {
    network: (detail, { address }) =>
        `${detail.replaceAll(address, "ADDRESS").replace(/\.?$/, ".")} A firewall rule must let this machine in, and ` +
        "a worker with no external address needs its own network or `ssh.iap`.",
    key: (_, { user = "", forgetLogin }) =>
        `The key of user "${user}" was refused. ` +
        (forgetLogin
            ? "Check that `gcloud compute tpus tpu-vm ssh` works, and that a key with a passphrase is in ssh-agent."
            : `Put the line "${user}:PUBLIC_KEY" into the node's metadata under "ssh-keys", with OS Login off, ` +
              "or give no key, so that gcloud logs in. A key with a passphrase does not work."),
    "host-key": (_, { hostKeysFile }) =>
        `The host key is not the one seen before. If the worker got a new boot disk, delete ${hostKeysFile}.`,
    setup: (detail) => detail,
};

const unreachable = (reason: string): Unreachable => ({ state: "unreachable", reason });

export type PerWorker<T> = (T | Unreachable) & { target: Target; user?: string };

/** Gives a result for every worker, in order. One worker's trouble stops the work of no other. */
export function fanOut<T extends object>(
    reach: Reach,
    work: (visit: Visit) => Promise<T | Unreachable>,
): Promise<PerWorker<T>[]> {
    const { targets, access, retryMs = RETRY_MS, pollScale = 1, signal } = reach;
    const limit = pLimit(reach.maxConnections ?? (access.iapHostnames ? MAX_TUNNELS : MAX_CONNECTIONS));
    if (signal) setMaxListeners(0, signal);

    function visitOf(target: Target, route: Route): Visit {
        let since: number | undefined;
        const triedMs = (): number => Date.now() - (since ??= Date.now());
        let wasSilent = false;
        function mayPass({ kind }: Trouble): boolean {
            // A large slice is old by the time it boots, and shows that it is new by not answering at first.
            wasSilent ||= kind === "network";
            const isKeyNew = route.forgetLogin !== undefined && triedMs() < NEW_KEY_MS;
            return kind === "network" || (kind === "key" && (wasSilent || isKeyNew || !!reach.isNew?.(target.slice)));
        }
        return {
            target,
            isCrowded: () => limit.pendingCount > 0,
            resetPatience: () => (since = undefined),
            async connect(exchangeFor) {
                const release = await new Promise<() => void>(
                    (granted) => void limit(() => new Promise<void>(granted)),
                );
                const line = new AbortController();
                const hangUp = (): void => line.abort();
                signal?.addEventListener("abort", hangUp);
                try {
                    if (signal?.aborted) return { kind: "network", detail: "" };
                    return await connect(route, exchangeFor(release, hangUp), line.signal);
                } finally {
                    signal?.removeEventListener("abort", hangUp);
                    release();
                }
            },
            async giveUp(trouble) {
                if (signal?.aborted) return unreachable("No answer came in time.");
                if (triedMs() < retryMs && mayPass(trouble)) {
                    return sleep(RETRY_PAUSE_MS * pollScale, undefined, { signal }).catch(() => undefined);
                }
                if (trouble.kind === "key") route.forgetLogin?.();
                return unreachable(REASONS[trouble.kind](trouble.detail, route));
            },
        };
    }

    return withRouter(
        access,
        (router) =>
            Promise.all(
                targets.map(async (target) => {
                    const result = await router(target).then(
                        async (route) => ({ ...(await work(visitOf(target, route))), user: route.user }),
                        (error: Error) => unreachable(error.message),
                    );
                    return { ...result, target };
                }),
            ),
        signal,
    );
}
