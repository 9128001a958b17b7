/** Diff, create, update, read and delete of a Command. It is never replaced: each new run is an update. */
import { isDeepStrictEqual } from "node:util";
import pick from "lodash/pick";
import { Failure } from "../../client/failure";
import { compareTimes } from "../../client/requests";
import type { CommandValues } from "../../schema/command";
import { plain } from "../../schema/json";
import { describe, isFailure } from "../../job/report";
import { stopOnWorkers } from "../../job/runs";
import { targetsOf } from "../../ssh/targets";
import type { Context } from "../context";
import { observeTpu, reachOfLastRun, slicesOf } from "./workers";
import { commandKey, digestOf, isSameTpu, mayBeRunning, nextRunId, reasonToRun, slicesHash } from "./state";
import type { CommandRun, CommandState } from "./state";
import { staysEnded, workerIndexFault } from "./tpu";
import { hasAddresses, hasAllNodes, isDead } from "../request/survey/readiness";
import type { Observation } from "../request/survey/readiness";
import { prepareFiles, wantedHash } from "./files";
import { runCommand, tpuLost } from "./run";
import { statusOfLastRun } from "./status";

/** For all workers together: a run has half a minute to end after SIGTERM. */
const STOP_LIMIT_MS = 120_000;
const STOP_RETRY_MS = 5000;

/** With a failure, the state is partial. A failure that changed nothing is thrown instead. */
export interface CommandOutcome {
    state: CommandState;
    failure?: Failure;
}

const hasWorkers = (seen: Observation): boolean => hasAllNodes(seen) && seen.nodes.every((node) => hasAddresses(node));

function wantedRun(args: CommandValues, seen: Observation, digest: string): Omit<CommandRun, "id"> {
    const tpu = { name: seen.name, createTime: seen.request?.createTime ?? "", slices: slicesHash(slicesOf(seen)) };
    return { digest, tpu, detached: args.detach ?? false };
}

/** Whether the state still speaks of a run on another request than the one that the command now waits for. */
const hasMoved = ({ state, __run: last }: CommandState, seen: Observation): boolean =>
    last !== undefined &&
    state !== "waiting" &&
    (last.tpu.name !== seen.name || compareTimes(last.tpu.createTime, seen.request?.createTime) === "different");

const withoutWorkers = (seen: Observation): string =>
    isDead(seen)
        ? "The TPU has ended, so the command is not run."
        : "The TPU's workers are not there yet. The first `pulumi up` after they are runs the command.";

/** What a later step reads from the state, so that a change of it must be stored. */
function storedArgs({ program }: Context, { copy, ssh, detach = false }: CommandValues): Partial<CommandState> {
    return { copy, ssh, detach, __program: pick(program, "urn", "identity") };
}

/** Whether an update has anything to run or to store. */
export async function diffCommand(
    context: Context,
    old: CommandState,
    args: CommandValues | undefined,
): Promise<boolean> {
    if (!args) return true;
    const [seen, hash] = await Promise.all([observeTpu(context, args.tpu), wantedHash(context, old, args.copy)]);
    const wanted = wantedRun(args, seen, digestOf(args, hash, old.__command));
    const reason = hasWorkers(seen) && reasonToRun(old, wanted);
    if (reason) context.say("info", `The command runs, as ${reason}.`);
    if (!hasWorkers(seen) && old.__run?.digest !== wanted.digest) context.say("info", withoutWorkers(seen));
    const isOutdated =
        hasMoved(old, seen) ||
        hash !== old.__files?.hash ||
        !isDeepStrictEqual(plain(old), plain({ ...old, ...storedArgs(context, args) }));
    return Boolean(reason) || isOutdated;
}

