import sortedIndexBy from "lodash/sortedIndexBy";

export interface Step {
    /** Asked again when the options change. */
    due: () => number;
    run: () => void;
}

interface Planned extends Step {
    owner: object;
    dueMs: number;
    /** Of steps due at one time, the lowest runs first. */
    rank: number;
}

/** The emulator's time. Steps run when somebody looks, in order, each at the time for which it was due. */
export class Agenda {
    private readonly steps = new Map<object, Planned>();
    /** The same steps, in the order in which they will run. */
    private readonly queue: Planned[] = [];
    private ranksGiven = 0;

    constructor(
        public nowMs: number,
        private readonly beforeTimeMoves: () => void,
    ) {}

    /** Replaces the step that `owner` had. */
    plan(owner: object, step: Step): void {
        const rank = this.steps.get(owner)?.rank ?? this.ranksGiven++;
        const planned = { due: step.due, run: step.run, owner, rank, dueMs: Math.max(step.due(), this.nowMs) };
        this.cancel(owner);
        this.steps.set(owner, planned);
        this.queue.splice(this.placeOf(planned), 0, planned);
    }

    after(delayMs: () => number, run: () => void): void {
        const startMs = this.nowMs;
        this.plan({}, { due: () => startMs + delayMs(), run });
    }

    cancel(owner: object): void {
        const planned = this.steps.get(owner);
        if (planned) this.queue.splice(this.placeOf(planned), 1);
        this.steps.delete(owner);
    }

    replan(): void {
        for (const step of [...this.queue]) this.plan(step.owner, step);
    }

    runUntil(timeMs: number): void {
        for (let next = this.queue[0]; next && next.dueMs <= timeMs; next = this.queue[0]) {
            this.moveTo(next.dueMs);
            this.cancel(next.owner);
            next.run();
        }
        this.moveTo(timeMs);
    }

    private placeOf(step: Planned): number {
        const runsEarlier = ({ dueMs, rank }: Planned): boolean =>
            dueMs === step.dueMs ? rank < step.rank : dueMs < step.dueMs;
        return sortedIndexBy(this.queue, step, (other) => (runsEarlier(other) ? 0 : 1));
    }

    private moveTo(timeMs: number): void {
        if (timeMs !== this.nowMs) this.beforeTimeMoves();
        this.nowMs = timeMs;
    }
}
