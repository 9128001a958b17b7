/** A node's chips and workers. */
import type { Node, NodeFields } from "./types";

/** These families count cores in their names, two to a chip. */
const COUNT_CORES = ["v2", "v3", "v4", "v5p", "tpu7x"];

/** A node's family, as accelerator types spell it, and its number of chips. */
export function acceleratorOf({ acceleratorType = "", acceleratorConfig }: NodeFields): {
    family: string;
    chips: number;
} {
    const [, named, size] = /^(\w+)-(\d+)$/.exec(acceleratorType) ?? [];
    const family =
        named ??
        String(acceleratorConfig?.type ?? "")
            .toLowerCase()
            .replace("_", "");
    const topology = (acceleratorConfig?.topology ?? "1").split("x").reduce((chips, side) => chips * Number(side), 1);
    return { family, chips: size ? Number(size) / (COUNT_CORES.includes(family) ? 2 : 1) : topology };
}

/** The number in a node's type, which is also what Google's quota counts. */
export function coreCount(node: NodeFields): number {
    const { family, chips } = acceleratorOf(node);
    return chips * (COUNT_CORES.includes(family) ? 2 : 1);
}

/** The type that a node names, or that its `acceleratorConfig` stands for. */
export function acceleratorTypeOf(node: NodeFields): string {
    const { family } = acceleratorOf(node);
    return node.acceleratorType || (family && `${family}-${coreCount(node)}`);
}

/** How many workers a node should have. For a family that this does not know, at least one. */
export function workerCount(node: NodeFields): number {
    const { family, chips } = acceleratorOf(node);
    if (COUNT_CORES.includes(family)) return Math.ceil(chips / 4) || 1;
    return ["v5litepod", "v6e"].includes(family) && chips > 8 ? Math.ceil(chips / 4) : 1;
}

/** Whether the first interface of each worker gets an external address. */
export const hasExternalIps = ({ networkConfig, networkConfigs }: NodeFields): boolean =>
    (networkConfigs?.[0] ?? networkConfig)?.enableExternalIps ?? false;

/** The first interface of each worker that a node lists. With several networks it lists an endpoint for each. */
export function workersOf(node: Node): { internalIp: string; externalIp?: string }[] {
    const endpoints = node.networkEndpoints ?? [];
    const interfaces = node.networkConfigs?.length || 1;
    return endpoints.flatMap(({ ipAddress, accessConfig }, index) =>
        ipAddress && index % interfaces === 0
            ? [{ internalIp: ipAddress, externalIp: accessConfig?.externalIp || undefined }]
            : [],
    );
}
