import { NodeSpecArgs } from "./generated/args";

export * from "./generated/args";

/** One slice, or several equal ones. */
export type SliceArgs = Omit<NodeSpecArgs, "parent">;
