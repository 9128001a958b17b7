/**
 * The loop of one TPU: observe, look the next step up in the table, take it. Each decision follows from the state, Google and
 * the workers. What is remembered here only spares a call, a repeated event or a hasty try.
 */
import { pause, within } from "../../client/limits";
import { find } from "../../stack/graph";
import { Announcer } from "./announcer";
import { ArchiveWatch } from "./archiveWatch";
import { GiveBack } from "./giveBack";
import { HealthWatch } from "./health";
import { nextStep, SUBJECTS, type Facts, type StepName } from "./next";
import { hasDelivered } from "./observe/needs";
import { commandsInTheWay, renewableDependents, startableCommands, stateToStore } from "./observe/order";
import type { RequestStanding } from "./observe/request";
import { ProgramTurns } from "./programTurns";
import type { QuotaTurns } from "./quota";
import { retryClassOf } from "./retries";
import { STEPS, type Actors, type Round } from "./round";
import { Setbacks } from "./setbacks";
import type { Endings, Settings } from "./settings";
import type { SharedStack } from "./sharedStack";
import { groupOf, hasStackOutputs, type Group } from "./state/group";
import { notesIn, stateVersion } from "./state/notes";
import { toolsFor } from "./steps/tools";
import { areAllJobsFinal, endByVerdicts, endOfWork, workVersion, type WorkEnd } from "./work";
import type { World } from "./world";

const ROUND_MS = 15_000;
/** After a step, the next round comes at once, unless steps keep changing nothing. */
const QUICK_ROUNDS = 10;
/** One denied read may be a blip in Google's IAM. */
const MOST_DENIALS = 3;

export interface Shared {
    world: World;
    stack: SharedStack;
    quota: QuotaTurns;
    settings: Settings;
    endings: Endings;
    /** Makes a run of Pulumi leave the steps that are running. */
    force: AbortSignal;
    isDestroyDue(urn: string): boolean;
    /** Told whenever `isIdle` may have changed. */
    onRound(): void;
}

export class TpuController {
    readonly announcer: Announcer;
    readonly giveBack: GiveBack;
    /** The last look at Google. */
    request?: RequestStanding;
    /** There is nothing more that `keep` will do for the TPU, unless someone changes the state. */
    isIdle = false;
    private readonly actors: Actors;
    private readonly setbacks: Setbacks;
    private readonly health: HealthWatch;
    private readonly archives: ArchiveWatch;
    private seen = { version: "", work: "", nodes: "", refusal: "", denials: 0 };

    constructor(
        readonly urn: string,
        private readonly shared: Shared,
        failedUp?: string,
    ) {
        const { world, quota, settings, endings } = shared;
        this.announcer = new Announcer(world, urn);
        const tools = toolsFor(urn, this.announcer, shared);
        this.actors = { tools, quota, program: new ProgramTurns(tools, failedUp) };
        this.setbacks = new Setbacks(this.announcer, world.pollScale);
        this.health = new HealthWatch(settings.replaceUnhealthyMs, world.pollScale);
        this.archives = new ArchiveWatch(world, this.announcer);
        const destroyTools = { ...tools, force: endings.callOff };
        this.giveBack = new GiveBack(destroyTools, this.announcer, settings, endings.finish, (other) =>
            shared.isDestroyDue(other),
        );
    }

    get group(): Group {
        return groupOf(this.shared.stack.snapshot, this.urn);
    }

    /** Ends when the TPU has left the state, which it gives, or when `over` aborts. */
    async run(over: AbortSignal): Promise<boolean> {
        const { finish } = this.shared.endings;
        let [quickRounds, wasDue] = [0, false];
        while (!over.aborted && !this.hasLeftState()) {
            // `--for` and `--until` cut a round short, and the next one destroys.
            const stop = finish.aborted ? over : AbortSignal.any([over, finish]);
            const step = await this.round(stop);
            wasDue = step === "destroy" || this.giveBack.isDue(this.group);
            this.shared.onRound();
            quickRounds = step === "wait" ? 0 : quickRounds + 1;
            if (quickRounds === 0 || quickRounds > QUICK_ROUNDS) await this.sleep(stop);
        }
        if (!this.hasLeftState()) return false;
        const stale = hasStackOutputs(this.group.snapshot)
            ? " The stack's outputs are stale: they may still show its addresses."
            : "";
        const isOurs = wasDue || this.shared.endings.finish.aborted;
        this.announcer.emit(
            "destroyed",
            isOurs ? `Destroyed.${stale}` : "Someone else has taken the TPU out of the stack.",
        );
        this.shared.quota.noteRelease();
        return true;
    }

