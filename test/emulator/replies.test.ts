import { errors, Node, QueuedResource } from "../../src/emulator";
import { PARENT, setUp, slices } from "./fixture";

const maps = { labels: { team: "ml" }, metadata: { script: "echo" } };

describe("what replies omit", () => {
    test.each([
        { option: "echoLabels", from: "request", lacks: "labels", keeps: "metadata" },
        { option: "echoMetadata", from: "request", lacks: "metadata", keeps: "labels" },
        { option: "nodeShowsLabels", from: "node", lacks: "labels", keeps: "metadata" },
        { option: "nodeShowsMetadata", from: "node", lacks: "metadata", keeps: "labels" },
        { option: "nodeShowsHealth", from: "node", lacks: "health", keeps: "labels" },
    ])("without $option a $from lacks $lacks, and still holds it", async ({ option, from, lacks, keeps }) => {
        const { emulator, createActive, get } = setUp({ behaviour: { [option]: false } });
        await createActive({ node: maps });
        const [collection, control] =
            from === "node" ? ["nodes", emulator.nodes] : ["queuedResources", emulator.queuedResources];
        const nodeOf = (resource) => resource.tpu?.nodeSpec[0].node ?? resource;
        for (const reply of [await get(`${collection}/a`), (await get(collection))[collection][0], control()[0]]) {
            expect(nodeOf(reply)).not.toHaveProperty(lacks);
            expect(nodeOf(reply)).toHaveProperty(keeps);
        }
        expect(nodeOf(control({ whole: true })[0])).toHaveProperty(lacks);
    });

    test("an update replaces a hidden map whole, and its operation hides it too", async () => {
        const { emulator, createActive, call, poll } = setUp({ behaviour: { nodeShowsMetadata: false } });
        await createActive({ node: maps });
        const started = await call("PATCH", "nodes/a", { updateMask: "metadata" }, { metadata: { other: "1" } });
        emulator.advance(50);
        expect((await poll(started)).response).not.toHaveProperty("metadata");
        expect(emulator.nodes({ whole: true })[0].metadata).toEqual({ other: "1" });
    });

    test.each([
        { echoCreateTime: "always", want: [true, true, true] },
        { echoCreateTime: "granted", want: [false, true, true] },
        { echoCreateTime: "never", want: [false, false, false] },
    ] as const)("echoCreateTime $echoCreateTime", async ({ echoCreateTime, want }) => {
        const { emulator, create, get } = setUp({ behaviour: { echoCreateTime } });
        await create();
        const shown = [];
        for (const step of [() => emulator.advance(20), () => emulator.provision("a"), () => emulator.fail("a")]) {
            step();
            shown.push("createTime" in (await get("queuedResources/a")));
            expect(emulator.queuedResources({ whole: true })[0].createTime).toMatch(/^2031/);
        }
        expect(shown).toEqual(want);
    });

    test("a mistyped echoCreateTime is refused", () => {
        expect(() => setUp({ behaviour: { echoCreateTime: false as never } })).toThrow("always, granted, never");
    });

    test.each([
        { spec: { nodeId: "a" }, echo: [{}], ids: ["a"] },
        { spec: { nodeId: "other" }, echo: [{ nodeId: "other" }], ids: ["other"] },
        { spec: slices(2), echo: [slices(2)], ids: ["a-0", "a-1"] },
    ])("without echoNodeId, $spec is echoed as $echo", async ({ spec, echo, ids }) => {
        const { emulator, create, get } = setUp({ behaviour: { echoNodeId: false } });
        await create("a", { spec });
        const { tpu } = await get<QueuedResource>("queuedResources/a");
        expect(tpu.nodeSpec.map(({ parent, node, ...naming }) => naming)).toEqual(echo);
        expect(emulator.queuedResources({ whole: true })[0].tpu.nodeSpec.map(({ nodeId }) => nodeId)).toEqual(ids);
    });

    test("without showInitiator a preemption names nobody", async () => {
        const { emulator, createActive, get } = setUp({ behaviour: { showInitiator: false } });
        await createActive();
        emulator.preempt("a");
        expect((await get("queuedResources/a")).state).toEqual({ state: "SUSPENDING", suspendingData: {} });
        expect(emulator.queuedResources({ whole: true })[0].state.stateInitiator).toBe("SERVICE");
    });
});

