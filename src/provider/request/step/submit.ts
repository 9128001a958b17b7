import { randomUUID } from "node:crypto";
import { Failure } from "../../../client/failure";
import type { Context } from "../../context";
import { couldNot, faultFrom } from "../messages";
import { withStackLabels, type Plan } from "../plan/plan";
import type { Waiting } from "../state/begin";
import type { Submission } from "../state/progress";
import { unanswered } from "../survey/ownership";

async function send({ api, program, scrub }: Context, { name, body }: Plan, earlier?: Submission): Promise<Submission> {
    const { requestId = randomUUID(), firstSentMs = Date.now(), mayHaveArrived, mayHaveLeftRequest } = earlier ?? {};
    const call = { requestId, firstSentMs, mayHaveArrived, mayHaveLeftRequest, looks: 0 };
    try {
        const operation = await api.createRequest(name, withStackLabels(body, program.urn), requestId);
        return { ...call, sentMs: Date.now(), operation: operation.name };
    } catch (error) {
        if (!(error instanceof Failure)) throw error;
        const refusal = faultFrom(couldNot("submit", name, error, scrub), error.status);
        return {
            ...call,
            sentMs: Date.now(),
            refusal,
            mayHaveArrived: mayHaveArrived || error.mayHaveApplied,
            mayHaveLeftRequest: mayHaveLeftRequest || refusal.kind !== "exists",
        };
    }
}

/** Sends a create for each plan. A name goes on record unless Google has refused every call under it outright. */
export async function submit(context: Context, state: Waiting, plans: Plan[]): Promise<Waiting> {
    const { history, progress } = state;
    const nowMs = Date.now();
    const sent = await Promise.all(
        plans.map(async (plan) => ({
            name: plan.name,
            submission: await send(context, plan, progress.attempts[plan.name]?.submission),
        })),
    );
    const others = state.records.filter((record) => !sent.some(({ name }) => name === record.name));
    const mayExist = sent.filter(({ submission }) => !submission.refusal || submission.mayHaveArrived);
    const isRetry = plans.every(({ name }) => progress.attempts[name]?.submission);
    // What was known of earlier requests does not hold for a new one.
    const afresh = others.length === 0 && {
        adoptedMs: 0,
        formerTokens: [],
        pendingEntries: [],
        removedEntries: [],
        needsReset: undefined,
    };
    const attempts = Object.fromEntries(sent.map(({ name, submission }) => [name, { submission }]));
    return {
        ...state,
        records: [...others, ...mayExist.map(({ name }) => unanswered(name))],
        history: { ...history, ...afresh, queuedMs: history.queuedMs ?? nowMs, quota: undefined },
        progress: {
            ...progress,
            actedMs: isRetry ? progress.actedMs : nowMs,
            attempts: { ...progress.attempts, ...attempts },
        },
    };
}