    /** A claim that has outlived its TPU is somebody's delete, unless a create is under way or it is ours to destroy. */
    private hasLeftState(): boolean {
        const { claim, snapshot } = this.group;
        if (find(snapshot.resources, this.urn)) return false;
        const isWanted =
            snapshot.pending.some(({ resource }) => resource.urn === this.urn) ||
            this.setbacks.unexplainedFailures("destroy") > 0;
        return !claim || (this.giveBack.hadTpu && !isWanted);
    }

    /** Rounds end on a common grid, so that the TPUs of a zone share its lists. */
    private sleep(stop: AbortSignal): Promise<void> {
        const roundMs = ROUND_MS * this.shared.world.pollScale;
        const wakeMs = Math.min(
            (Math.floor(Date.now() / roundMs + 0.1) + 1) * roundMs,
            this.setbacks.held.includes("request") ? Infinity : (this.request?.lookAgainMs ?? Infinity),
            this.actors.tools.commandWatch.askAgainMs,
            this.setbacks.nextTryMs,
            this.giveBack.dueMs,
        );
        return pause(Math.max(wakeMs - Date.now(), roundMs / 100), stop).catch(() => undefined);
    }

    private async round(stop: AbortSignal): Promise<StepName> {
        const { tools } = this.actors;
        let { group } = this;
        let request = group.tpu && (await tools.requestWatch.look(group.tpu));
        // Somebody's `up` or `destroy` may be the cause of bad news.
        if (request?.phase !== this.request?.phase && (request?.phase === "lost" || request?.phase === "taken")) {
            await tools.stack.read().catch(() => undefined);
            if (this.hasLeftState()) return "advance";
            const isSame =
                this.group.tpu && group.tpu && stateVersion(this.group.tpu.outputs) === stateVersion(group.tpu.outputs);
            group = this.group;
            if (!isSame) request = group.tpu && (await tools.requestWatch.look(group.tpu));
        }
        this.request = request;
        this.noteChanges(group, request);
        if (stop.aborted) return "wait";

        return this.whileWatching(stop, async (signal) => {
            const { round, facts } = await this.observe(group, request, signal);
            const step = signal.aborted ? "wait" : nextStep(facts);
            if (step !== "wait") await this.take(step, round);
            else if (request?.phase === "ready" && !signal.aborted && this.isWell(round)) this.announcer.well(request);
            return step;
        });
    }

    /** Workers and the program may take long, and the TPU may be lost meanwhile. */
    private async whileWatching<T>(stop: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
        const { world } = this.shared;
        const [lost, done] = [new AbortController(), new AbortController()];
        const watch = async (): Promise<void> => {
            while (this.request?.phase === "ready" && !lost.signal.aborted) {
                await pause(ROUND_MS * world.pollScale, done.signal);
                const { tpu } = this.group;
                if (tpu && (await this.actors.tools.requestWatch.hasDied(tpu))) lost.abort();
            }
        };
        const watching = watch().catch(() => undefined);
        return within({ signal: stop }, (stopped) => work(AbortSignal.any([stopped, lost.signal]))).finally(() => {
            done.abort();
            return watching;
        });
    }

    /** Forgets the setbacks that no longer apply, and counts a refusal or a denied read as one. */
    private noteChanges(group: Group, request?: RequestStanding): void {
        const { seen, setbacks } = this;
        const outputs = group.tpu?.outputs;
        const version = outputs ? stateVersion(outputs) : "";
        const nodes = JSON.stringify([
            outputs?.createTime,
            (outputs?.nodes as { id: string }[] | undefined)?.map(({ id }) => id),
        ]);
        const isOthersWrite = seen.version !== "" && version !== seen.version && !notesIn(outputs).write;
        if (isOthersWrite || request?.phase === "ready") setbacks.clear("request");
        if (isOthersWrite || nodes !== seen.nodes || workVersion(group) !== seen.work)
            setbacks.clear("commands", "setUps", "dependents");
        if (isOthersWrite || nodes !== seen.nodes) this.actors.program.reset(isOthersWrite);
        if (version !== seen.version && seen.version === "") setbacks.clear("request");

        const failure = request?.failure;
        if (request?.phase === "refused" && failure && seen.refusal !== version) setbacks.add("request", failure);
        const isDenied = request?.phase === "unread" && retryClassOf(failure) !== "passing";
        const denials = isDenied ? seen.denials + 1 : 0;
        if (denials === MOST_DENIALS) this.announcer.emit("gave-up", request?.text ?? "");
        const refusal = request?.phase === "refused" ? version : "";
        this.seen = { version, work: workVersion(group), nodes, refusal, denials };
    }

