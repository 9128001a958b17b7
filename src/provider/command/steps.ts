/** Diff, create, update and read of a Command. It is never replaced: each new run is an update. */
import { isDeepStrictEqual } from "node:util";
import pick from "lodash/pick";
import { Failure } from "../../client/failure";
import { compareTimes } from "../../client/requests";
import type { CommandValues } from "../../schema/command";
import { plain } from "../../schema/json";
import { durationMs } from "../../schema/values";
import type { SshTargets } from "../../ssh/session";
import { targetsOf, workerAlias } from "../../ssh/targets";
import { isDead } from "../request/survey/readiness";
import type { Observation } from "../request/survey/readiness";
import type { CommandContext } from "./context";
import { runEvidence, saveLastRun, saveLastRunOrWarn, storedFetch } from "./evidence";
import { changedFiles, pinFiles, prepareFiles, programFolder, wantedHash } from "./files";
import { firstState } from "./first";
import { NOTHING_ENDED, tpuLost } from "./messages";
import { noteStartedJob } from "./overlap";
import { rerunLine } from "./preview";
import { runCommand, type RunPlan } from "./run";
import { runOf } from "./script";
import { digestOf, isSameTpu, mayBeRunning, nextRunId, reasonToRun, slicesHash } from "./state";
import type { CommandRun, CommandState } from "./state";
import { judgeLastRun } from "./status";
import { stopLastRun } from "./stop";
import { staysEnded, waitsForQuota, workerIndexFault } from "./tpu";
import { hasWorkers, observeTpu, slicesOf, sshTargetsOf } from "./workers";

/** With a failure, the state is partial. A failure that changed nothing is thrown instead. */
export interface CommandOutcome {
    state: CommandState;
    failure?: Failure;
}

function wantedRun(args: CommandValues, seen: Observation, digest: string): Omit<CommandRun, "id"> {
    const tpu = { name: seen.name, createTime: seen.request?.createTime ?? "", slices: slicesHash(slicesOf(seen)) };
    return { digest, tpu, detached: args.detach ?? false };
}

/** Whether the state still speaks of a run on another request than the one that the command now waits for. */
const hasMoved = ({ state, __run: last }: CommandState, seen: Observation): boolean =>
    last !== undefined &&
    state !== "waiting" &&
    (last.tpu.name !== seen.name || compareTimes(last.tpu.createTime, seen.request?.createTime) === "different");

const withoutWorkers = ({ tpu }: CommandValues, seen: Observation): string =>
    isDead(seen) && !waitsForQuota(tpu, seen)
        ? "The TPU has ended, so the command is not run."
        : "The TPU's workers are not there yet. The first `pulumi up` after they are runs the command.";

/** What a later step reads from the state, so that a change of it must be stored. */
function storedArgs(context: CommandContext, args: CommandValues): Partial<CommandState> {
    const { copy, ssh, detach = false, maxRestarts, stallTimeout } = args;
    return {
        copy,
        ssh,
        detach,
        maxRestarts,
        stallTimeout,
        ...storedFetch(context, args),
        __program: pick(context.program, "urn", "organization", "identity"),
    };
}

/** `"store"`: an update has nothing to run, and something to store. */
export async function diffCommand(
    context: CommandContext,
    old: CommandState,
    args: CommandValues,
    edited: string[] = [],
): Promise<"run" | "store" | "same"> {
    pinFiles(programFolder(context), old);
    const [seen, hash] = await Promise.all([observeTpu(context, args.tpu), wantedHash(context, old, args.copy)]);
    const wanted = wantedRun(args, seen, digestOf(args, hash, old.__command));
    const isReady = hasWorkers(seen, context.config);
    const reason = isReady && reasonToRun(old, wanted);
    const paths = hash === old.__files?.hash ? [] : await changedFiles(context, old, args.copy);
    if (reason) context.say("info", rerunLine(old, reason, [...edited, ...paths]));
    if (!isReady && old.__run?.digest !== wanted.digest) context.say("info", withoutWorkers(args, seen));
    if (reason) return "run";

    const comparable = (state: CommandState): unknown =>
        plain({ ...state, __program: pick(state.__program, "urn", "identity") });
    const isStored = isDeepStrictEqual(comparable(old), comparable({ ...old, ...storedArgs(context, args) }));
    return hasMoved(old, seen) || hash !== old.__files?.hash || !isStored ? "store" : "same";
}

/** The new run ends the earlier one where it goes itself. This ends it on the other workers, and in another user's home folder. */
async function endRunElsewhere(
    context: CommandContext,
    old: CommandState,
    args: CommandValues,
    covered: SshTargets,
): Promise<void> {
    const isSameUser = old.ssh?.user === args.ssh?.user || !!old.__omitted?.includes("ssh");
    const isSameRequest = old.__run?.tpu.name === args.tpu.name;
    if (!mayBeRunning(old) || (isSameUser && isSameRequest && !args.workers)) return;
    const aliases = new Set(isSameUser ? covered.targets.map(workerAlias) : []);
    const login = isSameUser && isSameRequest ? { ssh: args.ssh, __omitted: [] } : {};
    const failure = await stopLastRun(
        context,
        { ...old, ...login },
        { isSpared: (target) => aliases.has(workerAlias(target)) },
    );
    // Another TPU may be on its way out, and must not hold up the run on this one.
    if (failure && isSameRequest) throw failure;
    if (failure) context.say("warning", failure.message.trim());
}

