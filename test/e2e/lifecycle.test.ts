import { errors } from "../../src/emulator";
import { declare, DESTROY, NO_CHANGE, NODE, open, REFRESH, until, UP } from "../support/e2e";

test("up gives the addresses, edits update or replace, and destroy leaves nothing", async () => {
    const { project, emulator, states } = await open({ emulator: { timings: { queuedMs: 500, provisioningMs: 500 } } });
    const program = (node) =>
        project.program(`
            const train = new tpu.QueuedResource("train", {
                zone: pulumi.output("us-east5-b"),
                provisioningModel: "FLEX_START",
                runDuration: { maxRunDuration: "4H" },
                queueingPolicy: { validUntilTime: new Date("2099-01-01T00:00:00Z") },
                reservationName: pulumi.output(undefined),
                node: ${JSON.stringify({ ...NODE, ...node })},
            });
            exports.ips = train.workers.apply((workers) => workers.map((worker) => worker.internalIp));
            exports.echo = train.runDuration;
            exports.lookedUp = tpu.getQueuedResourceOutput({ zone: train.zone, queuedResourceId: train.queuedResourceId }).workers;`);
    const addresses = () => emulator.nodes()[0].networkEndpoints.map(({ ipAddress }) => ipAddress);

    const created = await program({}).ok(["up", "--yes"]);
    expect(created.output).toMatch(
        /QueuedResource train creating.* WAITING_FOR_RESOURCES \(waited \ds\)[^]*QueuedResource train creating.* PROVISIONING \(waited \ds\)/,
    );
    expect(emulator.submissions()).toMatchObject([
        {
            body: {
                provisioningModel: "FLEX_START",
                runDuration: { maxRunDuration: "14400s" },
                queueingPolicy: { validUntilTime: "2099-01-01T00:00:00Z" },
            },
        },
    ]);
    expect(project.outputs()).toMatchObject({
        ips: addresses(),
        echo: { maxRunDuration: "4H" },
        lookedUp: [{ internalIp: addresses()[0] }],
    });

    await program({ labels: { team: "ml" } }).ok(UP);
    emulator.editNode(emulator.nodes()[0].name, (node) => (node.labels.team = "drifted"));
    await project.ok([...UP, "--refresh"]);
    expect([emulator.nodes()[0].labels.team, emulator.submissions().length]).toEqual(["ml", 1]);

    await project.ok([...REFRESH, "--expect-no-changes"]);
    await program({ labels: { team: "ml" }, acceleratorType: "V6E-8", tags: [] }).ok(NO_CHANGE);

    const replaced = await program({ acceleratorType: "v6e-16" }).ok(["up", "--yes"]);
    expect(replaced.output).toMatch(/node\.acceleratorType changed[^]*Updating/);
    expect([states(), project.outputs().ips]).toEqual([["ACTIVE"], addresses()]);
    expect(addresses()).toHaveLength(4);

    await project.ok(DESTROY);
    expect([states(), project.resources()]).toEqual([[], []]);
});

test("a timeout keeps the place, a failure stays in the state, and each next up carries on", async () => {
    const { project, emulator, states } = await open({ emulator: { autoGrant: false } });
    // As much metadata as is allowed, all of which the failed step must carry back to the engine.
    const metadata = { a: "a".repeat(262_000), b: "b".repeat(262_000) };
    const program = (create) =>
        project.program(
            declare(
                "train",
                { queuedResourceId: "q", node: { ...NODE, metadata } },
                JSON.stringify({ customTimeouts: { create } }),
            ),
        );

    const timedOut = await program("1s").run(UP);
    expect(timedOut.output).toContain('"q" in us-east5-b is still WAITING_FOR_RESOURCES after 1s.');
    expect([timedOut.code === 0, project.tpus()]).toMatchObject([false, [{ state: "WAITING_FOR_RESOURCES" }]]);

    const resumed = program("1h").start([...UP, "--refresh"]);
    await until(() => resumed.output.includes("(waited"), resumed);
    emulator.fail("q", errors.stockOut());
    expect((await resumed.done).output).toMatch(/FAILED with code 8 \(RESOURCE_EXHAUSTED\): There is no more capacity/);
    expect([emulator.submissions().length, project.tpus()]).toMatchObject([
        1,
        [{ state: "FAILED", error: { code: 8 } }],
    ]);

    emulator.configure({ autoGrant: true });
    await project.ok(UP);
    expect([emulator.submissions().length, states()]).toEqual([2, ["ACTIVE"]]);
});

