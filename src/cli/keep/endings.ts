/** What `--for` and `--until` wait for. Each also returns once `stop` is aborted. */
import { spawn } from "node:child_process";
import { addAbortListener, once } from "node:events";
import { readConfig } from "../../client/config";
import type { World } from "./world";

const UNTIL_INTERVAL_MS = 30_000;
/** One timer cannot span a month, and stands still while a laptop sleeps. */
const LONGEST_SLEEP_MS = 60_000;

export async function awaitTime(world: Pick<World, "sleep">, endMs: number, stop: AbortSignal): Promise<void> {
    while (!stop.aborted && Date.now() < endMs) await world.sleep(Math.min(endMs - Date.now(), LONGEST_SLEEP_MS), stop);
}

/** The command's text and output may hold secrets, so neither is shown. */
async function exitCodeOf(command: string, stop: AbortSignal): Promise<unknown> {
    // In a process group of its own, so that what the shell has started ends with it.
    const child = spawn(command, { shell: true, stdio: "ignore", detached: process.platform !== "win32" });
    const listener = addAbortListener(stop, () => {
        try {
            process.kill(-Number(child.pid));
        } catch {
            child.kill();
        }
    });
    const [code, signal] = (await once(child, "exit").catch((error: NodeJS.ErrnoException) => [
        error.code,
    ])) as unknown[];
    listener[Symbol.dispose]();
    return code ?? signal;
}

export async function awaitCommand(
    world: Pick<World, "sleep" | "log">,
    command: string,
    stop: AbortSignal,
): Promise<void> {
    let last: unknown;
    while (!stop.aborted) {
        const code = await exitCodeOf(command, stop);
        if (code === 0 || stop.aborted) return;
        if (code !== last)
            world.log(`The --until command ends with ${String(code)}${code === 127 ? " (not found)" : ""}.`);
        last = code;
        await world.sleep(UNTIL_INTERVAL_MS * readConfig().pollScale, stop);
    }
}
