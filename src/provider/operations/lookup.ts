/** Looks at a request from outside a Pulumi step: for `getQueuedResource` and the command line. */
import memoize from "lodash/memoize";
import { TpuApi } from "../../client/api";
import { connect } from "../../client/connect";
import type { Identity } from "../../client/credentials";
import { endpointFor } from "../../client/endpoint";
import { readConfig } from "../../client/config";
import { Failure } from "../../client/failure";
import { locationName, requestName } from "../../client/names";
import type { Props } from "../../schema/contract";
import { argumentsOf, faultsOf, formatFault } from "../../schema/schema";
import { object } from "../../schema/shapes";
import * as values from "../../schema/values";
import { observe } from "../actions/observe";
import type { Look } from "../actions/observe";
import { stepFailed, subject } from "../rules/messages";
import type { RequestStatus } from "../../schema/outputs";
import type { Sighting } from "../rules/phase";
import { specsOf } from "../rules/plan";
import { statusOf } from "../rules/status";
import { scrubber } from "../rules/secrets";

const whereSchema = object({ project: values.project, zone: values.zone, queuedResourceId: values.resourceId });

export const apiFor = memoize(
    (identity: Identity) => new TpuApi(connect(endpointFor(identity, readConfig())), readConfig()),
    (identity) => JSON.stringify([identity, readConfig().emulatorHost]),
);

/** Fails if there is no such request. */
export async function lookUp(where: Props, identity: Identity, look?: Look): Promise<Required<Sighting>> {
    const faults = faultsOf(whereSchema, argumentsOf(where));
    if (faults.length > 0) throw new Error(faults.map(formatFault).join("\n"));
    const { project, zone, queuedResourceId } = whereSchema.parse(where);
    const name = requestName(locationName(project, zone), queuedResourceId);
    const { request, nodes } = await observe({ api: apiFor(identity) }, name, look).catch((error: unknown) => {
        throw error instanceof Failure ? new Error(stepFailed({ scrub: String }, "read", name, error)) : error;
    });
    if (!request)
        throw new Error(
            `${subject(name)} does not exist in project ${project}. Check the id, the zone and the project.`,
        );
    return { name, request, nodes };
}

export async function lookUpStatus(where: Props, identity: Identity): Promise<RequestStatus> {
    const seen = await lookUp(where, identity);
    return statusOf(seen, scrubber({ specs: specsOf(seen.request) }));
}
