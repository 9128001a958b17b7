import * as tpu from "pulumi-tpu";

const train = new tpu.QueuedResource(
    "train",
    {
        spot: true,
        node: { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" },
        zones: [
            "us-east5-b",
            "us-east1-d",
            "europe-west4-a",
            // An older generation will do too, at twice the size. It needs its own runtime.
            { zone: "us-west4-a", node: { acceleratorType: "v5litepod-32", runtimeVersion: "v2-alpha-tpuv5-lite" } },
        ],
    },
    { customTimeouts: { create: "12h" } },
);

export const zone = train.zone;
export const ips = train.workers.apply((workers) => workers.map((worker) => worker.internalIp));
