import { declare, DESTROY, NODE, open, UP } from "../support/e2e";

test("a stack can disable default providers and keep its TPU, with a `tpu.Provider`", async () => {
    const { project, emulator, states } = await open();
    await project.program(declare("old")).ok(UP);
    await project.ok(["config", "set", "--path", "pulumi:disable-default-providers[0]", "*"]);

    const resources = ["old", "new"].map((name) => declare(name, {}, "{ provider }"));
    await project.program(`const provider = new tpu.Provider("tpu");\n${resources.join("")}`).ok(UP);

    expect([states(), emulator.submissions().length]).toEqual([["ACTIVE", "ACTIVE"], 2]);
    await project.ok(DESTROY);
    expect(states()).toEqual([]);
});

test("a dead TPU with `protect` says what to do, and the line shows the type that `ignoreChanges` has hidden", async () => {
    const { project, emulator } = await open();
    const program = (acceleratorType, protect) =>
        project.program(
            declare(
                "train",
                { node: { ...NODE, acceleratorType } },
                `{ protect: ${protect}, ignoreChanges: ["node"] }`,
            ),
        );
    await program("v6e-8", true).ok(UP);
    emulator.preempt(emulator.queuedResources()[0].name);

    const refused = await program("v6e-16", true).run(["preview"]);
    const replaced = await program("v6e-16", false).ok(UP);

    expect([refused.code === 0, refused.output]).toEqual([false, expect.stringContaining("Set `protect: false`")]);
    expect(replaced.output).toContain("Requests 1 × v6e-16 (16 chips), spot, in us-east5-b.");
    expect(emulator.nodes()).toMatchObject([{ acceleratorType: "v6e-16" }]);
});
