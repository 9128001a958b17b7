/** For `--until-done`: follows the detached Commands of one TPU. */
import { nameIn } from "../../schema/urns";
import type { Care } from "./care";
import { isCurrent, jobsOn, stampOf } from "./state";
import type { JobReport, Resource, World } from "./world";

const ASK_EVERY_MS = 30_000;
/** A preemption kills a job some time before Google shows it. A failure counts once the TPU has outlived it by this. */
const OUTLIVE_MS = 120_000;
const SILENCE_MS = 600_000;

export class Jobs {
    private answer?: { stamp: string; reports: (JobReport & { urn: string })[] };
    private nextAskMs = 0;
    /** Since when the answers have said the same, for one stamp of the state. */
    private since = { key: "", ms: 0, isSaid: false };

    constructor(
        private readonly world: World,
        private readonly care: Care,
    ) {}

    /** A worker may take long to answer, so no round waits for one. */
    private async ask(jobs: Resource[], stamp: string): Promise<void> {
        this.nextAskMs = Infinity;
        const reports = jobs.map(async (job) => {
            const unknown = ({ message }: Error): JobReport => ({ state: "unknown", text: message });
            const { state, text } = await this.world.inspectJob(job).catch(unknown);
            return { urn: job.urn, state, text: `${nameIn(job.urn)}: ${text}` };
        });
        this.answer = { stamp, reports: await Promise.all(reports) };
        this.nextAskMs = Date.now() + (ASK_EVERY_MS - 1000) * this.world.pollScale;
    }

    /** Sets `isOver` once the work has ended, well or not. */
    follow(resources: Resource[]): void {
        const { care, world } = this;
        const jobs = jobsOn(resources, care.urn);
        const started = jobs.filter((job) => isCurrent(resources, job));
        const phase = care.report?.phase;
        const isAlive = phase !== "lost" && phase !== "taken" && phase !== "finished";
        if (phase === "finished") return this.fail("The TPU ended before its commands were seen to succeed.");
        if (care.isAbandoned && phase && (!isAlive || started.length === 0)) return void (care.isOver = true);
        if (phase !== "ready" || started.length === 0) return void (this.since.key = "");

        const stamp = stampOf(resources, care.urn);
        if (Date.now() >= this.nextAskMs) void this.ask(started, stamp);
        if (this.answer?.stamp !== stamp) return;
        const { reports } = this.answer;
        const worst = (["lost", "failed", "unknown", "running", "succeeded"] as const).find((state) =>
            reports.some((report) => report.state === state),
        );
        const shown = reports.filter(({ state }) => state === worst);
        const text = shown.map((report) => report.text).join("\n");
        if (this.since.key !== worst + stamp) this.since = { key: worst + stamp, ms: Date.now(), isSaid: false };
        const hasLasted = (ms: number): boolean => Date.now() >= this.since.ms + ms * world.pollScale;

        const mayHaveMore = started.length < jobs.length || care.mayLack || care.owed.size > 0;
        if (worst === "succeeded" && (!mayHaveMore || care.isAbandoned)) {
            care.isOver = true;
            care.emit("done", text);
        } else if (worst === "failed" && hasLasted(OUTLIVE_MS)) this.fail(text);
        else if (worst === "lost" && care.isAbandoned) this.fail(text);
        else if (worst === "lost" && !this.since.isSaid) {
            care.lostJobs = shown.map(({ urn }) => urn);
            this.sayOnce(`${text} The command is started again.`);
        } else if (worst === "unknown" && hasLasted(SILENCE_MS))
            this.sayOnce(`It is not known whether the work is done, so the TPU is kept. ${text}`);
    }

    private sayOnce(message: string): void {
        if (!this.since.isSaid) this.care.emit("retrying", message);
        this.since.isSaid = true;
    }

    private fail(message: string): void {
        this.care.isOver = true;
        this.care.giveUp(`The TPU's work has failed. ${message}`);
    }
}
