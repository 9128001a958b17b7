import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";

const config = new pulumi.Config();

const slice = new tpu.QueuedResource("slice", {
    zone: "us-east5-b",
    spot: true,
    node: {
        acceleratorType: "v6e-16",
        runtimeVersion: "v2-alpha-tpuv6e",
        networkConfig: { enableExternalIps: true },
    },
});

new tpu.Command("train", {
    tpu: slice,
    copy: { "./src": "src" },
    run: "python3 -u src/train.py",
    env: { CHECKPOINT: config.require("checkpoint"), STEPS: config.getNumber("steps") ?? 3600 },
    detach: true,
    // With neither of these, gcloud logs in.
    ssh: { user: config.get("sshUser"), privateKey: config.getSecret("sshKey") },
});

export const ips = slice.workers.apply((workers) => workers.map((worker) => worker.externalIp));
