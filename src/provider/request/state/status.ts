/** The outputs that an observation gives. */
import { isDeepStrictEqual } from "node:util";
import { toStatus } from "../../../client/failure";
import { idOf, projectOf, zoneOf } from "../../../client/names";
import { compareTimes, isSet, specsOf, stateOf, tierOf } from "../../../client/requests";
import type { Node, RequestBody } from "../../../client/types";
import { acceleratorTypeOf, workersOf } from "../../../client/workers";
import { plain } from "../../../schema/json";
import type { NodeStatus, RequestStatus } from "../../../schema/outputs";
import { chipsOf } from "../plan/plan";
import type { Observation } from "../survey/readiness";

/** Our own state, for a resource whose request was refused under `onQuota: "wait"`. */
export const WAITING_FOR_QUOTA = "WAITING_FOR_QUOTA";

const enumText = (value: string | number | undefined): string | undefined => (isSet(value) ? String(value) : undefined);

function nodeStatus(node: Node): NodeStatus {
    const { id = "", name, state, health } = node;
    const nodeId = idOf(name);
    const workers = workersOf(node).map((worker) => ({ nodeId, ...worker }));
    return { id, name, nodeId, state: enumText(state) ?? "UNKNOWN", health: enumText(health), workers };
}

/**
 * Dependents key on `createTime`, so an `earlier` one keeps its spelling, and outlives the request. What was `sent`
 * outranks the echo.
 */
export function statusOf(
    seen: Observation,
    scrub: (text: string) => string,
    earlier = "",
    sent?: RequestBody,
): RequestStatus {
    const { name, request, nodes } = seen;
    const error = request?.state?.failedData?.error;
    const slices = request && stateOf(request) !== "PROVISIONING" ? nodes.map(nodeStatus) : [];
    const isNew = !earlier || compareTimes(earlier, request?.createTime) === "different";
    const terms = { ...request, ...sent };
    return plain({
        name,
        queuedResourceId: idOf(name),
        project: projectOf(name),
        zone: zoneOf(name),
        acceleratorType: acceleratorTypeOf(specsOf(terms)[0]?.node ?? {}),
        chips: chipsOf(terms),
        tier: tierOf(terms),
        state: request ? stateOf(request) : "DELETED",
        stateInitiator: enumText(request?.state?.stateInitiator),
        error: error && toStatus({ code: error.code, message: scrub(error.message ?? "") }),
        createTime: isNew ? request?.createTime || (nodes[0]?.createTime ?? "") : earlier,
        nodes: slices,
        workers: slices.flatMap(({ workers }) => workers),
    });
}

const addresses = ({ nodes }: RequestStatus): unknown => nodes.map(({ id, workers }) => [id, workers]);

export const hasNewAddresses = (stored: RequestStatus, seen: Observation): boolean =>
    !isDeepStrictEqual(addresses(stored), addresses(statusOf(seen, String)));
