/** Runs a user's shell command. Its text and its output may hold secrets, so neither is shown. */
import { spawn } from "node:child_process";
import { addAbortListener, once } from "node:events";
import attempt from "lodash/attempt";
import { within, type Limits } from "../../client/limits";

/** The shell's codes for a command that it cannot find, or cannot execute. */
export const CANNOT_RUN: unknown[] = [126, 127];

/** Gives the exit code, the name of a signal, or `"timeout"` if a limit has ended it. */
export function runShell(command: string, limits: Limits, input = ""): Promise<number | string> {
    return within(limits, async (signal) => {
        // In a process group of its own, so that what the shell has started ends with it.
        const detached = process.platform !== "win32";
        const child = spawn(command, { shell: true, stdio: ["pipe", "ignore", "ignore"], detached });
        child.stdin.on("error", () => undefined).end(input);
        const kill = (): unknown =>
            detached ? attempt(() => process.kill(-Number(child.pid), "SIGKILL")) : child.kill();
        const listener = addAbortListener(signal, kill);
        const failure = await once(child, "exit").then(
            () => undefined,
            ({ code }: NodeJS.ErrnoException) => code,
        );
        listener[Symbol.dispose]();
        return signal.aborted ? "timeout" : (failure ?? child.signalCode ?? child.exitCode ?? 1);
    });
}

/** Refuses what can be seen to be wrong without running the command. */
export async function checkCommand(flag: string, command: string): Promise<void> {
    // The shell would exit with 0, and an unset variable in --until would then destroy the TPUs at once.
    if (command.trim() === "") throw new Error(`${flag} is empty. Give it a command, or leave it out.`);
    if (process.platform !== "win32" && (await runShell("/bin/sh -n", {}, command)) !== 0)
        throw new Error(`${flag} is not a valid command for /bin/sh. Check its quotes and brackets.`);
}
