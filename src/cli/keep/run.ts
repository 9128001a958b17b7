/** Connects `keep` to the process: its signals and log. */
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { readConfig } from "../../client/config";
import { endpointFor } from "../../client/endpoint";
import { openStack, type Stack } from "../../stack";
import { BackendOutage } from "../../stack/pulumi";
import { awaitCommand, awaitTime, onSignal } from "./endings";
import { Keeper } from "./keeper";
import { Log } from "./log";
import { readOptions, type KeepOptions } from "./options";
import { realWorld } from "./realWorld";
import { backOffMs } from "./retries";
import { CANNOT_RUN } from "./shell";
import type { World } from "./world";

/** `keep` itself has failed. A service should restart it then, and not after a job that has failed. */
const CRASH_CODE = 70;
/** A shell that cannot find a command says so at once. The start waits no longer for a command that it has found. */
const FIRST_UNTIL_MS = 3000;

/** A service may start before the network is up. Gives undefined if `stop` aborts first. */
async function openPatiently(name: string | undefined, log: Log, stop: AbortSignal): Promise<Stack | undefined> {
    for (let failures = 1; !stop.aborted; failures++) {
        try {
            return await openStack(name);
        } catch (error) {
            if (!(error instanceof BackendOutage)) throw error;
            log.emit("retrying", `Could not read the stack's state. ${error.message}`);
            await sleep(backOffMs(failures) * readConfig().pollScale, undefined, { signal: stop }).catch(
                () => undefined,
            );
        }
    }
    return undefined;
}

/** Starts to run the `--until` command. Throws if its first run shows that it is mistyped. */
async function startUntil(world: World, command: string, over: AbortController, onSuccess: () => void): Promise<void> {
    let [isStarting, isMistyped] = [true, false];
    await new Promise<void>((resolve) => {
        void sleep(FIRST_UNTIL_MS).then(() => resolve());
        void awaitCommand(world, command, over.signal, (code) => {
            isMistyped = isStarting && CANNOT_RUN.includes(code);
            if (isMistyped) over.abort();
            if (code === 0) onSuccess();
            resolve();
        });
    });
    isStarting = false;
    if (isMistyped)
        throw new Error("The shell cannot find or execute the --until command. Check its spelling, and PATH.");
}

/** Gives the exit code. Bad input is thrown, before anything has changed. */
export async function runKeep(options: KeepOptions): Promise<number> {
    const startMs = Date.now();
    const { forMs, ...settings } = await readOptions(options);
    // Each throws for a malformed variable.
    endpointFor({}, readConfig());

    const log = new Log(options);
    const [finish, interrupt, callOff] = [new AbortController(), new AbortController(), new AbortController()];
    const over = new AbortController();
    function end(ending: AbortController, reason: string): void {
        if (over.signal.aborted) return;
        log.note(`Ending: ${reason}.`);
        over.abort();
        ending.abort(`Ended, as ${reason}`);
    }
    onSignal((name) => {
        if (callOff.signal.aborted) process.exit(1);
        if (!over.signal.aborted) return end(interrupt, `${name} was received`);
        log.note(`Ending at once: ${name} was received.`);
        callOff.abort();
    });

    const endings = { finish: finish.signal, interrupt: interrupt.signal, callOff: callOff.signal };
    try {
        const stack = await openPatiently(options.stack, log, over.signal);
        if (!stack) return 1;
        const world = await realWorld(stack, log, callOff.signal);
        const keeper = new Keeper(world, stack.state, settings, endings);
        await keeper.open();
        if (options.until)
            await startUntil(world, options.until, over, () => end(finish, "the --until command succeeded"));
        if (forMs !== undefined)
            void awaitTime(startMs + forMs, over.signal).then(() => end(finish, `--for ${options.for} has run out`));
        // Such an error may also come from a callback, outside any loop.
        const crashed = once(process, "uncaughtException").then(([error]) => Promise.reject(error as Error));
        return await Promise.race([keeper.run(), crashed]).catch((error: Error) => {
            log.emit(
                "gave-up",
                `\`keep\` itself has failed, and TPUs may still be billed. Run \`pulumi-tpu status\` to see them. ${error.stack}`,
            );
            return CRASH_CODE;
        });
    } catch (error) {
        // A Ctrl-C at the start also ends the `pulumi` that reads the stack.
        if (interrupt.signal.aborted) return 1;
        throw new Error(log.mask((error as Error).message), { cause: error });
    } finally {
        over.abort();
        await log.flush();
    }
}
