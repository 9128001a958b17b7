/** The steps that start a TPU's Commands as they were applied, and store how they stand. */
import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../../client/failure";
import type { Answer } from "../../../job/answer";
import { isSameAttempt } from "../../../job/attempts";
import { launch } from "../../../job/launch";
import { makeWayOnWorkers, type Run } from "../../../job/runs";
import { isEnd, workerStandings } from "../../../job/verdict";
import { sentenceOf } from "../../../job/words";
import { archiveName } from "../../../provider/command/files";
import { failureOn } from "../../../provider/command/messages";
import { runOf } from "../../../provider/command/script";
import type { CommandState } from "../../../provider/command/state";
import type { Observation } from "../../../provider/request/survey/readiness";
import type { CommandValues } from "../../../schema/command";
import { plain } from "../../../schema/json";
import type { SshTargets } from "../../../ssh/session";
import { workersOf } from "../observe/commands";
import { answersOf, attemptFor, showsOthersWork, type CommandStanding } from "../observe/needs";
import { stateToStore } from "../observe/order";
import { groupOf, type Group, type StoredCommand } from "../state/group";
import { appliedArgs, runIdOf } from "../state/sources";
import { commandWrite, isOnNodes, type Writes } from "../state/writes";
import { archiveOf } from "./archives";
import type { Tools } from "./tools";

/** A worker that does not answer is tried for this long, and then the TPU's loop tries again. */
const RETRY_MS = 60_000;

/** A TPU that is alive, as a round has seen it. */
export interface LiveTpu {
    group: Group;
    seen: Observation;
    signal: AbortSignal;
}

const sameRunIn = (group: Group, command: StoredCommand): StoredCommand | undefined =>
    group.commands.find((it) => it.urn === command.urn && runIdOf(it) === runIdOf(command));

/** Whether the state still asks for the run, now that the workers have answered. A delete and a rerun both leave a record. */
async function isStillWanted({ stack, urn }: Tools, command: CommandStanding): Promise<boolean> {
    const hasRecords = answersOf(command).some((answer) => answer.state === "reported" && answer.record);
    if (showsOthersWork(command)) await stack.withLock(urn, () => undefined);
    else if (hasRecords) await stack.read();
    const stored = sameRunIn(groupOf(stack.snapshot, urn), command);
    return !!stored && isDeepStrictEqual(plain(stored.state), plain(command.state));
}

export function appliedRun(command: StoredCommand, seen: Observation, archivePath?: string): Run {
    const { __command, __files } = command.state;
    const archive = __files && { name: archiveName(__files), path: archivePath };
    return {
        ...runOf(appliedArgs(command) as CommandValues, seen, { command: __command, id: runIdOf(command), archive }),
        isLeftRunning: true,
    };
}

export function failIfUnanswered({ world }: Tools, command: StoredCommand, answers: Answer[], verb: string): void {
    const unanswered = workerStandings({ runId: runIdOf(command), answers }).filter(({ state }) => state === "unknown");
    if (unanswered.length > 0) throw failureOn(unanswered, `${world.nameOf(command.urn)} could not be ${verb}.`, "");
}

const patientWorkers = ({ world }: Tools, { group, seen, signal }: LiveTpu, command: StoredCommand): SshTargets => ({
    ...workersOf(world, group, command, seen),
    signal,
    retryMs: RETRY_MS * world.pollScale,
});

/** Why a run that has been started before is started again. */
function restartReason({ need, state, judgement }: CommandStanding, restarts: number): string | undefined {
    if (need === "restart") return state.detach ? `This is restart ${restarts} of ${state.maxRestarts}.` : undefined;
    return state.state === "interrupted" ? undefined : sentenceOf(judgement?.workers ?? []);
}

