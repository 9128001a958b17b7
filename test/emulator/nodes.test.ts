import { projectNumber } from "../../src/emulator/api/names";
import { refusal, setUp, slices } from "./fixture";

test.each([
    ["v2-8", 1, "2x2"],
    ["v3-32", 4, "4x4"],
    ["v4-8", 1, "2x2x1"],
    ["v4-32", 4, "2x2x4"],
    ["v5p-64", 8, "2x4x4"],
    ["v5p-512", 64, "4x8x8"],
    ["v5litepod-8", 1, "2x4"],
    ["v5litepod-16", 4, "4x4"],
    ["v6e-1", 1, "1x1"],
    ["v6e-256", 64, "16x16"],
])("a %s has %i workers", async (acceleratorType, workers, topology) => {
    const { emulator, createActive } = setUp();
    await createActive({ node: { acceleratorType } });
    const [node] = emulator.nodes();
    expect([node.networkEndpoints?.length, node.acceleratorConfig?.topology]).toEqual([workers, topology]);
});

test("the 16,384 workers of the largest multislice all have addresses of their own", async () => {
    const { emulator, createActive } = setUp();
    const node = { acceleratorType: "v6e-256", networkConfig: { enableExternalIps: true } };
    await createActive({ spec: slices(256), node });
    const endpoints = emulator.nodes().flatMap(({ networkEndpoints = [] }) => networkEndpoints);
    expect(new Set(endpoints.flatMap((each) => [each.ipAddress, each.accessConfig?.externalIp])).size).toBe(32_768);
});

test("Get fills in a node", async () => {
    const { createActive, get } = setUp();
    await createActive({
        runDuration: { maxRunDuration: "60s" },
        node: {
            networkConfig: { network: "https://www.googleapis.com/compute/v1/projects/host/global/networks/vpc" },
            serviceAccount: { scope: ["mine"] },
            bootDiskConfig: { customerEncryptionKey: { kmsKeyName: "key" } },
            dataDisks: [{ sourceDisk: "projects/lab/zones/us-east5-b/disks/data" }],
        },
    });
    expect(await get("nodes/a")).toMatchObject({
        state: "READY",
        cidrBlock: "10.128.0.0/20",
        networkConfig: {
            network: "projects/host/global/networks/vpc",
            subnetwork: "projects/lab/regions/us-east5/subnetworks/default",
        },
        serviceAccount: {
            email: `${projectNumber("lab")}-compute@developer.gserviceaccount.com`,
            scope: ["mine", "https://www.googleapis.com/auth/pubsub"],
        },
        bootDiskConfig: { customerEncryptionKey: { kmsKeyName: "key/cryptoKeyVersions/1" } },
        dataDisks: [{ mode: "READ_WRITE" }],
        schedulingConfig: { terminationTimestamp: "2031-03-01T12:01:00Z" },
        networkEndpoints: [{ ipAddress: "10.128.0.2", port: 8470 }],
    });
});

test("endpoints can lag behind ACTIVE", async () => {
    const { emulator, createActive } = setUp({ behaviour: { endpointsLagMs: 1000 } });
    await createActive({ node: { acceleratorType: "v6e-16" } });
    expect(emulator.nodes()[0].networkEndpoints).toHaveLength(2);
    emulator.advance(1000);
    expect(emulator.nodes()[0].networkEndpoints).toHaveLength(4);
});

