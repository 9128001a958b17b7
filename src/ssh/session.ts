/** The connections to one worker during one piece of work, and whether a failed one is tried again. */
import { isTransient } from "../client/failure";
import { pause, within } from "../client/limits";
import { exchangeWith, type Exchange } from "./connection";
import { connections, tunnels, type ConnectionPool, type Turn } from "./pool";
import { isLocal, LEAST_RENEWAL_MS, renewRoute, type Access, type Route, type Router, type SshRoute } from "./routes";
import type { Slice, Target } from "./targets";
import type { Trouble } from "./trouble";

const RETRY_MS = 300_000;
const RETRY_PAUSE_MS = 3000;
/** How long a key that gcloud has just added may take to reach a worker. */
const NEW_KEY_MS = 60_000;

/** Workers, and how to reach them. */
export interface SshTargets {
    targets: Target[];
    access: Access;
    /** How long a worker that does not answer is tried. With 0, it is tried once. */
    retryMs?: number;
    /** Whether a slice may still be installing keys, so that a refused key is worth another try. */
    isNew?: (slice: Slice) => boolean;
    /** In place of the process's own. */
    pool?: ConnectionPool;
    /** Multiplies the pause between tries. */
    pollScale?: number;
    /** Hangs up. What has started on a worker goes on. */
    signal?: AbortSignal;
}

export interface Unreachable {
    state: "unreachable";
    /** With the fix, if there is one. It is the same for workers with the same trouble. */
    reason: string;
    /** The fault is in the login or on this machine, so waiting for the worker will not mend it. */
    isMisconfigured: boolean;
}

/** An open connection. */
export interface Line extends Turn {
    hangUp(): void;
}

function reasonFor({ kind, detail }: Trouble, route?: SshRoute): string {
    if (route?.runAs && kind === "setup" && detail.includes("sudo"))
        return (
            `The command was started by the user "${route.runAs}". OS Login lets you in as "${route.user}", who needs ` +
            `sudo to act as that user, as the role roles/compute.osAdminLogin gives. ${detail}`
        );
    if (!route || kind === "setup") return detail;
    const { address, user = "", hostKeys, isGcloudLogin } = route;
    if (kind === "network")
        return (
            `${detail.replaceAll(address, "ADDRESS").replace(/\.?$/, ".")} A firewall rule must let this machine in, and ` +
            "a worker with no external address needs its own network or `ssh.iap`."
        );
    if (kind === "key" && isGcloudLogin)
        return (
            `The key of user "${user}" was refused. ` +
            "Check that `gcloud compute tpus tpu-vm ssh` works, and that a key with a passphrase is in ssh-agent."
        );
    if (kind === "key")
        return (
            `The key of user "${user}" was refused. Put the line "${user}:PUBLIC_KEY" into the node's metadata under ` +
            '"ssh-keys", with OS Login off, or give no key, so that gcloud logs in.'
        );
    return hostKeys.isPublished
        ? "The host key is not one that the worker publishes in its guest attributes, so nothing was sent. " +
              "Another machine may answer at its address: check `ssh.internalIp`, `ssh.iap` and `ssh.options`."
        : `The host key is not the one seen before. If the worker got a new boot disk, delete ${hostKeys.file}.`;
}

export class WorkerSession {
    /** A local worker has none. */
    private route?: SshRoute;
    private failingSinceMs?: number;
    /** A large slice is old by the time it boots, and shows that it is new by not answering at first. */
    private wasSilent = false;

    constructor(
        readonly target: Target,
        private readonly workers: SshTargets,
        private readonly router: Router,
    ) {}

    /** In whose home folder the work is done. */
    get user(): string | undefined {
        return this.route?.runAs ?? this.route?.user;
    }

    /** One connection, in its turn. Gives undefined once the last reply has come. */
    async connect(exchangeFor: (line: Line) => Exchange, onlyWaits = false): Promise<Trouble | undefined> {
        const { access, pool = access.iap ? tunnels : connections, signal } = this.workers;
        let route: Route;
        try {
            route = await this.router(this.target);
            this.route = isLocal(route) ? undefined : route;
        } catch (error) {
            this.route = undefined;
            return { kind: isTransient(error) ? "network" : "setup", detail: (error as Error).message };
        }
        const turn = await pool.take(onlyWaits);
        try {
            if (signal?.aborted) return { kind: "network", detail: "" };
            return await within({ signal }, (line, hangUp) =>
                exchangeWith(route, exchangeFor({ ...turn, hangUp }), line),
            );
        } finally {
            turn.release();
        }
    }

    /** Starts the time for tries again. */
    resetPatience(): void {
        this.failingSinceMs = undefined;
    }

    async pause(): Promise<void> {
        const { pollScale = 1, signal = new AbortController().signal } = this.workers;
        await pause(RETRY_PAUSE_MS * pollScale, signal).catch(() => undefined);
    }

    /** Pauses and gives undefined if the trouble is worth another try. */
    async waitOrFail(trouble: Trouble): Promise<Unreachable | undefined> {
        const { access, retryMs = RETRY_MS, pollScale = 1, signal } = this.workers;
        if (signal?.aborted) return { state: "unreachable", reason: "No answer came in time.", isMisconfigured: false };
        const triedMs = Date.now() - (this.failingSinceMs ??= Date.now());
        this.wasSilent ||= trouble.kind === "network";
        if (this.route) renewRoute(this.target, access, this.route, trouble, pollScale);
        if (triedMs < Math.min(retryMs, this.patienceMs(trouble))) return void (await this.pause());
        return {
            state: "unreachable",
            reason: reasonFor(trouble, this.route),
            isMisconfigured: trouble.kind !== "network",
        };
    }

    private patienceMs({ kind }: Trouble): number {
        const { isNew, pollScale = 1 } = this.workers;
        if (kind === "network") return Infinity;
        if (kind === "setup") return 0;
        // Long enough to read the published keys anew.
        if (kind === "host-key") return (LEAST_RENEWAL_MS + 2 * RETRY_PAUSE_MS) * pollScale;
        if (this.wasSilent || isNew?.(this.target.slice)) return Infinity;
        return this.route?.isGcloudLogin ? NEW_KEY_MS : 0;
    }
}
