/** What a request would report once it is granted. */
import { idOf, locationOf } from "../client/names";
import { nodeIdsOf, specsOf } from "../client/requests";
import type { Node, NodeFields } from "../client/types";
import type { Props } from "../schema/props";
import { whatIsKnown } from "../schema/unknowns";
import type { RequestStatus } from "../schema/outputs";
import { defaultsOf, plansFor } from "../provider/request/plan/plan";
import { openClaim } from "../provider/request/state/state";
import { statusOf } from "../provider/request/state/status";
import { hasExternalIps, workerCount } from "../client/workers";

const CREATE_TIME = "2030-01-01T00:00:00Z";

const octets = (serial: number): string => `${(serial >> 8) & 255}.${serial & 255}`;

function readyNode(name: string, node: NodeFields, nextSerial: () => number): Node {
    const external = hasExternalIps(node);
    const serials = Array.from({ length: workerCount(node) }, nextSerial);
    const networkEndpoints = serials.map((serial) => ({
        ipAddress: `10.128.${octets(serial)}`,
        // 198.18.0.0/15 is reserved for tests, and is not routed.
        accessConfig: external ? { externalIp: `198.18.${octets(serial)}` } : undefined,
    }));
    return { name, id: String(serials[0]), state: "READY", health: "HEALTHY", networkEndpoints };
}

/** The first of `zones` wins. While an immutable argument is unknown, so is the status. */
export function grantedStatus(inputs: Props, nextSerial: () => number): RequestStatus | undefined {
    const { args } = whatIsKnown(inputs);
    const [plan] = args ? plansFor(args, defaultsOf(openClaim(inputs.__claim))) : [];
    if (!plan) return undefined;
    const { name, body } = plan;
    const nodes = specsOf(body).flatMap((spec) =>
        nodeIdsOf(spec, idOf(name)).map((id) =>
            readyNode(`${locationOf(name)}/nodes/${id}`, spec.node ?? {}, nextSerial),
        ),
    );
    return statusOf(
        { name, request: { ...body, name, createTime: CREATE_TIME, state: { state: "ACTIVE" } }, nodes },
        String,
    );
}
