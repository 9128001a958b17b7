/** Whether a failed step is worth another try, and when. */
import { Failure, type FailureKind } from "../../client/failure";
import { LockedError } from "./world";

/** A `"doubtful"` failure, such as a set-up's, gets a few tries. */
export type RetryClass = "passing" | "doubtful" | "lasting";

export const DOUBTFUL_TRIES = 5;
const FIRST_DELAY_MS = 30_000;
const LONGEST_DELAY_MS = 600_000;
/** A lock is mostly held for seconds. */
const LOCK_DELAY_MS = { first: 5000, longest: 60_000 };

const CLASSES: Record<FailureKind, RetryClass> = {
    unavailable: "passing",
    internal: "passing",
    rateLimit: "passing",
    capacity: "passing",
    quota: "passing", // others in the project hold it, and will let go
    login: "passing", // the user can renew it
    preempted: "passing",
    expired: "passing",
    timeout: "passing",
    stopped: "passing",
    reservation: "doubtful", // the deleted TPU may not have been given back yet
    other: "doubtful",
    notFound: "doubtful",
    exists: "doubtful",
    wrongState: "doubtful",
    conflict: "lasting",
    zeroQuota: "lasting",
    permission: "lasting",
    invalid: "lasting",
};

export function retryClassOf(error: unknown): RetryClass {
    if (error instanceof LockedError) return "passing";
    return error instanceof Failure ? CLASSES[error.kind] : "doubtful";
}

/** It doubles with each failure in a row. The jitter keeps apart the stacks that one preemption has hit together. */
export const backOffMs = (failures: number, random = Math.random()): number =>
    Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS) * (0.5 + random / 2);

export interface Setback {
    failures: number;
    /** The failures in a row that nothing explains. */
    unexplainedFailures: number;
    /** Infinite once `keep` has given up. */
    retryMs: number;
    error: Error;
}

export function setbackAfter(last: Setback | undefined, error: Error, pollScale: number, mayGiveUp: boolean): Setback {
    const isLocked = error instanceof LockedError;
    const retryClass = retryClassOf(error);
    // A wait for the lock must not lengthen the delays after it, nor they the wait.
    const failures = last && last.error instanceof LockedError === isLocked ? last.failures + 1 : 1;
    const unexplainedFailures = (last?.unexplainedFailures ?? 0) + (retryClass === "doubtful" ? 1 : 0);
    const delayMs = isLocked ? Math.min(LOCK_DELAY_MS.first * failures, LOCK_DELAY_MS.longest) : backOffMs(failures);
    const isHopeless = retryClass === "lasting" || (mayGiveUp && unexplainedFailures >= DOUBTFUL_TRIES);
    return { failures, unexplainedFailures, retryMs: isHopeless ? Infinity : Date.now() + delayMs * pollScale, error };
}