test("with echoAddsDefaults a waiting request shows what its node will gain", async () => {
    const { emulator, create, get } = setUp({ behaviour: { echoAddsDefaults: true } });
    const dataDisks = [{ sourceDisk: "projects/lab/zones/us-east5-b/disks/d" }];
    await create("a", {
        spot: {},
        node: { dataDisks, bootDiskConfig: { customerEncryptionKey: { kmsKeyName: "k" } } },
    });
    expect((await get<QueuedResource>("queuedResources/a")).tpu.nodeSpec[0].node).toMatchObject({
        acceleratorType: "v6e-8",
        acceleratorConfig: { type: "V6E", topology: "2x4" },
        serviceAccount: { email: expect.stringContaining("-compute@"), scope: { length: 6 } },
        networkConfig: { network: "projects/lab/global/networks/default" },
        dataDisks: [{ mode: "READ_WRITE" }],
        cidrBlock: "10.128.0.0/20",
        schedulingConfig: { spot: true },
        bootDiskConfig: { customerEncryptionKey: { kmsKeyName: "k/cryptoKeyVersions/1" } },
    });
    expect(emulator.queuedResources({ whole: true })[0].tpu.nodeSpec[0].node).not.toHaveProperty("cidrBlock");
});

describe("replies that lag", () => {
    function setUpLists(options?: Parameters<typeof setUp>[0]) {
        const fixture = setUp(options);
        const listed = async () => {
            const { queuedResources = [] } = await fixture.get<{ queuedResources?: QueuedResource[] }>(
                "queuedResources",
            );
            const { nodes = [] } = await fixture.get<{ nodes?: Node[] }>("nodes");
            return [...queuedResources.map(({ state }) => state.state), ...nodes.map(({ state }) => state)].join();
        };
        return { ...fixture, listed };
    }

    test("lists replay every state late, while Get is current", async () => {
        const { emulator, create, call, listed } = setUpLists({ behaviour: { listLagMs: 1000 } });
        await create();
        emulator.advance(400);
        emulator.vanish("a");
        expect((await call("GET", "queuedResources/a")).status).toBe(404);
        const seen = [];
        for (const ms of [599, 1, 20, 130, 150, 99, 1]) {
            emulator.advance(ms);
            seen.push(await listed());
        }
        expect(seen).toEqual([
            "",
            "CREATING",
            "WAITING_FOR_RESOURCES",
            "PROVISIONING,CREATING",
            "ACTIVE,READY",
            "ACTIVE,READY",
            "",
        ]);
    });

    test("a lag that starts later shows a deleted request whose id is in use again", async () => {
        const { emulator, create, createActive, listed, states } = setUpLists({ autoGrant: false });
        await createActive();
        emulator.configure({ behaviour: { listLagMs: 1000 } });
        emulator.vanish("a");
        await create();
        emulator.advance(999);
        expect([await listed(), states()]).toEqual(["ACTIVE,READY", ["WAITING_FOR_RESOURCES"]]);
        emulator.configure({ behaviour: { listLagMs: 0 } });
        expect(await listed()).toBe("WAITING_FOR_RESOURCES");
    });

    test("Get misses a new request for getLagMs, although its create is done", async () => {
        const { emulator, create, call, poll } = setUp({ behaviour: { getLagMs: 500 } });
        const started = await create();
        emulator.advance(499);
        expect(await poll(started)).toMatchObject({ done: true, response: { name: `${PARENT}/queuedResources/a` } });
        expect((await call("GET", "queuedResources/a")).status).toBe(404);
        emulator.advance(1);
        expect((await call("GET", "queuedResources/a")).status).toBe(200);
    });

    test.each([
        { failedCreateLeavesRequest: false, want: [] },
        { failedCreateLeavesRequest: true, want: ["FAILED"] },
    ])("a create that fails late shows CREATING, and then leaves $want", async ({ want, ...behaviour }) => {
        const { emulator, create, poll, states } = setUp({ behaviour: { createFailsLate: true, ...behaviour } });
        emulator.inject({ via: "operation", error: errors.stockOut() });
        const started = await create();
        emulator.advance(19);
        expect([states(), (await poll(started)).done]).toEqual([["CREATING"], false]);
        emulator.advance(1);
        expect([states(), (await poll(started)).error]).toEqual([want, errors.stockOut()]);
    });
});

