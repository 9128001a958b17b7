/** One zone's request, from its submission to its grant or its death. Outside a race there is just one. */
import { randomUUID } from "node:crypto";
import { Failure, failureOf as classify, isTransient } from "../../client/failure";
import { idOf, locationOf } from "../../client/names";
import type { Status } from "../../client/types";
import type { Context } from "./context";
import { died, failureOf, nameTaken, quotaHolders, stepFailed } from "../rules/messages";
import { isDead, phaseOf, stateOf } from "../rules/phase";
import type { Sighting } from "../rules/phase";
import type { Plan } from "../rules/plan";
import type { Held } from "../rules/state";
import { observe, observeAgain } from "./observe";
import { isAnonymous, isClaimed } from "./ownership";

/** How long a submission is tried through an outage or a rate limit. */
const SUBMIT_PATIENCE_MS = 15 * 60_000;

export class Contender {
    seen: Sighting;
    /** Why it is out. */
    dropped?: string;
    /** The error of the last look, during an outage. */
    outage?: Failure;

    private submitted: boolean;
    private shared = false;
    private requestId = randomUUID();
    private operation?: string;
    /** A submission got no answer, and may have arrived. */
    private unanswered = false;
    private readonly submitDeadline: number;

    constructor(
        private readonly context: Context,
        private readonly claimId: string,
        readonly plan: Plan,
        found?: Sighting,
    ) {
        this.submitDeadline = Date.now() + SUBMIT_PATIENCE_MS * context.host.config.pollScale;
        this.seen = found ?? { name: plan.name, nodes: [] };
        this.submitted = found !== undefined;
    }

    /** The service has taken the submission, but does not show the request yet. */
    get inFlight(): boolean {
        return !this.submitted && this.operation !== undefined;
    }

    /** What exists at Google, or may. */
    get held(): Held[] {
        const { name, request } = this.seen;
        if (request) return [{ name, createTime: request.createTime }];
        return !this.submitted && (this.unanswered || this.inFlight) ? [{ name }] : [];
    }

    /** Makes the next look one of its own: a shared list may predate a write. */
    distrustLists(): void {
        this.shared = false;
    }

    async step(): Promise<void> {
        const { context, plan } = this;
        try {
            if (this.submitted) this.seen = await observeAgain(context, this.seen, this.shared);
            else await this.submit();
            this.outage = undefined;
            this.shared = true;
            if (this.submitted && isDead(this.seen) && phaseOf(this.seen) !== "suspending") {
                await this.drop(died(context, this.seen), failureOf(this.seen));
            }
        } catch (error) {
            if (!(error instanceof Failure)) throw error;
            if (isTransient(error) && (this.submitted || Date.now() < this.submitDeadline)) this.outage = error;
            else
                await this.drop(
                    stepFailed(context, this.submitted ? "read" : "submit", plan.name, error),
                    error.status,
                );
        }
    }

    /** Whatever the call and its operation say, the request itself has the last word. */
    private async submit(): Promise<void> {
        const { api } = this.context;
        const { name, body } = this.plan;
        let refusal: Failure | undefined;
        try {
            this.operation ??= (await api.createRequest(name, body, this.requestId)).name;
        } catch (error) {
            if (!(error instanceof Failure)) throw error;
            this.unanswered ||= error.mayHaveApplied;
            refusal = error;
        }
        const look = (): Promise<Sighting> =>
            observe(this.context, name, { shared: true }).catch((error: unknown) => {
                throw refusal && !isTransient(error) ? refusal : error;
            });
        let seen = await look();
        if (this.operation && !isClaimed(seen, this.claimId)) {
            const operation = await api.getOperation(this.operation);
            if (operation && !operation.done) return;
            refusal = operation?.error && classify(operation.error);
            seen = await look();
        }
        // The name was free a moment ago, so an unmarked request is ours unless the service says that it was there first.
        const wasThere = refusal?.kind === "exists" && !this.unanswered;
        const ours = isClaimed(seen, this.claimId) || (isAnonymous(seen) && !wasThere);
        if (ours || (!seen.request && !refusal)) {
            this.seen = seen;
            this.submitted = true;
            return;
        }
        const failedInOperation = this.operation !== undefined;
        this.operation = undefined;
        if (!refusal || seen.request || !isTransient(refusal)) this.unanswered = false;
        if (!refusal || seen.request) return this.drop(nameTaken(name));
        if (!failedInOperation) throw refusal;
        // The old id would only give the same failed operation again.
        this.requestId = randomUUID();
        if (refusal.kind !== "internal") throw refusal;
        return this.drop(stepFailed(this.context, "submit", name, refusal));
    }

    private async drop(reason: string, status?: Status): Promise<void> {
        this.dropped = reason;
        if (!status || classify(status).kind !== "quota") return;
        const { requests } = await this.context.api
            .listRequests(locationOf(this.plan.name))
            .catch(() => ({ requests: [] }));
        const dead = requests.filter((request) => ["FAILED", "SUSPENDED"].includes(stateOf(request)));
        this.dropped += quotaHolders(dead.map(({ name }) => idOf(name)).filter((id) => id !== idOf(this.plan.name)));
    }
}
