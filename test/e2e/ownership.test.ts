// The cases of `provider/ownership.test.ts` that depend on what the real engine calls, or on what it stores.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { declare, DESTROY, NODE, open, REFRESH, until, UP } from "../support/e2e";

const QUEUED = "WAITING_FOR_RESOURCES";
const urn = (name) => `urn:pulumi:test::app::pulumi-nodejs:dynamic/tpu:QueuedResource::${name}`;
const ids = (emulator) => emulator.queuedResources().map(({ name }) => name.split("/").at(-1));
const writes = (emulator) => emulator.calls().filter(({ method }) => /^(Create|Update|Delete)/.test(method)).length;

test("destroy --target cancels the request of a killed replacement", async () => {
    const { project, emulator, states } = await open();
    await project.program(declare("train")).ok(UP);
    emulator.configure({ autoGrant: false });
    emulator.preempt(ids(emulator)[0]);
    await until(() => states()[0] === "SUSPENDED");
    const run = project.start(UP);
    await until(() => states()[0] === QUEUED, run);
    await project.kill(run);

    await project.ok([...DESTROY, "--target", "**tpu:**::train"]);

    expect(states()).toEqual([]);
});

test("after state move, the old claim names the queued request and spares it, but cancels a killed create's", async () => {
    const { project, emulator, states } = await open({ emulator: { autoGrant: false } });
    const moved = declare("moved", { queuedResourceId: "moved", waitFor: "accepted" });
    await project.program(moved).ok(UP);
    await project.ok(["stack", "init", "other", "--no-select"]);
    await project.ok(["state", "move", "--yes", "--source", "test", "--dest", "other", urn("moved")]);
    const killed = project.program(declare("killed")).start(UP);
    await until(() => states()[1] === QUEUED, killed);
    await project.kill(killed);

    const { code, output } = await project.program("").run(UP);

    expect(ids(emulator)).toEqual(["moved"]);
    expect({ failed: code !== 0, output }).toEqual({ failed: true, output: expect.stringContaining('"moved"') });

    await project.program(moved).ok([...UP, "--stack", "other"]);
    expect([states(), emulator.submissions().length]).toEqual([[QUEUED], 2]);
    await project.ok([...DESTROY, "--stack", "other"]);
    expect(states()).toEqual([]);
});

test("a TPU belongs to the stack that adopted it last", async () => {
    const { project, emulator, states } = await open();
    await project.program(declare("train", { queuedResourceId: "q" })).ok(UP);
    await project.ok(["stack", "init", "other", "--no-select"]);

    project.program(
        declare("train", { queuedResourceId: "q", adopt: true, adoptFrom: emulator.nodes()[0].labels["pulumi-claim"] }),
    );
    const adoption = await project.ok([...UP, "--stack", "other"]);
    const before = writes(emulator);
    const destroy = await project.ok([...DESTROY, "--stack", "test"]);

    expect([states(), writes(emulator)]).toEqual([["ACTIVE"], before]);
    expect(adoption.output).toMatch(/warning: .*"q"/);
    expect(destroy.output).toMatch(/warning: .*"q"/);
    await project.ok([...DESTROY, "--stack", "other"]);
    expect(states()).toEqual([]);
});

test("a stack made on the emulator is refused without TPU_EMULATOR_HOST", async () => {
    const { project, states } = await open();
    await project.program(declare("train")).ok(UP);
    // The project has no credentials, and every call needs them first, so a broken guard would reach nothing either.
    const env = { TPU_EMULATOR_HOST: "", GOOGLE_APPLICATION_CREDENTIALS: join(project.dir, "absent.json") };

    for (const command of [UP, DESTROY]) {
        const { code, output } = await project.run(command, { env });

        expect({ failed: code !== 0, output }).toEqual({
            failed: true,
            output: expect.stringMatching(/made (on|with|against) the emulator.*TPU_EMULATOR_HOST/s),
        });
    }
    expect([states(), project.tpus().length]).toEqual([["ACTIVE"], 1]);
});

test("destroy --refresh works on a stack that holds an argument of a later release", async () => {
    const { project, states } = await open();
    await project.program(declare("train")).ok(UP);
    const state = JSON.parse((await project.ok(["stack", "export"])).stdout);
    const { inputs, outputs } = state.deployment.resources.find((resource) => resource.urn === urn("train"));
    const later = { notYetInvented: [{ after: "30m" }], node: { ...NODE, notYetInvented: true } };
    for (const props of [inputs, outputs]) Object.assign(props, later);
    writeFileSync(join(project.dir, "later.json"), JSON.stringify(state));
    await project.ok(["stack", "import", "--file", "later.json"]);

    await project.ok([...DESTROY, "--refresh"]);

    expect(states()).toEqual([]);
});

test("P6: a token that someone puts into a node's metadata reaches neither the plain state nor a diff", async () => {
    const { project, emulator } = await open();
    const node = { ...NODE, metadata: { "startup-script": "train" } };
    await project.program(declare("train", { queuedResourceId: "q", node })).ok(UP);
    emulator.editNode("q", (live) => (live.metadata["startup-script"] = "TOKEN=hunter2 train"));

    const refresh = await project.ok([...REFRESH, "--diff"]);
    const refreshed = project.stateText();
    const up = await project.ok([...UP, "--diff"]);

    expect([refresh.output, refreshed, up.output, project.stateText()].join()).not.toContain("hunter2");
    expect(emulator.nodes()[0].metadata).toEqual({ "startup-script": "train" });
});
