/** One request of a race, from its submission to its grant or its death. Outside a race there is just one. */
import { randomUUID } from "node:crypto";
import union from "lodash/union";
import { Failure, failureOf, isTransient } from "../../../client/failure";
import { idOf, locationOf } from "../../../client/names";
import { stateOf } from "../../../client/requests";
import { entryIds } from "../plan/inPlace";
import { condition, couldNot, died, joined, nameTaken, takenOver, unproven } from "../messages";
import { recordOf, unanswered, type Evidence } from "../survey/ownership";
import { withStackLabel, type Plan } from "../plan/plan";
import { isDead, isIn, type Observation } from "../survey/readiness";
import { MINUTE_MS } from "../plan/settings";
import type { Context } from "../../context";
import { ifOurs, observe, observeAgain, type Owned } from "../survey/observe";

/** How long a submission is tried through an outage or a rate limit. */
const SUBMIT_PATIENCE_MS = 15 * MINUTE_MS;
/** A new request may not show at once. It gets this long, and this many looks. */
const LAG = { ms: 40_000, looks: 5 };
/** A look this soon after a create sees the request that it made, whatever labels that shows. */
const PROMPT_MS = 5000;

export class Candidate {
    seen: Owned;
    /** When its state, or its count of workers, last changed. */
    changedMs = Date.now();
    /** Why it is out of the race. */
    failure?: Failure;
    /** The failures of the latest rounds in a row. A read that fails says nothing of the request, so it stays in. */
    setbacks: Failure[] = [];

    private readonly joinedMs = Date.now();
    private requestId = randomUUID();
    /** The latest create call, until its request has shown. */
    private sent?: { atMs: number; looks: number; operation?: string; refusal?: Failure; createTime?: string };
    /** Some create call got no answer. */
    private mayHaveArrived = false;
    private givesUp = false;
    private mayPoll = false;

    /** `record` is there while a request exists, or may. */
    constructor(
        readonly plan: Plan,
        private readonly evidence: Evidence,
        found?: Observation,
        public record = found && recordOf(found),
    ) {
        this.seen = found ?? { name: plan.name, nodes: [] };
    }

    /** The service has taken the submission, but does not show the request yet. */
    get isInFlight(): boolean {
        return !this.failure && !this.seen.request && !!this.record && this.mayShowLate;
    }

    /** A name that is taken may hold what an earlier call of ours has made. */
    private get mayShowLate(): boolean {
        return !this.sent?.refusal || this.sent.refusal.kind === "exists";
    }

    /** Makes the next look a Get: a list may predate a write. */
    distrustLists(): void {
        this.mayPoll = false;
    }

    /** Asks for the delete of a request that has died. It holds quota, and may have slices that run. */
    async release({ api }: Context): Promise<void> {
        const seen = ifOurs(await observe({ api }, this.plan.name), this.evidence, this.record);
        if (seen.request && isDead(seen)) await api.deleteRequest(seen.name, true);
    }

    /** Google may make a request in spite of its refusal, and show it late. */
    async lookAfterRefusal({ api }: Context): Promise<void> {
        if (this.record || !this.sent?.refusal) return;
        // The zone may be one that refuses every call, and the step's own limit may have passed.
        const once = api.limited({ attempts: 1, deadlineMs: Date.now() + MINUTE_MS });
        const now = await observe({ api: once }, this.plan.name).catch(() => undefined);
        const seen = now && ifOurs(now, this.evidence);
        if (seen?.request) this.record = recordOf(seen);
    }

    async advance(context: Context): Promise<void> {
        const { name } = this.plan;
        try {
            if (!this.seen.request && (this.sent ? isTransient(this.sent.refusal) : !this.record))
                await this.submit(context);
            // Whatever the call and its operation say, the request itself has the last word.
            if (this.sent?.refusal?.kind !== "rateLimit") await this.look(context);
            if (!this.seen.request && this.sent?.operation && !(await this.followOperation(context))) return;
            this.failure = this.verdict(context);
            this.setbacks = this.sent?.refusal && !this.seen.request ? [this.sent.refusal] : [];
        } catch (error) {
            if (!(error instanceof Failure)) throw error;
            this.setbacks = [error, ...this.setbacks.slice(0, 9)];
            const refusal = !this.seen.request && this.sent?.refusal;
            if (refusal && (this.isOutOfPatience(context) || (!this.record && !isTransient(error))))
                this.failure = couldNot("submit", name, refusal, context.scrub);
        }
        if (this.failure?.kind === "quota") this.failure = joined(this.failure, await quotaHolders(context, name));
    }

