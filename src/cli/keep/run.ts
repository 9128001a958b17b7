/** Connects `keep` to the process: its options, signals and log. */
import { setTimeout as sleep } from "node:timers/promises";
import { readConfig } from "../../client/config";
import { endpointFor } from "../../client/endpoint";
import { durationFault, durationMs } from "../../schema/values";
import { connect } from "./connect";
import { awaitCommand, awaitTime, onSignal } from "./endings";
import { Keeper } from "./keeper";
import { Log } from "./log";
import { CANNOT_RUN, checkCommand } from "./shell";
import type { World } from "./world";

/** A shell that cannot find a command says so at once. The start waits no longer for a command that it has found. */
const FIRST_UNTIL_MS = 3000;

export interface KeepOptions {
    stack?: string;
    only?: string[];
    for?: string;
    until?: string;
    untilDone?: boolean;
    destroy?: boolean;
    replaceUnhealthy?: string;
    json?: boolean;
    onEvent?: string;
}

function durationOf(flag: string, text?: string): number | undefined {
    if (text === undefined || durationMs(text) !== undefined) return durationMs(text);
    throw new Error(`${flag} ${durationFault(text).replace(/ or \{.*/, ".")}`);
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
    const forMs = durationOf("--for", options.for);
    const replaceUnhealthyMs = durationOf("--replace-unhealthy", options.replaceUnhealthy);
    if (options.until !== undefined) await checkCommand("--until", options.until);
    if (options.onEvent !== undefined) await checkCommand("--on-event", options.onEvent);
    // Each throws for a malformed variable.
    endpointFor({}, readConfig());

    const log = new Log(options);
    const { world, state } = await connect(options.stack, log);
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

    const hasEnd = forMs !== undefined || options.until !== undefined;
    const endings = { finish: finish.signal, interrupt: interrupt.signal, callOff: callOff.signal };
    const keeper = new Keeper(world, state, { ...options, hasEnd, replaceUnhealthyMs }, endings);
    try {
        await keeper.open();
        if (options.until)
            await startUntil(world, options.until, over, () => end(finish, "the --until command succeeded"));
        if (forMs !== undefined)
            void awaitTime(startMs + forMs, over.signal).then(() => end(finish, `--for ${options.for} has run out`));
        return await keeper.run().catch((error: Error) => {
            log.emit(
                "gave-up",
                `\`keep\` itself has failed, and TPUs may still be billed. Run \`pulumi-tpu status\` to see them. ${error.stack}`,
            );
            return 1;
        });
    } catch (error) {
        throw new Error(log.mask((error as Error).message), { cause: error });
    } finally {
        over.abort();
        await log.flush();
    }
}
