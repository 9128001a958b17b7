/**
 * Waits for the first of some requests to be ready, which means:
 *
 * 1. the request is ACTIVE,
 * 2. each of its nodes exists and is not preempted or being deleted, and
 * 3. each node lists all of its workers, with external addresses if it asked for them.
 */
import { zoneOf } from "../../client/names";
import type { Context } from "./context";
import { condition } from "../rules/messages";
import { isDead, isGranted, phaseOf } from "../rules/phase";
import type { Phase } from "../rules/phase";
import { queueLimitMs } from "../rules/settings";
import type { Settings } from "../rules/settings";
import type { Contender } from "./contender";
import { defaultQueueDeadline, PROVISIONING_LIMIT_MS } from "../rules/limits";
import { poll } from "./poll";
import type { Outcome, Verdict } from "./poll";
import { progressReporter } from "./progress";

const ENOUGH: Record<Settings["waitFor"], Phase[]> = {
    active: ["ready"],
    accepted: ["queued", "provisioning", "ready"],
};

export interface WaitResult {
    outcome: Outcome;
    /** Absent if the wait ended early, or all have dropped out. */
    winner?: Contender;
    waitedMs: number;
}

function describe(context: Context, { seen, outage }: Contender): string {
    const state = seen.request ? condition(seen) : "Submitting";
    return outage ? `${state}; trying again after ${context.describe(outage)}` : state;
}

export async function waitForGrant(
    context: Context,
    contenders: Contender[],
    waitFor: Settings["waitFor"],
): Promise<WaitResult> {
    const start = Date.now();
    const limitMs = queueLimitMs(context.program);
    const report = progressReporter(context);
    const grantedAt = new Map<Contender, number>();
    const racing = (): Contender[] => contenders.filter(({ dropped }) => !dropped);
    const winner = (): Contender | undefined =>
        racing().find(({ seen, outage }) => !outage && ENOUGH[waitFor].includes(phaseOf(seen)));

    async function step(): Promise<void> {
        const before = racing();
        await Promise.all(before.map((contender) => contender.step()));
        for (const contender of before) {
            const { seen, dropped } = contender;
            if (isGranted(seen) && !grantedAt.has(contender)) grantedAt.set(contender, Date.now());
            if (!dropped || racing().length === 0) continue;
            context.say("warning", `${zoneOf(seen.name)} drops out of the race. ${dropped}`);
            // It holds quota, and may have slices that run. The end of the race makes sure that it is gone.
            if (seen.request && isDead(seen)) await context.api.deleteRequest(seen.name, true).catch(() => undefined);
        }
        const zone = ({ plan }: Contender): string => (contenders.length > 1 ? `${zoneOf(plan.name)}: ` : "");
        const shown = racing().length > 0 ? racing() : before;
        report(shown.map((contender) => zone(contender) + describe(context, contender)).join(", "));
    }

    function deadlineOf(contender: Contender): number {
        const granted = grantedAt.get(contender);
        if (granted !== undefined && phaseOf(contender.seen) !== "queued") return granted + PROVISIONING_LIMIT_MS;
        return limitMs ? start + limitMs : defaultQueueDeadline(contender.seen.request ?? contender.plan.body, start);
    }

    function verdict(): Verdict {
        const left = racing();
        const slow = left.every(({ seen }) => !isGranted(seen) && phaseOf(seen) !== "suspending");
        return {
            // A loser that does not show yet could not be cancelled.
            done: left.length === 0 || (winner() !== undefined && !left.some(({ inFlight }) => inFlight)),
            slowestMs: slow ? 24_000 : 1500,
            deadline: Math.max(...left.map(deadlineOf)),
        };
    }

    const outcome = await poll(context, step, verdict);
    return { outcome, winner: winner(), waitedMs: Date.now() - start };
}
