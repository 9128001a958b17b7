/** Connects `keep` to the process: its options, signals, clock and log. */
import { setTimeout as delay } from "node:timers/promises";
import { endpointFor } from "../../client/endpoint";
import { readConfig } from "../../client/config";
import { durationFault, durationMs } from "../../schema/values";
import { Inspector } from "../../provider/operations/inspect";
import { destroyTpus } from "./destroy";
import { awaitCommand, awaitTime } from "./endings";
import { Keeper } from "./keeper";
import { openStack } from "./stack";
import { Watch } from "./watch";
import { SIGINT } from "./world";
import type { World } from "./world";

export interface KeepOptions {
    stack: string;
    for?: string;
    until?: string;
    destroy?: boolean;
}

function checkOptions(options: KeepOptions): void {
    if (options.for !== undefined && durationMs(options.for) === undefined)
        throw new Error(`--for ${durationFault(options.for).replace(/ or \{.*/, ".")}`);
    // The shell would exit with 0, and an unset variable would then destroy the TPUs at once.
    if (options.until?.trim() === "") throw new Error("--until is empty. Give it a command, or leave it out.");
    // Each throws for a malformed variable, which should show now and not at the first heal.
    endpointFor({}, readConfig());
}

/** Gives the exit code. */
export async function runKeep(options: KeepOptions): Promise<number> {
    checkOptions(options);
    const stack = await openStack(options.stack);
    const world: World = {
        stack,
        watch: new Watch(new Inspector(readConfig())),
        sleep: (ms, signal) => delay(ms, undefined, { signal }).catch(() => undefined),
        log: (text) =>
            console.log(
                `${new Date().toISOString()} ${stack
                    .mask(text)
                    .trim()
                    .replace(/\s*\n\s*/g, " ")}`,
            ),
    };
    const stop = new AbortController();
    const stopDestroy = new AbortController();
    let finished = false;

    function finish(reason: string): void {
        if (stop.signal.aborted) return;
        finished = true;
        world.log(`Ending: ${reason}.`);
        stop.abort();
    }

    for (const signal of [SIGINT, "SIGTERM", "SIGHUP"]) {
        process.on(signal, () => {
            world.log(`Ending: ${signal}.`);
            (stop.signal.aborted ? stopDestroy : stop).abort(signal);
        });
    }
    // A closed terminal or pipe must not end the process while Pulumi holds the lock.
    process.stdout.on("error", () => undefined);

    const forMs = durationMs(options.for);
    if (forMs !== undefined)
        void awaitTime(world, Date.now() + forMs, stop.signal).then(() => finish(`--for ${options.for} has run out`));
    if (options.until)
        void awaitCommand(world, options.until, stop.signal).then(() => finish("the --until command succeeded"));

    try {
        const unfinished = await new Keeper(world, stop.signal).run();
        if (options.destroy) await destroyTpus(world, stopDestroy.signal, finished ? undefined : unfinished);
        else if (unfinished.length > 0)
            world.log("A heal is unfinished. A queued request keeps its place, and is billed once granted.");
        return 0;
    } catch (error) {
        world.log(`Stopped: ${(error as Error).message}`);
        return 1;
    } finally {
        stop.abort();
    }
}
