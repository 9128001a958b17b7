/** `--destroy` for one TPU: when it is due, and what is tried when Pulumi cannot do it. */
import type { Announcer } from "./announcer";
import type { Settings } from "./settings";
import type { Group } from "./state/group";
import { destroyRefusal, destroyTpu, tpusHitBy } from "./steps/destroy";
import { releaseTpu } from "./steps/request";
import type { Tools } from "./steps/tools";
import { runsIn, type WorkEnd } from "./work";
import { namesOf } from "./world";

/** After this many failures, the dependents are left behind. */
const TRIES_WITH_DEPENDENTS = 3;

export class GiveBack {
    /** Its requests are gone, though the state still has the TPU. */
    isReleased = false;
    /** The state has held the TPU itself, and not only its claim. */
    hadTpu = false;
    /** A destroy that fails halfway has taken the verdicts out of the state. */
    private hasBegun = false;
    private work?: { runs: string[]; dueMs: number };

    /** `isDueElsewhere` asks the same of another TPU. */
    constructor(
        private readonly tools: Tools,
        private readonly announcer: Announcer,
        private readonly settings: Settings,
        private readonly finish: AbortSignal,
        private readonly isDueElsewhere: (urn: string) => boolean,
    ) {}

    noteWork(group: Group, end: WorkEnd | undefined): void {
        this.hadTpu ||= !!group.tpu;
        if (this.hasNewWork(group) || (!end && !this.hasBegun)) this.work = undefined;
        if (!end || this.work) return;
        const holdMs = end.hasSucceeded ? 0 : (this.settings.holdFailedMs ?? 0);
        this.work = { runs: runsIn(group), dueMs: (end.endedMs ?? Date.now()) + holdMs };
        if (this.settings.destroy && this.work.dueMs > Date.now())
            this.tools.world.note(
                `${this.tools.world.nameOf(group.urn)} is held until ${new Date(this.work.dueMs).toISOString()}, for a \`pulumi up\` that mends its work.`,
            );
    }

    get dueMs(): number {
        return this.work && this.work.dueMs > Date.now() ? this.work.dueMs : Infinity;
    }

    /** New work takes the end back. */
    isDue(group: Group): boolean {
        const hasWorkEnded = !!this.work && !this.hasNewWork(group) && Date.now() >= this.work.dueMs;
        return !!this.settings.destroy && (this.finish.aborted || hasWorkEnded);
    }

    standing(group: Group): "due" | "blocked" | undefined {
        if (!this.isDue(group)) return undefined;
        const spared = this.sparedBy(group);
        if (spared.length === 0 || this.finish.aborted) return "due";
        this.announcer.once(
            "destroy",
            spared.join(),
            "retrying",
            `The TPU is not destroyed yet, as that would end the work of ${namesOf(this.tools.world, spared)}.`,
        );
        return "blocked";
    }

    async take(group: Group, failures: number): Promise<void> {
        const refusal = destroyRefusal(group);
        if (refusal) throw refusal;
        this.hasBegun = true;
        if (!group.tpu || (failures < TRIES_WITH_DEPENDENTS && this.sparedBy(group).length === 0))
            return destroyTpu(
                this.tools,
                group,
                { failures, hadTpu: this.hadTpu },
                (locked) => this.isDue(locked) && this.sparedBy(locked).length === 0,
            );

        const message =
            "Pulumi cannot destroy the TPU with its dependents, so its request alone is deleted. Run `pulumi destroy` for the rest.";
        this.announcer.once("destroy", "released", "gave-up", message);
        const standing = await this.tools.requestWatch.releaseStanding(group.tpu);
        this.isReleased = standing === "gone";
        if (standing === "needsDelete") await releaseTpu(this.tools, (locked) => Promise.resolve(this.isDue(locked)));
    }

    private hasNewWork(group: Group): boolean {
        return runsIn(group).some((run) => !this.work?.runs.includes(run));
    }

    private sparedBy(group: Group): string[] {
        return tpusHitBy(group).filter((urn) => !this.isDueElsewhere(urn));
    }
}
