/** The `node` argument for some slices: what cannot change from the request, and the rest from the live nodes. */
import { isDeepStrictEqual } from "node:util";
import get from "lodash/get";
import intersectionWith from "lodash/intersectionWith";
import mapValues from "lodash/mapValues";
import omit from "lodash/omit";
import omitBy from "lodash/omitBy";
import pick from "lodash/pick";
import set from "lodash/set";
import { isSet } from "../../client/requests";
import type { NodeFields } from "../../client/types";
import { CLAIM_LABEL, STACK_LABELS } from "../../schema/labels";
import type { Props } from "../../schema/props";
import { NODE_RULES } from "../../schema/fields";
import type { Change } from "../../schema/change";
import { isEmpty } from "../../schema/shapes";
import { isObject } from "../../schema/json";

const pathsThat = (change: Change): string[] => Object.keys(NODE_RULES).filter((path) => NODE_RULES[path] === change);

const NETWORK_KEYS = ["network", "subnetwork", "enableExternalIps", "canIpForward", "queueCount"];

const isDefault = (value: unknown): boolean => isEmpty(value) || !isSet(value);

/** Without the empty objects and zero values that Get adds. Not for users' text, in which "0" is a value. */
export function pruned(props: object): Props {
    return omitBy(
        mapValues(props as Props, (value: unknown) => (isObject(value) ? pruned(value) : value)),
        isDefault,
    );
}

export function immutablesOf(echo: NodeFields = {}): Props {
    const node = pruned(pick(echo, pathsThat("replace")));
    // The service may fill in the second of two fields of which a request takes one.
    if (node.acceleratorType) delete node.acceleratorConfig;
    if (!echo.networkConfigs?.length) return node;
    const networkConfigs = echo.networkConfigs.map((config) => pruned(pick(config, NETWORK_KEYS)));
    return { ...omit(node, "networkConfig"), networkConfigs };
}

/** A node's in-place fields, less the entries that this library and `gcloud ssh` maintain. */
export function inPlaceOf(node: NodeFields): NodeFields {
    return {
        description: node.description,
        labels: omit(node.labels, CLAIM_LABEL, ...STACK_LABELS),
        metadata: omit(node.metadata, "ssh-keys"),
        tags: node.tags ?? [],
        dataDisks: (node.dataDisks ?? []).map((disk) => ({
            sourceDisk: disk.sourceDisk,
            ...pruned(pick(disk, "mode", "workerIds")),
        })),
        networkConfig: {
            enableExternalIps: (!node.networkConfigs?.length && node.networkConfig?.enableExternalIps) || undefined,
        },
    };
}

/** What all slices agree on. Declaring more would change the others. */
function common(values: unknown[]): unknown {
    const [first] = values;
    if (Array.isArray(first)) return intersectionWith(first, ...(values as [unknown[]]), isDeepStrictEqual);
    if (!isObject(first)) return values.every((value) => value === first) ? first : undefined;
    return Object.fromEntries(
        Object.entries(first).filter(([key, value]) => values.every((other) => (other as Props)[key] === value)),
    );
}

export function nodeArgument(echo: NodeFields | undefined, slices: NodeFields[]): Props {
    const node = immutablesOf(echo);
    const fields = slices.map(inPlaceOf);
    for (const path of pathsThat("update")) {
        const value = common(fields.map((slice): unknown => get(slice, path)));
        if (!isEmpty(value)) set(node, path, value);
    }
    return node;
}
