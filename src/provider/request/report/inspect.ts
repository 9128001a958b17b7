/** The provider as the command line and `getQueuedResource` see it, from outside a Pulumi step. It changes nothing. */
import memoize from "lodash/memoize";
import { TpuApi } from "../../../client/api";
import type { Config } from "../../../client/config";
import { transportTo } from "../../../client/transport";
import type { Identity } from "../../../client/credentials";
import { endpointFor } from "../../../client/endpoint";
import { locationName, requestName } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import type { Props } from "../../../schema/props";
import type { RequestStatus } from "../../../schema/outputs";
import { argumentsOf, faultsOf, formatFault } from "../../../schema/schema";
import { object } from "../../../schema/shapes";
import * as values from "../../../schema/values";
import { scrubber } from "../../../schema/secrets";
import { couldNot, subject } from "../messages";
import { statusOf } from "../state/status";
import { observe } from "../survey/observe";
import type { Observation } from "../survey/readiness";
import type { Google } from "./describe";

export type { Google };

/** A request that no stack need manage. */
export interface LiveRequest extends Required<Observation> {
    status: RequestStatus;
}

const whereSchema = object({ project: values.project, zone: values.zone, queuedResourceId: values.resourceId });

export class Inspector {
    readonly apiFor: (identity: Identity) => TpuApi;

    constructor(private readonly config: Config) {
        this.apiFor = memoize(
            (identity: Identity) => new TpuApi(transportTo(endpointFor(identity, config)), config),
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
}
