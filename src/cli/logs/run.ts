import {
    attemptsIn,
    commandFolder,
    lastSavedAttempt,
    noteFinalOutcome,
    type SavedAttempt,
} from "../../job/saved/attempts";
import { checkFormat } from "../../job/saved/folder";
import { saveOutput } from "../../job/saved/save";
import type { Judgement } from "../../job/verdict";
import { describe, summarize } from "../../job/words";
import type { Mask } from "../../schema/masking";
import { printableLine } from "../../system/printable";
import { exitWhenOutputCloses } from "../ssh/printer";
import { readStack, type StackCommand, type StackItems } from "../ssh/stack";
import { Follower } from "./follow";
import { dataFolder, jobIn, liveRun, nameOf, savedCommands } from "./source";
import { Viewer, type ViewOptions } from "./viewer";

export interface LogsFlags extends ViewOptions {
    follow?: boolean;
    attempt?: number;
}

/** With no name, the only detached Command, or else the only Command. */
function savedCommandNamed(stack: string, name?: string): SavedAttempt[] {
    const all = savedCommands(stack);
    const detached = all.filter((attempts) => attempts.at(-1)?.isDetached);
    const named = all.filter((attempts) => [nameOf(attempts), attempts.at(-1)?.name].includes(name?.trim()));
    const found = name !== undefined ? named : detached.length > 0 ? detached : all;
    const names = printableLine([...new Set(all.map(nameOf))].join(", "));
    if (new Set(found.map(nameOf)).size > 1)
        throw new Error(`There are saved logs of several Commands. Name one of them: ${names}`);
    // A name that has been used again stands for its latest Command.
    return found.toSorted((a, b) => (b.at(-1)?.startMs ?? 0) - (a.at(-1)?.startMs ?? 0))[0] ?? [];
}

async function printSaved(attempts: SavedAttempt[], flags: LogsFlags, mask: Mask = String): Promise<number> {
    const number = flags.attempt ?? attempts.length;
    const attempt = attempts[number - 1];
    if (!attempt)
        throw new Error(
            `--attempt: there is no attempt ${number}, as the data folder has ${attempts.length}. \`pulumi-tpu history\` lists them.`,
        );
    const viewer = new Viewer(flags);
    viewer.mask = mask;
    if (!(await viewer.printSaved(attempt))) console.error("No output of the chosen workers was saved.");
    const failed = attempt.firstFailedWorker === undefined ? "" : `, first on worker ${attempt.firstFailedWorker}`;
    console.error(
        `attempt ${number} of ${attempts.length}: ${attempt.outcome}${attempt.outcome === "failed" ? failed : ""}`,
    );
    return 0;
}

/** Gives the exit code. */
function printStandings({ workers }: Judgement, mask: Mask): number {
    const unread = workers.filter(({ state }) => ["unknown", "not-started", "replaced"].includes(state));
    const read = workers.filter((worker) => !unread.includes(worker));
    for (const line of [...summarize(read), ...describe(unread, mask)]) console.error(line);
    return unread.length > 0 ? 1 : 0;
}

async function follow(first: StackItems, command: StackCommand, flags: LogsFlags): Promise<number> {
    const follower = new Follower(flags);
    let last = await follower.showAttempt(first, command);
    let stack = first;
    while (!last) {
        await follower.pause();
        try {
            stack = await readStack(first.name);
            const now = stack.findCommand(command.urn);
            if (!now) {
                await follower.showRest();
                follower.noteOnce(`"${command.name}" is no longer in the stack.`);
                return 0;
            }
            last = await follower.showAttempt(stack, now);
        } catch (error) {
            follower.noteOnce(`warning: ${(error as Error).message}`);
        }
    }
    return printStandings(last, stack.mask);
}

async function printLatest(stack: StackItems, command: StackCommand, flags: LogsFlags): Promise<number> {
    const saved = (): SavedAttempt[] => attemptsIn(commandFolder(jobIn(command)));
    const live = await liveRun(command, flags).catch((error: Error) => {
        if (saved().length === 0) throw error;
        console.error(`error: ${printableLine(stack.mask(error.message))}`);
    });
    if (!live) return (await printSaved(saved(), flags, stack.mask), 1);
    if (live.workers.targets.length === 0 && saved().length === 0)
        throw new Error(
            `"${command.name}" has no workers now, and ${dataFolder()} has no log of it. Run \`pulumi-tpu status\` to see the TPU's state.`,
        );
    if (live.workers.targets.length === 0) {
        await noteFinalOutcome(live.job).catch(() => undefined);
        return printSaved(saved(), flags, stack.mask);
    }

    const viewer = new Viewer(flags);
    viewer.mask = stack.mask;
    const code = printStandings(await viewer.printLive(live.job, live.workers), stack.mask);
    // The run has not started on this TPU yet.
    return !lastSavedAttempt(live.job) && code !== 0 && saved().length > 0
        ? printSaved(saved(), flags, stack.mask)
        : code;
}

async function saveNow({ mask }: StackItems, command: StackCommand, flags: LogsFlags): Promise<void> {
    const { job, workers } = await liveRun(command, flags);
    if (workers.targets.length === 0) return noteFinalOutcome(job);
    const { fault } = await saveOutput(job, workers, { readMask: () => mask });
    if (fault) throw new Error(fault);
}

/** Gives the exit code. */
export async function printLogs(name: string | undefined, flags: LogsFlags): Promise<number> {
    exitWhenOutputCloses();
    if (flags.follow && flags.attempt) throw new Error("--follow shows the latest attempt. Leave out --attempt.");
    checkFormat(dataFolder());
    const stack = await readStack(flags.stack).catch((error: Error) => {
        // The stack may have been removed.
        if (!flags.stack || savedCommandNamed(flags.stack, name).length === 0) throw error;
        console.error(`warning: Only saved logs are shown. ${error.message}`);
    });
    if (!stack) return printSaved(savedCommandNamed(flags.stack ?? "", name), flags);

    const gone = stack.findCommand(name) ? [] : savedCommandNamed(stack.name, name);
    if (gone.length > 0) return printSaved(gone, flags, stack.mask);

    const command = stack.command(name);
    if (flags.follow) return follow(stack, command, flags);
    const saved = attemptsIn(commandFolder(jobIn(command)));
    // The latest attempt may have gone on since it was saved, or may not have been saved at all.
    const isEarlier = flags.attempt !== undefined && flags.attempt < saved.length;
    if (isEarlier || (!command.state.__run && saved.length > 0)) return printSaved(saved, flags, stack.mask);
    if (!command.state.__run)
        throw new Error(`"${command.name}" has not run yet. Run \`pulumi up\` once its TPU has workers.`);
    if (flags.attempt === undefined) return printLatest(stack, command, flags);
    await saveNow(stack, command, flags).catch((error: Error) =>
        console.error(`warning: ${stack.mask(error.message)}`),
    );
    return printSaved(attemptsIn(commandFolder(jobIn(command))), flags, stack.mask);
}
