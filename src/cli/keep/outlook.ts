/** Whether a failed step is worth another try, and when. */
import type { RunError } from "./world";

/** A `"doubtful"` failure, such as a set-up command's, gets a few tries. */
export type Outlook = "passing" | "doubtful" | "lasting";

export interface Trouble {
    outlook: Outlook;
    message: string;
}

export const DOUBTFUL_TRIES = 5;
const FIRST_DELAY_MS = 30_000;
const LONGEST_DELAY_MS = 600_000;

const OUTLOOKS: Record<NonNullable<RunError["kind"]>, Outlook> = {
    locked: "passing",
    unavailable: "passing",
    internal: "passing",
    rateLimit: "passing",
    capacity: "passing",
    quota: "passing", // others in the project hold it, and will let go
    reservation: "doubtful", // the deleted TPU may not have been given back yet
    preempted: "passing",
    expired: "passing",
    timeout: "passing",
    stopped: "passing",
    other: "doubtful",
    notFound: "doubtful",
    exists: "doubtful",
    wrongState: "doubtful",
    conflict: "lasting",
    zeroQuota: "lasting",
    permission: "lasting",
    login: "lasting",
    invalid: "lasting",
};

/** One failure drags others along, so a doubtful one counts only where all are. */
export function troubleOf(errors: RunError[]): Trouble {
    const outlooks = errors.map(({ kind = "other" }) => OUTLOOKS[kind]);
    return {
        outlook: (["lasting", "passing"] as const).find((it) => outlooks.includes(it)) ?? "doubtful",
        message: [...new Set(errors.map(({ message }) => message))].join("\n"),
    };
}

/** It doubles with each failure in a row. The jitter keeps apart the stacks that one preemption has hit together. */
export const backOffMs = (failures: number, random = Math.random()): number =>
    Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS) * (0.5 + random / 2);
