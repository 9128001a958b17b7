import { Offer } from "../options";

interface Family {
    /** The family's `acceleratorConfig.type`. */
    config?: string;
    /** The number in a type's name counts cores. */
    coresPerChip: number;
    dimensions: number;
    sizes: number[];
    multislice: boolean;
    flexStart: boolean;
}

export interface Accelerator {
    type: string;
    config?: { type: string; topology: string };
    chips: number;
    coresPerChip: number;
    workers: number;
    multislice: boolean;
    flexStart: boolean;
}

const cubesUpTo = (size: number): number[] => Array.from({ length: size / 128 }, (_, index) => (index + 1) * 128);

const EARLY = { coresPerChip: 2, dimensions: 2, multislice: false, flexStart: false };
const TORUS = { coresPerChip: 2, dimensions: 3, multislice: true, flexStart: true };
const LITE = { ...TORUS, coresPerChip: 1, dimensions: 2, sizes: [1, 4, 8, 16, 32, 64, 128, 256] };

const FAMILIES = new Map<string, Family>([
    ["v2", { ...EARLY, config: "V2", sizes: [8, 32, 128, 256, 512] }],
    ["v3", { ...EARLY, config: "V3", sizes: [8, 32, 64, 128, 256, 512, 1024, 2048] }],
    ["v4", { ...TORUS, config: "V4", sizes: [8, 16, 32, 64, ...cubesUpTo(8192)], flexStart: false }],
    ["v5litepod", { ...LITE, config: "V5LITE_POD" }],
    ["v5p", { ...TORUS, config: "V5P", sizes: [8, 16, 32, 64, ...cubesUpTo(12288)] }],
    ["v6e", { ...LITE, config: "V6E" }],
]);

/** A type that only the `acceleratorTypes` option knows is counted like a v5p. */
const OTHER: Family = { ...TORUS, sizes: [] };

/** What every zone offers unless `acceleratorTypes` says otherwise: all sizes from v2 to v6e. */
export const defaultAcceleratorTypes: readonly string[] = [...FAMILIES].flatMap(([name, { sizes }]) =>
    sizes.map((size) => `${name}-${size}`),
);

/** What every zone lists unless `runtimeVersions` says otherwise. Like Google's list, it omits versions that work. */
export const defaultRuntimeVersions: readonly string[] = [
    "tpu-ubuntu2204-base",
    "tpu-vm-base",
    "tpu-vm-v4-base",
    "v2-alpha-tpuv5",
    "v2-alpha-tpuv5-lite",
    "v2-alpha-tpuv6e",
];

const isList = (offer: Offer): offer is readonly string[] => Array.isArray(offer);

export const offeredIn = (zone: string, offer: Offer | undefined, fallback: readonly string[]): readonly string[] =>
    (offer && (isList(offer) ? offer : offer[zone])) ?? fallback;

/** The most even split of a number into factors, smallest first. */
function factors(product: number, count: number): number[] {
    if (count === 1) return [product];
    let first = Math.floor(product ** (1 / count) + 1e-9);
    while (product % first !== 0) first--;
    return [first, ...factors(product / first, count - 1)];
}

function defaultTopology(chips: number, dimensions: number): string {
    if (dimensions === 3 && chips === 4) return "2x2x1";
    const side = dimensions === 3 && chips % 64 === 0 ? 4 : 1;
    return factors(chips / side ** dimensions, dimensions)
        .map((factor) => factor * side)
        .join("x");
}

export function acceleratorOfType(type: string, topology?: string): Accelerator {
    const [, name = "", digits = "8"] = /^(.*)-(\d+)$/.exec(type) ?? [];
    const { config, coresPerChip, dimensions, multislice, flexStart } = FAMILIES.get(name) ?? OTHER;
    const chips = Math.max(1, Math.ceil(Number(digits) / coresPerChip));
    return {
        type,
        config: config ? { type: config, topology: topology ?? defaultTopology(chips, dimensions) } : undefined,
        chips,
        coresPerChip,
        workers: coresPerChip === 1 && chips <= 8 ? 1 : Math.ceil(chips / 4),
        multislice,
        flexStart,
    };
}

export function acceleratorOfConfig(type?: string, topology = ""): Accelerator | undefined {
    const [name, family] = [...FAMILIES].find(([, { config }]) => config === type) ?? [];
    const sides = topology.split("x");
    if (sides.length !== family?.dimensions || !sides.every((side) => /^[1-9]\d{0,2}$/.test(side))) return undefined;
    const size = sides.reduce((product, side) => product * Number(side), family.coresPerChip);
    return acceleratorOfType(`${name}-${size}`, topology);
}
