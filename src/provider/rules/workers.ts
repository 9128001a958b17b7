import type { Node, NodeFields } from "../../client/types";

/** How many workers a node has. For a family that this does not know, at least one. */
export function workerCount({ acceleratorType = "", acceleratorConfig }: NodeFields): number {
    const [, named, size] = /^(\w+)-(\d+)$/.exec(acceleratorType) ?? [];
    const family = named ?? acceleratorConfig?.type?.toLowerCase().replace("_", "") ?? "";
    // These families count cores in their names, two to a chip.
    const countsCores = ["v2", "v3", "v4", "v5p"].includes(family);
    const topology = (acceleratorConfig?.topology ?? "1").split("x").reduce((chips, side) => chips * Number(side), 1);
    const chips = size ? Number(size) / (countsCores ? 2 : 1) : topology;
    if (countsCores) return Math.ceil(chips / 4) || 1;
    return ["v5litepod", "v6e"].includes(family) && chips > 8 ? Math.ceil(chips / 4) : 1;
}

export const hasExternalIps = ({ networkConfig, networkConfigs }: NodeFields): boolean =>
    (networkConfigs?.[0] ?? networkConfig)?.enableExternalIps ?? false;

/** A node may turn READY before it lists all of its workers. */
export function hasAllAddresses(node: Node): boolean {
    const endpoints = node.networkEndpoints ?? [];
    const external = hasExternalIps(node);
    return (
        endpoints.length >= workerCount(node) &&
        endpoints.every(({ ipAddress, accessConfig }) => ipAddress && (!external || accessConfig?.externalIp))
    );
}
