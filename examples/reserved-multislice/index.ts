import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";

const config = new pulumi.Config();
const hostProject = config.require("hostProject");
const region = "us-east5";

const train = new tpu.QueuedResource("train", {
    zone: `${region}-a`,
    guaranteed: { reserved: true },
    reservationName: config.require("reservation"),
    multiNodeParams: { nodeCount: 4 },
    node: {
        acceleratorType: "v5p-32",
        runtimeVersion: "v2-alpha-tpuv5",
        // A short name would mean a network of the TPU's own project.
        networkConfig: {
            network: `projects/${hostProject}/global/networks/${config.require("network")}`,
            subnetwork: `projects/${hostProject}/regions/${region}/subnetworks/${config.require("subnetwork")}`,
        },
        serviceAccount: {
            email: config.require("serviceAccount"),
            scope: ["https://www.googleapis.com/auth/cloud-platform"],
        },
        // Several workers can share a disk only if none writes to it.
        dataDisks: [{ sourceDisk: config.require("dataDisk"), mode: "READ_ONLY" }],
    },
});

export const coordinator = train.workers[0].internalIp;
export const slices = train.nodes.apply((nodes) => nodes.map(({ workers }) => workers.map((w) => w.internalIp)));
