/** Shows how a run goes on the Command's row, and a failed worker's last lines as soon as they are known. */
import once from "lodash/once";
import throttle from "lodash/throttle";
import type { Answer } from "../../job/answer";
import type { Progress } from "../../job/runs";
import { workerStandings, type WorkerStanding } from "../../job/verdict";
import { describe, detailLines, nameWorkers, stateText } from "../../job/words";
import { progressReporter } from "../poll";
import type { CommandContext } from "./context";

const MAX_SHOWN_GROUPS = 64;
/** Where every report is a line, one for each worker would be too many. */
const GATHER_MS = 1000;

export class RunProgress {
    private readonly booting = new Set<number>();
    private readonly started = new Set<number>();
    private ended = 0;
    private unshown: WorkerStanding[] = [];
    private shownGroups = 0;
    private firstFailure = "";
    private showing = Promise.resolve();
    private readonly report: (text: string) => void;
    private readonly readMask = once(() => this.context.readOutputMask());
    private readonly showFailuresSoon = throttle(() => this.showFailures(), GATHER_MS, { leading: false });
    readonly refresh = throttle(() => this.report(this.text()), GATHER_MS);

    constructor(
        private readonly context: CommandContext,
        private readonly run: { id: string; detach?: boolean },
        private readonly workerCount: number,
    ) {
        this.report = progressReporter(context);
    }

    readonly onProgress: Progress = (event, { index }) => {
        (event === "booting" ? this.booting : this.started).add(index);
        this.refresh();
    };

    readonly onAnswer = (answer: Answer): void => {
        if (this.run.detach || answer.state !== "reported") return;
        this.ended++;
        this.showOutputOf(
            workerStandings({ runId: this.run.id, answers: [answer] }).filter(({ state }) => state !== "succeeded"),
        );
        this.refresh();
    };

    showOutputOf(workers: WorkerStanding[]): void {
        this.unshown.push(...workers);
        if (workers.length > 0) this.showFailuresSoon();
    }

    /** Ends when all has been shown. */
    async flush(): Promise<void> {
        this.showFailuresSoon.flush();
        await this.showing;
        this.refresh.flush();
    }

    private text(): string {
        const { started, workerCount } = this;
        if ([...this.booting].some((index) => !started.has(index))) return "Waiting for the workers' startup script";
        if (started.size < workerCount || this.run.detach)
            return `Started on ${started.size} of ${workerCount} workers`;
        return `Ended on ${this.ended} of ${workerCount} workers${this.firstFailure}`;
    }

    private showFailures(): void {
        this.showing = this.showing.then(async () => {
            const mask = await this.readMask();
            const [first] = this.unshown;
            if (!first) return;
            const failed = this.unshown.splice(0).sort((a, b) => a.answer.target.index - b.answer.target.index);
            for (const group of describe(failed, mask)) {
                if (this.shownGroups++ < MAX_SHOWN_GROUPS) this.context.say("warning", group);
            }
            // A terminal shows only the row until `up` ends.
            const words = [
                `; ${nameWorkers([first.answer.target])} ${stateText(first)}`,
                ...detailLines(first, mask).slice(-1),
            ];
            this.firstFailure ||= words.join(": ");
            this.refresh();
        });
    }
}
