/** `restart` stores a new run as `keep` does after a heal, and starts it. If it is cut short, `keep` or `up` finishes the start. */
import { setTimeout as sleep } from "node:timers/promises";
import { nextRunId } from "../../provider/command/state";
import { openStack } from "../../stack";
import { commandNamed, displayName, tpusIn } from "../../stack/graph";
import { Announcer } from "../keep/announcer";
import { Log } from "../keep/log";
import { answersOf, type CommandStanding } from "../keep/observe/needs";
import type { RequestStanding } from "../keep/observe/request";
import { realWorld } from "../keep/realWorld";
import { SharedStack } from "../keep/sharedStack";
import { groupOf, type Group, type StoredCommand } from "../keep/state/group";
import { appliedArgs } from "../keep/state/sources";
import { commandWrite, isOnNodes } from "../keep/state/writes";
import { failIfUnanswered, startCommand, storeCommands } from "../keep/steps/commands";
import { toolsFor, type Tools } from "../keep/steps/tools";
import { LockedError, type World } from "../keep/world";

/** A `keep` holds the lock for seconds. */
const LOCK_WAIT_MS = 60_000;
const LOCK_PAUSE_MS = 2000;

async function onceUnlocked<T>(work: () => Promise<T>): Promise<T> {
    for (const endMs = Date.now() + LOCK_WAIT_MS; ; await sleep(LOCK_PAUSE_MS)) {
        try {
            return await work();
        } catch (error) {
            if (!(error instanceof LockedError) || Date.now() > endMs) throw error;
        }
    }
}

const changedMeanwhile = ({ world }: Tools, urn: string): Error =>
    new Error(`Someone else has changed ${world.nameOf(urn)} meanwhile. See \`pulumi-tpu status\`.`);

/** The job and its TPU as they are now. It throws unless the job can be started on that TPU. */
async function liveJob(
    tools: Tools,
    group: Group,
    urn: string,
): Promise<{ job: StoredCommand; request: RequestStanding }> {
    const name = tools.world.nameOf(urn);
    const job = group.commands.find((it) => it.urn === urn);
    if (!job || !group.tpu) throw new Error(`${name} or its TPU is being replaced, or is gone. Run \`pulumi up\`.`);
    if (!job.state.detach)
        throw new Error(`${name} is not detached. To run it again, change its \`triggers\`, and run \`pulumi up\`.`);
    const request = await tools.requestWatch.look(group.tpu, true);
    if (request.phase !== "ready" && request.phase !== "unhealthy")
        throw new Error(`${request.text}\n${name} cannot be started there. \`pulumi up\` or \`keep\` gets it a TPU.`);
    if (!isOnNodes(job, request.seen)) throw new Error(`${name} has not run on this TPU yet. \`pulumi up\` starts it.`);
    if (!appliedArgs(job))
        throw new Error(`The last update of ${name} failed, so the state lacks its arguments. Run \`pulumi up\`.`);
    return { job, request };
}

/** Gives the job as it was. */
async function storeNewRun(tools: Tools, urn: string): Promise<StoredCommand> {
    let ended: StoredCommand | undefined;
    await tools.stack.withLock(tools.urn, async (group, lockLost) => {
        const { job, request } = await liveJob(tools, group, urn);
        failIfUnanswered(
            tools,
            job,
            answersOf(await tools.commandWatch.ask(group, job, request, lockLost)),
            "restarted",
        );
        ended = job;
        const last = job.state.__run;
        const __run = last && { ...last, id: nextRunId(job.state, last) };
        return new Map([[urn, commandWrite(job, { state: "interrupted", __run })]]);
    });
    if (!ended) throw changedMeanwhile(tools, urn);
    return ended;
}

async function startNewRun(tools: Tools, urn: string, ended: StoredCommand): Promise<void> {
    const group = groupOf(tools.stack.snapshot, tools.urn);
    const { job, request } = await liveJob(tools, group, urn);
    const ask = (): Promise<CommandStanding> => tools.commandWatch.ask(group, job, request, tools.force);
    tools.commandWatch.remember(job);
    const before = await ask();
    // A `keep` may have started the run already.
    if (before.need === "start")
        await startCommand(tools, { group, seen: request.seen, signal: tools.force }, before, ended);
    const after = await ask();
    failIfUnanswered(tools, job, answersOf(after), "started");
    if (after.need === "start") throw changedMeanwhile(tools, urn);
    await storeCommands(tools, [after]);
}

export async function runRestart(name: string | undefined, stackName: string | undefined): Promise<void> {
    const opened = await openStack(stackName);
    const { resources } = opened.state;
    const { urn } = commandNamed(resources, name);
    const tpu = tpusIn(resources).find((it) =>
        groupOf(opened.state, it).commands.some((command) => command.urn === urn),
    );
    if (!tpu) throw new Error(`The TPU of ${displayName(resources, urn)} is not in this stack. Run \`pulumi up\`.`);

    const force = new AbortController().signal;
    const log = new Log({});
    const world: World = {
        ...(await realWorld(opened, log, force)),
        note: () => undefined,
        emit: (_, message) => console.error(`warning: ${log.mask(message)}`),
    };
    const tools = toolsFor(tpu, new Announcer(world, tpu), {
        world,
        stack: new SharedStack(world, opened.state),
        force,
    });
    try {
        const ended = await onceUnlocked(() => storeNewRun(tools, urn));
        await onceUnlocked(() => startNewRun(tools, urn, ended));
    } catch (error) {
        throw new Error(log.mask((error as Error).message), { cause: error });
    }
    console.log(`${world.nameOf(urn)} has been started again. \`pulumi-tpu logs --follow\` shows its output.`);
}