describe("UpdateNode", () => {
    const node = { labels: { old: "1" }, tags: ["old"], description: "old" };

    test("replaces the masked fields whole, once its operation is done", async () => {
        const { emulator, createActive, call, poll } = setUp();
        await createActive({ node });
        const wanted = { labels: { new: "2" }, description: "new" };
        const started = await call("PATCH", "nodes/a", { updateMask: "labels,tags" }, wanted);
        expect(emulator.nodes()).toMatchObject([node]);
        emulator.advance(50);
        const [{ labels, tags, description }] = emulator.nodes();
        expect([labels, tags, description]).toEqual([{ new: "2" }, undefined, "old"]);
        expect(await poll(started)).toMatchObject({ done: true, response: { labels: { new: "2" } } });
    });

    test("adds external addresses and keeps the internal ones", async () => {
        const { emulator, createActive, call } = setUp();
        await createActive();
        const wanted = { networkConfig: { enableExternalIps: true } };
        await call("PATCH", "nodes/a", { updateMask: "networkConfig.enableExternalIps" }, wanted);
        emulator.advance(50);
        expect(emulator.nodes()[0]).toMatchObject({
            networkConfig: { network: "projects/lab/global/networks/default", enableExternalIps: true },
            networkEndpoints: [{ ipAddress: "10.128.0.2", accessConfig: { externalIp: "198.18.0.2" } }],
        });
        expect(emulator.calls().at(-1)?.updateMask).toEqual(["network_config.enable_external_ips"]);
    });

    test.each([
        { updateMask: "", want: "update_mask is required" },
        { updateMask: "runtimeVersion", want: 'path "runtime_version"' },
        { updateMask: "labels.team", want: 'path "labels.team"' },
        { updateMask: "description", want: "longer than 512" },
        { updateMask: "labels", state: "PREEMPTED", want: "update is not supported while in state PREEMPTED" },
    ])("is refused with: $want", async ({ updateMask, state = "READY", want }) => {
        const { emulator, createActive, call } = setUp();
        await createActive();
        emulator.setNodeState("a", state);
        const reply = await call("PATCH", "nodes/a", { updateMask }, { description: "d".repeat(513) });
        expect(reply).toMatchObject(refusal(400, want));
    });

    test.each([
        { behaviour: {}, want: ["old", "old"] },
        { behaviour: { updateShowsInRequest: true }, want: ["new", "old"] },
        { behaviour: { updateSurvivesRepair: true }, want: ["old", "new"] },
    ])("with $behaviour, the request and a repaired slice show $want", async ({ behaviour, want }) => {
        const { emulator, createActive, call } = setUp({ behaviour });
        await createActive({ node, spec: slices(2) });
        await call("PATCH", "nodes/a-0", { updateMask: "description" }, { description: "new" });
        emulator.advance(50);
        const echoed = emulator.queuedResources()[0].tpu.nodeSpec[0].node.description;
        emulator.preempt("a", { slice: 0 });
        emulator.advance(200);
        expect([echoed, emulator.nodes()[0].description]).toEqual(want);
    });
});

test("DeleteNode suspends the request", async () => {
    const { emulator, createActive, call } = setUp();
    await createActive();
    await call("DELETE", "nodes/a");
    emulator.advance(50);
    expect(emulator.queuedResources()[0].state).toMatchObject({ state: "SUSPENDED", stateInitiator: "USER" });
    expect(await call("GET", "nodes/a")).toMatchObject({ status: 404 });
});

test("a reset restarts the nodes of an ACTIVE request only", async () => {
    const { emulator, create, call, poll, nodeStates } = setUp();
    await create();
    expect((await poll(await call("POST", "queuedResources/a:reset"))).error?.code).toBe(9);
    emulator.grant("a");
    await call("POST", "queuedResources/a:reset");
    expect(nodeStates()).toEqual(["RESTARTING"]);
    emulator.advance(50);
    expect(nodeStates()).toEqual(["READY"]);
});

test("node controls leave the request alone, and inspections are copies", async () => {
    const { emulator, createActive, states } = setUp();
    await createActive({ spec: slices(2) });
    emulator.editNode("a-0", (node) => (node.metadata = { "ssh-keys": "me:key" }));
    emulator.removeNode("a-1");
    emulator.nodes()[0].state = "STOPPED";
    emulator.advance(60_000);
    expect(emulator.nodes()).toMatchObject([{ state: "READY", metadata: { "ssh-keys": "me:key" } }]);
    expect(states()).toEqual(["ACTIVE"]);
});
