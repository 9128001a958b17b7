/** The arguments and options that steer the provider, with their defaults, and its time limits. */
import type { ProgramFacts } from "../../../schema/contract";
import type { Args } from "../../../schema/schema";
import { durationMs } from "../../../schema/values";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
/** Large slices have taken over two hours. */
export const PROVISIONING_LIMIT_MS = 3 * HOUR_MS;

export type Settings = Required<Pick<Args, "waitFor" | "onTimeout" | "onEnded" | "onQuota">>;

export const settingsOf = (args: Args): Settings => ({
    waitFor: args.waitFor ?? "active",
    // Left alone, every candidate of a race could be granted and billed.
    onTimeout: args.onTimeout ?? ((args.zones ?? args.fallbacks) ? "cancel" : "keep"),
    // A finished job is not bought again.
    onEnded: args.onEnded ?? (args.runDuration ? "keep" : "replace"),
    onQuota: args.onQuota ?? "fail",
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
    program.deletedWith ?? false,
];
