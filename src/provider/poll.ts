/** The one wait loop, and its reports. */
import prettyMs from "pretty-ms";
import { isTransient } from "../client/failure";
import { pause } from "../client/limits";
import { joined } from "./request/messages";
import type { Context } from "./context";

/**
 * Each interval divides the next, and sleeps end on multiples of the interval, so the waiters of a zone wake
 * together and can share one list call.
 */
const INTERVALS_MS = [250, 500, 1500, 3000, 6000, 12_000, 24_000] as const;
/** The last round starts at the deadline, and may take this long. */
const LAST_ROUND_MS = 3000;

export interface Verdict {
    done: boolean;
    /** A young wait polls faster than this. */
    slowestMs: (typeof INTERVALS_MS)[number];
    deadlineMs: number;
}

export type Ending = "done" | "timeout" | "stopped";

/** Takes rounds until the verdict is done. An outage ends nothing: the next round is the retry. */
export async function poll(
    context: Context,
    round: (context: Context) => Promise<void>,
    verdict: () => Verdict,
): Promise<Ending> {
    const startMs = Date.now();
    for (;;) {
        const limits = { attempts: 1, deadlineMs: Math.max(verdict().deadlineMs, Date.now() + LAST_ROUND_MS) };
        const outage = await round({ ...context, api: context.api.limited(limits) }).catch((error: unknown) => {
            if (!isTransient(error) || !error.status) throw error;
            return error;
        });
        const { done, slowestMs, deadlineMs } = verdict();
        const now = Date.now();
        if (done && !outage) return "done";
        if (context.stop.aborted) return "stopped";
        if (now >= deadlineMs) return "timeout";
        if (outage) context.status(`Trying again after ${context.scrub(outage.message)}`);
        const { pollScale } = context.config;
        const fits = (ms: number): boolean => ms <= slowestMs && ms * pollScale * 2 <= now - startMs;
        const intervalMs = (INTERVALS_MS.findLast(fits) ?? INTERVALS_MS[0]) * pollScale;
        // A timer may fire a little early, which must not count as a round of its own.
        const next = (Math.floor(now / intervalMs + 0.1) + 1) * intervalMs;
        await pause(Math.min(next, deadlineMs) - now, context.stop).catch(() => undefined);
    }
}

export const formatWait = (ms: number): string =>
    ms < 1000 ? "0s" : prettyMs(ms, { secondsDecimalDigits: 0, unitCount: 2 });

/** Reports each change at once, and the time waited now and then: seldom in CI, where every report is a line. */
export function progressReporter(context: Context): (text: string) => void {
    const startMs = Date.now();
    // The time is shown in whole seconds.
    const everyMs = Math.max((context.config.inCi ? 600_000 : 20_000) * context.config.pollScale, 1000);
    let last = { text: "", atMs: startMs };
    return (text) => {
        if (text === last.text && Date.now() - last.atMs < everyMs) return;
        last = { text, atMs: Date.now() };
        context.status(`${text} (waited ${formatWait(last.atMs - startMs)})`);
    };
}

/** Waits for all, so that none is still at work when the step ends, then reports every failure. */
export async function allOrFail(tasks: Promise<unknown>[]): Promise<void> {
    const results = await Promise.allSettled(tasks);
    const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason as Error] : []));
    if (errors[0]) throw errors.length > 1 ? joined(...errors) : errors[0];
}
