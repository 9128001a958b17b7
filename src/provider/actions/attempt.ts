/** The half that create and update share: wait, cancel the losers, patch, and say what the state is now. */
import type { Context } from "./context";
import type { Props } from "../../schema/contract";
import * as messages from "../rules/messages";
import { byProgress, hasEnded, isDead, phaseOf } from "../rules/phase";
import { statusOf } from "../rules/status";
import type { Settings } from "../rules/settings";
import { toState, Unfinished } from "../rules/state";
import type { Held, Notes } from "../rules/state";
import type { Contender } from "./contender";
import { echoesClaim, observeHeld } from "./ownership";
import { patchNodes } from "./patch";
import { formatWait } from "./progress";
import { allOrFail, remove } from "./remove";
import { waitForGrant } from "./wait";

export interface Attempt {
    inputs: Props;
    claimId: string;
    settings: Settings;
    contenders: Contender[];
    /** Why zones of a race took no part. */
    absences: string[];
    /** Kept up to date as the attempt goes on. `rivals` are losers here, still to be cancelled. */
    notes: Notes;
}

/** Nothing, if the service holds nothing of the attempt for sure. */
function stateOf(context: Context, { inputs, claimId, contenders, notes }: Attempt): Props | undefined {
    const [leader, ...others] = contenders.toSorted((a, b) => byProgress(a.seen, b.seen));
    if (!leader?.seen.request) return undefined;
    const rivals = [...others.flatMap(({ held }) => held), ...(notes.rivals ?? [])];
    const labelled = notes.labelled || echoesClaim(leader.seen, claimId);
    return toState(inputs, statusOf(leader.seen, context.scrub), { ...notes, labelled, rivals });
}

export const removeHeld = (context: Context, held: Held, owner: Pick<Attempt, "claimId" | "notes">): Promise<void> =>
    remove(context, held.name, () => observeHeld(context, held, owner));

async function cancelRivals(context: Context, attempt: Attempt): Promise<void> {
    const { notes } = attempt;
    await allOrFail(
        (notes.rivals ?? []).map(async (rival) => {
            await removeHeld(context, rival, attempt);
            notes.rivals = notes.rivals?.filter((other) => other !== rival);
        }),
    );
}

function nextStepAfterFailure({ contenders, settings }: Attempt): string {
    const left = contenders.filter(({ seen }) => seen.request).map(({ seen }) => seen);
    if (left.length === 0) return contenders.some(({ held }) => held.length > 0) ? messages.OUTCOME_UNKNOWN : "";
    if (!left.every(isDead)) return messages.NEXT_UP_RESUMES;
    return settings.onEnded === "keep" && left.some((seen) => hasEnded(seen, false))
        ? messages.NEXT_UP_KEEPS
        : messages.NEXT_UP_REPLACES;
}

async function awaitWinner(context: Context, attempt: Attempt): Promise<Contender> {
    const { contenders, settings, notes, absences } = attempt;
    const { outcome, winner, waitedMs } = await waitForGrant(context, contenders, settings.waitFor);
    if (winner) return winner;
    const reasons = [
        ...contenders.map(({ seen, dropped }) => dropped ?? messages.stillWaiting(seen, formatWait(waitedMs))),
        ...absences,
    ];
    if (outcome === "done" && reasons.length > 1) reasons.unshift("No zone granted the request.");
    // A TPU that has run is waiting for a slice's repair, not for the queue, and is never given up for that.
    if (outcome === "timeout" && settings.onTimeout === "cancel" && !notes.ran) {
        const cancelling = contenders.flatMap(({ held }) => held).map((held) => removeHeld(context, held, attempt));
        await allOrFail(cancelling).catch((error: Error) =>
            Promise.reject(new Error([...reasons, error.message].join("\n"))),
        );
        attempt.contenders = [];
        throw new Error([...reasons, messages.CANCELLED].join("\n"));
    }
    throw new Error([...reasons, nextStepAfterFailure(attempt)].join("\n").trim());
}

async function run(context: Context, attempt: Attempt): Promise<void> {
    const { notes } = attempt;
    const winner = await awaitWinner(context, attempt);
    const losers = attempt.contenders.filter((other) => other !== winner).flatMap(({ held }) => held);
    attempt.contenders = [winner];
    attempt.absences = [];
    notes.rivals = [...(notes.rivals ?? []), ...losers];
    // While the request is queued there is no node to patch: `pending` stays in the state until there is.
    if (phaseOf(winner.seen) !== "ready") return cancelRivals(context, attempt);
    notes.ran = true;
    if (notes.rivals.length === 0 && !notes.pending?.length) return;
    await cancelRivals(context, attempt);
    const [held = winner.plan] = winner.held;
    if (notes.pending?.length) await patchNodes(context, winner.plan, held, notes.pending);
    notes.pending = undefined;
    // Both can take minutes, in which the TPU may die, and a patch may change its addresses.
    winner.distrustLists();
    await awaitWinner(context, attempt);
}

/** Gives the new state. If it fails with a request in hand, the error carries the state. */
export async function conclude(context: Context, attempt: Attempt): Promise<Props> {
    const failure = await run(context, attempt).then(
        () => undefined,
        (error: unknown) => context.describe(error),
    );
    const state = stateOf(context, attempt);
    if (state && failure === undefined) return state;
    throw state ? new Unfinished(failure ?? "", state) : new Error(failure);
}
