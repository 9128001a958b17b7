/**
 * The loop of `keep`. Each round looks at every TPU, and lets each TPU's `Care` say what it needs. Pulumi does one task
 * at a time, as the stack has one lock, and the rounds go on meanwhile.
 */
import { pause, unlessAborted } from "../../client/limits";
import { nameIn, typeIn } from "../../schema/urns";
import { find, isCommand, isTpu, namesIn, tpuNamed, tpusIn } from "../../stack/graph";
import { Care, type Need } from "./care";
import { destroy } from "./destroy";
import { heal, previewMissing, refresh } from "./heal";
import { Jobs } from "./jobs";
import { commandsOn, groupOf, isCutShort, jobsOn, modifiedMs, tpusBehind } from "./state";
import { record, type Member, type Task } from "./task";
import type { Resource, Snapshot, World } from "./world";

const POLL_MS = 15_000;
/** The state is read again this often, for what others have changed, and always before `keep` acts. */
const READ_EVERY_MS = 120_000;
/** A step that has run for this long makes way for another TPU that needs the lock. */
const TURN_MS = 60_000;
/** At an end with `--destroy`, a dependent's step that is running gets this long to finish. */
const GRACE_MS = 120_000;

const WORK: Record<Need, (task: Task) => Promise<void>> = {
    destroy,
    replace: heal,
    requeue: heal,
    resume: heal,
    check: heal,
    refresh,
    restart: refresh,
};

export interface Settings {
    only?: string[];
    destroy?: boolean;
    untilDone?: boolean;
    /** `--for` or `--until` is given. */
    hasEnd?: boolean;
    replaceUnhealthyMs?: number;
}

export interface Endings {
    /** The end that `--for` or `--until` asks for. */
    finish: AbortSignal;
    /** A signal that comes before that end. */
    interrupt: AbortSignal;
    /** A signal that comes after either. */
    callOff: AbortSignal;
}

interface Active {
    task: Task;

    makeWay: AbortController;
    done: Promise<void>;
    isDone: boolean;
}

export class Keeper {
    private readonly cares = new Map<Care, Jobs | undefined>();
    private readonly stop: AbortSignal;
    private readonly force = new AbortController();
    private only?: string[];
    private readMs = Date.now();
    private isUnread = false;
    private active?: Active;
    private hasFailed = false;
    /** Ends the sleep between two rounds. */
    private wake = (): void => undefined;

    constructor(
        private readonly world: World,
        private state: Snapshot,
        private readonly settings: Settings,
        private readonly endings: Endings,
    ) {
        this.stop = AbortSignal.any([endings.finish, endings.interrupt]);
        endings.callOff.addEventListener("abort", () => this.force.abort());
    }

    private get all(): Care[] {
        return [...this.cares.keys()];
    }

    private get resources(): Resource[] {
        return this.state.resources;
    }

    /** Throws if the settings do not fit the stack. It changes nothing. */
    async open(): Promise<void> {
        const { resources, settings } = this;
        if (tpusIn(resources).length === 0) throw new Error("The stack has no TPU. Run `pulumi up` first.");
        this.only = settings.only?.map((name) => tpuNamed(resources, name));
        const tpus = [...new Set(this.only ?? tpusIn(resources))];
        const others = tpus.flatMap((urn) => tpusBehind(resources, urn)).filter((urn) => !tpus.includes(urn));
        if (settings.destroy && others.length > 0)
            throw new Error(
                `--destroy would also destroy ${namesIn(others)}, as a dependent. Add that TPU with another --only.`,
            );
        await this.adopt(tpus);
        for (const care of settings.untilDone ? this.all : []) {
            if (jobsOn(resources, care.urn).length > 0) continue;
            const missing = care.mayLack ? await previewMissing(this.taskFor([], this.stop), [care]) : undefined;
            if (this.stop.aborted) return;
            if (missing?.errors[0]) throw new Error(`The program's preview failed: ${missing.errors[0].message}`);
            if (missing?.steps.some((step) => isCommand(step) && step.new?.inputs?.detach)) continue;
            throw new Error(
                `--until-done waits for a tpu.Command with \`detach: true\`, and ${nameIn(care.urn)} has none. ` +
                    "Add such a Command and run `pulumi up`, or name the other TPUs with --only.",
            );
        }
    }