async function applyWithoutWorkers(
    context: CommandContext,
    args: CommandValues,
    seen: Observation,
    [before, state]: [CommandState, CommandState],
): Promise<CommandOutcome> {
    if (isDead(seen) && !staysEnded(args.tpu, seen) && !waitsForQuota(args.tpu, seen))
        return { state: { ...state, state: "failed" }, failure: tpuLost() };
    context.say("info", withoutWorkers(args, seen));
    if (!hasMoved(before, seen)) return { state };
    await saveLastRunOrWarn(context, before, "ended");
    const failure = mayBeRunning(before) ? await stopLastRun(context, before) : undefined;
    if (failure) context.say("warning", failure.message.trim());
    return { state: { ...state, state: "waiting" } };
}

/** Saves the log and the files of a run that has ended. If files are missing, the next `up` tries again without a rerun. */
async function withEvidence(context: CommandContext, outcome: CommandOutcome): Promise<CommandOutcome> {
    const fault = await saveLastRun(context, outcome.state, "ended");
    if (fault && outcome.failure) context.say("warning", fault);
    if (!fault || outcome.failure) return outcome;
    return { ...outcome, failure: new Failure("other", `${fault}\nThe next \`pulumi up\` fetches them again.`) };
}

async function apply(context: CommandContext, args: CommandValues, old?: CommandState): Promise<CommandOutcome> {
    const { files, archive } = await prepareFiles(context, old, args.copy);
    const before = old ?? (await firstState(context, args, files?.hash));
    const seen = await observeTpu(context, args.tpu);
    const state: CommandState = { ...before, ...storedArgs(context, args), __files: files, __omitted: undefined };
    if (!hasWorkers(seen, context.config)) return applyWithoutWorkers(context, args, seen, [before, state]);

    const wanted = wantedRun(args, seen, digestOf(args, files?.hash, before.__command));
    if (!reasonToRun(before, wanted)) return args.fetch ? withEvidence(context, { state }) : { state };
    const indexFault = workerIndexFault(args.workers ?? [], targetsOf(slicesOf(seen)).length);
    if (indexFault) throw new Failure("invalid", indexFault);

    const id = nextRunId(before, wanted);
    const isBesideLastRun = mayBeRunning(before) && before.__run?.tpu.name === seen.name;
    // A colleague's gcloud would choose another user, who has another home folder.
    const lastUser =
        isSameTpu(before.__run, wanted.tpu) && before.ssh?.user === args.ssh?.user ? before.__run?.user : undefined;
    const workers = args.ssh?.privateKey
        ? sshTargetsOf(context, seen, args)
        : sshTargetsOf(
              context,
              seen,
              { ...args, ssh: { user: lastUser, ...args.ssh } },
              isBesideLastRun ? lastUser : undefined,
          );
    // The earlier key may no longer be let in.
    const earlier = before.ssh?.user === args.ssh?.user ? { ...before, ssh: args.ssh } : before;
    await saveLastRunOrWarn(context, earlier, "ended");
    const evidence = runEvidence(context, { ...state, __run: { ...wanted, id } }, seen);
    const plan: RunPlan = {
        run: runOf(args, seen, { command: before.__command, id, archive }),
        tpu: seen,
        workers,
        stallTimeoutMs: durationMs(args.stallTimeout),
        beforeEnding:
            args.detach || mayBeRunning(before) ? () => endRunElsewhere(context, before, args, workers) : undefined,
        evidence,
        afterEnding: () => saveLastRunOrWarn(context, earlier, "none"),
    };
    const startedMs = Date.now();
    const result = await runCommand(context, plan);
    if (result.state === "started") noteStartedJob(context, plan, startedMs);
    if (result.failure && result.hasChangedNothing && old && isBesideLastRun)
        throw new Failure(result.failure.kind, `${result.failure.message}\n${NOTHING_ENDED}`);
    const __run = { ...wanted, id, user: args.ssh?.privateKey ? undefined : (result.user ?? lastUser) };
    const outcome = { state: { ...state, state: result.state, workers: args.workers, __run }, failure: result.failure };
    await evidence.finish(result.answers);
    const isLockedOut = result.answers.every((answer) => answer.state === "unreachable" && answer.isMisconfigured);
    return args.detach || result.hasChangedNothing || isLockedOut ? outcome : withEvidence(context, outcome);
}

/** Without `old`, this is a create. */
export async function applyCommand(
    context: CommandContext,
    args: CommandValues,
    old?: CommandState,
): Promise<CommandOutcome> {
    const outcome = await apply(context, args, old);
    pinFiles(programFolder(context), outcome.state);
    return outcome;
}

/** The new `state`. It notes a detached run that a worker has lost, so that the next `up` starts it again. */
export async function readCommand(context: CommandContext, old: CommandState): Promise<CommandState["state"]> {
    if (old.state !== "started") return old.state;
    return (await judgeLastRun(context, old)).verdict === "lost" ? "lost" : "started";
}
