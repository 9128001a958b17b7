import type { NodeStatus } from "../schema/outputs";

/** A slice, as far as reaching its workers goes. */
export type Slice = Pick<NodeStatus, "id" | "name"> & { workers: { internalIp: string; externalIp?: string }[] };

/** One worker of a TPU. */
export interface Target {
    /** Its index among the workers of all slices. */
    index: number;
    sliceIndex: number;
    indexInSlice: number;
    slice: Slice;
    internalIp: string;
    externalIp?: string;
}

/** The workers with these indexes, or all. */
export function targetsOf(slices: Slice[], indexes: number[] | "all" = "all"): Target[] {
    return slices
        .flatMap((slice, sliceIndex) =>
            slice.workers.map(({ internalIp, externalIp }, indexInSlice) => ({
                slice,
                sliceIndex,
                indexInSlice,
                internalIp,
                externalIp,
            })),
        )
        .map((target, index) => ({ ...target, index }))
        .filter(({ index }) => indexes === "all" || indexes.includes(index));
}

/** A name for a slice that its replacement does not share, though that may get the same addresses. */
export const sliceAlias = ({ id }: Slice): string => `tpu.${id.replace(/[^\w-]/g, "_")}`;

export const workerAlias = ({ slice, indexInSlice }: Pick<Target, "slice" | "indexInSlice">): string =>
    `${sliceAlias(slice)}-${indexInSlice}`;
