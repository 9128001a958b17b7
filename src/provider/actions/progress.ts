import prettyMs from "pretty-ms";
import type { Context } from "./context";

export const formatWait = (ms: number): string => prettyMs(ms, { secondsDecimalDigits: 0, unitCount: 2 });

/** Reports each change at once, and the time waited now and then: seldom in CI, where every report is a line. */
export function progressReporter(context: Context): (text: string) => void {
    const start = Date.now();
    const { inCi, pollScale } = context.host.config;
    const everyMs = (inCi ? 600_000 : 20_000) * pollScale;
    let last = { text: "", atMs: start };
    return (text) => {
        const now = Date.now();
        // The time is shown in whole seconds.
        if (text === last.text && now - last.atMs < Math.max(everyMs, 1000)) return;
        last = { text, atMs: now };
        context.status(`${text} (waited ${formatWait(now - start - ((now - start) % 1000)).replace("0ms", "0s")})`);
    };
}