    /** Gives the exit code. */
    async run(): Promise<number> {
        const { world, settings, endings } = this;
        world.emit("started", `Keeping ${namesIn(this.all.map(({ urn }) => urn))}.`);
        await this.warnOfArchives();
        await this.loop(this.stop, () => this.isAtEnd());
        const grace = settings.destroy ? setTimeout(() => this.force.abort(), GRACE_MS * world.pollScale) : undefined;
        await this.active?.done;
        clearTimeout(grace);
        if (settings.destroy && this.stop.aborted) await this.destroyAtEnd();

        const hasFailed = this.hasFailed || this.all.some((care) => care.hasFailed || care.mustDestroy);
        const names = (holds: (care: Care) => boolean): string => namesIn(this.all.filter(holds).map(({ urn }) => urn));
        const [undestroyed, waiting] = [
            names((it) => it.mustDestroy),
            names((it) => !it.mustDestroy && this.isWaiting(it)),
        ];
        const why = this.all.length === 0 ? "No TPU is left to keep" : "There is nothing more to do";
        const sentences = [
            `${this.stop.aborted ? String((endings.finish.aborted ? endings.finish : endings.interrupt).reason) : why}.`,
            undestroyed &&
                `The destroy of ${undestroyed} did not finish, so it may still be billed. Run \`pulumi destroy\`.`,
            waiting &&
                `The recovery of ${waiting} is unfinished. A queued request keeps its place, and is billed once granted. Run \`keep\` or \`pulumi up\` to go on waiting.`,
            hasFailed && "Something failed: see the earlier events.",
        ];
        world.emit("ended", sentences.filter(Boolean).join(" "));
        return hasFailed ? 1 : 0;
    }

    private async adopt(tpus: string[]): Promise<void> {
        const { world, resources, settings } = this;
        if (tpus.length === 0) return;
        const lastWrites = tpus.map((urn) => Math.max(...groupOf(resources, urn).map(modifiedMs)));
        const complete = await world.stack.succeededAt(lastWrites);
        for (const [index, urn] of tpus.entries()) {
            const care = new Care(world, urn, resources, settings.replaceUnhealthyMs);
            care.mayLack = !complete[index];
            this.cares.set(care, settings.untilDone ? new Jobs(world, care) : undefined);
        }
    }

    private async warnOfArchives(): Promise<void> {
        for (const care of this.all) {
            for (const command of commandsOn(this.resources, care.urn)) {
                if (!(await this.world.isArchiveLost(command).catch(() => true))) continue;
                care.emit(
                    "started",
                    `The files of ${nameIn(command.urn)} have changed since \`pulumi up\` sent them, and their archive is ` +
                        "not on this machine, so the command cannot be started again. Run `keep` where `up` ran, or " +
                        "restore the files, or run `pulumi up` here.",
                );
            }
        }
    }

    /** With `--destroy`, a TPU that was given up on is still owed its end. */
    private isAtEnd(): boolean {
        const { destroy, hasEnd, untilDone } = this.settings;
        const isOwedEnd = (care: Care): boolean =>
            care.mustDestroy ? !care.isAbandoned : Boolean(destroy && (hasEnd || untilDone));
        return this.all.every((care) => (care.isOver || care.isAbandoned) && !isOwedEnd(care));
    }

    private isWaiting(care: Care): boolean {
        const tpu = find(this.resources, care.urn);
        const phase = care.report?.phase;
        return (
            !care.isOver && !care.isAbandoned && (phase === "lost" || (phase === "queued" && !!tpu && isCutShort(tpu)))
        );
    }

    /** After a signal, only a TPU that is still waiting for its heal is destroyed. */
    private async destroyAtEnd(): Promise<void> {
        const { finish, callOff } = this.endings;
        this.active = undefined;
        if (!callOff.aborted) await this.read();
        if (!finish.aborted) await unlessAborted(this.look(), callOff).catch(() => undefined);
        const wanted = this.all.filter((care) => finish.aborted || care.mustDestroy || this.isWaiting(care));
        for (const care of wanted) {
            const spared = tpusBehind(this.resources, care.urn).filter((urn) => !wanted.some((it) => it.urn === urn));
            if (spared.length === 0) care.condemn();
            else if (finish.aborted)
                care.giveUp(
                    `The TPU is not destroyed, as ${namesIn(spared)} depends on it. It may still be billed: run \`pulumi destroy\`.`,
                );
        }
        await this.loop(callOff, () => this.all.every((care) => !care.mustDestroy || care.isAbandoned), true);
        await (this.active as Active | undefined)?.done;
        if (callOff.aborted && this.all.some((care) => care.mustDestroy)) await this.read();
    }

    private async loop(until: AbortSignal, isAtEnd: () => boolean, isEnding = false): Promise<void> {
        while (!until.aborted) {
            const isFresh = await this.observe(until, isEnding);
            if (until.aborted) return;
            if (!this.active && isAtEnd()) return;
            if (isFresh || this.active) this.act(until, isEnding);
            const retryMs = Math.min(...this.all.map((care) => care.retryMs)) - Date.now();
            const woken = new AbortController();
            const wake = (): void => woken.abort();
            if (this.active?.isDone) continue;
            until.addEventListener("abort", wake);
            this.wake = wake;
            await pause(Math.min(POLL_MS * this.world.pollScale, retryMs), woken.signal).catch(() => undefined);
            until.removeEventListener("abort", wake);
        }
    }

