/** Gathers the facts of one round for the table: it asks the workers, saves their evidence, and says what is new. */
import type { Announcer } from "./announcer";
import { ArchiveWatch } from "./archiveWatch";
import type { ChangeWatch } from "./changes";
import type { GiveBack } from "./giveBack";
import { HealthWatch } from "./health";
import type { Facts } from "./next";
import { hasDelivered } from "./observe/needs";
import { commandsInTheWay, renewableDependents, startableCommands, stateToStore } from "./observe/order";
import type { RequestStanding } from "./observe/request";
import type { Actors, Round } from "./round";
import type { Setbacks } from "./setbacks";
import type { Settings } from "./settings";
import type { Group } from "./state/group";
import { areAllJobsFinal, endByVerdicts, endOfWork, workVersion, type WorkEnd } from "./work";

/** What a TPU's loop shares with its assessor. */
export interface Parts {
    actors: Actors;
    announcer: Announcer;
    setbacks: Setbacks;
    giveBack: GiveBack;
    changes: ChangeWatch;
}

export interface Assessment {
    round: Round;
    facts: Facts;
    /** There is nothing more that `keep` will do for the TPU, unless someone changes the state. */
    isIdle: boolean;
}

export class Assessor {
    private readonly health: HealthWatch;
    private readonly archives: ArchiveWatch;

    /** `finish` is the end that `--for` or `--until` asks for. */
    constructor(
        private readonly parts: Parts,
        private readonly settings: Settings,
        private readonly finish: AbortSignal,
    ) {
        const { world } = parts.actors.tools;
        this.health = new HealthWatch(settings.replaceUnhealthyMs, world.pollScale);
        this.archives = new ArchiveWatch(world, parts.announcer);
    }

    /** Without `request`, the state lacks the TPU. */
    async assess(group: Group, request: RequestStanding | undefined, signal: AbortSignal): Promise<Assessment> {
        const { actors, announcer, setbacks, giveBack, changes } = this.parts;
        const { tools, program, quota } = actors;
        const isEnding = this.finish.aborted;
        const isAlive = !isEnding && (request?.phase === "ready" || request?.phase === "unhealthy");
        const commands = await tools.commandWatch.look(group, isAlive ? request : undefined, signal);
        const pending = setbacks.hasGivenUp("dependents") ? [] : program.pending(group, commands);
        const startable = startableCommands(group, commands, pending);
        const renewable = renewableDependents(group, commands, pending);
        const round = {
            group,
            request,
            commands,
            startable,
            inTheWay: commandsInTheWay(commands, startable),
            pending,
            renewable,
            signal,
        };

        const end = this.endOf(round);
        const isWorkOver =
            areAllJobsFinal(group, program.mayLack(group)) || (!!this.settings.untilDone && end?.endedMs !== undefined);
        if (request && !isEnding && !isWorkOver && !giveBack.isDue(group)) announcer.request(request);
        if (!signal.aborted) for (const command of commands) announcer.command(command);
        if (end) announcer.workEnd(workVersion(group), end);
        giveBack.noteWork(group, this.settings.untilDone ? end : undefined);
        const isDue = giveBack.isDue(group);
        const isSaving = !!request && (await tools.evidence.secure(group, request, isDue, signal));
        if (isAlive) await this.archives.secure(group, commands, request, signal);

        const isSilent = (): Promise<boolean> => tools.commandWatch.isSilent(group, request as RequestStanding, signal);
        const facts: Facts = {
            ...{ request, commands, isWorkOver, held: setbacks.held, startable: startable.length },
            destroy: giveBack.isReleased || (isSaving && isDue) ? "blocked" : giveBack.standing(group),
            isOutage: request?.phase === "unread" && changes.denials === 0,
            isUnhealthyTooLong: !!request && !isEnding && (await this.health.isUnhealthyTooLong(request, isSilent)),
            isQuotaOpen: quota.isOpen(request?.quota ?? ""),
            mustMakeWay: round.inTheWay.length > 0,
            hasUnstoredStates: commands.some(stateToStore),
            hasRenewableDependents:
                renewable.length > 0 ||
                (program.mayLack(group) && commands.every((it) => hasDelivered(it) || it.need === "program")),
        };
        return { round, facts, isIdle: this.isAtEnd(request, end) && !isSaving };
    }

    private hasGivenUpRequest(request: RequestStanding | undefined): boolean {
        const { setbacks, changes } = this.parts;
        return setbacks.hasGivenUp("request") || request?.phase === "taken" || changes.isUnreadable;
    }

    private endOf({ group, request, commands }: Round): WorkEnd | undefined {
        const { setbacks, actors } = this.parts;
        const { program } = actors;
        const mayLack = program.mayLack(group);
        if (!this.settings.untilDone) return endByVerdicts(group, mayLack);
        const givenUp = {
            request: this.hasGivenUpRequest(request),
            starts: setbacks.hasGivenUp("commands"),
            setUp: setbacks.hasGivenUp("setUps"),
            program: setbacks.hasGivenUp("dependents") || program.hasLeftOut(commands),
        };
        return endOfWork({ group, phase: request?.phase, commands, mayLack, givenUp });
    }

    /** With `--destroy`, a TPU that was given up on is still owed its end. */
    private isAtEnd(request: RequestStanding | undefined, end: WorkEnd | undefined): boolean {
        const { setbacks, giveBack, changes } = this.parts;
        const { destroy, hasEnd, untilDone } = this.settings;
        if (giveBack.isReleased || setbacks.hasGivenUp("destroy")) return true;
        const { isUnreadable } = changes;
        if (destroy && (hasEnd || this.finish.aborted || (untilDone && !isUnreadable))) return false;
        return untilDone ? !!end || isUnreadable : this.hasGivenUpRequest(request);
    }
}
