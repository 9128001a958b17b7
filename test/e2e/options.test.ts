import { declare, DESTROY, NODE, open, UP } from "../support/e2e";

const urn = (name) => `urn:pulumi:test::app::pulumi-nodejs:dynamic/tpu:QueuedResource::${name}`;
const named = (id, args = {}, opts = "{}") => declare(id, { queuedResourceId: id, ...args }, opts);
const submitted = (emulator) =>
    emulator
        .submissions()
        .map(({ name }) => name.split("/").at(-1))
        .sort();
const existing = (emulator) =>
    emulator
        .queuedResources()
        .map(({ name }) => name.split("/").at(-1))
        .sort();

/** A resource that is replaced, deleting first, when its `version` changes. */
const DEPENDENCY = `
    const provider = { create: async (inputs) => ({ id: inputs.version, outs: inputs }), diff: async (_, olds, news) => ({ changes: olds.version !== news.version, replaces: ["version"], deleteBeforeReplace: true }) };
    const dependency = (name, version) => new pulumi.dynamic.Resource(provider, name, { version });`;

test("ignoreChanges, replaceOnChanges, --replace and the replace of a dependency", async () => {
    const { project, emulator } = await open();
    const program = (round) =>
        project.program(`${DEPENDENCY}
            const disk = dependency("disk", "v${round}");
            const node = ${JSON.stringify(NODE)};
            ${named("ignoring", { node: { ...NODE, runtimeVersion: `r${round}` } }, '{ ignoreChanges: ["node.runtimeVersion"] }')}
            ${named("eager", { node: { ...NODE, metadata: { round } } }, '{ replaceOnChanges: ["node.metadata"] }')}
            ${named("forced")}
            new tpu.QueuedResource("disk-user", { zone: "us-east5-b", queuedResourceId: "disk-user", node: { ...node, dataDisks: [{ sourceDisk: disk.id }] } });
            new tpu.QueuedResource("net-user", { zone: "us-east5-b", queuedResourceId: "net-user", node: { ...node, networkConfig: { network: disk.id } } });`);
    await program(1).ok(["up", "--yes"]);

    await program(2).ok([...UP, "--replace", urn("forced")]);

    expect(submitted(emulator)).toEqual([
        "disk-user",
        "eager",
        "eager",
        "forced",
        "forced",
        "ignoring",
        "net-user",
        "net-user",
    ]);
    expect(emulator.queuedResources().map(({ state }) => state.state)).toEqual(Array(5).fill("ACTIVE"));
    expect(emulator.nodes().find(({ name }) => name.endsWith("disk-user")).dataDisks).toMatchObject([
        { sourceDisk: expect.stringMatching(/disks\/v2$/) },
    ]);
});

test("aliases, a new parent, `state rename` and a rename with adopt keep every request", async () => {
    const { project, emulator } = await open({ emulator: { autoGrant: false } });
    const queued = { waitFor: "accepted" };
    await project.program(["a", "b", "c", "d"].map((id) => named(id, queued)).join("") + declare("e", queued)).ok(UP);
    const before = existing(emulator);

    await project.ok(["state", "rename", "--yes", urn("e"), "e2"]);
    project.program(`
        const group = new pulumi.ComponentResource("app:index:Group", "group");
        ${declare("a2", { ...queued, queuedResourceId: "a" }, '{ aliases: [{ name: "a" }] }')}
        ${declare("b2", { ...queued, queuedResourceId: "b" }, `{ aliases: ["${urn("b")}"], parent: group }`)}
        ${named("c", queued, "{ aliases: [{ parent: pulumi.rootStackResource }], parent: group }")}
        ${declare("d2", { ...queued, queuedResourceId: "d", adopt: true })}
        ${declare("e2", queued)}`);
    const { output } = await project.ok(UP);

    expect([existing(emulator), emulator.submissions().length]).toEqual([before, 5]);
    expect(output.match(/Claim \w+ created/g).sort()).toEqual(["Claim d2 created", "Claim e2 created"]);

    await project.ok(DESTROY);
    expect(existing(emulator)).toEqual([]);
});

test("retainOnDelete and deletedWith leave the TPU, and protect blocks its delete", async () => {
    const { project, emulator } = await open();
    const guarded = `
        const group = new pulumi.ComponentResource("app:index:Group", "group", {}, { protect: true });
        ${named("protected", {}, "{ parent: group }")}`;
    await project
        .program(
            `${DEPENDENCY} ${guarded} ${named("retained", {}, "{ retainOnDelete: true }")} ${named("with", {}, '{ deletedWith: dependency("project", "1") }')}`,
        )
        .ok(UP);

    await project.program(guarded).ok(UP);
    expect(
        project
            .resources()
            .filter(({ type }) => type.includes("/tpu:"))
            .map(({ urn, protect }) => [urn.split("tpu:")[1], protect ?? false]),
    ).toEqual([
        ["Claim::protected", false],
        ["QueuedResource::protected", true],
    ]);

    expect((await project.run(DESTROY)).output).toContain("protected");
    expect(existing(emulator)).toEqual(["protected", "retained", "with"]);
});

test("--target without the claim is refused before the delete, with the pattern that works", async () => {
    const { project, emulator } = await open();
    await project.program(named("train")).ok(UP);
    project.program(named("train", { zone: "us-east1-d" }) + named("other"));

    const refused = await project.run([...UP, "--target", urn("train")]);
    expect(refused.output).toContain("--target '**tpu:**::train'");
    expect(emulator.queuedResources()).toMatchObject([
        { name: expect.stringContaining("us-east5-b"), state: { state: "ACTIVE" } },
    ]);

    await project.ok([...UP, "--target", "**tpu:**::train"]);
    expect(emulator.queuedResources()).toMatchObject([
        { name: expect.stringContaining("us-east1-d/queuedResources/train") },
    ]);
});

test("a fleet larger than --parallel draws a warning", async () => {
    const { project } = await open();

    const { output } = await project.program(named("a") + named("b") + named("c")).ok(["preview", "--parallel", "2"]);

    expect(output).toContain("This program has more than 2 TPU requests");
});
