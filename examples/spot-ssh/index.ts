import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";

const config = new pulumi.Config();
const user = config.get("user") ?? "dev";

const box = new tpu.QueuedResource("box", {
    zone: "us-west4-a",
    spot: true,
    node: {
        acceleratorType: "v5litepod-4",
        runtimeVersion: "v2-alpha-tpuv5-lite",
        // Unlike in gcloud, there is no public address unless it is asked for.
        networkConfig: { enableExternalIps: true },
        metadata: { "ssh-keys": `${user}:${config.require("publicKey").trim()}` },
    },
});

export const ssh = pulumi.interpolate`ssh ${user}@${box.workers[0].externalIp}`;
