/**
 * The loop of one TPU: observe, look the next step up in the table, take it. Each decision follows from the state, Google and
 * the workers. What is remembered here only spares a call, a repeated event or a hasty try.
 */
import { pause, within } from "../../client/limits";
import { find } from "../../stack/graph";
import { Announcer } from "./announcer";
import { Assessor } from "./assessor";
import { ChangeWatch } from "./changes";
import { GiveBack } from "./giveBack";
import { nextStep, SUBJECTS, type StepName } from "./next";
import { hasDelivered } from "./observe/needs";
import type { RequestStanding } from "./observe/request";
import { ProgramTurns } from "./programTurns";
import type { QuotaTurns } from "./quota";
import { STEPS, type Actors, type Round } from "./round";
import { Setbacks } from "./setbacks";
import type { Endings, Settings } from "./settings";
import type { SharedStack } from "./sharedStack";
import { groupOf, hasStackOutputs, type Group } from "./state/group";
import { stateVersion } from "./state/notes";
import { toolsFor } from "./steps/tools";
import type { World } from "./world";

const ROUND_MS = 15_000;
/** After a step, the next round comes at once, unless steps keep changing nothing. */
const QUICK_ROUNDS = 10;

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
    /** As of the last round's assessment. */
    isIdle = false;
    private readonly actors: Actors;
    private readonly setbacks: Setbacks;
    private readonly changes: ChangeWatch;
    private readonly assessor: Assessor;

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
        this.changes = new ChangeWatch(this.setbacks, this.actors.program, this.announcer);
        const destroyTools = { ...tools, force: endings.callOff };
        this.giveBack = new GiveBack(destroyTools, this.announcer, settings, endings.finish, (other) =>
            shared.isDestroyDue(other),
        );
        const { actors, announcer, setbacks, giveBack, changes } = this;
        this.assessor = new Assessor({ actors, announcer, setbacks, giveBack, changes }, settings, endings.finish);
    }

    get group(): Group {
        return groupOf(this.shared.stack.snapshot, this.urn);
    }

    /** Ends when the TPU has left the state, which it gives, or when `over` aborts. */
    async run(over: AbortSignal): Promise<boolean> {
        const { finish } = this.shared.endings;
        // Node keeps a trace of each derived signal for as long as its sources live, so there is one for all rounds.
        const overOrFinish = AbortSignal.any([over, finish]);
        let [quickRounds, wasDue] = [0, false];
        while (!over.aborted && !this.hasLeftState()) {
            // `--for` and `--until` cut a round short, and the next one destroys.
            const stop = finish.aborted ? over : overOrFinish;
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
        this.changes.note(group, request);
        if (stop.aborted) return "wait";

        return this.whileWatching(stop, async (signal) => {
            const { round, facts, isIdle } = await this.assessor.assess(group, request, signal);
            this.isIdle = isIdle;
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
