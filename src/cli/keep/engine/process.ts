/** One run of the `pulumi` command that may take the stack's lock. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import attempt from "lodash/attempt";
import { projectFolder } from "../../../stack/project";
import { withPrivateFolder } from "../../../system/temporary";

const FOLLOW_MS = 100;
/** Pulumi takes two signals in quick succession for one, and may hang even after the second. */
const SECOND_SIGNAL_MS = 1000;
const KILL_MS = 15_000;

export interface PulumiProcess {
    args: string[];
    env: NodeJS.ProcessEnv;
    onLine(line: string): void;
    /** How many interrupts Pulumi is to have had by now. After two, it is killed if it goes on. */
    interruptsWanted(): 0 | 1 | 2;
}

export interface Exit {
    ok: boolean;
    /** Set if a signal ended it. It may have left the lock. */
    killedPid?: number;
}

/**
 * Pulumi dies of a SIGTERM, a SIGHUP or a closed pipe with the lock held. So it gets a process group of its own, and
 * writes to a file. The file has no name, as the engine's debug events can quote secrets.
 */
export async function runPulumi(run: PulumiProcess): Promise<Exit> {
    const file = await withPrivateFolder((folder) => open(join(folder, "output"), "a+", 0o600));
    const child = spawn("pulumi", run.args, {
        cwd: projectFolder(),
        env: run.env,
        stdio: ["ignore", file.fd, file.fd],
        detached: true,
        windowsHide: true,
    });
    const killGroup = (): unknown => attempt(() => process.kill(-Number(child.pid), "SIGKILL"));
    let isOver = false;
    const exit = once(child, "exit")
        .catch(({ message }: Error) => run.onLine(`error: Could not run \`pulumi\`: ${message}`))
        .finally(() => (isOver = true));

    let signalsSent = 0;
    let nextSignalMs = 0;
    function signalIfDue(): void {
        if (run.interruptsWanted() <= Math.min(signalsSent, 1) || Date.now() < nextSignalMs) return;
        if (++signalsSent <= 2) child.kill("SIGINT");
        else killGroup();
        nextSignalMs = Date.now() + (signalsSent === 1 ? SECOND_SIGNAL_MS : KILL_MS);
    }

    const decoder = new StringDecoder();
    const buffer = Buffer.alloc(1 << 16);
    let position = 0;
    let rest = "";
    for (;;) {
        const wasOver = isOver;
        const { bytesRead } = await file.read({ buffer, position });
        if (bytesRead === 0 && wasOver) break;
        position += bytesRead;
        const lines = (rest + decoder.write(buffer.subarray(0, bytesRead))).split("\n");
        rest = lines.pop() ?? "";
        for (const line of lines) run.onLine(line);
        if (!isOver) signalIfDue();
        if (bytesRead === 0) await Promise.race([sleep(FOLLOW_MS), exit]);
    }
    run.onLine(rest);
    await file.close();
    if (child.signalCode) killGroup();
    return { ok: child.exitCode === 0, killedPid: child.signalCode ? child.pid : undefined };
}
