// Each kind of request, through the real Google client: what arrives, over which transport, and that its echo is no diff.
import { TpuApi } from "../../src/client/api";
import { readConfig } from "../../src/client/config";
import { transportTo } from "../../src/client/transport";
import { startEmulator } from "../../src/emulator";
import { parseArgs } from "../../src/schema/schema";
import { differencesFromEcho } from "../../src/provider/request/plan/immutables";
import { expectedNodeIds } from "../../src/client/requests";
import { plansFor } from "../../src/provider/request/plan/plan";
import { LOCATION, NODE, Stack, tpu, useFakeClock } from "../support/simulation";

const DISK = "projects/demo-project/zones/us-east5-b/disks/data";
const single = (node, rest = {}) => ({
    tpu: { nodeSpec: [{ parent: LOCATION, nodeId: "q", node: { ...NODE, ...node } }] },
    ...rest,
});
const multi = (multiNodeParams) => ({ tpu: { nodeSpec: [{ parent: LOCATION, multiNodeParams, node: NODE }] } });

/** API bodies, which are arguments as they are. */
const KINDS = [
    ["on-demand", "grpc", single({})],
    ["spot", "grpc", single({}, { spot: {} })],
    ["best effort", "grpc", single({}, { bestEffort: {} })],
    ["guaranteed", "grpc", single({}, { guaranteed: { minDuration: "7200s", reserved: true } })],
    [
        "a folder's reservation",
        "grpc",
        single({}, { reservationName: "folders/42/locations/us-east5-b/reservations/-" }),
    ],
    ["a reservation without a location", "grpc", single({}, { reservationName: "projects/owner/reservations/big" })],
    [
        "a calendar reservation",
        "rest",
        single({}, { provisioningModel: "RESERVATION_BOUND", reservationName: `${LOCATION}/reservations/june` }),
    ],
    ["spot with its model", "rest", single({}, { spot: {}, provisioningModel: "SPOT" })],
    ["flex-start", "rest", single({}, { provisioningModel: "FLEX_START", runDuration: { maxRunDuration: "14400s" } })],
    [
        "an end time",
        "rest",
        single({}, { provisioningModel: "FLEX_START", runDuration: { terminationTime: "2099-01-02T00:00:00Z" } }),
    ],
    ["valid for a duration", "grpc", single({}, { queueingPolicy: { validUntilDuration: "600s" } })],
    ["valid until a time", "grpc", single({}, { queueingPolicy: { validUntilTime: "2099-01-01T00:00:00Z" } })],
    ["valid after a duration", "grpc", single({}, { queueingPolicy: { validAfterDuration: "60s" } })],
    ["valid after a time", "grpc", single({}, { queueingPolicy: { validAfterTime: "2030-01-01T00:01:00Z" } })],
    [
        "valid in an interval",
        "grpc",
        single(
            {},
            {
                queueingPolicy: {
                    validInterval: { startTime: "2030-01-01T00:01:00Z", endTime: "2099-01-01T00:00:00Z" },
                },
            },
        ),
    ],
    ["multislice", "grpc", multi({ nodeCount: 3 })],
    [
        "a serving collection",
        "grpc",
        multi({ nodeCount: 12, nodeIdPrefix: "s", workloadType: "AVAILABILITY_OPTIMIZED" }),
    ],
    [
        "several specs",
        "grpc",
        {
            tpu: {
                nodeSpec: ["v6e-8", "v6e-4"].map((acceleratorType, index) => ({
                    parent: LOCATION,
                    nodeId: `n${index}`,
                    node: { ...NODE, acceleratorType },
                })),
            },
        },
    ],
    [
        "a topology",
        "grpc",
        {
            tpu: {
                nodeSpec: [
                    {
                        parent: LOCATION,
                        nodeId: "q",
                        node: {
                            acceleratorConfig: { type: "V5P", topology: "2x2x4" },
                            runtimeVersion: "v2-alpha-tpuv5",
                        },
                    },
                ],
            },
        },
    ],
    [
        "a Shared VPC",
        "grpc",
        single({
            networkConfig: {
                network: "https://www.googleapis.com/compute/v1/projects/host/global/networks/n",
                subnetwork: "projects/host/regions/us-east5/subnetworks/s",
                canIpForward: true,
                queueCount: 8,
                enableExternalIps: true,
            },
        }),
    ],
    [
        "several networks",
        "grpc",
        single({
            networkConfigs: [
                { network: "a", enableExternalIps: true },
                { network: "b", subnetwork: "c" },
            ],
        }),
    ],
    [
        "an identity",
        "grpc",
        single({
            serviceAccount: { email: "a@b.iam.gserviceaccount.com", scope: ["z", "a"] },
            shieldedInstanceConfig: { enableSecureBoot: true },
        }),
    ],
    [
        "text",
        "grpc",
        single({
            description: ' "Zoë" \\ $HOME\t😀 ',
            labels: { é: "" },
            tags: ["b", "a"],
            metadata: { notes: "\uFEFF#!/bin/sh\r\necho `id` ${x} %s\n", empty: "" },
        }),
    ],
    [
        "node options",
        "grpc",
        single({ cidrBlock: "10.1.2.0/29", autocheckpointEnabled: true, schedulingConfig: { preemptible: true } }),
    ],
    ["a disk", "grpc", single({ dataDisks: [{ sourceDisk: DISK, mode: "READ_ONLY" }] })],
    ["a disk for one worker", "rest", single({ dataDisks: [{ sourceDisk: DISK, workerIds: ["0"] }] })],
    [
        "an encrypted boot disk",
        "grpc",
        single({
            bootDiskConfig: {
                customerEncryptionKey: { kmsKeyName: "projects/p/locations/us-east5/keyRings/r/cryptoKeys/k" },
                enableConfidentialCompute: true,
            },
        }),
    ],
    [
        "a tuned boot disk",
        "rest",
        single({
            bootDiskConfig: {
                diskSizeGb: "200",
                sourceImage: "projects/p/global/images/i",
                provisionedIops: "3000",
                provisionedThroughput: "140",
                storagePool: "projects/p/zones/us-east5-b/storagePools/s",
            },
        }),
    ],
    [
        "the node's own reservation",
        "rest",
        single({
            schedulingConfig: { provisioningModel: "RESERVATION_BOUND", reservationName: `${LOCATION}/reservations/r` },
        }),
    ],
].map(([kind, transport, body]) => ({ kind, transport, body }));

