/** `launch`: `up`, then `keep` beside the job's output, and then how it has ended. */
import { relative } from "node:path";
import type { Emulator } from "../../emulator";
import { EMULATOR_STACK } from "../../job/results/trial";
import { openStack, type Stack } from "../../stack";
import { commandsIn, displayName } from "../../stack/graph";
import { onSignal } from "../keep/endings";
import { readOptions, type KeepOptions } from "../keep/options";
import { runKeep } from "../keep/run";
import { evidencePlaces, followOutput } from "../logs/follow";
import { nameOf, savedCommands } from "../logs/source";
import { preemptOnce, startEmulation } from "./emulation";
import { commandLine, heldRequests, leftBehind } from "./tpus";
import { Up } from "./up";

export interface LaunchOptions extends KeepOptions {
    yes?: boolean;
    emulator?: boolean;
}

/** Time for a person to read the error, and to mend it on the same TPU. */
const HOLD_AT_TERMINAL = "15m";
const INTERRUPTED = 130;

const say = (text: string): void => console.error(text);
const shown = (path: string): string => (relative(".", path).startsWith("..") ? path : relative(".", path) || ".");

async function detachedCommands(stack: Stack): Promise<string[]> {
    const { resources } = await stack.read({ decrypt: false });
    return commandsIn(resources)
        .filter(({ inputs }) => inputs?.detach)
        .map(({ urn }) => displayName(resources, urn));
}

/** `keep` outwaits a backend that is out of reach. */
const mayHoldTpu = (stack: Stack): Promise<boolean> =>
    heldRequests(stack).then(
        (held) => held.length > 0,
        () => true,
    );

/** Gives the exit code of `keep`. */
async function keepAndShow(stack: Stack, jobs: string[], options: LaunchOptions, own?: Emulator): Promise<number> {
    const over = new AbortController();
    const { signal } = over;
    const isShown = jobs.length === 1 && !options.json;
    const watchLine = commandLine(["logs", "NAME", "--follow", "--stack", stack.name]);
    const variable = options.emulator ? `TPU_EMULATOR_HOST=${process.env.TPU_EMULATOR_HOST} ` : "";
    if (jobs.length > 1) say(`The stack has several jobs. To watch one: ${variable}${watchLine}`);
    let onOutput: (() => void) | undefined;
    const firstOutput = isShown ? new Promise<void>((resolve) => (onOutput = resolve)) : undefined;
    const beside = Promise.allSettled([
        ...(isShown ? [followOutput({ stack: stack.name, name: jobs[0], signal, onOutput, isBesideKeep: true })] : []),
        ...(own ? [preemptOnce(own, stack, firstOutput, signal, say)] : []),
    ]);
    const holdFailed = options.holdFailed ?? (process.stdin.isTTY && !own ? HOLD_AT_TERMINAL : undefined);
    try {
        return await runKeep({ ...options, stack: stack.name, holdFailed, untilDone: true, destroy: true });
    } catch (error) {
        say(`error: ${(error as Error).message}`);
        return 1;
    } finally {
        over.abort();
        await beside;
    }
}

/** Says how each job stands, and where its files are. Gives whether all have succeeded. */
function reportJobs(stack: Stack, jobs: string[]): boolean {
    const saved = savedCommands(stack.name);
    const outcomes = jobs.map((job) => saved.findLast((attempts) => nameOf(attempts) === job)?.at(-1)?.outcome);
    const places = evidencePlaces(stack.name);
    for (const [index, job] of jobs.entries()) {
        const place = places.findLast(({ command }) => command === job);
        say(`"${job}": ${outcomes[index] ?? "not started"}`);
        if (!place) continue;
        say(`  Log:     ${commandLine(["logs", job, "--stack", stack.name])}`);
        if (place.results.length > 0) say(`  Results: ${place.results.map(shown).join(", ")}`);
    }
    return outcomes.every((outcome) => outcome === "succeeded");
}

async function reportTpus(stack: Stack, own?: Emulator): Promise<void> {
    if (own) return say("The emulator ends here, with its TPUs. Nothing was billed.");
    const held = await heldRequests(stack).catch((cause: Error) => {
        throw new Error(`A TPU may be billed. Run \`pulumi-tpu status\` to see. ${cause.message}`, { cause });
    });
    if (held.length === 0) return say("The stack holds no TPU, so none is billed.");
    for (const line of leftBehind(held, stack.name, commandLine(process.argv.slice(2)))) say(line);
}

async function launchOn(stack: Stack, options: LaunchOptions, own?: Emulator): Promise<number> {
    const up = new Up({ ...options, stack: stack.name });
    let isInterrupted = false;
    onSignal(() => {
        isInterrupted = true;
        up.interrupt();
    });
    const applied = await up.run();
    // `up` may have failed at the set-up of a TPU that is billed.
    const isKept = !isInterrupted && applied !== "declined" && (await mayHoldTpu(stack));
    const jobs = isKept ? await detachedCommands(stack).catch(() => []) : [];
    if (isKept && applied === "failed") say("`pulumi up` has failed. `keep` takes over, so that no TPU is forgotten.");
    const kept = isKept && !isInterrupted ? await keepAndShow(stack, jobs, options, own) : undefined;

    say("");
    const haveSucceeded = reportJobs(stack, jobs);
    await reportTpus(stack, own);
    if (isInterrupted) return INTERRUPTED;
    // With these flags, only `keep` knows which jobs count, and when the work is done.
    const isDone = haveSucceeded || (!options.for && (options.until ?? options.only) !== undefined);
    return kept || (applied === "succeeded" && isDone ? 0 : 1);
}

/** Gives the exit code. Bad input is thrown, before anything has changed. */
export async function runLaunch(options: LaunchOptions): Promise<number> {
    if (!options.yes && !process.stdin.isTTY) throw new Error("There is no terminal to ask at. Add --yes.");
    // `keep` would refuse a bad flag only once the TPU is billed.
    await readOptions(options);
    // A closed terminal or pipe must not end the process while a TPU is billed.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
    if (!options.emulator) return launchOn(await openStack(options.stack), options);

    if (options.stack !== undefined)
        throw new Error(`--emulator uses the stack "${EMULATOR_STACK}". Leave --stack out.`);
    const own = await startEmulation(say);
    return launchOn(await openStack(EMULATOR_STACK), options, own);
}
