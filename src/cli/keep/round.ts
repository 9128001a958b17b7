/** One round of a TPU's loop: what it has observed, and the step that the table gives for that. */
import { Failure } from "../../client/failure";
import { WAITING_FOR_QUOTA } from "../../provider/request/state/status";
import type { Resource } from "../../stack/graph";
import type { StepName } from "./next";
import type { CommandStanding } from "./observe/needs";
import type { RequestStanding } from "./observe/request";
import type { ProgramTurns } from "./programTurns";
import type { QuotaTurns } from "./quota";
import { groupOf, type Group } from "./state/group";
import { archiveLost, archiveOf } from "./steps/archives";
import { finalizeJobs, makeWayFor, setUpFailure, startCommand, storeCommands, type LiveTpu } from "./steps/commands";
import { advanceTpu, askForUp, releaseTpu, RETAINED } from "./steps/request";
import type { Tools } from "./steps/tools";
import { areAllJobsFinal } from "./work";

export interface Round {
    group: Group;
    request?: RequestStanding;
    commands: CommandStanding[];
    startable: CommandStanding[];
    inTheWay: CommandStanding[];
    /** The dependents that need the program, and those of them that can be renewed now. */
    pending: Resource[];
    renewable: Resource[];
    /** It aborts when the TPU is lost meanwhile, or `keep` ends. */
    signal: AbortSignal;
}

export interface Actors {
    tools: Tools;
    program: ProgramTurns;
    quota: QuotaTurns;
}

/** Nothing is deleted or bought for work that could not start. */
async function release({ tools, program }: Actors, { group, request, commands }: Round): Promise<void> {
    if (request?.hopeless) throw new Failure("invalid", request.hopeless);
    if (request?.phase === "unhealthy" && group.tpu?.retainOnDelete) throw new Failure("invalid", RETAINED);
    for (const command of commands.filter(({ need, state }) => need !== "final" && state.__files)) {
        if (!(await archiveOf(tools.world, command))) throw archiveLost(tools.world, command);
    }
    await releaseTpu(tools, async (locked) => {
        if (!locked.tpu || areAllJobsFinal(locked, program.mayLack(locked))) return false;
        const { phase, seen } = await tools.requestWatch.look(locked.tpu, true);
        const isSameRequest = seen.request?.createTime === request?.seen.request?.createTime;
        return (
            phase === "lost" ||
            phase === "refused" ||
            (phase === "unhealthy" && request?.phase === phase && isSameRequest)
        );
    });
}

const advance = ({ tools, program }: Actors): Promise<void> =>
    advanceTpu(tools, (locked) => !areAllJobsFinal(locked, program.mayLack(locked)));

/** Waits for all, so that none is still at work when the next round begins. */
async function allOrFail(tasks: Promise<void>[]): Promise<void> {
    await Promise.allSettled(tasks);
    await Promise.all(tasks);
}

const liveTpu = ({ group, request, signal }: Round): LiveTpu => ({
    group,
    signal,
    seen: request?.seen ?? { name: "", nodes: [] },
});

export const STEPS: Record<Exclude<StepName, "wait" | "destroy">, (actors: Actors, round: Round) => Promise<void>> = {
    askForUp: ({ tools }) => askForUp(tools),
    release,
    advance,
    submitForQuota: (actors, { request }) =>
        actors.quota.take(request?.quota ?? "", async () => {
            await advance(actors);
            const { tpu } = groupOf(actors.tools.stack.snapshot, actors.tools.urn);
            return tpu?.outputs.state === WAITING_FOR_QUOTA;
        }),
    finalize: ({ tools }, { commands, signal }) =>
        finalizeJobs(
            tools,
            commands.filter(({ need }) => need === "finalize"),
            signal,
        ),
    makeWay: ({ tools }, round) => allOrFail(round.inTheWay.map((it) => makeWayFor(tools, liveTpu(round), it))),
    start: ({ tools }, round) => allOrFail(round.startable.map((it) => startCommand(tools, liveTpu(round), it))),
    storeCommands: ({ tools }, { commands }) => storeCommands(tools, commands),
    giveUpSetUp: ({ tools }, { commands }) => Promise.reject(setUpFailure(tools, commands)),
    renewDependents: ({ program }, { group, renewable, pending, signal }) =>
        program.take(group, renewable, pending, signal),
};
