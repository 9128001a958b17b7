/** From arguments to the API requests that they stand for, one for each zone. */
import mergeWith from "lodash/mergeWith";
import omit from "lodash/omit";
import { locationName, requestName } from "../../client/names";
import type { NodeFields, NodeSpec, RequestBody } from "../../client/types";
import { CLAIM_LABEL } from "../../schema/contract";
import type { Args } from "../../schema/schema";
import { plain } from "../../schema/json";

export interface Plan {
    /** The request's full name. */
    name: string;
    body: RequestBody;
}

/** What applies where the arguments are silent. */
export interface Defaults {
    project: string;
    zone: string;
    id: string;
    /** The value of the claim's label. Plans that are only compared leave it out. */
    token?: string;
}

/** Setting one of a pair in a zone's override drops the other. */
const ALTERNATIVES = new Map([
    ["acceleratorType", "acceleratorConfig"],
    ["acceleratorConfig", "acceleratorType"],
    ["networkConfig", "networkConfigs"],
    ["networkConfigs", "networkConfig"],
]);

/** Objects are merged key by key; a list takes the place of a list. */
function overridden(node: NodeFields = {}, override: NodeFields = {}): NodeFields {
    const kept = omit(
        node,
        Object.keys(override).flatMap((key) => ALTERNATIVES.get(key) ?? []),
    );
    return mergeWith({}, kept, override, (_, value: unknown) => (Array.isArray(value) ? value : undefined));
}

function diskPath(disk: string, project: string, zone: string): string {
    if (disk.startsWith("projects/")) return disk;
    return `projects/${project}/${disk.startsWith("zones/") ? disk : `zones/${zone}/disks/${disk}`}`;
}

export function plansFor(args: Args, defaults: Defaults): Plan[] {
    const project = args.project ?? defaults.project;
    const id = args.queuedResourceId ?? defaults.id;
    const { spot, bestEffort, guaranteed, provisioningModel, runDuration, queueingPolicy } = args;
    const entries: NonNullable<Args["zones"]> = args.zones ?? [{ zone: args.zone ?? defaults.zone }];
    return entries.map(({ zone, node: override, reservationName = args.reservationName }) => {
        const parent = locationName(project, zone);
        const nodeSpec = (args.tpu?.nodeSpec ?? [args]).map((spec): NodeSpec => {
            const multiNodeParams = spec.multiNodeParams ?? spec.multisliceParams;
            const node = overridden(spec.node, override);
            const dataDisks = node.dataDisks?.map((disk) => ({
                ...disk,
                sourceDisk: diskPath(disk.sourceDisk, project, zone),
            }));
            const labels = defaults.token ? { ...node.labels, [CLAIM_LABEL]: defaults.token } : node.labels;
            return {
                parent,
                multiNodeParams,
                nodeId: multiNodeParams ? undefined : (spec.nodeId ?? id),
                node: { ...node, dataDisks, labels },
            };
        });
        const body = {
            tpu: { nodeSpec },
            ...{ spot, bestEffort, guaranteed, provisioningModel, runDuration, queueingPolicy },
            reservationName: reservationName?.replace(/^[^/]+$/, (short) => `${parent}/reservations/${short}`),
        };
        return { name: requestName(parent, id), body: plain(body) };
    });
}

export const specsOf = (body: RequestBody): NodeSpec[] => body.tpu?.nodeSpec ?? [];

export function nodeIdsOf({ nodeId, multiNodeParams }: NodeSpec, requestId: string): string[] {
    if (nodeId || !multiNodeParams) return [nodeId || requestId];
    const prefix = multiNodeParams.nodeIdPrefix || requestId;
    return Array.from({ length: multiNodeParams.nodeCount }, (_, slice) => `${prefix}-${slice}`);
}
