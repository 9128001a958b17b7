import type { Props } from "../schema/props";

/**
 * `withTpuMocks` sets `run`, so that in a unit test the constructor throws for bad arguments. In a real run the provider
 * checks them, and the program loads no schema.
 */
export const earlyCheck: { run?: (name: string, inputs: Props) => void } = {};
