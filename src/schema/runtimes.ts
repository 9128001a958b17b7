/** The runtime that a node gets if it names none, by the family as accelerator types spell it. */
export const DEFAULT_RUNTIMES: Partial<Record<string, string>> = {
    v2: "tpu-ubuntu2204-base",
    v3: "tpu-ubuntu2204-base",
    v4: "tpu-ubuntu2204-base",
    v5litepod: "v2-alpha-tpuv5-lite",
    v5p: "v2-alpha-tpuv5",
    v6e: "v2-alpha-tpuv6e",
};