    private async observe(
        group: Group,
        request: RequestStanding | undefined,
        signal: AbortSignal,
    ): Promise<{ round: Round; facts: Facts }> {
        const { actors, announcer, setbacks, shared } = this;
        const { tools, program, quota } = actors;
        const isEnding = shared.endings.finish.aborted;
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
            areAllJobsFinal(group, program.mayLack(group)) ||
            (!!shared.settings.untilDone && end?.endedMs !== undefined);
        if (request && !isEnding && !isWorkOver && !this.giveBack.isDue(group)) announcer.request(request);
        if (!signal.aborted) for (const command of commands) announcer.command(command);
        if (end) announcer.workEnd(workVersion(group), end);
        this.giveBack.noteWork(group, shared.settings.untilDone ? end : undefined);
        const isDue = this.giveBack.isDue(group);
        const isSaving = !!request && (await tools.evidence.secure(group, request, isDue, signal));
        this.isIdle = this.isAtEnd(end) && !isSaving;
        if (isAlive) await this.archives.secure(group, commands, request, signal);

        const isSilent = (): Promise<boolean> => tools.commandWatch.isSilent(group, request as RequestStanding, signal);
        const facts: Facts = {
            ...{ request, commands, isWorkOver, held: setbacks.held, startable: startable.length },
            destroy: this.giveBack.isReleased || (isSaving && isDue) ? "blocked" : this.giveBack.standing(group),
            isOutage: request?.phase === "unread" && this.seen.denials === 0,
            isUnhealthyTooLong: !!request && !isEnding && (await this.health.isUnhealthyTooLong(request, isSilent)),
            isQuotaOpen: quota.isOpen(request?.quota ?? ""),
            mustMakeWay: round.inTheWay.length > 0,
            hasUnstoredStates: commands.some(stateToStore),
            hasRenewableDependents:
                renewable.length > 0 ||
                (program.mayLack(group) && commands.every((it) => hasDelivered(it) || it.need === "program")),
        };
        return { round, facts };
    }

    private get hasGivenUpRequest(): boolean {
        return (
            this.setbacks.hasGivenUp("request") || this.request?.phase === "taken" || this.seen.denials >= MOST_DENIALS
        );
    }

    private endOf({ group, request, commands }: Round): WorkEnd | undefined {
        const { program } = this.actors;
        const mayLack = program.mayLack(group);
        if (!this.shared.settings.untilDone) return endByVerdicts(group, mayLack);
        const givenUp = {
            request: this.hasGivenUpRequest,
            starts: this.setbacks.hasGivenUp("commands"),
            setUp: this.setbacks.hasGivenUp("setUps"),
            program: this.setbacks.hasGivenUp("dependents") || program.hasLeftOut(commands),
        };
        return endOfWork({ group, phase: request?.phase, commands, mayLack, givenUp });
    }

    /** With `--destroy`, a TPU that was given up on is still owed its end. */
    private isAtEnd(end: WorkEnd | undefined): boolean {
        const { destroy, hasEnd, untilDone } = this.shared.settings;
        if (this.giveBack.isReleased || this.setbacks.hasGivenUp("destroy")) return true;
        const isUnreadable = this.seen.denials >= MOST_DENIALS;
        if (destroy && (hasEnd || this.shared.endings.finish.aborted || (untilDone && !isUnreadable))) return false;
        return untilDone ? !!end || isUnreadable : this.hasGivenUpRequest;
    }

    private isWell({ commands, renewable }: Round): boolean {
        return commands.every(hasDelivered) && renewable.length === 0;
    }

    private async take(step: Exclude<StepName, "wait">, round: Round): Promise<void> {
        const subject = SUBJECTS[step];
        try {
            if (step === "destroy") await this.giveBack.take(round.group, this.setbacks.unexplainedFailures(subject));
            else await STEPS[step](this.actors, round);
            if (subject !== "request" && subject !== "destroy") this.setbacks.clear(subject);
        } catch (error) {
            // A set-up fails when its TPU is preempted under it, which says nothing of the set-up.
            if (round.signal.aborted && step !== "destroy") return;
            this.setbacks.add(
                subject,
                error as Error,
                subject !== "state" && (subject !== "destroy" || !round.group.tpu),
            );
        }
    }
}
