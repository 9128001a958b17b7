/** What a survey shows of a create call: the request has arrived, may yet show, or was refused. */
import { failureOf } from "../../../client/failure";
import { couldNot, faultFrom } from "../messages";
import { MINUTE_MS } from "../plan/settings";
import type { Submission } from "../state/progress";
import { LAG, type Finding } from "../survey/finding";
import { unanswered } from "../survey/ownership";
import { isIn } from "../survey/readiness";
import { isTransientFault } from "./race";
import { draftAttempt, recordAt, setRecord, type Draft, type Situation } from "./situation";

/** How long a submission is tried through an outage or a rate limit. */
const SUBMIT_PATIENCE_MS = 15 * MINUTE_MS;
/** A look this soon after a create sees the request that the create made. */
const PROMPT_MS = 5000;

export const isRecent = ({ nowMs, pollScale }: Situation, { looks, sentMs }: Submission): boolean =>
    looks < LAG.looks || nowMs < sentMs + LAG.ms * pollScale;

/** Notes the end of the create's operation. Only that tells whose a request without a label is. */
export function followSubmission(draft: Draft, { name, live, owner, operation }: Finding): void {
    const attempt = draftAttempt(draft, name);
    const { submission } = attempt;
    if (!submission) return;
    submission.looks++;
    const isPrompt = draft.survey.endMs <= submission.sentMs + PROMPT_MS && !submission.mayHaveArrived;
    if (isPrompt && owner === "unproven") submission.createTime ??= live.request?.createTime;
    // What a refused create has left may show late, even after a retry.
    if (
        submission.mayHaveLeftRequest &&
        submission.refusal &&
        live.request &&
        !recordAt(draft, name) &&
        owner === "stranger"
    ) {
        const { createTime } = live.request;
        const isLeft = isIn(live, "failed") && draft.survey.endMs <= submission.firstSentMs + PROMPT_MS;
        setRecord(draft, name, isLeft && createTime ? { name, createTime } : unanswered(name));
    }
    if (owner === "ours" || !operation?.done) return;

    submission.operation = undefined;
    const made = submission.createTime ? { name, createTime: submission.createTime } : undefined;
    if (!operation.error) {
        if (made && operation.name && recordAt(draft, name)?.unanswered) setRecord(draft, name, made);
        return;
    }
    const refusal = faultFrom(couldNot("submit", name, failureOf(operation.error), draft.scrub), operation.error);
    Object.assign(submission, { refusal, sentMs: draft.nowMs, looks: 0 });
    if (refusal.kind === "exists")
        return setRecord(draft, name, submission.mayHaveArrived ? unanswered(name) : undefined);
    // The old `requestId` would only give the same failed operation again.
    Object.assign(submission, {
        requestId: undefined,
        mayHaveArrived: false,
        createTime: undefined,
        mayHaveLeftRequest: true,
    });
    // A failed operation may leave a FAILED request. A live request is not what the operation reports.
    setRecord(draft, name, live.request && ((isIn(live, "failed") && made) || unanswered(name)));
    // A large slice can fail like this every time.
    if (refusal.kind === "internal") attempt.failure = refusal;
}

/** Whether a submission whose request does not show is still worth waiting for, or trying again. */
export function isUnderWay(draft: Draft, name: string): boolean {
    const { submission, seen, unwantedMs } = draftAttempt(draft, name);
    if (!submission) return false;
    const { operation, refusal, firstSentMs } = submission;
    if (operation) return true;
    if (isTransientFault(refusal)) {
        if (unwantedMs !== undefined) return !!submission.mayHaveArrived && isRecent(draft, submission);
        return draft.nowMs < firstSentMs + SUBMIT_PATIENCE_MS * draft.pollScale;
    }
    // A name that is taken may hold what an earlier call of ours has made.
    return (refusal ? refusal.kind === "exists" : !seen) && isRecent(draft, submission);
}