    private isOutOfPatience({ config }: Context): boolean {
        return this.givesUp || Date.now() >= this.joinedMs + SUBMIT_PATIENCE_MS * config.pollScale;
    }

    private async submit({ api, program }: Context): Promise<void> {
        const { name, body } = this.plan;
        const answer = await api
            .createRequest(name, withStackLabel(body, program.urn), this.requestId)
            .catch((error: unknown) => {
                if (!(error instanceof Failure)) throw error;
                return error;
            });
        const refused = answer instanceof Failure;
        this.sent = { atMs: Date.now(), looks: 0, ...(refused ? { refusal: answer } : { operation: answer.name }) };
        this.mayHaveArrived ||= refused && answer.mayHaveApplied;
        this.record = !refused || this.mayHaveArrived ? unanswered(name) : undefined;
    }

    private async look(context: Context): Promise<void> {
        const last = this.seen;
        const now = await (this.mayPoll && last.request ? observeAgain(context, last) : observe(context, last.name));
        this.mayPoll = true;
        if (now !== last) this.seen = ifOurs(now, this.evidence, this.record);
        if (this.sent) {
            const isSwapped = this.seen.owner === "stranger" && Date.now() > this.sent.atMs + PROMPT_MS;
            this.sent.looks++;
            this.sent.createTime ??= isSwapped ? "" : now.request?.createTime;
        }
        if (now === last) return;
        if (condition(this.seen) !== condition(last)) this.changedMs = Date.now();
        if (!this.seen.request) return;
        this.record = recordOf(this.seen, this.record);
        // It may be an earlier run's, which did not show yet when the zone was searched.
        const { history } = this.evidence;
        if (this.sent?.refusal?.kind === "exists")
            history.pendingEntries = union(history.pendingEntries, entryIds(this.plan));
    }

    /** Gives whether the create's operation has ended. Only its end tells whose a request without a label is. */
    private async followOperation(context: Context): Promise<boolean> {
        const { name } = this.plan;
        const operation = await context.api.getOperation(this.sent?.operation ?? "");
        if (operation && !operation.done) return false;
        const refusal = operation?.error && failureOf(operation.error);
        // If the create has succeeded, the first request that showed after it was ours.
        const createTime = this.sent?.createTime ?? "";
        this.sent = this.record?.unanswered || refusal ? { atMs: Date.now(), looks: 0, refusal } : undefined;
        if (refusal?.kind === "exists") this.record = this.mayHaveArrived ? unanswered(name) : undefined;
        else if (refusal) {
            // The old id would only give the same failed operation again.
            this.requestId = randomUUID();
            this.mayHaveArrived = false;
            // It may leave a FAILED request. A live one is not what it reports.
            const left = await observe(context, name);
            this.record = isIn(left, "failed") ? recordOf(left) : left.request && unanswered(name);
            // A large slice can fail like this every time.
            this.givesUp ||= refusal.kind === "internal";
        } else if (operation && this.record?.unanswered) this.record = { name, createTime };
        await this.look(context);
        return true;
    }

    /** Why it drops out, if it does. */
    private verdict(context: Context): Failure | undefined {
        const { seen, sent, record } = this;
        const { name, owner } = seen;
        if (seen.request) return isDead(seen) && !isIn(seen, "suspending") ? died(seen, context.scrub) : undefined;
        const isYoung = sent && (sent.looks < LAG.looks || Date.now() < sent.atMs + LAG.ms * context.config.pollScale);
        // Its nodes may soon show whose it is.
        if (owner === "unproven") return isYoung ? undefined : unproven(name);
        const refusal = owner ? undefined : sent?.refusal;
        if (isTransient(refusal))
            return this.isOutOfPatience(context) ? couldNot("submit", name, refusal, context.scrub) : undefined;
        if (!owner && this.mayShowLate && isYoung) return undefined;
        this.record = undefined;
        if (refusal) return couldNot("submit", name, refusal, context.scrub);
        if (!record || record.unanswered) return owner ? nameTaken(name, owner) : died(seen, context.scrub);
        return owner === "otherClaim" ? new Failure("conflict", takenOver(name)) : died(seen, context.scrub);
    }
}

async function quotaHolders({ api }: Context, name: string): Promise<string> {
    const { requests = [] } = await api.listRequests(locationOf(name)).catch(() => ({ requests: [] }));
    const dead = requests.filter((request) => ["FAILED", "SUSPENDED"].includes(stateOf(request)));
    const ids = dead.map((request) => idOf(request.name)).filter((id) => id !== idOf(name));
    return ids.length > 0
        ? `These FAILED or SUSPENDED requests in the zone hold quota until they are deleted: ${ids.join(", ")}.`
        : "";
}