/** It starts nothing if anyone else has started or stopped the Command since its workers answered. `ended` has the run that makes way. */
export async function startCommand(
    tools: Tools,
    tpu: LiveTpu,
    command: CommandStanding,
    ended: StoredCommand = command,
): Promise<void> {
    const { world, commandWatch, evidence } = tools;
    commandWatch.remember(command);
    if (!(await isStillWanted(tools, command))) return;
    const attempt = attemptFor(command);
    const run = appliedRun(command, tpu.seen, await archiveOf(world, command));
    const workers = patientWorkers(tools, tpu, command);
    const { step, answers } = await launch(workers, run, {
        attempt,
        seen: answersOf(command),
        onStopped: async () => void (await evidence.look(ended, tpu.seen, workers)),
    });
    await evidence.noteStart(command, tpu.seen, answers);
    if (tpu.signal.aborted) return;
    failIfUnanswered(tools, command, answers, "started");
    if (step !== "start") return;

    commandWatch.remember(command, answers);
    const reason = restartReason(command, attempt.restarts);
    const hasStarted = answers.every((it) => it.state === "reported" && isSameAttempt(it.record?.attempt, attempt));
    if (hasStarted && reason) tools.emit("restarted", `${world.nameOf(command.urn)} has been started again. ${reason}`);
    else if (hasStarted) world.note(`${world.nameOf(command.urn)} has been started.`);
}

export async function makeWayFor(tools: Tools, tpu: LiveTpu, command: CommandStanding): Promise<void> {
    tools.commandWatch.remember(command);
    if (!(await isStillWanted(tools, command))) return;
    const workers = patientWorkers(tools, tpu, command);
    const answers = await makeWayOnWorkers(
        workers,
        appliedRun(command, tpu.seen),
        attemptFor(command),
        answersOf(command),
    );
    if (!tpu.signal.aborted) failIfUnanswered(tools, command, answers, "stopped");
}

function changeAfter(command: CommandStanding): Partial<CommandState> {
    const { ssh, __run, state } = command.state;
    const user = ssh?.privateKey ? undefined : answersOf(command).find((answer) => answer.user)?.user;
    return { state: stateToStore(command) ?? state, __run: __run && { ...__run, user: __run.user ?? user } };
}

export function storeCommands({ stack, urn }: Tools, commands: CommandStanding[]): Promise<void> {
    return stack.withLock(urn, (group) => {
        const writes: Writes = new Map();
        for (const command of commands.filter(stateToStore)) {
            const stored = sameRunIn(group, command);
            if (stored) writes.set(stored.urn, commandWrite(stored, changeAfter(command)));
        }
        return writes;
    });
}

/** Stores the verdicts that are final. Under the lock, the workers are asked again, and then Google whether the TPU still lives. */
export function finalizeJobs(tools: Tools, jobs: CommandStanding[], signal: AbortSignal): Promise<void> {
    const { stack, urn, requestWatch, commandWatch } = tools;
    for (const job of jobs) commandWatch.remember(job);
    return stack.withLock(urn, async (group) => {
        const writes: Writes = new Map();
        if (!group.tpu) return writes;
        const before = await requestWatch.look(group.tpu, true);
        const stored = jobs.flatMap((job) => sameRunIn(group, job) ?? []).filter((job) => isOnNodes(job, before.seen));
        const asked = await Promise.all(stored.map((job) => commandWatch.ask(group, job, before, signal)));
        const after = await requestWatch.look(group.tpu, true);
        if (!["ready", "unhealthy"].includes(after.phase) || after.isInMaintenance) return writes;

        for (const job of asked.filter((it) => it.need === "finalize" && isOnNodes(it, after.seen))) {
            const { verdict = "unknown", endedAgoMs = 0, workers = [] } = job.judgement ?? {};
            if (!isEnd(verdict)) continue;
            const __final = {
                runId: runIdOf(job),
                verdict,
                endedMs: Date.now() - endedAgoMs,
                text: sentenceOf(workers),
            };
            writes.set(job.urn, commandWrite(job, { ...changeAfter(job), __final }));
        }
        return writes;
    });
}

export function setUpFailure({ world }: Tools, commands: CommandStanding[]): Failure {
    const lines = commands
        .filter(({ need }) => need === "exhausted")
        .map(
            ({ urn, judgement }) =>
                `${world.nameOf(urn)} has failed five times in a row: ${sentenceOf(judgement?.workers ?? [])}`,
        );
    return new Failure("invalid", lines.join("\n"));
}
