/** Runs the `pulumi` commands that take no lock. */
import { execFile } from "node:child_process";
import { promisify, stripVTControlCharacters } from "node:util";
import { projectFolder } from "./project";

const TIMEOUT_MS = 60_000;

/** Pulumi tells a backend that is out of reach from a wrong name or login only in words. */
const OUTAGE =
    /gave no answer|dial tcp|connection (refused|reset)|no such host|unreachable|time(d )?out|\[(429|5\d\d)\]|\bEOF\b/i;

/** The backend is out of reach for now. */
export class BackendOutage extends Error {}

const errorOf = (reason: string): Error => (OUTAGE.test(reason) ? new BackendOutage(reason) : new Error(reason));

/** Never Node's own message or the standard output, either of which may hold secrets. */
function reasonOf(command: string, error: unknown): string {
    const { code, killed, stderr = "" } = error as { code?: string | number; killed?: boolean; stderr?: string };
    if (code === "ENOENT")
        return "Could not run `pulumi`. Check that it is on PATH, or install it: https://www.pulumi.com/docs/install/";
    if (killed)
        return `\`${command}\` gave no answer in ${TIMEOUT_MS / 1000} seconds. Check the connection to its backend.`;
    const printed = stripVTControlCharacters(stderr).replace(/^error: /gm, "");
    return `\`${command}\` failed: ${printed.trim() || `it ended with ${code ?? "a signal"}.`}`;
}

/** Gives what the command prints. */
export async function pulumiText(words: string[], flags: string[] = []): Promise<string> {
    const { stdout } = await promisify(execFile)("pulumi", [...words, ...flags, "--non-interactive"], {
        cwd: projectFolder(),
        env: { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" },
        maxBuffer: Infinity,
        timeout: TIMEOUT_MS,
    }).catch((error: unknown) => Promise.reject(errorOf(reasonOf(["pulumi", ...words].join(" "), error))));
    return stdout;
}

export async function pulumiJson<T>(words: string[], flags: string[] = []): Promise<T> {
    const command = ["pulumi", ...words].join(" ");
    const stdout = await pulumiText(words, flags);
    try {
        return JSON.parse(stdout) as T;
    } catch {
        throw new Error(`The answer of \`${command}\` is not JSON.`);
    }
}
