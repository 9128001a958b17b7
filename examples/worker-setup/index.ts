import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";
import { Command } from "./command";

const config = new pulumi.Config();
const ssh = config.getObject<string[]>("ssh") ?? ["gcloud", "compute", "tpus", "tpu-vm", "ssh"];
const setup = config.get("setup") ?? "pip install 'jax[tpu]'";

const train = new tpu.QueuedResource("train", {
    zone: "us-east5-b",
    spot: true,
    node: {
        acceleratorType: "v6e-16",
        runtimeVersion: "v2-alpha-tpuv6e",
        networkConfig: { enableExternalIps: true },
    },
});

new Command("setup", {
    commands: pulumi.all([train.nodes, train.project, train.zone]).apply(([nodes, project, zone]) => {
        const flags = [`--project=${project}`, `--zone=${zone}`, "--worker=all", "--quiet", `--command=${setup}`];
        return nodes.map(({ nodeId }) => [...ssh, nodeId, ...flags]);
    }),
    // A new TPU may have the name and the addresses of the old one, but never its id.
    triggers: train.nodes.apply((nodes) => nodes.map(({ id }) => id)),
});

export const ips = train.workers.apply((workers) => workers.map((worker) => worker.internalIp));
