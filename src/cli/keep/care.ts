/**
 * The care of one TPU: what it needs next, and what is said about it. What it needs follows from the state and from
 * Google. The fields here only spare a preview, a repeated event or a hasty retry, so a restart may lose them all.
 */
import prettyMs from "pretty-ms";
import { Failure, isTransient } from "../../client/failure";
import type { TpuReport } from "../../provider/request/report/inspect";
import { nameIn } from "../../schema/urns";
import { find, targetsFor } from "../../stack/graph";
import { backOffMs, DOUBTFUL_TRIES, troubleOf, type Trouble } from "./outlook";
import { stampOf } from "./state";
import type { EventName, Resource, World } from "./world";

/** Beside the report's: `"check"` asks a preview what the dependents need, and `"restart"` marks lost jobs as lost. */
export type Need = NonNullable<TpuReport["need"]> | "check" | "restart" | "destroy";

/** A delay or a give-up holds for needs of one sort. So a grant never waits because a submission has failed. */
const SORTS: Record<Need, string> = {
    replace: "submit",
    requeue: "submit",
    resume: "finish",
    refresh: "finish",
    check: "finish",
    restart: "restart",
    destroy: "destroy",
};

/** One denied read may be a blip in Google's IAM. */
const MOST_DENIALS = 3;

const PROTECTED =
    "The TPU has the option `protect`, so Pulumi cannot delete it. Take the option out, and run `pulumi up`.";
const STUCK: Trouble = {
    outlook: "doubtful",
    message: "Pulumi reported success, but the TPU still needs the same step.",
};

const NO_REQUEST: TpuReport = {
    text: "The stack holds no request for this TPU.",
    phase: "lost",
    need: "replace",
    ran: false,
    createTime: "",
    maintenance: [],
};

const EVENTS: Partial<Record<TpuReport["phase"], EventName>> = {
    queued: "queued",
    unhealthy: "unhealthy",
    lost: "lost",
    finished: "done",
    taken: "gave-up",
};

/** Rejects with a `Failure` if Google cannot be read. */
export async function reportOn(world: World, resources: Resource[], urn: string, fresh = false): Promise<TpuReport> {
    const { outputs, pendingReplacement } = find(resources, urn) ?? {};
    return outputs && !pendingReplacement ? world.inspect(outputs, fresh) : NO_REQUEST;
}

export class Care {
    /** Undefined while Google cannot be read. */
    report?: TpuReport;
    /** The stamp of the state for which the dependents are known to need nothing. */
    checked?: string;
    /** A preview has looked for edits. */
    surveyed = false;
    /** The last `up` that wrote its resources did not succeed, so the program may have dependents that the state lacks. */
    mayLack = false;
    /** Dependents that the state lacks, and that a heal must create. One that is added to the program later is an edit. */
    readonly owed = new Set<string>();
    /** Its own resources, and its dependents. */
    known: Set<string>;
    /** Its claim alone in the state is an unfinished create. Otherwise that is somebody's delete. */
    mayBeAlone: boolean;
    /** A run of ours may have submitted a request for it. */
    wasSubmitted = false;
    /** Its work is over, and it is no longer healed. */
    isOver = false;
    mustDestroy = false;
    /** The detached Commands that a worker has lost. */
    lostJobs: string[] = [];
    /** Failures in a row that nothing explains. */
    doubts = 0;
    /** `keep` has given up on it at some time. */
    hasFailed = false;

    private failures = 0;
    private denials = 0;
    private tried?: { need: Need; createTime?: string; trouble?: Trouble };
    /** Nothing of this sort is tried until then. A give-up is a hold for ever, or until someone changes the state. */
    private hold?: { sort: string; untilMs: number; stamp: string };
    private unhealthySinceMs?: number;
    private announced?: Pick<TpuReport, "phase" | "createTime">;
    private lastEvent?: EventName;
    private maintenance: string[] = [];

    constructor(
        private readonly world: World,
        readonly urn: string,
        resources: Resource[],
        private readonly replaceUnhealthyMs = Infinity,
    ) {
        this.mayBeAlone = !find(resources, urn);
        this.known = new Set(targetsFor(resources, [urn]));
    }

    emit(event: EventName, message: string): void {
        this.world.emit(event, message, nameIn(this.urn));
    }

    private say(event: EventName, message: string): void {
        this.lastEvent = event;
        this.hasFailed ||= event === "gave-up";
        this.emit(event, message);
    }

    giveUp(message: string): void {
        this.say("gave-up", message);
    }

    owe(urns: string[]): void {
        for (const urn of urns) [this.owed, this.known].forEach((set) => set.add(urn));
    }

    /** From now on its only need is to be destroyed, whatever has failed before. */
    condemn(): void {
        if (this.mustDestroy) return;
        this.mustDestroy = true;
        [this.hold, this.tried, this.failures, this.doubts] = [undefined, undefined, 0, 0];
    }

    get isAbandoned(): boolean {
        if (this.mustDestroy) return this.hold?.untilMs === Infinity;
        return this.hold?.untilMs === Infinity || this.denials >= MOST_DENIALS || this.report?.phase === "taken";
    }

    /** A failed read says nothing of the TPU. */
    async look(resources: Resource[]): Promise<void> {
        try {
            this.report = await reportOn(this.world, resources, this.urn);
            this.denials = 0;
        } catch (error) {
            const wasRead = this.report !== undefined || !this.lastEvent;
            const { message } = error as Error;
            this.report = undefined;
            if (isTransient(error) || !(error instanceof Failure)) this.denials = 0;
            else if (++this.denials === MOST_DENIALS) return this.giveUp(message);
            if (wasRead) this.say("retrying", message);
        }
    }

