import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";

const queueLimit = new pulumi.Config().get("queueLimit") ?? "30m";

const job = new tpu.QueuedResource(
    "job",
    {
        zone: "us-east5-a",
        provisioningModel: "FLEX_START",
        // Google enforces these two, so they hold even if the runner dies.
        runDuration: { maxRunDuration: "1h" },
        queueingPolicy: { validUntilDuration: "1h" },
        // Nobody will come back for the place in the queue.
        onTimeout: "cancel",
        node: {
            acceleratorType: "v6e-4",
            runtimeVersion: "v2-alpha-tpuv6e",
            networkConfig: { enableExternalIps: true },
        },
    },
    { customTimeouts: { create: queueLimit } },
);

export const project = job.project;
export const zone = job.zone;
export const nodeId = job.nodes[0].nodeId;
