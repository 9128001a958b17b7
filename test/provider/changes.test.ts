import fc from "fast-check";
import { errors } from "../../src/emulator/errors";
import { LOCATION, MINUTE, NODE, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const node = (more) => ({ node: { ...NODE, ...more } });
const q = (args = {}, options = {}) => ({ train: tpu({ queuedResourceId: "q", ...args }, options) });

async function running(args = {}, emulatorOptions = {}, options = {}) {
    const stack = new Stack(emulatorOptions);
    expect((await stack.up(q(args, options))).error).toBe("");
    return stack;
}

describe("an edit", () => {
    test.each([
        ["node.acceleratorType", node({ acceleratorType: "v6e-16" })],
        ["node.runtimeVersion", node({ runtimeVersion: "v2-alpha-tpuv5" })],
        ["node.networkConfig.network", node({ networkConfig: { network: "other" } })],
        ["node.networkConfigs", node({ networkConfigs: [{ network: "a" }] })],
        ["node.serviceAccount.scope", node({ serviceAccount: { scope: ["a"] } })],
        ["node.bootDiskConfig.diskSizeGb", node({ bootDiskConfig: { diskSizeGb: 200 } })],
        ["zone", { zone: "us-east1-d" }],
        ["project", { project: "other-project" }],
        ["queuedResourceId", { queuedResourceId: "other" }],
        ["queuedResourceId", { queuedResourceId: undefined }],
        ["nodeId", { nodeId: "other" }],
        ["nodeId and multiNodeParams", { multiNodeParams: { nodeCount: 2 } }],
        ["spot", { spot: false }],
        ["reservationName", { reservationName: "r" }],
        ["runDuration.maxRunDuration", { runDuration: { maxRunDuration: "4h" } }],
    ])("of %s replaces, deleting first, and says so", async (field, edit) => {
        const stack = await running({}, { quota: { requestsPerZone: 1 } });

        const run = await stack.up(q(edit));

        expect([run.error, run.steps.train, stack.states()]).toEqual(["", "replace", ["ACTIVE"]]);
        expect(run.said("info")).toEqual([
            expect.stringMatching(
                `^Deletes a running TPU of 8 chips, and queues for \\d+ chips, as ${field} changed\\.`,
            ),
        ]);
    });

    test.each([
        { waitFor: "accepted" },
        { onTimeout: "cancel" },
        { onEnded: "keep" },
        { queueingPolicy: { validUntilDuration: "1h" } },
        { impersonateServiceAccount: "a@b.iam.gserviceaccount.com" },
    ])("of %j is stored, and touches nothing", async (edit) => {
        const stack = await running();

        const run = await stack.up(q(edit));

        expect([run.steps.train, stack.count("UpdateNode"), stack.emulator.submissions().length]).toEqual([
            "update",
            0,
            1,
        ]);
        expect(stack.outputs()).toMatchObject(edit);
    });

    test("of the delete limit, or one that makes a value secret, is stored", async () => {
        const args = node({ metadata: { key: "value" } });
        const stack = await running(args);

        expect((await stack.preview(q(args, { customTimeouts: { delete: "1h" } }))).steps.train).toBe("update");
        expect((await stack.preview(q(args, { secretPaths: [["node", "metadata", "key"]] }))).steps.train).toBe(
            "update",
        );
    });

    test("of queueingPolicy while queued warns, and keeps the place", async () => {
        const stack = await running({ waitFor: "accepted" }, { autoGrant: false });

        const run = await stack.up(q({ waitFor: "accepted", queueingPolicy: { validUntilDuration: "1h" } }));

        expect(run.said("warning")).toEqual([expect.stringContaining("applies to the next submission")]);
        expect(stack.emulator.submissions()).toHaveLength(1);
    });

    test("that only respells changes nothing", async () => {
        const one = (...forms) => fc.constantFrom(...forms);
        const spelling = fc
            .record({
                place: one(
                    { zone: "us-east5-b" },
                    { zone: "zones/us-east5-b", project: "demo-project" },
                    { zone: "US-EAST5-B", project: "projects/demo-project" },
                ),
                tier: one(
                    { guaranteed: { minDuration: "1h" } },
                    {
                        guaranteed: { minDuration: { seconds: 3600 }, reserved: false },
                        spot: false,
                        provisioningModel: "STANDARD",
                    },
                ),
                rest: one(
                    { reservationName: "r" },
                    {
                        reservationName: "projects/demo-project/zones/us-east5-b/reservations/r",
                        waitFor: "active",
                        onEnded: "replace",
                        adopt: false,
                        skipPreflight: true,
                    },
                ),
                slices: one(
                    { multiNodeParams: { nodeCount: 2 } },
                    { multisliceParams: { nodeCount: 2, nodeIdPrefix: "q" } },
                ),
                parent: one(undefined, "", LOCATION, "projects/123456/locations/us-east5-b"),
                node: fc.record({
                    acceleratorType: one("v6e-8", "V6E-8"),
                    labels: one({ a: "1", b: "true" }, { b: true, a: 1 }),
                    tags: one(["a", "b"], ["b", "a", "a"]),
                    description: one(undefined, ""),
                    serviceAccount: one({ scope: ["a", "b"] }, { scope: ["b", "a"] }),
                    shieldedInstanceConfig: one(undefined, {}, { enableSecureBoot: false }),
                    bootDiskConfig: one({ diskSizeGb: 200 }, { diskSizeGb: "200" }),
                    dataDisks: one(
                        [{ sourceDisk: "d" }],
                        [{ sourceDisk: "projects/demo-project/zones/us-east5-b/disks/d", mode: "READ_WRITE" }],
                    ),
                    networkConfig: one(
                        { subnetwork: "s" },
                        { network: "default", subnetwork: "regions/us-east5/subnetworks/s", enableExternalIps: false },
                        {
                            network: "projects/demo-project/global/networks/default",
                            subnetwork:
                                "https://www.googleapis.com/compute/v1/projects/demo-project/regions/us-east5/subnetworks/s",
                        },
                    ),
                }),
            })
            .map(({ place, tier, rest, slices, parent, node: fields }) => {
                const spec = { ...slices, ...node(fields) };
                return {
                    spot: undefined,
                    node: undefined,
                    ...place,
                    ...tier,
                    ...rest,
                    ...(parent === undefined ? spec : { tpu: { nodeSpec: [{ ...spec, parent }] } }),
                };
            });

        await fc.assert(
            fc.asyncProperty(spelling, spelling, async (before, after) => {
                const run = await (await running(before)).preview(q(after));
                expect([run.error, run.steps.train]).toEqual(["", "same"]);
            }),
            { seed: 1, numRuns: 40 },
        );
    });

    test("of a default neither replaces the TPU nor moves its replacement", async () => {
        const stack = new Stack();
        stack.defaults = { project: "demo-project", zone: "us-east5-b" };
        await stack.up(q({ zone: undefined }));
        stack.defaults = { project: "other-project", zone: "us-east1-d" };

        const run = await stack.up(q({ zone: undefined }));
        expect(run.steps).toEqual({ train: "same" });
        expect(run.said("info")).toContain(
            "The default zone is now us-east1-d, but this resource keeps us-east5-b, even if its TPU is replaced. Set `zone` to move it.",
        );

        await stack.up(q({ zone: undefined, spot: false }));
        expect(stack.emulator.submissions().map(({ name }) => name)).toEqual([
            `${LOCATION}/queuedResources/q`,
            `${LOCATION}/queuedResources/q`,
        ]);
    });
});

describe("a replace that could not succeed", () => {
    test.each([
        ["an unlisted type", node({ acceleratorType: "v6e-7" }), {}, "set `skipPreflight: true`"],
        [
            "an unlisted type, with --replace",
            node({ acceleratorType: "v6e-7" }),
            { replace: ["train"] },
            'does not list "v6e-7"',
        ],
        [
            "a window that has closed",
            { spot: false, queueingPolicy: { validUntilTime: "2020-01-01T00:00:00Z" } },
            {},
            "its end has passed",
        ],
        ["an unlisted runtime", node({ runtimeVersion: "v2-alpha-tpuv6" }), {}, 'does not list "v2-alpha-tpuv6"'],
        [
            "a mistyped acceleratorConfig.type",
            node({ acceleratorType: undefined, acceleratorConfig: { type: "v6", topology: "2x4" } }),
            {},
            "set `skipPreflight: true`",
        ],
        [
            "an acceleratorConfig.type that only resembles a listed type",
            node({ acceleratorType: undefined, acceleratorConfig: { type: "v6_e", topology: "2x4" } }),
            {},
            '"V6_E" is none of',
        ],
        ["an argument that cannot work", node({ schedulingConfig: { spot: true } }), {}, "is known to break"],
        ["a name that is taken", { queuedResourceId: "theirs" }, {}, '"theirs" in us-east5-b already exists'],
        ["a zone that is barred", { zone: "us-west4-a" }, {}, "Could not read the requests of"],
    ])("for %s is refused before the delete", async (_, edit, options, want) => {
        const stack = await running({}, { barredZones: ["us-west4-a"] });
        await stack.createElsewhere("theirs");

        expect((await stack.up(q(edit), options)).error).toContain(want);
        expect(stack.count("DeleteQueuedResource")).toBe(0);
    });

    test.each([
        ["skipPreflight is set", { skipPreflight: true }, () => {}],
        ["the TPU is dead", {}, (emulator) => emulator.preempt("q")],
    ])("goes ahead when %s", async (_, args, arrange) => {
        const stack = await running();
        arrange(stack.emulator);

        const run = await stack.preview(q({ ...node({ acceleratorType: "v6e-7" }), ...args }));

        expect([run.error, run.steps.train]).toEqual(["", "replace"]);
    });

    test.each([
        { edit: node({ acceleratorType: "v6e-16" }), error: "could not be looked up", deletes: 0 },
        { edit: node({ runtimeVersion: "v2-alpha-tpuv5" }), error: "could not be looked up", deletes: 0 },
        { edit: { spot: false }, error: /^$/, deletes: 1 },
    ])("makes $deletes deletes for $edit when the look-up fails", async ({ edit, error, deletes }) => {
        const stack = await running();
        stack.emulator.inject({ method: ["ListAcceleratorTypes", "ListRuntimeVersions"], times: Infinity });

        const run = await stack.up(q(edit));

        expect([run.error, stack.count("DeleteQueuedResource")]).toEqual([expect.stringMatching(error), deletes]);
    });

    test.each([
        { how: "another edit", edit: { spot: false }, options: {} },
        { how: "--replace", edit: {}, options: { replace: ["train"] } },
    ])("goes ahead for $how of a TPU that already runs an unlisted runtime", async ({ edit, options }) => {
        const unlisted = node({ runtimeVersion: "private-image" });
        const stack = await running(unlisted);

        const run = await stack.up(q({ ...unlisted, ...edit }), options);

        expect([run.error, run.steps.train]).toEqual(["", "replace"]);
    });

    test("under retainOnDelete is refused, as the old TPU would leak", async () => {
        const stack = await running({}, {}, { retained: true });

        expect((await stack.preview(q({ spot: false }, { retained: true }))).error).toContain("has `retainOnDelete`");
    });
});

describe("an update in place", () => {
    const slices = { multiNodeParams: { nodeCount: 3 } };
    const disk = (name) => ({ sourceDisk: `projects/demo-project/zones/us-east5-b/disks/${name}`, mode: "READ_ONLY" });

    test.each([true, false])(
        "reaches every slice and keeps what others added (shows in the request: %s)",
        async (updateShowsInRequest) => {
            const before = {
                labels: { a: "1", b: "1" },
                metadata: { a: "1", b: "1" },
                tags: ["a"],
                dataDisks: [disk("a")],
                description: "old",
            };
            const stack = await running({ ...slices, ...node(before) }, { behaviour: { updateShowsInRequest } });
            stack.emulator.editNode("q-1", (live) => {
                Object.assign(live.metadata, { "ssh-keys": "ada:key" });
                live.labels.theirs = "1";
                live.tags.push("theirs");
                live.dataDisks.push({ ...disk("theirs"), workerIds: ["0"] });
            });
            await stack.refresh();
            expect((await stack.preview(q({ ...slices, ...node(before) }))).steps.train).toBe("same");

            const after = {
                labels: { a: "2" },
                metadata: { a: "2" },
                tags: ["b"],
                dataDisks: [disk("b")],
                networkConfig: { enableExternalIps: true },
            };
            const run = await stack.up(q({ ...slices, ...node(after) }));

            const claim = { "pulumi-claim": expect.any(String), "pulumi-stack": "test", "pulumi-project": "app" };
            const held = stack.emulator
                .nodes()
                .map(({ labels, metadata, tags, dataDisks, description }) => [
                    labels,
                    metadata,
                    tags,
                    dataDisks,
                    description || "",
                ]);
            const ours = [{ a: "2", ...claim }, { a: "2" }, ["b"], [disk("b")], ""];
            const shared = [
                { a: "2", theirs: "1", ...claim },
                { a: "2", "ssh-keys": "ada:key" },
                ["theirs", "b"],
                [{ ...disk("theirs"), workerIds: ["0"] }, disk("b")],
                "",
            ];
            expect([run.error, run.steps.train, held]).toEqual(["", "update", [ours, shared, ours]]);
            expect(stack.outputs().workers.filter(({ externalIp }) => externalIp)).toHaveLength(3);
        },
    );

    test("of the startup script warns that it runs at the next boot", async () => {
        const stack = await running(node({ metadata: { "startup-script": "a" } }));

        const run = await stack.preview(q(node({ metadata: { "startup-script": "b" } })));

        expect(run.said("warning")).toEqual([expect.stringContaining("runs only at the next boot")]);
    });

    test.each([
        { after: "a timeout", scripts: ["old", "new"], resets: 1 },
        { after: "a kill", scripts: ["old", "new"], resets: 1, during: [[30_000, (run) => run.kill()]] },
        { after: "a timeout, when it is large", scripts: ["#".repeat(5000), "new"], resets: 1 },
        { after: "a timeout, when it is large and the same", scripts: Array(2).fill("#".repeat(5000)), resets: 0 },
    ])(
        "of a queued request's startup script after $after makes $resets resets",
        async ({ scripts, resets, during }) => {
            const stack = new Stack({ autoGrant: false });
            const program = (script) =>
                q(node({ metadata: { "startup-script": script } }), { customTimeouts: { create: "1m" } });
            await stack.up(program(scripts[0]), { during });
            const scriptsAtReset = [];
            stack.onCall = ({ method }) =>
                method === "resetQueuedResource" &&
                scriptsAtReset.push(stack.emulator.nodes()[0].metadata["startup-script"]);

            const run = await stack.up(program(scripts[1]), { during: [[5000, () => stack.emulator.grant("q")]] });

            expect([run.error, run.said("warning"), scriptsAtReset]).toEqual(["", [], Array(resets).fill(scripts[1])]);
            expect([stack.emulator.nodes()[0].state, stack.emulator.submissions().length]).toEqual(["READY", 1]);
        },
    );

    test("of the startup script never resets a TPU that was delivered", async () => {
        const stack = await running(node({ metadata: { "startup-script": "a" } }));

        await stack.up(q(node({ metadata: { "startup-script": "b" } })));

        expect(stack.count("ResetQueuedResource")).toBe(0);
    });

    test("made while queued is applied once there is a node", async () => {
        const stack = await running({ waitFor: "accepted", ...node({ labels: { old: "1" } }) }, { autoGrant: false });
        const program = q({ waitFor: "accepted", ...node({ labels: { new: "1" } }) });
        await stack.up(program);
        stack.emulator.grant("q");
        await stack.refresh();

        expect((await stack.up(program)).steps.train).toBe("update");
        expect(Object.keys(stack.emulator.nodes()[0].labels).sort()).toEqual([
            "new",
            "pulumi-claim",
            "pulumi-project",
            "pulumi-stack",
        ]);
        expect((await stack.preview(program)).steps.train).toBe("same");
    });

    test.each(["rpc", "operation"])(
        "that fails in the %s is finished by the next up, after a refresh too",
        async (via) => {
            const stack = await running({ ...slices, ...node({ tags: ["old"] }) });
            stack.emulator.inject({
                method: "UpdateNode",
                match: "q-2",
                via,
                error: errors.permission("tpu.nodes.update"),
            });
            const program = q({ ...slices, ...node({ tags: ["new"] }) });

            expect((await stack.up(program)).error).toContain("Could not update the nodes of");
            await stack.refresh();
            await stack.up(program);

            expect(stack.emulator.nodes().map(({ tags }) => tags)).toEqual([["new"], ["new"], ["new"]]);
        },
    );

    test("is applied again to a slice that the service swapped, which is no replace", async () => {
        const stack = await running(slices);
        const program = q({ ...slices, ...node({ tags: ["new"] }) });
        await stack.up(program);
        stack.emulator.preempt("q", { slice: 1 });

        expect((await stack.up(program)).steps.train).toBe("update");
        expect(stack.emulator.nodes().map(({ tags }) => tags)).toEqual([["new"], ["new"], ["new"]]);
        expect(
            stack
                .outputs()
                .nodes.map(({ id }) => id)
                .sort(),
        ).toEqual(
            stack.emulator
                .nodes()
                .map(({ id }) => id)
                .sort(),
        );
    });
});

test.each([
    { when: "up", options: {} },
    { when: "up --refresh", options: { refresh: true } },
])("what the program has taken out does not come back with a repaired slice, at $when", async ({ options }) => {
    const slices = { multiNodeParams: { nodeCount: 2 } };
    const before = { metadata: { "ssh-keys": "ada:key" }, tags: ["open"], networkConfig: { enableExternalIps: true } };
    const stack = await running({ ...slices, ...node(before) }, { behaviour: { updateSurvivesRepair: false } });
    await stack.up(q(slices));
    stack.emulator.preempt("q", { slice: 1 });
    jest.advanceTimersByTime(MINUTE);

    await stack.up(q(slices), options);

    const held = stack.emulator
        .nodes()
        .map(({ metadata, tags = [], networkConfig }) => [
            metadata?.["ssh-keys"],
            tags,
            !!networkConfig.enableExternalIps,
        ]);
    expect(held).toEqual(Array(2).fill([undefined, [], false]));
});

describe("a startup script with a byte order mark and CRLF line ends", () => {
    const saved = "\uFEFF#!/bin/sh\r\nls\r\n";
    const args = node({ metadata: { "startup-script": saved, other: saved } });

    test("is sent clean, and other metadata as it is", async () => {
        const stack = await running(args);

        expect(stack.emulator.nodes()[0].metadata).toEqual({ "startup-script": "#!/bin/sh\nls\n", other: saved });
    });

    test("is no change on a node that got it as it was saved", async () => {
        const stack = await running(args);
        stack.emulator.editNode("q", (live) => (live.metadata["startup-script"] = saved));

        const run = await stack.up(q(args), { refresh: true });

        expect([run.steps.train, stack.outputs().node]).toEqual(["same", args.node]);
    });
});

describe("drift", () => {
    const declared = {
        labels: { a: "1" },
        metadata: { a: "1" },
        tags: ["a"],
        description: "d",
        dataDisks: [{ sourceDisk: "d" }],
        networkConfig: { enableExternalIps: false },
    };

    test.each([
        ["a label", (live) => (live.labels.a = "2")],
        ["a metadata key", (live) => delete live.metadata.a],
        ["a tag", (live) => (live.tags = [])],
        ["the description", (live) => (live.description = "other")],
        ["a disk", (live) => (live.dataDisks[0].mode = "READ_ONLY")],
    ])("of %s is found by a refresh and undone by up", async (_, edit) => {
        const args = { node: undefined, tpu: { nodeSpec: [node(declared)] } };
        const stack = await running(args);
        const before = stack.emulator.nodes();
        stack.emulator.editNode("q", edit);

        await stack.refresh();
        const run = await stack.up(q(args));

        expect(run.steps.train).toBe("update");
        const modeless = (nodes) =>
            JSON.parse(JSON.stringify(nodes, (key, value) => (value === "READ_WRITE" ? undefined : value)));
        expect(modeless(stack.emulator.nodes())).toEqual(modeless(before));
    });

    test("in metadata is a secret in the inputs and the outputs, and is undone by up", async () => {
        const args = node({ metadata: { "startup-script": "train" } });
        const stack = await running(args);
        stack.emulator.editNode("q", (live) => (live.metadata["startup-script"] = "TOKEN=hunter2 train"));

        await stack.refresh();

        const { inputs, outputs } = stack.state.queuedResource.train;
        const secret = { "4dabf18193072939515e22adb298388d": expect.any(String), value: "TOKEN=hunter2 train" };
        expect([inputs.node.metadata, outputs.node.metadata]).toEqual(Array(2).fill({ "startup-script": secret }));
        await stack.up(q(args));
        expect(stack.emulator.nodes()[0].metadata).toEqual({ "startup-script": "train" });
    });

    test("in a secret stays secret in the refreshed inputs", async () => {
        const stack = await running(
            node({ metadata: { key: "old" } }),
            {},
            { secretPaths: [["node", "metadata", "key"]] },
        );
        stack.emulator.editNode("q", (live) => (live.metadata.key = "new"));

        await stack.refresh();

        expect(stack.state.queuedResource.train.inputs.node.metadata.key).toEqual({
            "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
            value: "new",
        });
    });
});

describe("a TPU that has ended", () => {
    const endings = [
        ["is SUSPENDING", (emulator) => emulator.preempt("q")],
        ["is SUSPENDED", (emulator) => (emulator.preempt("q"), jest.advanceTimersByTime(MINUTE))],
        ["is ACTIVE with a PREEMPTED node", (emulator) => emulator.setNodeState("q", "PREEMPTED")],
        ["is ACTIVE with a TERMINATED node", (emulator) => emulator.setNodeState("q", "TERMINATED")],
        ["is ACTIVE without its node", (emulator) => emulator.removeNode("q")],
        ["has vanished", (emulator) => emulator.vanish("q")],
    ];

    test.each(endings)("and %s is replaced by a plain up", async (_, end) => {
        const stack = await running({}, { quota: { requestsPerZone: 1 } });
        const before = stack.outputs().createTime;
        end(stack.emulator);

        const run = await stack.up(q());

        expect([run.error, run.steps.train, stack.emulator.nodes().map(({ state }) => state)]).toEqual([
            "",
            "replace",
            ["READY"],
        ]);
        expect(stack.outputs().createTime).not.toBe(before);
    });

    test.each(endings)("and %s is not bought again with runDuration, through a refresh too", async (_, end) => {
        const job = { spot: false, provisioningModel: "FLEX_START", runDuration: { maxRunDuration: "4h" } };
        const stack = await running(job, { behaviour: { showInitiator: false } });
        const { createTime } = stack.outputs();
        end(stack.emulator);

        const runs = [
            await stack.up(q(job)),
            await stack.refresh(),
            await stack.up(q(job)),
            await stack.up(q({ ...job, ...node({ tags: ["a"] }) })),
        ];

        expect([
            runs.map(({ error }) => error).join(""),
            stack.emulator.submissions().length,
            stack.outputs().createTime,
        ]).toEqual(["", 1, createTime]);
        expect((await stack.preview(q({ ...job, onEnded: "replace" }))).steps.train).toBe("replace");
    });

    test.each(["REPAIRING", "RESTARTING", "STOPPED"])("is not one whose node is %s", async (state) => {
        const stack = await running();
        stack.emulator.setNodeState("q", state);

        expect((await stack.preview(q())).steps.train).toBe("same");
    });

    test("leaves the stack at a refresh once it has vanished", async () => {
        const stack = await running();
        stack.emulator.vanish("q");

        await stack.refresh();

        expect(stack.outputs()).toBeUndefined();
    });
});

test("a stack that was made at Google is not refreshed or destroyed against the emulator", async () => {
    const stack = await running();
    process.env.TPU_EMULATOR_HOST = "127.0.0.1:8470";

    const runs = [await stack.refresh(), await stack.up(q()), await stack.destroy()];
    delete process.env.TPU_EMULATOR_HOST;

    expect(runs.map(({ error }) => error)).toEqual(Array(3).fill(expect.stringContaining("was made at Google")));
});
