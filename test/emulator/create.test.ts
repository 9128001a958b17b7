import { defaultAcceleratorTypes, Operation, QueuedResource } from "../../src/emulator";
import { projectNumber } from "../../src/emulator/api/names";
import { body, NODE, PARENT, refusal, setUp, slices } from "./fixture";

const KIB = 1024;
const UUID = "0b0e7a52-3c1f-4d6a-9a55-6f1d2c3b4a59";
const DISK = "projects/lab/zones/us-east5-b/disks/data";

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`);
const labels = (count: number) => Object.fromEntries(numbered(count).map((key) => [key, ""]));
const topology = (type: string, topology: string) => ({ acceleratorType: null, acceleratorConfig: { type, topology } });

test.each([
    { parts: { node: { colour: "red" } }, want: `Unknown name "colour" at 'queued_resource.tpu.node_spec[0].node'` },
    { parts: { spot: true }, want: "Invalid value at 'queued_resource.spot'" },
    { parts: { spot: {}, bestEffort: {} }, want: "oneof field 'tier' is already set" },
    { parts: { spec: { nodeId: "n", ...slices(2) } }, want: "oneof field 'name_strategy'" },
    { parts: { queueingPolicy: { validUntilDuration: "1s", validAfterDuration: "1s" } }, want: "oneof field" },
    { parts: { queueingPolicy: { validUntilDuration: "4h" } }, want: "google.protobuf.Duration" },
    { parts: { queueingPolicy: { validUntilDuration: "-4s" } }, want: "is negative" },
    { parts: { queueingPolicy: { validUntilDuration: "300000000000s" } }, want: "is too long" },
    { parts: { queueingPolicy: { validUntilTime: "9999-12-31T23:00:00-05:00" } }, want: "google.protobuf.Timestamp" },
    { parts: { queueingPolicy: { validUntilTime: "2031-03-02T12:00:00" } }, want: "google.protobuf.Timestamp" },
    { parts: { queueingPolicy: { validUntilTime: "2031-02-30T12:00:00Z" } }, want: "google.protobuf.Timestamp" },
    {
        parts: { queueingPolicy: { validInterval: { startTime: { seconds: 2 }, endTime: { seconds: 1 } } } },
        want: "must not start after its end",
    },
    { parts: { provisioningModel: "CHEAP" }, want: "TYPE_ENUM" },
    { parts: { provisioningModel: "STANDARD", spot: {} }, want: "incompatible with spot requests" },
    { parts: { provisioningModel: "FLEX_START", runDuration: { maxRunDuration: "604801s" } }, want: "at most 7 days" },
    { parts: { reservationName: "mine" }, want: "reservation_name" },
    { parts: { tpu: {} }, want: "node_spec is required" },
    { parts: { spec: { parent: "projects/lab/locations/us-east5-a" } }, want: "does not match" },
    { parts: { spec: { parent: "projects/other/locations/us-east5-b" } }, want: "does not match" },
    { parts: { spec: { nodeId: "a/b" } }, want: "must match" },
    { parts: { spec: { nodeId: "n".repeat(64) } }, want: "longer than 63" },
    { parts: { spec: slices(1) }, want: "node_count" },
    { parts: { spec: slices(257) }, want: "at most 256 slices" },
    { parts: { spec: slices(2), node: { acceleratorType: "v3-8" } }, want: "multislice is not supported" },
    { parts: { node: { runtimeVersion: "" } }, want: "runtime_version is required" },
    { parts: { node: { acceleratorType: "v6e-2" } }, want: "the accelerator v6e-2 was not found in zone us-east5-b" },
    { parts: { node: { acceleratorConfig: { type: "V6E", topology: "2x4" } } }, want: "exactly one of" },
    { parts: { node: topology("V4", "2x2") }, want: "accelerator_config" },
    { parts: { node: { cidrBlock: "10.0.0.0/28" } }, want: "/29" },
    { parts: { node: { networkConfig: {}, networkConfigs: [{}] } }, want: "cannot both be set" },
    { parts: { node: { labels: { size: 8 } } }, want: "node.labels" },
    { parts: { node: { labels: { Team: "ml" } } }, want: 'label key "Team"' },
    { parts: { node: { dataDisks: [{ sourceDisk: "data" }] } }, want: "not the path of a disk" },
    { parts: { node: { acceleratorType: "v6e-16", dataDisks: [{ sourceDisk: DISK }] } }, want: "must be READ_ONLY" },
    { parts: { node: { labels: labels(65) } }, want: "at most 64 labels" },
    { parts: { node: { tags: numbered(65) } }, want: "at most 64 tags" },
    { parts: { node: { description: "d".repeat(513) } }, want: "longer than 512" },
    { parts: { node: { metadata: { a: "é".repeat(128 * KIB + 1) } } }, want: "larger than 262144 bytes" },
    { parts: { node: { metadata: { a: "x".repeat(256 * KIB), b: "x".repeat(256 * KIB) } } }, want: "524288 bytes" },
    { parts: { node: { description: "x".repeat(8192 * KIB) } }, want: "exceeds the limit: 8388608 bytes" },
])("a create is refused with: $want", async ({ parts, want }) => {
    const { emulator, create } = setUp();
    expect(await create("a", parts)).toMatchObject(refusal(400, want));
    expect(emulator.queuedResources()).toEqual([]);
});

test.each([
    { when: "it sits on every limit", node: { labels: labels(64), tags: numbered(64), description: "é".repeat(512) } },
    { when: "a script has the largest size", node: { metadata: { "startup-script": "x".repeat(256 * KIB) } } },
    { when: "parent holds a project number", spec: { parent: "projects/4242/locations/us-east5-b" } },
    { when: "it gives a topology", node: topology("V5P", "2x2x4") },
    { when: "its runtime is not listed", node: { runtimeVersion: "nightly" } },
    { when: "it holds output fields", name: "x", node: { queuedResource: "x" } },
    {
        when: "one worker writes a disk",
        node: { acceleratorType: "v6e-16", dataDisks: [{ sourceDisk: DISK, workerIds: ["0"] }] },
    },
])("a create is accepted when $when", async ({ when, ...parts }) => {
    expect(await setUp().create("a", parts)).toMatchObject({ status: 200 });
});

test("the spelling of Google's samples is understood", async () => {
    const { emulator, call } = setUp();
    await call(
        "POST",
        "queuedResources",
        { queued_resource_id: "a" },
        {
            tpu: {
                node_spec: { parent: PARENT, node: { accelerator_type: "v6e-8", runtime_version: "v2-alpha-tpuv6e" } },
            },
            queueing_policy: { valid_after_time: { seconds: 86400 } },
        },
    );
    expect(emulator.submissions()).toEqual([
        {
            name: `${PARENT}/queuedResources/a`,
            body: body({ queueingPolicy: { validAfterTime: "1970-01-02T00:00:00Z" } }),
        },
    ]);
});

test("Get rewrites the request, and submissions() does not", async () => {
    const { emulator, create, get } = setUp();
    const parts = {
        spec: { multiNodeParams: { nodeCount: 2, nodeIdPrefix: "s" } },
        node: { labels: {}, networkConfig: { enableExternalIps: false }, bootDiskConfig: { diskSizeGb: "200" } },
        queueingPolicy: { validUntilDuration: "3600s" },
    };
    await create("a", parts);
    const parent = `projects/${projectNumber("lab")}/locations/us-east5-b`;
    const node = {
        ...NODE,
        networkConfig: {},
        bootDiskConfig: { diskSizeGb: "200" },
        schedulingConfig: {},
        serviceAccount: {},
        shieldedInstanceConfig: {},
        bootDisk: {},
        useTpuVm: true,
        queuedResource: `${parent}/queuedResources/a`,
    };
    expect(await get(`/v2alpha1/${parent}/queuedResources/a`)).toEqual({
        name: `${PARENT}/queuedResources/a`,
        createTime: "2031-03-01T12:00:00.000417293Z",
        state: { state: "CREATING", creatingData: {} },
        queueingPolicy: { validUntilTime: "2031-03-01T13:00:00Z" },
        tpu: {
            nodeSpec: [
                { parent, nodeId: "s-0", node },
                { parent, nodeId: "s-1", node },
            ],
        },
    });
    expect(emulator.submissions()[0].body).toEqual(body(parts));
});

test.each([
    { echoLabels: true, want: { team: "ml" } },
    { echoLabels: false, want: undefined },
])("echoLabels: $echoLabels decides for the request alone", async ({ echoLabels, want }) => {
    const { emulator, createActive } = setUp({ behaviour: { echoLabels } });
    await createActive({ node: { labels: { team: "ml" } } });
    expect(emulator.queuedResources()[0].tpu.nodeSpec[0].node.labels).toEqual(want);
    expect(emulator.nodes()[0].labels).toEqual({ team: "ml" });
});

describe("v2", () => {
    const path = `/v2/${PARENT}/queuedResources`;

    test.each([
        { parts: { bestEffort: {} }, field: "bestEffort" },
        { parts: { provisioningModel: "SPOT" }, field: "provisioningModel" },
        { parts: { guaranteed: { reserved: true } }, field: "reserved" },
        { parts: { spec: slices(2) }, field: "multiNodeParams" },
        { parts: { node: { bootDiskConfig: { diskSizeGb: "200" } } }, field: "diskSizeGb" },
    ])("refuses $field", async ({ parts, field }) => {
        expect(await setUp().call("POST", path, {}, body(parts))).toMatchObject(
            refusal(400, `Unknown name "${field}"`),
        );
    });

    test("spells multisliceParams", async () => {
        const { emulator, call } = setUp();
        await call("POST", path, {}, body({ spec: { multisliceParams: { nodeCount: 3 } } }));
        expect(emulator.submissions()[0].body).toEqual(body({ spec: slices(3) }));
    });

    test("hides alpha fields in Get, lists and operations", async () => {
        const { createActive, create, emulator, get } = setUp();
        const parts = { bestEffort: {}, node: { autocheckpointEnabled: true } };
        await createActive(parts);
        const { name } = (await create("b", parts)).body as Operation;
        emulator.grant("b");
        for (const target of [`${PARENT}/queuedResources/a`, `${PARENT}/queuedResources`, `${PARENT}/nodes`, name]) {
            expect(JSON.stringify(await get(`/v2alpha1/${target}`))).toMatch(/autocheckpoint/);
            expect(JSON.stringify(await get(`/v2/${target}`))).not.toMatch(/bestEffort|autocheckpoint|tpu\.v2alpha1/);
        }
    });
});

test.each([
    { requestIdTtlMs: 2000, want: 200 },
    { requestIdTtlMs: 500, want: 409 },
])("a requestId kept for $requestIdTtlMs ms answers $want a second later", async ({ requestIdTtlMs, want }) => {
    const { emulator, create } = setUp({ behaviour: { requestIdTtlMs } });
    await create("a", {}, { requestId: UUID });
    emulator.advance(1000);
    expect((await create("a", {}, { requestId: UUID })).status).toBe(want);
    expect(emulator.submissions()).toHaveLength(1);
});

test("a requestId must be a UUID", async () => {
    expect(await setUp().create("a", {}, { requestId: "1" })).toMatchObject(refusal(400, "UUID"));
});

test("a node id is taken until its request has ended", async () => {
    const { emulator, create } = setUp({ behaviour: { nodeClashCode: 3 } });
    await create("a");
    expect(await create("b", { spec: { nodeId: "a" } })).toMatchObject(refusal(400, "nodes/a' already exists"));
    emulator.fail("a");
    expect(await create("b", { spec: { nodeId: "a" } })).toMatchObject({ status: 200 });
});

test.each([
    { severalNodeSpecs: true, want: 200 },
    { severalNodeSpecs: false, want: 400 },
])("two node specs get $want with severalNodeSpecs: $severalNodeSpecs", async ({ severalNodeSpecs, want }) => {
    const nodeSpec = ["x", "y"].map((nodeId) => ({ parent: PARENT, nodeId, node: NODE }));
    expect((await setUp({ behaviour: { severalNodeSpecs } }).create("a", { tpu: { nodeSpec } })).status).toBe(want);
});

test("flex-start on a v4 fails in the operation", async () => {
    const { create, poll, states } = setUp();
    const started = await create("a", { provisioningModel: "FLEX_START", node: { acceleratorType: "v4-8" } });
    expect((await poll(started)).error).toMatchObject({ code: 3, message: expect.stringContaining("FLEX_START") });
    expect(states()).toEqual([]);
});

test("a zone offers what acceleratorTypes says", async () => {
    const { emulator, create } = setUp();
    const parts = { node: { acceleratorType: "tpu9-16" } };
    expect((await create("a", parts)).status).toBe(400);
    emulator.configure({ acceleratorTypes: { "us-east5-b": [...defaultAcceleratorTypes, "tpu9-16"] } });
    expect((await create("a", parts)).status).toBe(200);
});

test.each(["50%25", "a+b", "~x", ".."])("the id %s stays text in a URL", async (id) => {
    const { create, get } = setUp();
    await create(id);
    const { name } = await get<QueuedResource>(`queuedResources/${encodeURIComponent(id)}`);
    expect(name).toBe(`${PARENT}/queuedResources/${id}`);
});
