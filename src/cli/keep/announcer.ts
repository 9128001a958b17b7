/** The events of one TPU. Each thing is said once, however many rounds see it. */
import maxBy from "lodash/maxBy";
import prettyMs from "pretty-ms";
import { recordIn } from "../../job/answer";
import { attemptName, latestAttempt } from "../../job/attempts";
import { detailLines, nameWorkers, sentenceOf, stateText } from "../../job/words";
import { answersOf, type CommandStanding } from "./observe/needs";
import type { RequestStanding } from "./observe/request";
import { retryClassOf, type Setback } from "./retries";
import { runIdOf } from "./state/sources";
import type { WorkEnd } from "./work";
import { LockedError, type EventName, type World } from "./world";

const SILENCE_MS = 600_000;

const EVENTS: Partial<Record<RequestStanding["phase"], EventName>> = {
    queued: "queued",
    waitsForQuota: "queued",
    unhealthy: "unhealthy",
    lost: "lost",
    finished: "done",
    taken: "gave-up",
};

export class Announcer {
    /** `keep` has given up on something, or the work has failed. */
    hasFailed = false;
    /** What was last said on each topic. */
    private readonly said = new Map<string, string>();
    private readonly silentSinceMs = new Map<string, number>();
    private trouble: "none yet" | "none" | "some" = "none yet";

    constructor(
        private readonly world: World,
        private readonly urn: string,
    ) {}

    readonly emit = (event: EventName, message: string): void => {
        this.hasFailed ||= event === "gave-up";
        // What is left of a heal after that is no recovery.
        if (event === "gave-up") this.trouble = "none";
        this.world.emit(event, message, this.world.nameOf(this.urn));
    };

    /** Says nothing if `key` is what was last said on the topic. */
    once(topic: string, key: string, event: EventName, message: string): void {
        if (this.said.get(topic) !== key) this.emit(event, message);
        this.said.set(topic, key);
    }

    request({ phase, text, seen, maintenance }: RequestStanding): void {
        if (phase === "unread") return this.once("read", "failed", "retrying", text);
        this.said.delete("read");
        const event = EVENTS[phase];
        // Between a release and the next submission there is no request to speak of.
        if (event && (phase !== "queued" || seen.request)) this.once("request", phase, event, text);
        if (phase === "ready") this.said.delete("request");
        else this.trouble = "some";
        if (maintenance.length > 0) this.once("maintenance", maintenance.join(), "maintenance", maintenance.join("\n"));
    }

    /** The TPU is ready, and nothing that depends on it is left to do. */
    well({ text }: RequestStanding): void {
        if (this.trouble !== "none") this.emit(this.trouble === "some" ? "recovered" : "started", text);
        this.trouble = "none";
    }

    command(command: CommandStanding): void {
        const { urn, judgement } = command;
        if (judgement?.verdict !== "unknown") this.silentSinceMs.delete(urn);
        if (!judgement) return;
        const { verdict, workers } = judgement;
        const name = this.world.nameOf(urn);
        const attempt = attemptName(
            latestAttempt(answersOf(command), runIdOf(command)) ?? { runId: runIdOf(command), number: 0 },
        );
        if (verdict === "failed" || verdict === "stalled") {
            const failed = workers.filter(({ state }) => state === "failed");
            const first = maxBy(failed, "endedAgoMs") ?? workers[0];
            const what =
                first && verdict === "failed"
                    ? `${nameWorkers([first.answer.target])} ${stateText(first)}.`
                    : "no worker has printed for its `stallTimeout`.";
            const lines = first ? detailLines(first, this.world.mask) : [];
            const key = `${attempt} failed`;
            this.once(
                urn,
                key,
                "failed",
                [`${name}: ${what}`, ...(lines.length > 0 ? ["Its last lines:", ...lines] : [])].join("\n"),
            );
        } else if (verdict === "unknown") {
            const sinceMs = this.silentSinceMs.get(urn) ?? Date.now();
            this.silentSinceMs.set(urn, sinceMs);
            if (Date.now() < sinceMs + SILENCE_MS * this.world.pollScale) return;
            this.once(
                urn,
                `silent since ${sinceMs}`,
                "retrying",
                `It is not known how ${name} stands, so the TPU is kept. ${sentenceOf(workers)}`,
            );
        } else if (verdict === "running" && workers.some(({ answer }) => recordIn(answer)?.leftovers?.names.length)) {
            this.once(urn, `${attempt} left`, "started", `${name}: ${sentenceOf(workers)} That is the job now.`);
        }
    }

    workEnd(version: string, { hasSucceeded, text }: WorkEnd): void {
        if (hasSucceeded) this.once("work", version, "done", text);
        else this.once("work", version, "gave-up", `The TPU's work has failed. ${text}`);
    }

    /** `lead` goes before the message of a give-up. */
    setback({ error, retryMs, failures, unexplainedFailures }: Setback, lead = ""): void {
        if (retryMs === Infinity) {
            const why = retryClassOf(error) === "lasting" ? "" : `The step failed ${unexplainedFailures} times. `;
            return this.emit("gave-up", `${lead}${why}${error.message}`);
        }
        if (error instanceof LockedError && failures > 1) return;
        const next =
            error instanceof LockedError
                ? "The stack is locked, and `keep` waits."
                : `The next try is in ${prettyMs(Math.max(retryMs - Date.now(), 0))}.`;
        this.emit("retrying", `${next} ${error.message}`);
    }
}
