/** The two uses of gcloud: to log in, and as the tunnel of Identity-Aware Proxy. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { Remembered } from "./remembered";
import { sliceAlias } from "./targets";
import type { Slice } from "./targets";
import { lastLines, shellWord } from "./text";

export interface Login {
    user?: string;
    keyFile: string;
}

const LOGIN_TIMEOUT_MS = 300_000;
const OTHER_WAY = "or give `ssh.user` and `ssh.privateKey`, which need only OpenSSH.";
export const NO_GCLOUD = `gcloud is not on PATH. Install it, ${OTHER_WAY}`;

const limit = pLimit(8);
const logins = new Remembered<Login>();
/** gcloud makes its key at first use, and two that do so at once overwrite each other's. */
let firstLogin: Promise<unknown> | undefined;

function placeOf({ name }: Slice): { nodeId: string; flags: string[] } {
    const [, project, , zone, , nodeId = ""] = name.split("/");
    return { nodeId, flags: [`--project=${project}`, `--zone=${zone}`] };
}

function loginError(nodeId: string, { code, stderr = "" }: { code?: unknown; stderr?: string }): Error {
    if (code === "ENOENT") return new Error(NO_GCLOUD);
    const said = lastLines(stderr, 8).join("\n") || "gcloud did not answer in time.";
    return new Error(
        `gcloud could not log in to "${nodeId}":\n${said}\n` +
            `Make \`gcloud compute tpus tpu-vm ssh\` work for this node, ${OTHER_WAY}`,
    );
}

/**
 * gcloud puts its key into the node's metadata or the OS Login profile, and then runs ssh. With `-G`, that ssh prints
 * the user and the key that it was given, and connects to nothing.
 */
async function runLogin(
    slice: Slice,
    user: string | undefined,
    env: NodeJS.ProcessEnv,
    signal: AbortSignal,
): Promise<Login> {
    const { nodeId, flags } = placeOf(slice);
    const args = ["compute", "tpus", "tpu-vm", "ssh", user ? `${user}@${nodeId}` : nodeId, ...flags];
    const { stdout } = await promisify(execFile)(
        "gcloud",
        [...args, "--worker=0", "--command=true", "--ssh-flag=-G", "--quiet"],
        { env, timeout: LOGIN_TIMEOUT_MS, signal },
    ).catch((error: object) => Promise.reject(loginError(nodeId, error)));
    const setting = (name: string): string | undefined => new RegExp(`^${name} (.+)$`, "m").exec(stdout)?.[1];
    const keyFile = setting("identityfile");
    if (!keyFile) throw loginError(nodeId, { stderr: "gcloud did not run OpenSSH." });
    return { user: setting("user"), keyFile };
}

const keyOf = (slice: Slice, user = ""): string => `${slice.name} ${sliceAlias(slice)} ${user}`;

/** Logs in to a slice once in this process. */
export function logIn(
    slice: Slice,
    user: string | undefined,
    env: NodeJS.ProcessEnv,
    signal?: AbortSignal,
): Promise<Login> {
    async function logInAnew(shared: AbortSignal): Promise<Login> {
        const attempt = Promise.resolve(firstLogin).then(() => limit(runLogin, slice, user, env, shared));
        firstLogin ??= attempt.catch(() => (firstLogin = undefined));
        const login = await attempt;
        // Later steps ask for the user that gcloud has chosen.
        return logins.set(keyOf(slice, login.user), login);
    }
    return logins.get(keyOf(slice, user), logInAnew, signal);
}

/** Makes the next `logIn` run gcloud, which puts back a key that was removed, or that another writer's update overwrote. */
export const forgetLogin = (slice: Slice, user: string | undefined, ageMs: number): void =>
    logins.forgetIfOlder(keyOf(slice, user), ageMs);

/** OpenSSH's `ProxyCommand` for a worker. Any process on a worker can write the host name that Google reports. */
export function tunnelCommand(slice: Slice, hostname: string | undefined, env: NodeJS.ProcessEnv): string {
    const { nodeId, flags } = placeOf(slice);
    if (!hostname || !/^[a-z\d][\w.-]*$/i.test(hostname)) {
        throw new Error(
            `A worker of "${nodeId}" has no usable host name in its guest attributes, and \`ssh.iap\` needs one. ` +
                "Check that the policy compute.disableGuestAttributesAccess is off.",
        );
    }
    // `ssh-config` prints the command for use in another environment.
    const account = env.CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT;
    const words = [...flags, ...(account ? [`--impersonate-service-account=${account}`] : [])];
    const quoted = words.map((word) => shellWord(word).replaceAll("%", "%%"));
    return `gcloud compute start-iap-tunnel ${hostname} %p --listen-on-stdin ${quoted.join(" ")} --verbosity=error`;
}
