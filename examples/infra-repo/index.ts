import * as pulumi from "@pulumi/pulumi";
import { Trainer, TrainerArgs } from "./trainer";

const config = new pulumi.Config();

const trainer = new Trainer(
    "trainer",
    {
        ...config.requireObject<TrainerArgs>("trainer"),
        // With neither of these, gcloud logs in.
        ssh: { user: config.get("sshUser"), privateKey: config.getSecret("sshKey") },
    },
    { protect: config.getBoolean("protect") },
);

export const chips = trainer.tpu.chips;
export const ips = trainer.tpu.workers.apply((workers) => workers.map((worker) => worker.internalIp));
