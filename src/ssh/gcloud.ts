/** The two uses of gcloud: to log in, and as the tunnel of Identity-Aware Proxy. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { sliceAlias } from "./targets";
import type { Slice } from "./targets";
import { lastLines, shellWord } from "./text";

export interface Login {
    user?: string;
    keyFile: string;
}

interface LoginOptions {
    user?: string;
    emulatorHost?: string;
    signal?: AbortSignal;
}

const LOGIN_TIMEOUT_MS = 300_000;
const limit = pLimit(8);
const logins = new Map<string, Promise<Login>>();
/** gcloud makes its key at first use, and two that do so at once overwrite each other's. */
let firstLogin: Promise<unknown> | undefined;

function placeOf({ name }: Slice): { nodeId: string; flags: string[] } {
    const [, project, , zone, , nodeId = ""] = name.split("/");
    return { nodeId, flags: [`--project=${project}`, `--zone=${zone}`] };
}

/** Where the emulator stands in for Google, it does so for gcloud too. */
function environment(host: string | undefined): NodeJS.ProcessEnv {
    if (!host) return process.env;
    return {
        CLOUDSDK_API_ENDPOINT_OVERRIDES_TPU: `http://${host}/`,
        CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE: `http://${host}/compute/v1/`,
        CLOUDSDK_API_ENDPOINT_OVERRIDES_OSLOGIN: `http://${host}/`,
        CLOUDSDK_AUTH_ACCESS_TOKEN: "emulator",
        CLOUDSDK_CORE_CHECK_GCE_METADATA: "false",
        ...process.env,
    };
}

function explain(nodeId: string, error: Error & { code?: unknown; stderr?: string }): Error {
    const otherWay = "or give `ssh.user` and `ssh.privateKey`, which need only OpenSSH.";
    if (error.code === "ENOENT") return new Error(`gcloud is not on PATH. Install it, ${otherWay}`);
    const said = lastLines(error.stderr ?? "", 8).join("\n") || "gcloud did not answer in time.";
    return new Error(
        `gcloud could not log in to "${nodeId}":\n${said}\n` +
            `Make \`gcloud compute tpus tpu-vm ssh\` work for this node, ${otherWay}`,
    );
}

/**
 * gcloud puts its key into the node's metadata or the OS Login profile, and then runs ssh. With `-G`, that ssh prints
 * the user and the key that it was given, and connects to nothing.
 */
async function runLogin(slice: Slice, { user, emulatorHost, signal }: LoginOptions): Promise<Login> {
    const { nodeId, flags } = placeOf(slice);
    const args = ["compute", "tpus", "tpu-vm", "ssh", user ? `${user}@${nodeId}` : nodeId, ...flags];
    const { stdout } = await promisify(execFile)(
        "gcloud",
        [...args, "--worker=0", "--command=true", "--ssh-flag=-G", "--quiet"],
        { env: environment(emulatorHost), timeout: LOGIN_TIMEOUT_MS, signal },
    ).catch((error: Error) => Promise.reject(explain(nodeId, error)));
    const setting = (name: string): string | undefined => new RegExp(`^${name} (.+)$`, "m").exec(stdout)?.[1];
    const keyFile = setting("identityfile");
    if (!keyFile) throw explain(nodeId, Object.assign(new Error(), { stderr: "gcloud did not run OpenSSH." }));
    return { user: setting("user"), keyFile };
}

const keyOf = (slice: Slice, user = ""): string => `${slice.name} ${sliceAlias(slice)} ${user}`;

/** Logs in to a slice once in this process. */
export function logIn(slice: Slice, options: LoginOptions): Promise<Login> {
    const key = keyOf(slice, options.user);
    let login = logins.get(key);
    if (!login) {
        login = Promise.resolve(firstLogin).then(() => limit(runLogin, slice, options));
        firstLogin ??= login.catch(() => (firstLogin = undefined));
        logins.set(key, login);
        login.then(
            (found) => logins.set(keyOf(slice, found.user), Promise.resolve(found)),
            () => logins.delete(key),
        );
    }
    return login;
}

/** Makes the next `logIn` run gcloud, which puts back a key that was removed. */
export const forgetLogin = (slice: Slice, user: string | undefined): void => void logins.delete(keyOf(slice, user));

/** OpenSSH's `ProxyCommand` for a worker. Any process on a worker can write the host name that Google reports. */
export function tunnelCommand(slice: Slice, hostname: string | undefined): string {
    const { nodeId, flags } = placeOf(slice);
    if (!hostname || !/^[a-z\d][\w.-]*$/i.test(hostname)) {
        throw new Error(
            `A worker of "${nodeId}" has no usable host name in its guest attributes, and \`ssh.iap\` needs one. ` +
                "Check that the policy compute.disableGuestAttributesAccess is off.",
        );
    }
    const word = (text: string): string => shellWord(text).replaceAll("%", "%%");
    return `gcloud compute start-iap-tunnel ${hostname} %p --listen-on-stdin ${flags.map(word).join(" ")} --verbosity=error`;
}