    get isOverdue(): boolean {
        return Date.now() - (this.unhealthySinceMs ?? Infinity) >= this.replaceUnhealthyMs;
    }

    need(resources: Resource[]): Need | undefined {
        const { report } = this;
        if (this.mustDestroy) return "destroy";
        if (this.isOver || !report || report.phase === "taken") return undefined;
        if (report.phase === "unhealthy" && this.isOverdue) return "replace";
        if (report.need) return report.need;
        if (report.phase === "finished") return undefined;
        if (report.phase !== "ready") return this.surveyed ? undefined : "check";
        if (this.checked !== stampOf(resources, this.urn)) return "check";
        return this.lostJobs.length > 0 ? "restart" : undefined;
    }

    /** The need, unless it has to wait. */
    due(resources: Resource[]): Need | undefined {
        const need = this.need(resources);
        return need && !(this.hold?.sort === SORTS[need] && Date.now() < this.hold.untilMs) ? need : undefined;
    }

    get retryMs(): number {
        return this.hold && this.hold.untilMs > Date.now() ? this.hold.untilMs : Infinity;
    }

    /** Notes how a step ended. It is judged after the next look, which shows whether the TPU died under it. */
    record(need: Need, createTime: string | undefined, trouble?: Trouble): void {
        this.tried = { need, createTime, trouble };
    }

    /** Takes in the last look. `isBusy`: Pulumi is at work on this TPU. */
    digest(resources: Resource[], isBusy: boolean): void {
        const { report } = this;
        this.known = new Set([...targetsFor(resources, [this.urn]), ...this.owed]);
        if (report?.phase === "unhealthy") this.unhealthySinceMs ??= Date.now();
        else if (report) this.unhealthySinceMs = undefined;
        if (report && !this.isOver && !this.mustDestroy) this.announce(report);
        if (isBusy || !(report ?? this.mustDestroy)) return;

        const [need, stamp] = [this.need(resources), stampOf(resources, this.urn)];
        if (find(resources, this.urn)) this.mayBeAlone = false;
        for (const urn of this.owed) if (find(resources, urn)) this.owed.delete(urn);
        const isNewCase = !need || SORTS[need] !== this.hold?.sort;
        if (this.hold?.untilMs === Infinity && (isNewCase || stamp !== this.hold.stamp))
            [this.hold, this.doubts] = [undefined, 0];
        const hopeless = find(resources, this.urn)?.protect ? PROTECTED : need === "replace" && report?.hopeless;
        if ((need === "replace" || need === "destroy") && hopeless && this.hold?.untilMs !== Infinity)
            this.tried = { need, createTime: report?.createTime, trouble: { outlook: "lasting", message: hopeless } };
        this.judge(need, stamp);
        if (need || report?.phase !== "ready" || this.isOver) return;
        [this.hold, this.failures, this.doubts] = [undefined, 0, 0];
        if (this.lastEvent !== "started" && this.lastEvent !== "recovered") this.say("recovered", report.text);
    }

    private announce({ phase, text, ran, createTime, maintenance }: TpuReport): void {
        const last = this.announced;
        const event = EVENTS[phase] ?? (this.lastEvent ? undefined : "started");
        if (event && (phase !== last?.phase || (ran && createTime !== last.createTime))) this.say(event, text);
        this.announced = { phase, createTime };
        for (const notice of maintenance) if (!this.maintenance.includes(notice)) this.emit("maintenance", notice);
        this.maintenance = maintenance;
    }

    private judge(need: Need | undefined, stamp: string): void {
        const { tried, report } = this;
        // A request that was left in the queue can still be refused there.
        if (!tried || (!need && !tried.trouble && report?.phase === "queued")) return;
        this.tried = undefined;
        if (!need) return;
        // A set-up command fails when its TPU is preempted under it, which says nothing of the command.
        const isSameRequest = tried.createTime === report?.createTime;
        if (need === "replace" && report?.ran && (tried.need !== "replace" || !isSameRequest)) {
            [this.failures, this.doubts] = [0, 0];
            return;
        }
        const isSameWork = SORTS[need] === SORTS[tried.need] || need === "check";
        const refusal = SORTS[need] === SORTS.replace && report?.failure && troubleOf([report.failure]);
        const isStuck = need === tried.need && need !== "check" && isSameRequest;
        const trouble = (isSameWork && tried.trouble) || refusal || (isStuck && STUCK);
        if (!trouble) return;
        // A race goes on while it has a candidate or a fallback.
        const outlook = need === "requeue" && trouble === refusal ? "passing" : trouble.outlook;

        this.doubts = outlook === "doubtful" ? this.doubts + 1 : 0;
        if (outlook === "lasting" || this.doubts >= DOUBTFUL_TRIES) {
            this.hold = { sort: SORTS[need], untilMs: Infinity, stamp };
            const why =
                outlook === "lasting"
                    ? "Another try would not help."
                    : `The step failed ${this.doubts} times in a row.`;
            const left =
                need === "destroy" ? "The TPU is not destroyed, and may still be billed. Run `pulumi destroy`. " : "";
            return this.giveUp(`${left}${why} ${trouble.message}`);
        }
        const delayMs = Math.round(backOffMs(++this.failures) * this.world.pollScale);
        this.hold = { sort: SORTS[need], untilMs: Date.now() + delayMs, stamp };
        this.say("retrying", `The next try is in ${prettyMs(delayMs)}. ${trouble.message}`);
    }
}
