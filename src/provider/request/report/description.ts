/** Requests as `status` and `list` show them. */
import sortBy from "lodash/sortBy";
import { idOf, projectOf, zoneOf } from "../../../client/names";
import { specsOf, stateOf, tierOf } from "../../../client/requests";
import type { Node, QueuedResource, RequestBody } from "../../../client/types";
import { acceleratorTypeOf } from "../../../client/workers";
import type { Props } from "../../../schema/props";
import type { RequestStatus } from "../../../schema/outputs";
import { died, situation } from "../messages";
import { chipsOf } from "../plan/plan";
import { isDead, isGranted, isIn, isNodeUsable, type Observation } from "../survey/readiness";
import { scrubber } from "../../../schema/secrets";
import { programOf, type RequestRecord } from "../state/state";
import { statusOf } from "../state/status";

/** What a request alone tells. */
export interface RequestSummary {
    id: string;
    zone: string;
    state: string;
    acceleratorType: string;
    tier: string;
    createTime: string;
    /** Of all slices. */
    chips: number;
}

export interface Maintenance {
    type?: string;
    maintenanceStatus?: string;
    windowStartTime?: string;
}

/** One request of a stack's TPU. Beside Google's states it may be DELETED, WAITING_FOR_QUOTA, TAKEN or UNREADABLE. */
export interface Description extends RequestSummary {
    /** The request's full name. */
    name: string;
    project: string;
    nodes: RequestStatus["nodes"];
    health?: string;
    maintenance?: Maintenance;
    /** Since when it has waited, or run. */
    waitingSince?: string;
    runningSince?: string;
    /** What the fields cannot say, in sentences. */
    notes: string[];
}

/** A name under which the TPU has a request, or may. */
export interface Place {
    name: string;
    /** The stored outputs that tell of it. */
    source: Props;
    /** When the state says that the first request joined the queue. */
    queuedMs?: number;
    record?: RequestRecord;
    /** The state holds the request. Otherwise only the claim knows the name. */
    isHeld: boolean;
    /** What the state says was asked for. */
    asked?: RequestBody;
}

export function summaryOf(request: QueuedResource): RequestSummary {
    const specs = specsOf(request);
    return {
        id: idOf(request.name),
        zone: zoneOf(request.name),
        state: stateOf(request),
        acceleratorType: acceleratorTypeOf(specs[0]?.node ?? {}),
        tier: tierOf(request),
        createTime: request.createTime ?? "",
        chips: chipsOf(request),
    };
}

/** That of the worst node. A node that is not READY may go on reporting that it is healthy. */
function healthOf(nodes: Node[]): string | undefined {
    const worst = nodes.find((node) => !isNodeUsable(node));
    if (worst) return String(worst.state === "READY" ? worst.health : (worst.state ?? "UNKNOWN"));
    return nodes.some(({ health }) => health === "HEALTHY") ? "HEALTHY" : undefined;
}

function maintenanceOf(nodes: (Node & { upcomingMaintenance?: Maintenance })[]): Maintenance | undefined {
    const all = nodes.flatMap(({ upcomingMaintenance = {} }) =>
        Object.keys(upcomingMaintenance).length > 0 ? [upcomingMaintenance] : [],
    );
    return sortBy(all, ({ windowStartTime = "" }) => Date.parse(windowStartTime))[0];
}

/** Google's texts may quote a secret, and one that is still encrypted cannot be masked. */
const scrubberOf = (source: Props): ((text: string) => string) =>
    programOf(source).secretPaths?.length
        ? () => "a message that is withheld, as it may quote a secret."
        : scrubber(source);

export function describeLive(seen: Required<Observation>, { source, queuedMs }: Place): Description {
    const { name, request, nodes } = seen;
    const status = statusOf(seen, String);
    const isActive = stateOf(request) === "ACTIVE";
    const isRunning = isActive && isGranted(seen);
    const submitted = request.createTime || (queuedMs ? new Date(queuedMs).toISOString() : undefined);
    const trouble =
        !isActive && isIn(seen, "failed", "suspending", "ended")
            ? died(seen, scrubberOf(source), Date.now()).message
            : situation(seen);
    return {
        ...summaryOf(request),
        name,
        project: projectOf(name),
        createTime: status.createTime,
        nodes: isDead(seen) && !isIn(seen, "failed") ? [] : status.nodes,
        health: isActive ? healthOf(nodes) : undefined,
        maintenance: maintenanceOf(nodes),
        waitingSince: isActive || isDead(seen) ? undefined : submitted,
        runningSince: isRunning ? nodes.flatMap(({ createTime }) => createTime ?? []).sort()[0] : undefined,
        notes: isDead(seen) || (isActive && !isIn(seen, "ready")) ? [trouble] : [],
    };
}

export const describeAbsent = ({ name, record, isHeld, asked }: Place, state: string, note: string): Description => ({
    ...summaryOf({ ...asked, name, createTime: record?.createTime }),
    ...(!isHeld && { id: "", tier: "" }),
    name,
    project: projectOf(name),
    state,
    nodes: [],
    notes: [note],
});
