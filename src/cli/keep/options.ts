/** The flags of `keep`, which `launch` has too. */
import { durationMs } from "../../schema/values";
import type { Settings } from "./settings";
import { checkCommand } from "./shell";

export interface KeepOptions {
    stack?: string;
    only?: string[];
    for?: string;
    until?: string;
    untilDone?: boolean;
    destroy?: boolean;
    replaceUnhealthy?: string;
    holdFailed?: string;
    json?: boolean;
    onEvent?: string;
}

function durationOf(flag: string, text?: string): number | undefined {
    if (text === undefined || durationMs(text) !== undefined) return durationMs(text);
    if (/^\d+(\.\d+)?$/.test(text))
        throw new Error(`${flag} ${text} has no unit. Write "${text}s" for seconds, or "${text}h" for hours.`);
    throw new Error(`${flag} is not a duration. Write it as "14400s", "4h" or "1d2h30m".`);
}

/** It throws for a flag that is malformed. */
export async function readOptions(options: KeepOptions): Promise<Settings & { forMs?: number }> {
    const forMs = durationOf("--for", options.for);
    const isNever = options.replaceUnhealthy?.trim().toLowerCase() === "never";
    const replaceUnhealthyMs = isNever ? Infinity : durationOf("--replace-unhealthy", options.replaceUnhealthy);
    const holdFailedMs = durationOf("--hold-failed", options.holdFailed);
    if (options.until !== undefined) await checkCommand("--until", options.until);
    if (options.onEvent !== undefined) await checkCommand("--on-event", options.onEvent);
    const hasEnd = forMs !== undefined || options.until !== undefined;
    return { ...options, forMs, hasEnd, replaceUnhealthyMs, holdFailedMs };
}
