/** The one wait loop. */
import { isTransient } from "../../client/failure";
import type { Context } from "./context";

/**
 * Each interval divides the next, and sleeps end on multiples of the interval, so the waiters of a zone wake
 * together and share one list call.
 */
const INTERVALS_MS = [250, 500, 1500, 3000, 6000, 12_000, 24_000] as const;

export type IntervalMs = (typeof INTERVALS_MS)[number];

export interface Verdict {
    done: boolean;
    /** A young wait polls faster than this. */
    slowestMs: IntervalMs;
    deadline: number;
}

export type Outcome = "done" | "timeout" | "stopped";

/** Takes steps until the verdict is done. An outage ends nothing: only the deadline does. */
export async function poll(context: Context, step: () => Promise<void>, verdict: () => Verdict): Promise<Outcome> {
    const start = Date.now();
    const scaled = (ms: number): number => ms * context.host.config.pollScale;
    for (;;) {
        const answered = await step().then(
            () => true,
            (error: unknown) => {
                if (!isTransient(error)) throw error;
                context.status(`No answer from Google, trying again: ${context.describe(error)}`);
                return false;
            },
        );
        const { done, slowestMs, deadline } = verdict();
        const now = Date.now();
        if (done && answered) return "done";
        if (context.host.stopRequested()) return "stopped";
        if (now >= deadline) return "timeout";
        const fits = (ms: number): boolean => ms <= slowestMs && scaled(ms) * 2 <= now - start;
        const intervalMs = scaled(INTERVALS_MS.findLast(fits) ?? INTERVALS_MS[0]);
        // A timer may fire a little early, which must not count as a round of its own.
        const next = (Math.floor(now / intervalMs + 0.1) + 1) * intervalMs;
        await context.host.sleep(Math.min(next, deadline) - now);
    }
}
