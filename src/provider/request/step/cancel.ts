/** The only code that deletes a request. */
import { Failure, isTransient } from "../../../client/failure";
import { pause } from "../../../client/limits";
import { compareTimes, stateOf } from "../../../client/requests";
import type { Operation, QueuedResource } from "../../../client/types";
import type { Context } from "../../context";
import { refusalOf, type Cancellation } from "../next/cancellation";
import { attemptAt, type Situation } from "../next/situation";
import type { Waiting } from "../state/begin";
import type { Deletion, Fault } from "../state/progress";
import { findingFor } from "../survey/finding";
import { survey } from "../survey/survey";

/** A delete has no precondition, so the read that allows it must be no older than this. */
const FRESH_MS = 100;
const RETRY_MS = 250;

/** Whether the request is still ours, and as it was. Another zone may have held up the survey. */
async function isUnchanged(context: Context, { state, survey: last }: Situation, name: string): Promise<boolean> {
    const before = findingFor(last, name);
    if (Date.now() - before.readMs <= FRESH_MS) return true;
    const stale = { ...last, findings: [{ ...before, mayBeStale: true }] };
    const now = findingFor(await survey(context, state, { last: stale, confirm: true, names: [name] }), name);
    const states = [before, now].map(({ live }) => live.request && stateOf(live.request));
    return !now.failure && now.owner === "ours" && states[0] === states[1];
}

/**
 * After an outage the call gets a second try, for which one read confirms the request. With a whole survey before each
 * try, a service that fails every few calls could keep the delete from ever arriving.
 */
async function sendDelete(
    context: Context,
    { name, force }: Cancellation,
    seen: QueuedResource,
): Promise<Operation | undefined> {
    const { api, config, stop } = context;
    try {
        return await api.deleteRequest(name, force);
    } catch (error) {
        if (!isTransient(error)) throw error;
        await pause(RETRY_MS * config.pollScale, stop).catch(() => undefined);
        const now = await api.getRequest(name).catch(() => undefined);
        if (!now || compareTimes(now.createTime, seen.createTime) !== "same" || stateOf(now) !== stateOf(seen))
            throw error;
        return api.deleteRequest(name, force);
    }
}

/** Gives the delete that was sent, if one was. */
async function cancelOne(context: Context, situation: Situation, request: Cancellation): Promise<Deletion | undefined> {
    const { name } = request;
    const { deletion: earlier } = attemptAt(situation, name);
    if (!(await isUnchanged(context, situation, name))) return undefined;
    const { request: seen = { name } } = findingFor(situation.survey, name).live;
    const state = stateOf(seen);
    const refusals = earlier?.state === state ? earlier.refusals : [];
    const answer = await sendDelete(context, request, seen).catch((error: unknown): Operation | "outage" => {
        if (!(error instanceof Failure) || !error.status) throw error;
        const refused = { name: "", done: true, error: error.status };
        return isTransient(error) ? "outage" : refused;
    });
    if (answer === "outage") return undefined;
    return {
        state,
        sentMs: Date.now(),
        operation: answer?.done ? undefined : answer?.name,
        refusals: answer?.error ? [...refusals.slice(-2), refusalOf(name, answer.error, context.scrub)] : refusals,
    };
}

/** Sends the deletes, and does not wait for them. */
export async function cancel(
    context: Context,
    situation: Situation,
    requests: Cancellation[],
    timeout?: Fault,
): Promise<Waiting> {
    const { progress } = situation.state;
    const sent = await Promise.all(
        requests.map(async (request) => {
            const deletion = await cancelOne(context, situation, request);
            const news = deletion ? { deletion, unsentMs: undefined } : { unsentMs: Date.now() };
            return [request.name, { ...attemptAt(situation, request.name), ...news }] as const;
        }),
    );
    const isFirst = sent.some(([name, { deletion }]) => deletion && !attemptAt(situation, name).deletion);
    return {
        ...situation.state,
        progress: {
            ...progress,
            timeout: progress.timeout ?? timeout,
            actedMs: isFirst ? Date.now() : progress.actedMs,
            attempts: { ...progress.attempts, ...Object.fromEntries(sent) },
        },
    };
}
