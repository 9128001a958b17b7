/** The programs that a new project needs. */
import { execFile } from "node:child_process";
import { addAbortListener } from "node:events";
import { promisify, stripVTControlCharacters } from "node:util";
import which from "which";
import type { InitOptions } from "./choices";

const OLDEST_NODE = 20;
const OLDEST_PULUMI_FOR_PYTHON = "3.220.0";
const GET_NODE = "https://nodejs.org/en/download";
const GET_PULUMI = "https://www.pulumi.com/docs/install/";

export const NO_GCLOUD =
    "gcloud is not on PATH. The emulator needs none, but a real TPU does: https://cloud.google.com/sdk/docs/install";

export const isInstalled = (program: string): boolean => which.sync(program, { nothrow: true }) !== null;

export interface ToolOptions {
    cwd?: string;
    env?: NodeJS.ProcessEnv;
    signal?: AbortSignal;
}

/** Gives what the program prints. It has ended by the time that this rejects, so it writes nothing more. */
export async function runTool(
    [program = "", ...args]: string[],
    { signal, ...options }: ToolOptions = {},
): Promise<string> {
    signal?.throwIfAborted();
    const env = { ...(options.env ?? process.env), PULUMI_SKIP_UPDATE_CHECK: "true" };
    const running = promisify(execFile)(program, args, { ...options, env, maxBuffer: Infinity });
    const listener = signal && addAbortListener(signal, () => running.child.kill("SIGINT"));
    try {
        return (await running).stdout.trim();
    } catch (cause) {
        signal?.throwIfAborted();
        const { stdout = "", stderr = "", message } = cause as Error & { stdout?: string; stderr?: string };
        const printed = stripVTControlCharacters(stdout + stderr)
            .trim()
            .split("\n")
            .slice(-20)
            .join("\n");
        throw new Error(`\`${[program, ...args].join(" ")}\` failed:\n${printed || message}`, { cause });
    } finally {
        listener?.[Symbol.dispose]();
    }
}

async function pulumiFault(language: InitOptions["language"]): Promise<string | false> {
    if (!isInstalled("pulumi")) return `Pulumi is not on PATH. Install it: ${GET_PULUMI}`;
    const version = (await runTool(["pulumi", "version"])).replace(/^v/, "");
    const isOld = version.localeCompare(OLDEST_PULUMI_FOR_PYTHON, "en", { numeric: true }) < 0;
    return (
        language === "python" &&
        isOld &&
        `Python needs Pulumi ${OLDEST_PULUMI_FOR_PYTHON} or later, and this is ${version}. Upgrade it: ${GET_PULUMI}`
    );
}

/** Names all that is missing at once. */
export async function checkTools(language: InitOptions["language"]): Promise<void> {
    const faults = [
        parseInt(process.versions.node) < OLDEST_NODE &&
            `This needs Node ${OLDEST_NODE} or later, and this is ${process.versions.node}. Install it: ${GET_NODE}`,
        !isInstalled("npm") && `npm is not on PATH. It comes with Node: ${GET_NODE}`,
        await pulumiFault(language),
        language === "python" &&
            !isInstalled("python3") &&
            "python3 is not on PATH. Install it: https://www.python.org/downloads/",
    ].filter(Boolean);
    if (faults.length > 0) throw new Error(faults.join("\n"));
}