    /** Whether it worked. The watch outlasts an outage of the backend. */
    private async read(): Promise<boolean> {
        try {
            this.state = await this.world.stack.read();
        } catch (error) {
            const isNews = !this.isUnread && !(this.stop.aborted && !this.settings.destroy);
            if (isNews) this.world.emit("retrying", `Could not read the stack's state. ${(error as Error).message}`);
            this.isUnread = true;
            return false;
        }
        [this.readMs, this.isUnread] = [Date.now(), false];
        const { resources } = this;
        for (const care of this.all.filter((care) => !this.isBusy(care) && !find(resources, care.urn))) {
            if (tpusIn(resources).includes(care.urn) && (care.mayBeAlone || care.mustDestroy)) continue;
            this.cares.delete(care);
            this.hasFailed ||= care.hasFailed;
            const hasOutputs = resources.some(
                ({ urn, outputs = {} }) => typeIn(urn) === "pulumi:pulumi:Stack" && Object.keys(outputs).length > 0,
            );
            const stale = hasOutputs ? " The stack's outputs are stale: they may still show its addresses." : "";
            care.emit(
                "destroyed",
                care.mustDestroy ? `Destroyed.${stale}` : "Someone else has taken the TPU out of the stack.",
            );
        }
        const isNew = ({ urn }: Resource): boolean =>
            (this.only?.includes(urn) ?? true) && !this.all.some((care) => care.urn === urn);
        await this.adopt(resources.filter((it) => isTpu(it) && !it.delete && isNew(it)).map(({ urn }) => urn));
        return true;
    }

    /** All at once, so that the TPUs of a zone share its lists. */
    private async look(): Promise<void> {
        const watched = this.all.filter((care) => !care.isOver && !care.mustDestroy);
        await Promise.all(watched.map((care) => care.look(this.resources)));
    }

    private isBusy(care: Care): boolean {
        return this.active?.task.members.some((member) => member.care === care) ?? false;
    }

    /** Gives whether the state was read in this round. Nothing is done on an older one. */
    private async observe(until: AbortSignal, isEnding: boolean): Promise<boolean> {
        const look = (): Promise<void> | undefined =>
            isEnding ? undefined : unlessAborted(this.look(), until).catch(() => undefined);
        const isStale =
            this.active?.isDone || this.isUnread || Date.now() >= this.readMs + READ_EVERY_MS * this.world.pollScale;
        if (this.active?.isDone) this.active = undefined;
        let isFresh = isStale && (await this.read());
        const phases = new Map(this.all.map((care) => [care, care.report?.phase]));
        await look();
        // Someone else may have replaced or removed the TPU since the last read.
        const hasNews = (care: Care): boolean =>
            care.report?.phase !== phases.get(care) || (!this.active && care.due(this.resources) !== undefined);
        if (!isStale && !until.aborted && this.all.some(hasNews) && (isFresh = await this.read())) await look();
        if (until.aborted) return false;

        for (const [care, jobs] of this.cares) {
            const isBusy = this.isBusy(care) || this.isUnread;
            care.digest(this.resources, isBusy);
            if (!isEnding && !isBusy && !care.isOver) jobs?.follow(this.resources);
        }
        const isOver = (urn: string): boolean => this.all.some((care) => care.urn === urn && care.isOver);
        for (const care of this.settings.destroy ? this.all : [])
            if (care.isOver && tpusBehind(this.resources, care.urn).every(isOver)) care.condemn();
        return isFresh;
    }

    private act(cancel: AbortSignal, isEnding: boolean): void {
        const { active, world, resources } = this;
        const due = this.all.flatMap((care): Member | [] => {
            const need = care.due(resources);
            return need && (!isEnding || need === "destroy") ? { care, need, createTime: care.report?.createTime } : [];
        });
        if (active) {
            const { running } = active.task;
            const isWaitingForLock = ({ care, need }: Member): boolean =>
                (need !== "check" || care.report?.phase === "ready") &&
                !(this.isBusy(care) && [...running.keys()].some((urn) => care.known.has(urn)));
            const isOverTime = Date.now() >= Math.min(...running.values()) + TURN_MS * world.pollScale;
            if (isOverTime && due.some(isWaitingForLock)) active.makeWay.abort();
            return;
        }
        // A TPU that fails for no known reason goes last and by itself, so that it holds up no other.
        const sound = due.filter(({ care }) => care.doubts === 0);
        const [first] = sound.length > 0 ? sound : due;
        if (!first) return;
        const work = WORK[first.need];
        const members = sound.length > 0 ? sound.filter(({ need }) => WORK[need] === work) : [first];
        const makeWay = new AbortController();
        const task = this.taskFor(members, work === destroy ? this.endings.callOff : cancel, makeWay.signal);
        const done = work(task)
            .catch(({ message }: Error) => members.forEach((it) => record(it, { outlook: "passing", message })))
            .finally(() => {
                started.isDone = true;
                this.wake();
            });
        const started: Active = (this.active = { task, makeWay, done, isDone: false });
    }

    private taskFor(members: Member[], cancel: AbortSignal, makeWay = cancel): Task {
        const waiting: Task["waiting"] = new Map();
        for (const { urn } of this.resources.filter((it) => isTpu(it) && isCutShort(it))) waiting.set(urn, new Set());
        for (const { urn, report, owed } of this.all)
            if (waiting.has(urn) || report?.phase === "lost") waiting.set(urn, owed);
        const force = cancel === this.stop ? this.force.signal : new AbortController().signal;
        return { ...this.state, world: this.world, members, waiting, running: new Map(), makeWay, cancel, force };
    }
}
