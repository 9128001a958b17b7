/** The provider as the command line and `getQueuedResource` see it, from outside a Pulumi step. It changes nothing. */
import memoize from "lodash/memoize";
import { TpuApi } from "../../client/api";
import type { Config } from "../../client/config";
import { connect } from "../../client/connect";
import type { Identity } from "../../client/credentials";
import { endpointFor } from "../../client/endpoint";
import type { Failure } from "../../client/failure";
import { locationName, requestName } from "../../client/names";
import { specsOf } from "../../client/requests";
import type { QueuedResource } from "../../client/types";
import type { Props } from "../../schema/contract";
import type { RequestStatus } from "../../schema/outputs";
import { argumentsOf, faultsOf, formatFault, type Args } from "../../schema/schema";
import { object } from "../../schema/shapes";
import * as values from "../../schema/values";
import { observe, observeAgain, observeState } from "../actions/observe";
import { decide } from "../rules/diff";
import { adoptionFit } from "../rules/immutables";
import { CLOSED_WINDOW, condition, couldNot, died, situation, subject } from "../rules/messages";
import { evidenceOf } from "../rules/ownership";
import { plansFor } from "../rules/plan";
import { hasAllNodes, isDead, isIn, type Observation } from "../rules/readiness";
import { scrubber } from "../rules/secrets";
import { hasWindowClosed } from "../rules/settings";
import { checkStamp, openState } from "../rules/state";
import { statusOf } from "../rules/status";

export * from "./describe";
export { condition, isDead, scrubber };

/** A request that no stack need manage. */
export interface LiveRequest extends Required<Observation> {
    status: RequestStatus;
}

/** A stack's TPU as it is now. */
export interface TpuReport {
    /** A sentence. It stays the same while nothing happens. */
    text: string;
    ready: boolean;
    /** It has had all of its addresses. */
    ran: boolean;
    /** What `pulumi up` would do: `"replace"` if the request is lost, `"resume"` if a wait is unfinished. */
    need?: "replace" | "resume";
    /** Why it is FAILED. */
    failure?: Failure;
    /** Why a new request could only fail. */
    hopeless?: string;
}

const whereSchema = object({ project: values.project, zone: values.zone, queuedResourceId: values.resourceId });

export class Inspector {
    private readonly last = new Map<string, Observation[]>();
    readonly apiFor: (identity: Identity) => TpuApi;

    constructor(private readonly config: Config) {
        this.apiFor = memoize(
            (identity: Identity) => new TpuApi(connect(endpointFor(identity, config)), config),
            JSON.stringify,
        );
    }

    /** Fails if there is no such request. */
    async lookUp(where: Props, identity: Identity, whole = false): Promise<LiveRequest> {
        const faults = faultsOf(whereSchema, argumentsOf(where));
        if (faults.length > 0) throw new Error(faults.map(formatFault).join("\n"));
        const { project, zone, queuedResourceId } = whereSchema.parse(where);
        const name = requestName(locationName(project, zone), queuedResourceId);
        const seen = await observe({ api: this.apiFor(identity) }, name, { whole }).catch((error: unknown) =>
            Promise.reject(couldNot("read", name, error, String)),
        );
        const { request } = seen;
        if (!request)
            throw new Error(
                `${subject(name)} does not exist in project ${project}. Check the id, the zone and the project.`,
            );
        const status = statusOf(seen, scrubber({ specs: specsOf(request) }));
        return { ...seen, request, status };
    }

    /** From a resource's stored outputs. Calls that are made together share their zone's lists. */
    async inspect(outputs: Props): Promise<TpuReport> {
        checkStamp(outputs, this.config);
        const state = openState(outputs);
        const { inputs, history, status } = state;
        const scrub = (text: string): string => scrubber(outputs)(text);
        const reader = { api: this.apiFor(inputs.program.identity ?? {}) };
        const key = JSON.stringify(state.records);
        const look = async (): Promise<Observation[]> => {
            const last = this.last.get(key) ?? [];
            const again = await Promise.all(last.map((seen) => observeAgain(reader, seen)));
            const isSame = last.length > 0 && again.every((seen, index) => seen === last[index]);
            return isSame ? last : observeState(reader, state, evidenceOf(state));
        };
        const all = await look().catch((error: unknown) => Promise.reject(couldNot("read", status.name, error, scrub)));
        this.last.set(key, all);
        const [seen = { name: status.name, nodes: [] }, ...others] = all;
        const { action, note } = decide(state, inputs, [seen, ...others]);
        // The service repairs a slice by itself. Its new addresses call for an `up` only once they are there.
        const isDue = action === "resume" && !isDead(seen) && (!history.ran || hasAllNodes(seen));
        return {
            text: (action !== "replace" && note) || situation(seen),
            ready: isIn(seen, "ready"),
            ran: history.ran,
            need: action === "replace" ? action : isDue ? "resume" : undefined,
            failure: isIn(seen, "failed") ? died(seen, scrub) : undefined,
            hopeless: hasWindowClosed(inputs.args, Date.now()) ? CLOSED_WINDOW : undefined,
        };
    }
}

/** The immutable fields of a request that these arguments would not match, or leave out, if they adopted it. */
export const adoptionGaps = (args: Args, request: QueuedResource): string[] =>
    plansFor(args, { project: "", zone: "", id: "" }).flatMap((plan) =>
        Object.values(adoptionFit(args, plan, request)).flat(),
    );
