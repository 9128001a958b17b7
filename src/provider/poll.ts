/** The pace of every wait, and its reports. */
import clamp from "lodash/clamp";
import { isTransient } from "../client/failure";
import { pause } from "../client/limits";
import { formatWait } from "./request/messages";
import type { Context } from "./context";

/**
 * Each interval divides the next, and sleeps end on multiples of the interval, so the waiters of a zone wake
 * together and can share one list call.
 */
const INTERVALS_MS = [250, 500, 1500, 3000, 6000, 12_000, 24_000] as const;
/** The last round starts at the deadline, and may take this long. */
const LAST_ROUND_MS = 3000;
const REPORT_GAP_MS = { least: 20_000, most: 600_000 };

export interface Verdict {
    done: boolean;
    /** A young wait polls faster than this. */
    slowestMs: (typeof INTERVALS_MS)[number];
    deadlineMs: number;
}

export type WaitResult = "done" | "timeout" | "stopped";

/** When a wait that began at `startMs` looks again. */
export function nextLookMs(nowMs: number, startMs: number, slowestMs: number, pollScale: number): number {
    const fits = (ms: number): boolean => ms <= slowestMs && ms * pollScale * 2 <= nowMs - startMs;
    const intervalMs = (INTERVALS_MS.findLast(fits) ?? INTERVALS_MS[0]) * pollScale;
    // A timer may fire a little early, which must not count as a round of its own.
    return (Math.floor(nowMs / intervalMs + 0.1) + 1) * intervalMs;
}

/** Limits each call of a round to one attempt, and to the wait's deadline. The next round is the retry. */
export const forOneRound = <T extends Pick<Context, "api">>(context: T, deadlineMs: number): T => ({
    ...context,
    api: context.api.limited({ attempts: 1, deadlineMs: Math.max(deadlineMs, Date.now() + LAST_ROUND_MS) }),
});

/** Takes rounds until the verdict is done. An outage ends nothing: the next round is the retry. */
export async function poll(
    context: Context,
    round: (context: Context) => Promise<void>,
    verdict: () => Verdict,
): Promise<WaitResult> {
    const startMs = Date.now();
    for (;;) {
        const outage = await round(forOneRound(context, verdict().deadlineMs)).catch((error: unknown) => {
            if (!isTransient(error) || !error.status) throw error;
            return error;
        });
        const { done, slowestMs, deadlineMs } = verdict();
        const now = Date.now();
        if (done && !outage) return "done";
        if (context.stop.aborted) return "stopped";
        if (now >= deadlineMs) return "timeout";
        if (outage) context.status(`Trying again after ${context.scrub(outage.message)}`);
        const atMs = nextLookMs(now, startMs, slowestMs, context.config.pollScale);
        await pause(Math.min(atMs, deadlineMs) - now, context.stop).catch(() => undefined);
    }
}

/** Reports each change at once, and the time waited less and less often: in a log, every report is a line. */
export function progressReporter(context: Context): (text: string) => void {
    const startMs = Date.now();
    const { pollScale } = context.config;
    let last = { text: "", atMs: startMs };
    return (text) => {
        const gapMs = clamp(last.atMs - startMs, REPORT_GAP_MS.least * pollScale, REPORT_GAP_MS.most * pollScale);
        // The time is shown in whole seconds.
        if (text === last.text && Date.now() - last.atMs < Math.max(gapMs, 1000)) return;
        last = { text, atMs: Date.now() };
        context.status(`${text} (waited ${formatWait(last.atMs - startMs)})`);
    };
}
