import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";

const config = new pulumi.Config();

// A project from the environment is not enough here: nobody should buy a TPU by trying out a repository.
const project =
    config.get("project") ??
    new pulumi.Config("gcp").get("project") ??
    (process.env.TPU_EMULATOR_HOST ? "demo-project" : undefined);
if (!project) {
    throw new pulumi.RunError(
        "This stack asks for a TPU, which is billed. To try it for free, run `npm run demo`, or set TPU_EMULATOR_HOST. " +
            "To use a real project, name it: `pulumi config set project MY_PROJECT`.",
    );
}

const train = new tpu.QueuedResource("train", {
    project,
    zones: config.getObject<string[]>("zones") ?? ["us-east5-b"],
    spot: true,
    node: { acceleratorType: config.get("acceleratorType") ?? "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" },
});

export const name = train.name;
export const zone = train.zone;
export const state = train.state;
export const ips = train.workers.apply((workers) => workers.map((worker) => worker.internalIp));
