import type { Target } from "../../ssh/targets";

/** How a copy went on one worker. `skipped` has the names that could not be written safely. */
export type Copied = { target: Target } & ({ files: number; skipped: string[] } | { reason: string });
