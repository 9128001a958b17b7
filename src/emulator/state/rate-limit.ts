const MINUTE_MS = 60_000;

/** Counts each project's calls in minutes that start with a call. */
export class RateLimit {
    private readonly minutes = new Map<string, { endMs: number; calls: number }>();

    /** Counts a call. Gives 0 if it may go ahead, and otherwise the time until the next minute. */
    waitMs(project: string, nowMs: number, callsPerMinute: number): number {
        if (callsPerMinute === Infinity) return 0;
        const last = this.minutes.get(project);
        const minute = last && nowMs < last.endMs ? last : { endMs: nowMs + MINUTE_MS, calls: 0 };
        this.minutes.set(project, minute);
        return ++minute.calls > callsPerMinute ? minute.endMs - nowMs : 0;
    }
}
