import * as tpu from "pulumi-tpu";

const LEARNING_RATES = ["1e-4", "3e-4", "1e-3", "3e-3", "1e-2"];
const SEEDS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

// Run `pulumi up --parallel 128`. By default Pulumi waits for four resources per CPU at a time, and the
// others do not even join Google's queue.
export const trials: Record<string, unknown> = {};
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
                labels: { sweep: "learning-rate" },
                metadata: { "startup-script": `#!/bin/bash\necho train --learning-rate=${rate} --seed=${seed}\n` },
            },
        });
        trials[name] = trial.workers[0].internalIp;
    }
}
