/** The loop of `keep`: look, heal what needs it, and back off after a failure. */
import { addAbortListener } from "node:events";
import prettyMs from "pretty-ms";
import { readConfig } from "../../client/config";
import { nameIn } from "../../schema/contract";
import { find, namesIn, tpusIn } from "./graph";
import type { Resource } from "./graph";
import { heal } from "./heal";
import { backOffMs, DOUBTFUL_TRIES, outlookOf } from "./outlook";
import type { Outlook } from "./outlook";
import type { Finding } from "./watch";
import { RunFailure } from "./world";
import type { World } from "./world";

const POLL_MS = 15_000;
/** The state is read again this often, for what others have added, and always before a heal. */
const LOOKS_PER_EXPORT = 8;
/** One denied read may be a blip in Google's IAM. */
const MOST_REFUSED_LOOKS = 3;

interface Attempt {
    /** The `createTime` of each request that it set out to heal. */
    before: Map<string, string | undefined>;
    failure?: RunFailure;
    /** Its waits were ended on purpose, for a heal that takes in another TPU. */
    widened?: boolean;
    /** A look since then has found nothing to do. */
    settled?: boolean;
}

export class Keeper {
    private resources: Resource[] = [];
    private looksSinceExport = 0;
    private refusedLooks = 0;
    private failures = 0;
    private doubts = 0;
    /** A claim that is alone at the start, or after a failed `up`, is an unfinished create. Any other is a delete. */
    private mayBeAlone: string[] = [];
    /** The state does not show a dependent that is still to be updated, so unfinished heals are remembered. */
    private unfinished: string[] = [];
    private readonly toCreate = new Set<string>();
    private readonly ran = new Set<string>();
    private readonly said = new Map<string, string>();

    constructor(
        private readonly world: World,
        private readonly stop: AbortSignal,
    ) {}

    /** Ends at the stop, and gives the TPUs whose heal is unfinished. Throws what will not heal. */
    async run(): Promise<string[]> {
        const { world, stop } = this;
        try {
            this.resources = await world.stack.resources();
        } catch (error) {
            if (stop.aborted) return [];
            throw error;
        }
        this.mayBeAlone = tpusIn(this.resources).filter((urn) => !find(this.resources, urn));
        if (this.tpus.length === 0) throw new Error("The stack has no TPU. Run `pulumi up` first.");
        world.log(`Keeping ${namesIn(this.tpus)}.`);

        let last: Attempt | undefined;
        while (!stop.aborted && this.tpus.length > 0) {
            const needy = await this.findNeedy();
            if (stop.aborted) break;
            if (needy.length === 0) {
                if (last && this.unfinished.length === 0) last.settled = true;
                await world.sleep(POLL_MS * readConfig().pollScale, stop);
            } else if (last) {
                await this.backOff(last, needy);
                last = undefined;
            } else last = await this.attempt(needy);
        }
        if (stop.aborted) return this.unfinished;
        world.log("Ending: the stack has no TPU any more.");
        return [];
    }

    private get tpus(): string[] {
        return tpusIn(this.resources).filter((urn) => find(this.resources, urn) ?? this.mayBeAlone.includes(urn));
    }

    /** Logs what has changed about a subject. */
    private say(about: string, text: string): void {
        if (this.said.get(about) !== text) this.world.log(text);
        this.said.set(about, text);
    }

    /** Whether it worked. The watch outlasts an outage of the backend. */
    private async exportState(): Promise<boolean> {
        try {
            this.resources = await this.world.stack.resources();
            this.mayBeAlone = this.mayBeAlone.filter((urn) => !find(this.resources, urn));
            this.unfinished = this.unfinished.filter((urn) => this.tpus.includes(urn));
            this.looksSinceExport = 0;
            this.said.delete("state");
            return true;
        } catch (error) {
            if (!(error instanceof RunFailure)) throw error;
            if (!this.stop.aborted) this.say("state", `Could not read the stack's state: ${error.message}`);
            return false;
        }
    }

    /** A read retries for minutes in an outage, which must not delay the end. */
    private async look(until: AbortSignal): Promise<Finding[]> {
        if (++this.looksSinceExport > LOOKS_PER_EXPORT) await this.exportState();
        return new Promise((resolve, reject) => {
            const listener = addAbortListener(until, () => resolve([]));
            void this.world.watch
                .look(this.resources, this.tpus)
                .then(resolve, reject)
                .finally(() => listener[Symbol.dispose]());
        });
    }

