/** The arguments and options that steer the provider, with their defaults. */
import type { ProgramFacts } from "../../schema/contract";
import type { Args } from "../../schema/schema";
import { durationMs } from "../../schema/values";

export const HOUR_MS = 3_600_000;

export interface Settings {
    waitFor: "active" | "accepted";
    onTimeout: "keep" | "cancel";
    onEnded: "replace" | "keep";
}

export const settingsOf = (args: Args): Settings => ({
    waitFor: args.waitFor ?? "active",
    // Left alone, every zone of a race could be granted and billed.
    onTimeout: args.onTimeout ?? (args.zones ? "cancel" : "keep"),
    // A finished job is not bought again.
    onEnded: args.onEnded ?? (args.runDuration ? "keep" : "replace"),
});

/** To Pulumi, a limit of zero is no limit set. */
export const queueLimitMs = (program: ProgramFacts): number | undefined =>
    durationMs(program.customTimeouts?.create) || undefined;

export const deleteLimitMs = (program: ProgramFacts): number =>
    durationMs(program.customTimeouts?.delete) || 3 * HOUR_MS;

/** The program's facts that a delete reads from state, so that a change of them must be stored. */
export const storedFacts = (program: ProgramFacts): unknown => [
    program.identity ?? {},
    deleteLimitMs(program),
    program.retained ?? false,
];