const planOf = (args) => plansFor(parseArgs(args), { project: "demo-project", zone: "us-east5-b", id: "q" })[0];

describe("through Google's client", () => {
    let emulator, api;
    beforeAll(async () => {
        emulator = await startEmulator();
        api = new TpuApi(
            transportTo({ url: new URL(`http://${emulator.host}`), headers: async () => ({}) }),
            readConfig(),
        );
    });
    afterEach(() => emulator.queuedResources().forEach(({ name }) => emulator.vanish(name)));
    afterAll(() => emulator.close());

    test.each(KINDS)(
        "$kind arrives whole, over $transport, and matches its echo",
        async ({ kind, transport, body }) => {
            // Relative to the real clock, which this emulator runs on.
            const sent =
                kind === "an end time"
                    ? {
                          ...body,
                          runDuration: {
                              terminationTime: new Date(Date.now() + 3_600_000).toISOString().replace(/\.\d+/, ""),
                          },
                      }
                    : body;
            const plan = planOf(sent);

            await api.createRequest(plan.name, plan.body, crypto.randomUUID());

            expect(JSON.parse(JSON.stringify(emulator.submissions().at(-1).body).replaceAll(".000Z", "Z"))).toEqual(
                sent,
            );
            expect(emulator.calls().at(-1).transport).toBe(transport);
            expect(differencesFromEcho(plan, await api.getRequest(plan.name, { whole: true }))).toEqual([]);
        },
    );

    test("a generation that the client does not know is sent by name", async () => {
        const plan = planOf({ node: { runtimeVersion: "r", acceleratorConfig: { type: "V9", topology: "2x2" } } });

        await expect(api.createRequest(plan.name, plan.body, crypto.randomUUID())).rejects.toThrow("V9");
    });

    test.each(["a%2Fb", "a+b", "~a%", "a.b_c"])("the id %s stays text in a URL", async (queuedResourceId) => {
        const plan = planOf({ queuedResourceId, node: NODE, provisioningModel: "STANDARD" });

        await api.createRequest(plan.name, plan.body, crypto.randomUUID());

        const name = `${LOCATION}/queuedResources/${queuedResourceId}`;
        expect(await Promise.all([api.getRequest(name, { whole: true }), api.getRequest(name)])).toMatchObject([
            { name },
            { name },
        ]);
    });
});

describe("under the provider", () => {
    useFakeClock();

    test.each(KINDS)("$kind is granted, and after a refresh the preview shows no change", async ({ kind, body }) => {
        const stack = new Stack();
        const end = kind === "an end time" && { runDuration: { terminationTime: "2030-01-02T00:00:00Z" } };
        const program = { train: tpu({ spot: undefined, node: undefined, queuedResourceId: "q", ...body, ...end }) };

        expect((await stack.up(program)).error).toBe("");
        const before = stack.state.queuedResource.train;
        await stack.refresh();

        expect(stack.state.queuedResource.train.inputs).toEqual(before.inputs);
        expect((await stack.preview(program)).steps).toEqual({ train: "same" });
        expect(stack.states()).toEqual(["ACTIVE"]);
    });
});

