import { toStatus } from "../../client/failure";
import { idOf, projectOf, zoneOf } from "../../client/names";
import type { Node } from "../../client/types";
import { plain } from "../../schema/json";
import type { NodeStatus, RequestStatus } from "../../schema/outputs";
import { stateOf } from "./phase";
import type { Sighting } from "./phase";

/** The state of a resource that stays in the stack without a request. */
const DELETED = "DELETED";

const enumText = (value: string | number | undefined): string | undefined =>
    value && !String(value).endsWith("_UNSPECIFIED") ? String(value) : undefined;

function nodeStatus({ id = "", name, state, health, networkEndpoints = [] }: Node): NodeStatus {
    const nodeId = idOf(name);
    const workers = networkEndpoints.flatMap(({ ipAddress, accessConfig }) =>
        ipAddress ? [{ nodeId, internalIp: ipAddress, externalIp: accessConfig?.externalIp || undefined }] : [],
    );
    return { id, name, nodeId, state: enumText(state) ?? "UNKNOWN", health: enumText(health), workers };
}

export function statusOf({ name, request, nodes }: Sighting, scrub: (text: string) => string): RequestStatus {
    const error = request?.state?.failedData?.error;
    const slices = request && stateOf(request) !== "PROVISIONING" ? nodes.map(nodeStatus) : [];
    return plain({
        name,
        queuedResourceId: idOf(name),
        project: projectOf(name),
        zone: zoneOf(name),
        state: request ? stateOf(request) : DELETED,
        stateInitiator: enumText(request?.state?.stateInitiator),
        error: error && toStatus({ code: error.code, message: scrub(error.message ?? "") }),
        createTime: request?.createTime ?? "",
        nodes: slices,
        workers: slices.flatMap(({ workers }) => workers),
    });
}