test.each([
    { option: "showFailedData", path: "queuedResources/b", field: "state.failedData" },
    { option: "showErrorDetails", path: "queuedResources/b", field: "state.failedData.error.details" },
    { option: "showErrorDetails", path: "nodes/denied", field: "error.details" },
    { option: "showErrorDetails", path: "failed operation", field: "error.details" },
    { option: "showOperationResponse", path: "operation", field: "response" },
    { option: "showCreatingNodes", path: "nodes/a", field: "state" },
    { option: "showCreatingNodes", path: "nodes", field: "nodes" },
])("$option decides whether $path has $field", async ({ option, path, field }) => {
    const { emulator, create, get, poll } = setUp();
    const operations = { operation: await create("a") };
    await create("b");
    emulator.inject({ via: "operation", error: errors.quota() });
    operations["failed operation"] = await create("c");
    emulator.provision("a");
    emulator.fail("b", errors.quota());
    emulator.inject({ match: "denied", error: errors.quota(), times: 2 });
    const read = () => (operations[path] ? poll(operations[path]) : get(path));
    expect(await read()).toHaveProperty(field);
    emulator.configure({ behaviour: { [option]: false } });
    expect(await read()).not.toHaveProperty(field);
});

test("without addsKeyVersion a node keeps its key as given", async () => {
    const { emulator, createActive } = setUp({ behaviour: { addsKeyVersion: false } });
    const bootDiskConfig = { customerEncryptionKey: { kmsKeyName: "k" } };
    await createActive({ node: { bootDiskConfig } });
    expect(emulator.nodes()[0].bootDiskConfig).toEqual(bootDiskConfig);
});

test("callsPerMinute refuses a project's calls until its minute ends, and says how long that is", async () => {
    const { emulator, call, create } = setUp({ quota: { callsPerMinute: 2 } });
    expect([(await create("a")).status, (await call("GET", "nodes")).status]).toEqual([200, 200]);
    emulator.advance(20_500);
    expect(await create("b")).toMatchObject({
        status: 429,
        body: { error: { details: [{ reason: "RATE_LIMIT_EXCEEDED" }, { retryDelay: "40s" }] } },
    });
    expect((await call("GET", "/v2/projects/other/locations/us-east5-b/nodes")).status).toBe(200);
    emulator.advance(39_500);
    expect((await create("b")).status).toBe(200);
    expect(emulator.calls()).toHaveLength(5);
});

test("a fault can make a list's page token repeat", async () => {
    const { emulator, create, get } = setUp();
    await create();
    emulator.inject({ repeatPageToken: true, times: 2 });
    await get("queuedResources/a");
    const first = await get<{ nextPageToken: string }>("queuedResources");
    const query = { pageToken: first.nextPageToken };
    expect(await get("queuedResources", query)).toEqual(first);
    expect(await get("queuedResources", query)).not.toHaveProperty("nextPageToken");
});

test("a lagging list shows every kind of change exactly as late as its lag", async () => {
    const [live, late] = [0, 1000].map((listLagMs) => setUp({ behaviour: { listLagMs, updateShowsInRequest: true } }));
    const changes: ((fixture: typeof live) => unknown)[] = [
        ({ create }) => create("a", { spec: slices(3) }),
        ({ emulator }) => emulator.grant("a"),
        ({ call }) => call("PATCH", "nodes/a-0", { updateMask: "labels" }, { labels: { a: "b" } }),
        ({ call }) => call("POST", "queuedResources/a:reset"),
        ({ emulator }) => emulator.preempt("a", { slice: 1 }),
        ({ emulator }) => emulator.setNodeHealth("a-0", "TIMEOUT"),
        ({ emulator }) => emulator.editNode("a-0", (node) => (node.description = "edited")),
        ({ emulator }) => emulator.fail("a", errors.internal(), { keepSlices: true }),
        ({ call }) => call("DELETE", "nodes/a-0"),
        ({ emulator }) => emulator.setNodeState("a-1", "STOPPED"),
        ({ emulator }) => emulator.removeNode("a-1"),
        ({ call }) => call("DELETE", "queuedResources/a"),
        () => undefined,
        () => undefined,
    ];
    async function listsOf(fixture: typeof live) {
        const lists = [];
        for (const change of changes) {
            await change(fixture);
            for (let tick = 0; tick < 20; tick++) {
                lists.push(JSON.stringify([await fixture.get("queuedResources"), await fixture.get("nodes")]));
                fixture.emulator.advance(25);
            }
        }
        return lists;
    }
    const now = await listsOf(live);
    expect(new Set(now).size).toBeGreaterThan(changes.length);
    expect((await listsOf(late)).slice(40)).toEqual(now.slice(0, -40));
});