test("bad input is refused at preview, all at once, before anything is sent", async () => {
    const { project, emulator } = await open();
    project.program(
        declare("train", {
            zone: "us-east5",
            name: "x",
            node: { aceleratorType: "v6e-8", metadata: { key: "marker-value" } },
        }),
    );

    const { code, output } = await project.run(["up", "--yes"]);

    expect(code).not.toBe(0);
    for (const fault of [
        'zone: "us-east5" is a region',
        "name: is not an argument here",
        "Did you mean `acceleratorType`?",
        "node.acceleratorType: is missing",
    ]) {
        expect(output).toContain(fault);
    }
    expect([output.includes("marker-value"), emulator.calls()]).toEqual([false, []]);
});

test("the first preview holds an adoption against the live request, in the default project and zone", async () => {
    const { project, emulator } = await open({ env: { GOOGLE_ZONE: "us-east5-b" } });
    const parent = "projects/demo-project/locations/us-east5-b";
    const body = { tpu: { nodeSpec: [{ parent, nodeId: "theirs", node: { ...NODE, acceleratorType: "v6e-4" } }] } };
    await emulator.request({
        method: "POST",
        path: `/v2/${parent}/queuedResources`,
        query: { queuedResourceId: "theirs" },
        body,
    });

    const { output } = await project
        .program(declare("train", { zone: undefined, queuedResourceId: "theirs", adopt: true }))
        .run(["preview"]);

    expect(output).toContain("cannot be adopted: it differs in spot, node.acceleratorType");
});

test("a race leaves one TPU when all zones grant, and a preemption starts a new one", async () => {
    const { project, emulator, states } = await open({ emulator: { barredZones: ["us-west4-a"] } });
    project.program(
        declare("train", {
            zone: undefined,
            zones: ["us-west4-a", "us-east5-b", { zone: "europe-west4-a", node: { tags: ["eu"] } }],
        }),
    );

    expect((await project.ok(UP)).output).toContain("us-west4-a is left out.");
    expect([states(), emulator.submissions().length]).toEqual([["ACTIVE"], 2]);

    emulator.preempt(project.tpus()[0].name);
    emulator.inject({
        method: "CreateQueuedResource",
        match: "us-east5-b",
        via: "failedData",
        error: errors.stockOut(),
    });
    await project.ok(UP);
    expect([states(), project.tpus()[0].zone, emulator.nodes()[0].tags]).toEqual([
        ["ACTIVE"],
        "europe-west4-a",
        ["eu"],
    ]);
});

test("secrets stay out of state, logs and errors, through a failed create, a respelling and drift", async () => {
    const { project, emulator } = await open({ env: { GOOGLE_OAUTH_ACCESS_TOKEN: "marker-token" } });
    const node = `{ ...${JSON.stringify(NODE)}, description: pulumi.secret("marker-text"), metadata: { "startup-script": pulumi.secret("echo marker-script") } }`;
    const program = (slice) =>
        project.program(
            `new tpu.QueuedResource("train", { zone: "us-east5-b", queuedResourceId: "q", provisioningModel: "FLEX_START", ${slice} });`,
        );
    const shown = [];
    const run = async (args) => {
        const { code, output } = await project.run([...args, "--diff"]);
        shown.push(output, project.stateText());
        return code;
    };
    const error = { code: 3, message: "Cannot run echo marker-script for marker-text" };
    program(`node: ${node}`);

    emulator.inject({ method: "CreateQueuedResource", error });
    expect(await run(UP)).not.toBe(0);
    emulator.inject({ method: "CreateQueuedResource", via: "failedData", error });
    expect(await run(UP)).not.toBe(0);
    expect(await run(UP)).toBe(0);
    program(`tpu: { nodeSpec: [{ node: ${node} }] }`);
    expect(await run([...UP, "--expect-no-changes"])).toBe(0);
    emulator.editNode("q", (live) => (live.description = "marker-drift"));
    expect(await run(REFRESH)).toBe(0);

    expect(shown[0]).toContain("Cannot run [secret] for [secret]");
    expect(shown.join("\n")).not.toContain("marker");
    expect(emulator.nodes()[0].metadata).toEqual({ "startup-script": "echo marker-script" });
});

test("a replacement that is refused twice leaves a stack that the next up heals, dependents included", async () => {
    const { project, emulator, states } = await open();
    project.program(`
        const train = ${declare("train")}
        const provider = { create: async (inputs) => ({ id: "1", outs: inputs }), update: async (_, olds, news) => ({ outs: news }) };
        new pulumi.dynamic.Resource(provider, "user", { since: train.createTime });`);
    await project.ok(UP);
    emulator.preempt(project.tpus()[0].name);
    emulator.inject({ method: "CreateQueuedResource", error: errors.stockOut(), times: 2 });

    expect((await project.run(UP)).output).toContain("no more capacity");
    expect((await project.run(UP)).output).toContain("no more capacity");
    await project.ok(UP);

    expect([states(), project.resources().at(-1).outputs.since]).toEqual([["ACTIVE"], project.tpus()[0].createTime]);
});
