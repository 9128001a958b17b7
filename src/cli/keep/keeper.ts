/** Starts a loop for each TPU, keeps the state fresh for them, and ends when they have nothing more to do. */
import { addAbortListener, setMaxListeners } from "node:events";
import { pause } from "../../client/limits";
import { typeIn } from "../../schema/urns";
import { find, isCommand, isTpu } from "../../stack/graph";
import { TpuController, type Shared } from "./controller";
import { QuotaTurns } from "./quota";
import { keptTpus } from "./refusals";
import type { Endings, Settings } from "./settings";
import { SharedStack } from "./sharedStack";
import { needingProgram } from "./state/sources";
import { namesOf, type Snapshot, type World } from "./world";

/** The state is read again this often, for what others have changed, and always before `keep` acts. */
const READ_EVERY_MS = 120_000;
/** At an end with `--destroy`, a dependent's step that is running gets this long to finish. */
const GRACE_MS = 120_000;

/** Pulumi records nothing of an `up` that was killed, but for the create that it was in. */
const killedUp = ({ resources, pending }: Snapshot): string | undefined =>
    pending.some(({ resource }) => isCommand({ type: typeIn(resource.urn) }) && !find(resources, resource.urn))
        ? "killed"
        : undefined;

export class Keeper {
    private readonly controllers = new Map<string, TpuController>();
    private readonly loops = new Set<Promise<void>>();
    private readonly over = new AbortController();
    private readonly force = new AbortController();
    private readonly shared: Shared;
    private tpus: string[] = [];
    private failedUp?: string;
    private hasFailed = false;
    private crash?: Error;

    constructor(world: World, snapshot: Snapshot, settings: Settings, endings: Endings) {
        this.shared = {
            ...{ world, settings, endings, force: this.force.signal },
            stack: new SharedStack(world, snapshot),
            quota: new QuotaTurns(world.pollScale),
            isDestroyDue: (urn) => [this.controllers.get(urn)].some((it) => it?.giveBack.isDue(it.group)),
            onRound: () => this.review(),
        };
        setMaxListeners(0, this.over.signal, this.force.signal, endings.finish, endings.callOff);
    }

    /** Throws if the settings do not fit the stack. It changes nothing. */
    async open(): Promise<void> {
        const { world, stack, settings, endings } = this.shared;
        this.failedUp = (await world.engine.failedUpTime()) ?? killedUp(stack.snapshot);
        this.tpus = await keptTpus(world, stack.snapshot, settings, this.failedUp !== undefined, endings.interrupt);
    }

    /** Gives the exit code. It rejects if a loop has crashed. */
    async run(): Promise<number> {
        const { world, settings, endings } = this.shared;
        let grace: NodeJS.Timeout | undefined;
        addAbortListener(endings.interrupt, () => this.over.abort());
        addAbortListener(endings.callOff, () => [this.over, this.force].forEach((it) => it.abort()));
        addAbortListener(endings.finish, () => {
            if (!settings.destroy) return this.over.abort();
            grace = setTimeout(() => this.force.abort(), GRACE_MS * world.pollScale);
        });

        world.emit("started", `Keeping ${namesOf(world, this.tpus)}.`);
        for (const urn of this.tpus) this.start(urn, this.failedUp);
        await this.readNowAndThen();
        await Promise.all(this.loops);
        clearTimeout(grace);
        if (this.crash) throw this.crash;

        const all = [...this.controllers.values()];
        const undestroyed = all.filter((it) => it.giveBack.isDue(it.group) && !it.giveBack.isReleased);
        const hasFailed = this.hasFailed || undestroyed.length > 0 || all.some(({ announcer }) => announcer.hasFailed);
        world.emit("ended", this.lastWords(all, hasFailed));
        return hasFailed ? 1 : 0;
    }

    private start(urn: string, failedUp?: string): void {
        const controller = new TpuController(urn, this.shared, failedUp);
        this.controllers.set(urn, controller);
        const needed = needingProgram(controller.group).map((it) => it.urn);
        if (needed.length > 0)
            controller.announcer.emit(
                "started",
                `A heal needs the program for ${namesOf(this.shared.world, needed)}, and leaves out any of them that has been edited.`,
            );
        const loop = controller.run(this.over.signal).then(
            (hasLeftState) => {
                this.hasFailed ||= controller.announcer.hasFailed;
                if (hasLeftState) this.controllers.delete(urn);
                this.loops.delete(loop);
                this.review();
            },
            (error: Error) => {
                this.crash ??= error;
                this.over.abort();
            },
        );
        this.loops.add(loop);
    }

    /** Takes up the TPUs that have come into the state, and ends `keep` if no loop has anything more to do. */
    private review(): void {
        const { stack, settings } = this.shared;
        if (this.over.signal.aborted) return;
        const isNew = (urn: string): boolean =>
            !this.controllers.has(urn) && (!settings.only || this.tpus.includes(urn));
        for (const { urn } of stack.snapshot.resources.filter((it) => isTpu(it) && !it.delete && isNew(it.urn)))
            this.start(urn);
        if ([...this.controllers.values()].every(({ isIdle }) => isIdle)) this.over.abort();
    }

    /** The watch outlasts an outage of the backend. */
    private async readNowAndThen(): Promise<void> {
        const { world, stack } = this.shared;
        const everyMs = READ_EVERY_MS * world.pollScale;
        let isUnread = false;
        while (!this.over.signal.aborted) {
            await pause(isUnread ? everyMs / 4 : stack.readMs + everyMs - Date.now(), this.over.signal).catch(
                () => undefined,
            );
            if (this.over.signal.aborted || Date.now() < stack.readMs + everyMs) continue;
            const error = await stack.read().catch((cause: Error) => cause);
            if (error && !isUnread) world.emit("retrying", `Could not read the stack's state. ${error.message}`);
            isUnread = !!error;
            this.review();
        }
    }

    private lastWords(all: TpuController[], hasFailed: boolean): string {
        const { finish, interrupt } = this.shared.endings;
        const ending = [finish, interrupt].find(({ aborted }) => aborted);
        const namesWith = (...phases: unknown[]): string =>
            namesOf(
                this.shared.world,
                all.filter((it) => !it.giveBack.isReleased && phases.includes(it.request?.phase)).map(({ urn }) => urn),
            );
        const [billed, queued, unknown] = [
            namesWith("ready", "unhealthy"),
            namesWith("queued"),
            namesWith("unread", undefined),
        ];
        const sentences = [
            `${ending ? String(ending.reason) : all.length === 0 ? "No TPU is left to keep" : "There is nothing more to do"}.`,
            billed && `Running, and billed: ${billed}.`,
            queued && `In the queue, and billed once granted: ${queued}.`,
            unknown && `May be billed: ${unknown}.`,
            (billed || queued || unknown) && "Run `keep` to go on, or `pulumi destroy` to stop.",
            hasFailed && "Something failed: see the earlier events.",
        ];
        return sentences.filter(Boolean).join(" ");
    }
}
