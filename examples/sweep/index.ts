import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";

const config = new pulumi.Config();

const LEARNING_RATES = ["0.01", "0.1", "0.5"];
const SEEDS = [0, 1, 2];

for (const rate of LEARNING_RATES) {
    for (const seed of SEEDS) {
        // Named for its settings and not its position, so that adding a value leaves the other trials alone.
        const name = `lr-${rate}-seed-${seed}`;
        const trial = new tpu.QueuedResource(name, {
            zone: "us-east5-b",
            spot: true,
            node: {
                acceleratorType: "v6e-1",
                runtimeVersion: "v2-alpha-tpuv6e",
                networkConfig: { enableExternalIps: true },
            },
            // `up` waits neither for a grant nor for quota. `keep` does.
            waitFor: "accepted",
            onQuota: "wait",
        });

        new tpu.Command(name, {
            tpu: trial,
            copy: { "./src": "src" },
            run: `python3 -u src/train.py --learning-rate=${rate} --seed=${seed}`,
            detach: true,
            fetch: { out: `./results/${name}` },
            // With neither of these, gcloud logs in.
            ssh: { user: config.get("sshUser"), privateKey: config.getSecret("sshKey") },
        });
    }
}
