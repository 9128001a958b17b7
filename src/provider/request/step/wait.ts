/**
 * Waits for the first candidate of a race to be ready, which means:
 *
 * 1. the request is ACTIVE,
 * 2. each of its nodes is READY, and reports no bad health, and
 * 3. each node lists all of its workers, with external addresses if it asked for them.
 */
import { isTransient } from "../../../client/failure";
import { zoneOf } from "../../../client/names";
import { workersOf } from "../../../client/workers";
import { condition } from "../messages";
import type { Plan } from "../plan/plan";
import { hasAddresses, isGranted, isIn } from "../survey/readiness";
import {
    defaultQueueDeadline,
    joinMs,
    MINUTE_MS,
    PROVISIONING_LIMIT_MS,
    queueLimitMs,
    settingsOf,
} from "../plan/settings";
import { Candidate } from "./candidate";
import type { Context } from "../../context";
import { poll, progressReporter, type Ending, type Verdict } from "../../poll";
import type { Race } from "./race";

/** Our table of workers may be wrong. A healthy node whose list stays the same for this long has listed them all. */
const SETTLE_MS = 10 * MINUTE_MS;
/** Under `keep`, a wait that only Google can end is left to `keep` after this long. */
const PARK_MS = 10_000;
/** One denied read may be a blip in Google's IAM. */
const MOST_DENIALS = 3;

/** What was true of a TPU that has run before this step, and need not be waited out. */
export interface Known {
    workers?: number;
    unusable?: boolean;
}

const isUnreadable = ({ setbacks }: Candidate): boolean =>
    setbacks.filter((it) => !isTransient(it)).length >= MOST_DENIALS;

const labelOf = ({ name, choice }: Plan): string => zoneOf(name) + (choice ? ` (fallback ${choice})` : "");

function describe(context: Context, { seen, setbacks: [setback] }: Candidate): string {
    const state = seen.request ? condition(seen) : "Submitting";
    return setback ? `${state}; trying again after ${context.scrub(setback.message)}` : state;
}

export async function waitForGrant(
    context: Context,
    race: Race,
    known: Known,
): Promise<{ ending: Ending; winner?: Candidate }> {
    const startMs = Date.now();
    const limitMs = queueLimitMs(context.program);
    const { args } = race.inputs;
    const { history } = race.evidence;
    const { waitFor } = settingsOf(args);
    const report = progressReporter(context);
    const grantedMs = new Map<Candidate, number>();
    const settledMs = ({ changedMs }: Candidate): number => changedMs + SETTLE_MS * context.config.pollScale;

    function hasWon(candidate: Candidate): boolean {
        const { seen, setbacks } = candidate;
        if (setbacks.length > 0) return false;
        if (waitFor === "accepted") return isIn(seen, "queued") || isGranted(seen);
        if (!isIn(seen, "incomplete")) return isIn(seen, "ready") || (isIn(seen, "unusable") && !!known.unusable);
        const isSettled = seen.nodes.flatMap(workersOf).length === known.workers || Date.now() >= settledMs(candidate);
        return isSettled && seen.nodes.every((node) => hasAddresses(node, 1));
    }

    async function round(context: Context): Promise<void> {
        if (Date.now() > startMs) await race.search(context);
        history.queuedMs ??= Date.now();
        history.waitedUntilMs = Date.now();
        race.candidates.push(...race.due.map((plan) => new Candidate(plan, race.evidence)));
        const before = race.running;
        // A wait must not run out on the word of a list.
        if (Date.now() >= verdict().deadlineMs) for (const candidate of before) candidate.distrustLists();
        await Promise.all(before.map((candidate) => candidate.advance(context)));
        for (const candidate of before) {
            const { seen, failure } = candidate;
            if (isGranted(seen) && !grantedMs.has(candidate)) grantedMs.set(candidate, Date.now());
            if (!failure || race.running.length + race.due.length === 0) continue;
            context.say("warning", `${labelOf(candidate.plan)} drops out of the race. ${failure.message}`);
            // The race's end makes sure that it is gone.
            if (seen.request) await candidate.release(context).catch(() => undefined);
        }
        const zone = ({ plan }: Candidate): string => (race.candidates.length > 1 ? `${labelOf(plan)}: ` : "");
        report(
            (race.running.length > 0 ? race.running : before).map((it) => zone(it) + describe(context, it)).join(", "),
        );
    }

    function deadlineOf(candidate: Candidate): number {
        const { seen, plan } = candidate;
        const granted = grantedMs.get(candidate);
        if (isIn(seen, "incomplete")) return settledMs(candidate);
        if (granted !== undefined && !isIn(seen, "queued")) return granted + PROVISIONING_LIMIT_MS;
        const fromMs = Math.max(startMs, joinMs(args, history, plan.choice));
        return limitMs ? startMs + limitMs : defaultQueueDeadline(seen.request ?? plan.body, fromMs);
    }

    const isParked = (): boolean =>
        context.config.underKeep &&
        Date.now() >= startMs + PARK_MS * context.config.pollScale &&
        race.due.length === 0 &&
        race.running.some(({ seen }) => seen.request) &&
        race.running.every(({ seen }) => isIn(seen, "queued", "provisioning", "unusable", "unknown"));

    function verdict(): Verdict {
        const { running, due } = race;
        const deadlines = [...running, ...race.waiting.map((plan) => new Candidate(plan, race.evidence))].map(
            deadlineOf,
        );
        return {
            // A loser that does not show yet could not be cancelled.
            done: running.some(hasWon)
                ? !running.some((it) => it.isInFlight && !isUnreadable(it))
                : isParked() || (due.length === 0 && running.every(isUnreadable)),
            slowestMs: running.some(({ seen }) => isGranted(seen) || isIn(seen, "suspending")) ? 1500 : 24_000,
            deadlineMs: Math.max(...deadlines),
        };
    }

    const ending = await poll(context, round, verdict);
    return { ending: isParked() ? "stopped" : ending, winner: race.running.find(hasWon) };
}