test.each([
    ["capitals", { node: { ...NODE, acceleratorType: " V6E-8 " }, zone: "US-EAST5-B" }, { node: NODE }],
    [
        "a zone as a path",
        { node: NODE, zone: "projects/demo-project/zones/us-east1-d" },
        { node: NODE, zone: "us-east1-d" },
    ],
    [
        "a zone as a self-link",
        { node: NODE, zone: "https://www.googleapis.com/compute/v1/projects/p/zones/us-east1-d" },
        { node: NODE, zone: "us-east1-d" },
    ],
    [
        "a disk by name",
        { node: { ...NODE, dataDisks: [{ sourceDisk: "data", mode: "read-only" }] } },
        single({ dataDisks: [{ sourceDisk: DISK, mode: "READ_ONLY" }] }),
    ],
    [
        "a disk as a self-link",
        { node: { ...NODE, dataDisks: [{ sourceDisk: `https://www.googleapis.com/compute/v1/${DISK}` }] } },
        single({ dataDisks: [{ sourceDisk: DISK }] }),
    ],
    [
        "numbers and booleans as text",
        { node: { ...NODE, labels: { n: 3, b: true }, metadata: { f: 1.5, b: false } } },
        single({ labels: { n: "3", b: "true" }, metadata: { f: "1.5", b: "false" } }),
    ],
    [
        "empties and nulls",
        {
            node: {
                ...NODE,
                labels: {},
                tags: [],
                serviceAccount: { scope: [] },
                networkConfig: {},
                description: null,
            },
            multiNodeParams: {},
            zones: [],
            tpu: {},
            queueingPolicy: {},
            spot: false,
            reservationName: "",
        },
        single({}),
    ],
    [
        "an empty networkConfig beside the list",
        { node: { ...NODE, networkConfig: {}, networkConfigs: [{ network: "a" }] } },
        single({ networkConfigs: [{ network: "a" }] }),
    ],
    [
        "a reservation by name",
        { node: NODE, reservationName: "june" },
        single({}, { reservationName: `${LOCATION}/reservations/june` }),
    ],
    ["v2's name for slices", { node: NODE, multisliceParams: { nodeCount: 2 } }, multi({ nodeCount: 2 })],
])("%s give the same request as the clean form", (_, typed, clean) => {
    expect(planOf(typed)).toStrictEqual(planOf(clean));
});

test.each([
    ["4H", "14400s"],
    ["1.5h", "5400s"],
    ["1.1h", "3960s"],
    ["1d2h30m", "95400s"],
    [" 1h 30m ", "5400s"],
    ["2 hours", "7200s"],
    ["1.5s", "1.5s"],
    [{ seconds: 60 }, "60s"],
    [{ seconds: "60", nanos: 5e8 }, "60.5s"],
])("the duration %j is sent as %s", (minDuration, want) => {
    expect(planOf({ node: NODE, guaranteed: { minDuration } }).body.guaranteed).toEqual({ minDuration: want });
});

test.each([
    "2030-12-14T09:00:00Z",
    "2030-12-14T09:00:00.000Z",
    "2030-12-14T04:00:00-05:00",
    "2030-12-14 09:00:00z",
    "2030-12-14T10:00+01:00",
    { seconds: 1923469200 },
])("the time %j is sent in UTC", (validAfterTime) => {
    expect(planOf({ node: NODE, queueingPolicy: { validAfterTime } }).body.queueingPolicy).toEqual({
        validAfterTime: "2030-12-14T09:00:00Z",
    });
});

test("a zone's override is merged into objects, and takes the place of lists and alternatives", () => {
    const node = { ...NODE, tags: ["a"], networkConfig: { network: "n", subnetwork: "us" } };
    const override = {
        tags: ["b"],
        networkConfig: { subnetwork: "eu" },
        acceleratorConfig: { type: "V6E", topology: "2x2" },
    };

    const { body } = planOf({
        node,
        reservationName: "us",
        zones: [{ zone: "europe-west4-a", node: override, reservationName: "eu" }],
    });

    expect(body.reservationName).toBe("projects/demo-project/locations/europe-west4-a/reservations/eu");
    expect(body.tpu.nodeSpec[0].node).toEqual({
        ...override,
        runtimeVersion: NODE.runtimeVersion,
        networkConfig: { network: "n", subnetwork: "eu" },
    });
});

test("an echo that gives the accelerator in both forms matches either", () => {
    const acceleratorConfig = { type: "V6E", topology: "2x4" };
    const live = single({ acceleratorConfig });

    expect(differencesFromEcho(planOf({ node: NODE }), live)).toEqual([]);
    expect(
        differencesFromEcho(planOf({ node: { runtimeVersion: NODE.runtimeVersion, acceleratorConfig } }), live),
    ).toEqual([]);
    expect(differencesFromEcho(planOf({ node: { ...NODE, acceleratorType: "v6e-4" } }), live)).toEqual([
        "node.acceleratorType",
    ]);
});

test.each([
    [
        ["s-10", "s-2", "s-0"],
        ["s-0", "s-2", "s-10"],
    ],
    [
        ["train", "eval"],
        ["train", "eval"],
    ],
])("nodes echoed as %j are reported as %j", (echoed, want) => {
    expect(expectedNodeIds({ name: "q", tpu: { nodeSpec: echoed.map((nodeId) => ({ nodeId })) } })).toEqual(want);
});
