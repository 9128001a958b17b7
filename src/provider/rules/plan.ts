/** From arguments to the API requests that they stand for, one for each zone. */
import mergeWith from "lodash/mergeWith";
import omit from "lodash/omit";
import pick from "lodash/pick";
import { locationName, requestName } from "../../client/names";
import type { NodeFields, NodeSpec, RequestBody } from "../../client/types";
import { CLAIM_LABEL, type ClaimFacts } from "../../schema/contract";
import { TERM_KEYS } from "../../schema/fields";
import { plain } from "../../schema/json";
import { tryParse, type Args } from "../../schema/schema";
import * as values from "../../schema/values";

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

/** A default that is missing or not known yet is `""`, which equals no real name. */
export const defaultsOf = ({ id, project, zone }: ClaimFacts): Defaults => ({
    id: tryParse(values.resourceId, id) ?? "",
    project: tryParse(values.project, project) ?? "",
    zone: tryParse(values.zone, zone) ?? "",
});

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
            ...pick(args, TERM_KEYS),
            reservationName: reservationName?.replace(/^[^/]+$/, (short) => `${parent}/reservations/${short}`),
        };
        return { name: requestName(parent, id), body: plain(body) };
    });
}
