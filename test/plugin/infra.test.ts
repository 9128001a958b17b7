import { testFrom, UP } from "../support/e2e";
import { openPython } from "./support";

test("a Python stack gets the preview's lines, `chips` and default labels", async () => {
    const { project, emulator, program } = await openPython();
    const declare = (type) =>
        program(`
        train = tpu.QueuedResource("train", zone="us-east5-b", node={**NODE, "accelerator_type": "${type}"})
        pulumi.export("chips", train.chips)
    `);
    await project.ok(["config", "set", "--path", "gcp:defaultLabels.cost_center", "ml"]);

    const create = await declare("v6e-8").ok(["up", "--yes"]);
    expect(create.output.split("Updating")[0]).toContain("Requests 1 × v6e-8 (8 chips), on-demand, in us-east5-b.");
    expect(project.outputs().chips).toBe(8);
    expect(emulator.nodes()).toMatchObject([{ labels: { cost_center: "ml", "pulumi-project": expect.any(String) } }]);

    expect((await declare("v6e-32").ok(["preview"])).output).toContain(
        "Deletes a running TPU of 8 chips, and queues for 32 chips, as node.accelerator_type changed.",
    );
});

// Pulumi 3.125 replaces every resource that moves to an explicit provider.
testFrom("3.220", "a Python stack that disables default providers keeps its TPU", async () => {
    const { project, emulator, program } = await openPython();
    const declare = (opts) => program(`tpu.QueuedResource("train", zone="us-east5-b", node=NODE, opts=${opts})`);
    await declare("None").ok(UP);

    await project.ok(["config", "set", "--path", "pulumi:disable-default-providers[0]", "*"]);
    await declare('pulumi.ResourceOptions(provider=tpu.Provider("tpu"))').ok(UP);
    expect(emulator.submissions()).toHaveLength(1);
});