    private async findNeedy(): Promise<Finding[]> {
        const isNeedy = ({ urn, need, unread }: Finding): boolean =>
            !unread && (need !== undefined || this.unfinished.includes(urn));
        let findings = await this.look(this.stop);
        // Someone else may have replaced or removed it since the last export.
        if (findings.some(isNeedy) && this.looksSinceExport > 0) {
            if (!(await this.exportState())) return [];
            findings = await this.look(this.stop);
        }
        for (const { urn, text, ran } of findings) {
            this.say(urn, `${nameIn(urn)}: ${text}`);
            if (ran) this.ran.add(urn);
        }
        const refused = findings.find(({ unread }) => unread === "refused");
        this.refusedLooks = refused ? this.refusedLooks + 1 : 0;
        if (refused && this.refusedLooks >= MOST_REFUSED_LOOKS) throw new Error(refused.text);
        return findings.filter(isNeedy);
    }

    private async attempt(findings: Finding[]): Promise<Attempt> {
        const { world, stop, resources, ran, toCreate } = this;
        const doomed = findings.find(({ need, hopeless }) => need === "replace" && hopeless);
        if (doomed) throw new Error(`${nameIn(doomed.urn)} cannot be asked for again. ${doomed.hopeless}`);

        const attempt: Attempt = { before: new Map(findings.map(({ urn, createTime }) => [urn, createTime])) };
        const [over, widen] = [new AbortController(), new AbortController()];
        const tpus = (this.unfinished = [...attempt.before.keys()]);
        world.log(`Healing ${namesIn(tpus)}.`);
        const watching = this.watchOthers(attempt, over.signal, widen);
        try {
            await heal(world, { resources, findings, ran, toCreate, stop, endWaits: widen.signal });
            if (!stop.aborted) {
                world.log(`Healed ${namesIn(tpus)}.`);
                this.unfinished = [];
                toCreate.clear();
            }
        } catch (error) {
            if (!(error instanceof RunFailure)) throw error;
            attempt.failure = error;
            if (!error.locked) this.mayBeAlone.push(...tpus);
        } finally {
            over.abort();
            await watching;
        }
        this.looksSinceExport = LOOKS_PER_EXPORT;
        return attempt;
    }

    /** A heal can wait in the queue for days with the lock held. It makes way when another request is lost meanwhile. */
    private async watchOthers(attempt: Attempt, over: AbortSignal, widen: AbortController): Promise<void> {
        const { before } = attempt;
        const isNews = ({ urn, need, createTime }: Finding): boolean =>
            need === "replace" && (!before.has(urn) || before.get(urn) !== createTime);
        while (this.tpus.length > 1) {
            await this.world.sleep(POLL_MS * readConfig().pollScale, over);
            if (over.aborted) return;
            // What makes a look throw will do so again after the heal, which must not be left behind.
            const lost = (await this.look(over).catch(() => [])).find(isNews);
            if (!lost) continue;
            this.say(lost.urn, `${nameIn(lost.urn)}: ${lost.text}`);
            attempt.widened = !before.has(lost.urn);
            return widen.abort();
        }
    }

    /** Waits before the next heal if the last one went wrong, or throws if another would not help. */
    private async backOff({ before, failure, widened, settled }: Attempt, needy: Finding[]): Promise<void> {
        const lostAgain = needy.filter(
            ({ urn, need, createTime }) => need === "replace" && before.has(urn) && before.get(urn) !== createTime,
        );
        // With `waitFor: "accepted"`, a request fails after the `up` that submitted it has succeeded.
        const refusals = lostAgain.flatMap(({ failure }) => failure?.message ?? []);
        const reasons = failure && !settled ? failure.reasons : refusals;
        const stuck = !settled && needy.some((it) => before.has(it.urn) && !lostAgain.includes(it));
        if (reasons.length === 0 && !stuck) {
            this.failures = this.doubts = 0;
            return;
        }

        let outlook: Outlook = failure?.locked ? "passing" : outlookOf(reasons);
        // A set-up command fails when its TPU is preempted under it.
        if (outlook === "doubtful" && lostAgain.some(({ failure }) => !failure)) outlook = "passing";
        this.doubts = outlook === "doubtful" ? this.doubts + 1 : 0;
        const reason = reasons.join("\n") || "The `up` succeeded, but left the same to do.";
        if (outlook === "lasting") throw new Error(`This will not heal by itself. ${reason}`);
        if (this.doubts >= DOUBTFUL_TRIES)
            throw new Error(`The heal has failed ${this.doubts} times in a row. ${reason}`);
        if (widened && !failure?.locked) return;

        const delayMs = backOffMs(++this.failures);
        this.world.log(`The heal failed, and is tried again in ${prettyMs(delayMs)}: ${reason}`);
        await this.world.sleep(delayMs, this.stop);
        this.looksSinceExport = LOOKS_PER_EXPORT;
    }
}
