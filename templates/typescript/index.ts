import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";

const config = new pulumi.Config();

const machine = new tpu.QueuedResource("tpu", {
    zone: "us-east5-b",
    spot: true,
    node: { acceleratorType: "v6e-16", networkConfig: { enableExternalIps: true } },
});

// This runs on each new TPU. The emulator's workers are your own machine, so nothing is installed there.
const setup = new tpu.Command("setup", {
    tpu: machine,
    copy: { "./job/requirements.txt": "requirements.txt" },
    run: '[ -n "$PULUMI_TPU_LOCAL_WORKER" ] || python3 -m pip install -r requirements.txt',
});

// This starts on all workers after the set-up, and again after a preemption or an edit in ./job.
new tpu.Command("train", {
    tpu: machine,
    triggers: [setup.runId],
    copy: { "./job": "job" },
    run: "python3 job/train.py",
    env: { CHECKPOINTS: config.get("checkpoints") ?? "", STEPS: config.getNumber("steps") ?? 200 },
    fetch: { out: "./results" },
    detach: true,
});