/** Ends a run, or with no `id` any run. It never fails, and gives what the user should know of workers that it missed. */
async function stopRun(context: Context, state: CommandState, id?: string): Promise<string[]> {
    if (state.__omitted?.includes("ssh")) return ["The state of the failed run had no room for the `ssh` argument."];
    const signal = AbortSignal.any([context.stop, AbortSignal.timeout(STOP_LIMIT_MS)]);
    try {
        const reach = await reachOfLastRun({ ...context, api: context.api.limited({ signal, attempts: 3 }) }, state);
        if (reach.targets.length > 0) context.status("Ending the last run");
        const retryMs = STOP_RETRY_MS * context.config.pollScale;
        const results = await stopOnWorkers({ ...reach, signal, retryMs }, { command: state.__command, id });
        return describe(results.filter(isFailure));
    } catch (error) {
        return [context.scrub((error as Error).message)];
    }
}

function warnIfMissed(context: Context, missed: string[]): void {
    if (missed.length > 0) context.say("warning", ["The last run may still be going.", ...missed].join("\n"));
}

/**
 * A worker ends its own earlier run before it starts a new one. Ending all first keeps a new process from joining an
 * old one on another worker, and reaches the workers that the new run leaves out.
 */
async function endEarlierRun(context: Context, old: CommandState, args: CommandValues, run: CommandRun): Promise<void> {
    const last = old.__run;
    if (!last || last.id === run.id || !mayBeRunning(old)) return;
    const isSameLogin = last.tpu.name === run.tpu.name && (old.ssh?.user === args.ssh?.user || !!old.__omitted?.length);
    const missed = await stopRun(context, isSameLogin ? { ...old, ssh: args.ssh, __omitted: [] } : old, last.id);
    const isCovered = isSameLogin && (!args.workers || isDeepStrictEqual(old.workers, args.workers));
    if (!isCovered) warnIfMissed(context, missed);
}

/** Without `old`, this is a create. */
export async function applyCommand(context: Context, args: CommandValues, old?: CommandState): Promise<CommandOutcome> {
    const before: CommandState = old ?? { state: "waiting", detach: false, __command: commandKey(context.program.urn) };
    const { files, archive } = await prepareFiles(context, old, args.copy);
    const seen = await observeTpu(context, args.tpu);
    const { ssh, workers } = args;
    const state: CommandState = { ...before, ...storedArgs(context, args), __files: files, __omitted: undefined };

    if (!hasWorkers(seen)) {
        if (isDead(seen) && !staysEnded(args.tpu, seen))
            return { state: { ...state, state: "failed" }, failure: tpuLost() };
        context.say("info", withoutWorkers(seen));
        if (!hasMoved(before, seen)) return { state };
        warnIfMissed(context, mayBeRunning(before) ? await stopRun(context, before) : []);
        return { state: { ...state, state: "waiting" } };
    }
    const wanted = wantedRun(args, seen, digestOf(args, files?.hash, before.__command));
    if (!reasonToRun(before, wanted)) return { state };
    const indexFault = workerIndexFault(workers ?? [], targetsOf(slicesOf(seen)).length);
    if (indexFault) throw new Failure("invalid", indexFault);

    const run = { ...wanted, id: nextRunId(before, wanted) };
    await endEarlierRun(context, before, args, run);
    // A colleague's gcloud would choose another user, who has another home folder.
    const user = isSameTpu(before.__run, wanted.tpu) ? before.__run?.user : undefined;
    const ending = await runCommand(context, args, seen, { command: before.__command, id: run.id, archive, user });
    const __run = { ...run, user: ssh?.privateKey ? undefined : ending.user };
    return { state: { ...state, state: ending.state, workers, __run }, failure: ending.failure };
}

/** The new `state`. It notes a detached run that a worker has lost, so that the next `up` starts it again. */
export async function readCommand(context: Context, old: CommandState): Promise<CommandState["state"]> {
    if (old.state !== "started") return old.state;
    const statuses = await statusOfLastRun(context, old);
    return statuses.some(({ state }) => state === "lost" || state === "not-started") ? "lost" : "started";
}

export async function deleteCommand(context: Context, old: CommandState): Promise<void> {
    if (mayBeRunning(old)) warnIfMissed(context, await stopRun(context, old));
}
