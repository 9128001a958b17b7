/** What ends `keep`: `--for`, `--until` and signals. */
import prettyMs from "pretty-ms";
import { pause } from "../../client/limits";
import { CANNOT_RUN, runShell } from "./shell";
import type { World } from "./world";

const UNTIL_INTERVAL_MS = 30_000;
/** It doubles each time that it is reached, so a command that is only slow does get to its end. */
const UNTIL_LIMIT_MS = 120_000;
/** One timer cannot span a month, and stands still while a laptop sleeps. */
const LONGEST_SLEEP_MS = 60_000;
/** Under `npx`, or from a closing terminal, one signal arrives twice. */
const ECHO_MS = 1000;
const PARENT_CHECK_MS = 500;

const sleep = (ms: number, stop: AbortSignal): Promise<void> => pause(ms, stop).catch(() => undefined);

export async function awaitTime(endMs: number, stop: AbortSignal): Promise<void> {
    while (!stop.aborted && Date.now() < endMs) await sleep(Math.min(endMs - Date.now(), LONGEST_SLEEP_MS), stop);
}

/** `onCode` hears how each run ended, before anything is logged. */
export async function awaitCommand(
    world: Pick<World, "emit" | "note" | "pollScale">,
    command: string,
    stop: AbortSignal,
    onCode?: (code: number | string) => void,
): Promise<void> {
    let last: unknown;
    for (let limitMs = UNTIL_LIMIT_MS * world.pollScale; !stop.aborted;) {
        const code = await runShell(command, { signal: stop, deadlineMs: Date.now() + limitMs });
        onCode?.(code);
        if (code === 0 || stop.aborted) return;
        if (code === "timeout") {
            world.emit("retrying", `The --until command was ended after ${prettyMs(limitMs)}, and runs again.`);
            limitMs *= 2;
        } else if (code !== last && CANNOT_RUN.includes(code))
            world.emit("retrying", `The --until command ends with ${code}: the shell cannot find or execute it.`);
        else if (code !== last) world.note(`The --until command ends with ${code}.`);
        last = code;
        await sleep(UNTIL_INTERVAL_MS * world.pollScale, stop);
    }
}

export function onSignal(handle: (name: string) => void): void {
    let lastMs = -Infinity;
    function receive(name: string): void {
        if (Date.now() - lastMs >= ECHO_MS) handle(name);
        lastMs = Date.now();
    }
    for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => receive(name));
    // Node undoes what `nohup` has set, and a night's run must outlive its terminal.
    let hasHungUp = false;
    process.on("SIGHUP", () => (hasHungUp = true));

    // npm passes a signal to the shell that it has started, and dash dies of it without passing it on.
    if (!/^\W?pulumi-tpu\b(?!.*&\s*$)/.test(process.env.npm_lifecycle_script ?? "")) return;
    const parent = process.ppid;
    const timer = setInterval(() => {
        if (process.ppid === parent) return;
        clearInterval(timer);
        if (lastMs === -Infinity && !hasHungUp) receive("a signal to npm");
    }, PARENT_CHECK_MS).unref();
}
