/** Whether a failed heal is worth another try, and when. */
import { failureOf } from "../../client/failure";
import type { FailureKind } from "../../client/failure";
import { readConfig } from "../../client/config";
import type { Status } from "../../client/types";

/** A `"doubtful"` failure, such as a set-up command's, gets a few tries. */
export type Outlook = "passing" | "doubtful" | "lasting";

export const DOUBTFUL_TRIES = 5;
const FIRST_DELAY_MS = 30_000;
const LONGEST_DELAY_MS = 600_000;

const OUTLOOKS: Record<FailureKind, Outlook> = {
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
    conflict: "doubtful",
    zeroQuota: "lasting",
    permission: "lasting",
    login: "lasting",
    invalid: "lasting",
};

/** What `formatStatus` writes. Nothing else is left of a submission that was refused. */
const STATUS = /code (\d+) \([A-Z_]+\): (.*)/g;
const WAIT_ENDED = /is still .+ after|was not accepted within|is not gone yet|deleted by someone else/;

const outlookOfStatus = (status: Status): Outlook => OUTLOOKS[failureOf(status).kind];

/** One resource's error. A race has a reason for each zone, and one zone with hope is enough. */
function outlookOfReason(reason: string): Outlook {
    if (WAIT_ENDED.test(reason)) return "passing";
    const zones = [...reason.matchAll(STATUS)].map(([, code, message = ""]) =>
        outlookOfStatus({ code: Number(code), message }),
    );
    if (zones.length > 0) return (["passing", "doubtful"] as const).find((it) => zones.includes(it)) ?? "lasting";
    if (reason.includes("marked for protection")) return "lasting";
    return /It stays in the stack|The request may have arrived/.test(reason) ? "passing" : "doubtful";
}

/** One failure drags others along, so a doubtful one counts only where all are. */
export function outlookOf(reasons: string[]): Outlook {
    const outlooks = reasons.map(outlookOfReason);
    return (["lasting", "passing"] as const).find((it) => outlooks.includes(it)) ?? "doubtful";
}

/** It doubles with each failure in a row. The jitter keeps apart the stacks that one preemption has hit together. */
export const backOffMs = (failures: number, random = Math.random()): number =>
    Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS) * readConfig().pollScale * (0.5 + random / 2);
