import { NetworkConfig, NetworkEndpoint, NodeTemplate } from "../resources";
import { Boot } from "./records";

/** The first address of each range, and the number of bits that it spans. */
type Range = [number, number];

const INTERNAL: Range = [0x0a800000, 23];
/** 198.18.0.0/15, then 240.0.0.0/4. Neither is routed, so a script that connects reaches no stranger. */
const EXTERNAL: Range = [0xc6120000, 17];
const MORE_EXTERNAL: Range = [0xf0000000, 27];
/** Clients know a local worker by its internal address. */
const ON_THIS_MACHINE: Record<"loopback" | "local", { internal: Range; external: Range }> = {
    loopback: { internal: [0x7f010000, 16], external: [0x7f020000, 16] },
    local: { internal: [0x7f030000, 16], external: [0x7f040000, 16] },
};

const dotted = (address: number): string => [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join(".");

/** Skips the ends of each /24, which no machine gets. */
const offset = (index: number): number => Math.floor(index / 250) * 256 + (index % 250) + 2;

const addressIn = ([first, bits]: Range, index: number): number => first + (offset(index) % 2 ** bits);

const internalAddress = (index: number, network: Boot["network"]): number =>
    addressIn(network ? ON_THIS_MACHINE[network].internal : INTERNAL, index);

function externalAddress(index: number, network: Boot["network"]): number {
    if (network) return addressIn(ON_THIS_MACHINE[network].external, index);
    return addressIn(offset(index) < 2 ** EXTERNAL[1] ? EXTERNAL : MORE_EXTERNAL, index);
}

export const cidrBlockAt = (index: number, network: Boot["network"]): string =>
    `${dotted(internalAddress(index, network) & ~0xfff)}/20`;

export const interfacesOf = (node: NodeTemplate): NetworkConfig[] => node.networkConfigs ?? [node.networkConfig ?? {}];

/** One endpoint for each interface, worker by worker. */
export function endpointsOf(node: NodeTemplate, workers: number, { firstAddress, network }: Boot): NetworkEndpoint[] {
    const interfaces = Array.from({ length: workers }, () => interfacesOf(node)).flat();
    return interfaces.map(({ enableExternalIps }, index) => ({
        ipAddress: dotted(internalAddress(firstAddress + index, network)),
        port: 8470,
        accessConfig: enableExternalIps ? { externalIp: dotted(externalAddress(firstAddress + index, network)) } : {},
    }));
}
