import { declare, DESTROY, open, UP } from "../support/e2e";

/** A parent that answers as one with a `gcp.Provider` does. A real provider would need its plugin. */
const parent = (hasProvider) => `
    const parent = new pulumi.ComponentResource("app:index:Group", "group");
    if (${hasProvider}) parent.getProvider = (type) => (type.startsWith("gcp:") ? {} : undefined);\n`;

test("under a parent's gcp provider a new TPU needs a project, and an existing TPU is left as it is", async () => {
    const { project, emulator, states } = await open();
    const old = declare("old", {}, "{ parent }");
    await project.program(parent(false) + old).ok(UP);

    const refused = await project.program(parent(true) + old + declare("new", {}, "{ parent }")).run(UP);
    expect(refused.output).toMatch(/Claim resource 'new' has a problem: project: is missing.*parent's gcp provider/);
    expect([refused.code === 0, emulator.submissions().length]).toEqual([false, 1]);

    const both = project.program(parent(true) + old + declare("new", { project: "other-project" }, "{ parent }"));
    expect((await both.ok(UP)).output).toContain("Set `project` to the project that the TPU is in");
    expect(emulator.submissions().map(({ name }) => name.split("/")[1])).toEqual(["demo-project", "other-project"]);

    await project.ok([...UP, "--replace", "**QueuedResource::old"]);
    expect([states(), emulator.submissions().length]).toEqual([["ACTIVE", "ACTIVE"], 3]);
    await project.ok(DESTROY);
});
