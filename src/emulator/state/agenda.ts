export interface Step {
    /** Asked again when the options change. */
    due: () => number;
    run: () => void;
}

/** The emulator's time. Steps run when somebody looks, in order, each at the time for which it was due. */
export class Agenda {
    private readonly steps = new Map<object, Step & { dueMs: number }>();
    /** No step is due before this, so most calls look at none. */
    private quietUntilMs = Infinity;

    constructor(
        public nowMs: number,
        private readonly beforeTimeMoves: () => void,
    ) {}

    /** Replaces the step that `owner` had. */
    plan(owner: object, step: Step): void {
        const dueMs = Math.max(step.due(), this.nowMs);
        this.steps.set(owner, { ...step, dueMs });
        this.quietUntilMs = Math.min(this.quietUntilMs, dueMs);
    }

    after(delayMs: () => number, run: () => void): void {
        const startMs = this.nowMs;
        this.plan({}, { due: () => startMs + delayMs(), run });
    }

    cancel(owner: object): void {
        this.steps.delete(owner);
    }

    replan(): void {
        for (const [owner, step] of this.steps) this.plan(owner, step);
    }

    runUntil(timeMs: number): void {
        while (this.quietUntilMs <= timeMs) {
            let first: [object, Step] | undefined;
            this.quietUntilMs = Infinity;
            for (const entry of this.steps) {
                if (entry[1].dueMs < this.quietUntilMs) [first, this.quietUntilMs] = [entry, entry[1].dueMs];
            }
            if (!first || this.quietUntilMs > timeMs) break;
            this.moveTo(this.quietUntilMs);
            this.steps.delete(first[0]);
            first[1].run();
        }
        this.moveTo(timeMs);
    }

    private moveTo(timeMs: number): void {
        if (timeMs !== this.nowMs) this.beforeTimeMoves();
        this.nowMs = timeMs;
    }
}
