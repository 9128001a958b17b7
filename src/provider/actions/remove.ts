import { Failure, failureOf } from "../../client/failure";
import { zoneOf } from "../../client/names";
import { codeOf } from "../../client/status";
import type { Context } from "./context";
import { deleteUnfinished, stepFailed } from "../rules/messages";
import { isDead, stateOf } from "../rules/phase";
import type { Sighting } from "../rules/phase";
import { deleteLimitMs } from "../rules/settings";
import { observeAgain } from "./observe";
import { poll } from "./poll";
import { progressReporter } from "./progress";

/** A delete can be accepted and then do nothing. */
const STALL_MS = 60_000;
/** A delete sent in these is refused, and while SUSPENDING a forced one can wedge the request. */
const HANDS_OFF = ["CREATING", "SUSPENDING"];

const isRefusal = (error: unknown): boolean =>
    error instanceof Failure && (error.status?.code === codeOf("FAILED_PRECONDITION") || error.kind === "wrongState");

/**
 * Deletes a request, and ends when it is gone. `look` gives the first sighting, with no request if the name is not
 * ours. `guard` may throw to spare the request; with one, only a dead request is forced, so that a grant that comes
 * between the look and the delete loses no TPU.
 */
export async function remove(
    context: Context,
    name: string,
    look: () => Promise<Sighting>,
    guard?: (seen: Sighting) => void,
): Promise<void> {
    const deadline = Date.now() + deleteLimitMs(context.program);
    const report = progressReporter(context);
    let seen: Sighting | undefined;
    let asked: { state: string; atMs: number; operation?: string } | undefined;

    async function checkOperation(operationName: string): Promise<void> {
        const operation = await context.api.getOperation(operationName);
        if (asked && (operation?.done ?? true)) asked.operation = undefined;
        if (operation?.error) throw failureOf(operation.error);
    }

    async function step(): Promise<void> {
        seen = await (seen ? observeAgain(context, seen) : look());
        if (!seen.request) return;
        guard?.(seen);
        const state = stateOf(seen.request);
        report(`Deleting in ${zoneOf(name)}: ${state}`);
        if (state === "DELETING" && asked?.state !== state) asked = { state, atMs: Date.now() };
        if (HANDS_OFF.includes(state)) return;
        try {
            if (asked?.state === state && Date.now() - asked.atMs < STALL_MS * context.host.config.pollScale) {
                if (asked.operation) await checkOperation(asked.operation);
                return;
            }
            asked = { state, atMs: Date.now() };
            asked.operation = (await context.api.deleteRequest(name, !guard || isDead(seen)))?.name;
        } catch (error) {
            if (!isRefusal(error)) throw error;
        }
    }

    const outcome = await poll(context, step, () => ({ done: !seen?.request, slowestMs: 3000, deadline })).catch(
        (error: unknown) => {
            throw error instanceof Failure ? new Error(stepFailed(context, "delete", name, error)) : error;
        },
    );
    if (outcome !== "done") throw new Error(deleteUnfinished(name, seen, outcome));
    if (asked) report(`Deleted in ${zoneOf(name)}`);
}

/** Waits for all, so that none is still at work when the step ends, then reports every failure. */
export async function allOrFail(tasks: Promise<void>[]): Promise<void> {
    const failures = (await Promise.allSettled(tasks)).flatMap((result) =>
        result.status === "rejected" ? [result.reason as Error] : [],
    );
    if (failures.length > 1) throw new Error(failures.map(({ message }) => message).join("\n"));
    if (failures[0]) throw failures[0];
}
