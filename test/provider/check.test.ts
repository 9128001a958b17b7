import { UNKNOWN } from "../../src/schema/props";
import { LOCATION, NODE, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const node = (more) => ({ node: { ...NODE, ...more } });
const preview = (args, options?) => new Stack().preview({ train: tpu(args, options) });
const spec = (...nodeSpec) => ({ node: undefined, tpu: { nodeSpec } });
const zones = (...entries) => ({ zone: undefined, zones: entries });

test.each(
    [
        [{ nod: {} }, "nod: is not an argument. Did you mean `node`?"],
        [node({ aceleratorType: "v6e-8" }), "node.aceleratorType: is not an argument. Did you mean `acceleratorType`?"],
        [node({ colour: "red" }), "node.colour: is not an argument. Take it out; the keys here are acceleratorType,"],
        [
            { queued_resource_id: "a" },
            "queued_resource_id: is not an argument. Keys are camelCase: write `queuedResourceId`.",
        ],
        [
            { node: undefined, tpu: { nodeSpecs: [{ node: NODE }] } },
            "tpu.nodeSpecs: is not an argument here. Use `tpu.nodeSpec`",
        ],
        [{ node: undefined, tpu: { nodeSpec: { node: NODE } } }, "tpu.nodeSpec: must be a list, in [ ]."],
        [
            node({ serviceAccount: { scopes: ["a"] } }),
            "node.serviceAccount.scopes: is not an argument here. Use `node.serviceAccount.scope`.",
        ],
        [{ name: "mine" }, "name: is not an argument here. Use `queuedResourceId`"],
        [node({ name: "mine" }), "or `nodeId` beside `node` for its node."],
        [{ acceleratorType: "v6e-8" }, "acceleratorType: is not an argument here. Use `node.acceleratorType`."],
        [{ state: "ACTIVE" }, "state: is set by Google"],
        [node({ queuedResource: "x" }), "node.queuedResource: is set by Google"],
        [{ zone: "us-east5" }, 'zone: "us-east5" is a region. Name one of its zones, such as "us-east5-b".'],
        [{ zone: "us-east5-b,us-east1-d" }, "zone: is not a zone."],
        [zones("us-east5-b", "europe-west4"), 'zones[1]: "europe-west4" is a region.'],
        [{ zone: undefined }, "zone: is missing. Set it here, or run `pulumi config set gcp:zone ...`"],
        [{ zones: ["us-east1-d"] }, "zone: cannot go with `zones`."],
        [zones("us-east5-b", { zone: "US-EAST5-B" }), "zones[1]: names a zone a second time."],
        [{ project: "My Project" }, "project: is not a project id."],
        [{ queuedResourceId: "a/b" }, "queuedResourceId: may hold only letters"],
        [{ queuedResourceId: ".." }, "queuedResourceId: would be read as a folder"],
        [spec({ nodeId: "my node!", node: NODE }), "tpu.nodeSpec[0].nodeId: may hold only letters"],
        [{ tpu: { nodeSpec: [{ node: NODE }] } }, "node: cannot go with `tpu`."],
        [{ nodeId: "a", multiNodeParams: { nodeCount: 2 } }, "nodeId: cannot go with `multiNodeParams`."],
        [{ multiNodeParams: { nodeCount: 1 } }, "multiNodeParams.nodeCount: must be 2 or more."],
        [{ multiNodeParams: { nodeCount: 257 } }, "multiNodeParams.nodeCount: is over Google's limit of 256 slices."],
        [{ multiNodeParams: { nodeCount: "2" } }, "multiNodeParams.nodeCount: must be a number, without quotes."],
        [{ multiNodeParams: { nodeIdPrefix: "a" } }, "multiNodeParams.nodeCount: is missing."],
        [spec({ node: NODE }, { nodeId: "b", node: NODE }), "tpu.nodeSpec[0].nodeId: is missing."],
        [
            spec({ nodeId: "b", node: NODE }, { nodeId: "b", node: NODE }),
            "tpu.nodeSpec[1].nodeId: is the id of an earlier node spec.",
        ],
        [
            spec({ parent: "projects/other/locations/us-east5-b", node: NODE }),
            `tpu.nodeSpec[0].parent: does not agree with ${LOCATION}.`,
        ],
        [spec({ parent: "projects/123/locations/us-east1-d", node: NODE }), "tpu.nodeSpec[0].parent: does not agree"],
        [{ node: undefined }, "node.acceleratorType: is missing."],
        [{ node: { acceleratorType: "tpu7x-8" } }, "node.runtimeVersion: is missing."],
        [
            { node: { acceleratorType: "v6e-8" }, adopt: true, queuedResourceId: "q" },
            "node.runtimeVersion: is missing.",
        ],
        [{ node: { runtimeVersion: "r" } }, "node.acceleratorType: is missing."],
        [
            node({ acceleratorConfig: { type: "V4", topology: "2x2x1" } }),
            "node.acceleratorConfig: cannot go with `acceleratorType`.",
        ],
        [
            node({ networkConfig: { network: "a" }, networkConfigs: [{ network: "b" }] }),
            "node.networkConfig: cannot go with `networkConfigs`.",
        ],
        [node({ cidrBlock: "10.0.0.0/24" }), "node.cidrBlock: must be a /29 block"],
        [node({ labels: { Team: "ml" } }), "node.labels.Team: is not a label key."],
        [node({ labels: { rate: 1.5 } }), "node.labels.rate: is not a label value."],
        [node({ labels: { "pulumi-claim": "x" } }), 'node.labels["pulumi-claim"]: is set by this library'],
        [node({ metadata: { config: { a: 1 } } }), "node.metadata.config: must be a string."],
        [node({ tags: "ssh" }), "node.tags: must be a list"],
        [
            node({ dataDisks: [{ sourceDisk: "d", mode: "rw" }] }),
            'node.dataDisks[0].mode: must be one of "READ_WRITE", "READ_ONLY".',
        ],
        [
            node({ dataDisks: [{ sourceDisk: "d" }, { sourceDisk: "d" }] }),
            "node.dataDisks[1].sourceDisk: names a disk a second time.",
        ],
        [
            node({ bootDiskConfig: { diskSizeGb: "200GB" } }),
            "node.bootDiskConfig.diskSizeGb: must be a whole number above 0, with no unit.",
        ],
        [{ guaranteed: true }, "guaranteed: cannot go with `spot`."],
        [{ spot: "true" }, "spot: must be true or false, without quotes."],
        [{ provisioningModel: "STANDARD" }, "provisioningModel: STANDARD cannot go with `spot`."],
        [
            { spot: false, provisioningModel: "FLEX_START", runDuration: { maxRunDuration: "8d" } },
            "runDuration.maxRunDuration: is over the flex-start limit.",
        ],
        [{ runDuration: { maxRunDuration: 3600 } }, 'runDuration.maxRunDuration: 3600 has no unit. Write "3600s"'],
        [{ runDuration: { maxRunDuration: "4" } }, 'runDuration.maxRunDuration: 4 has no unit. Write "4s"'],
        [{ runDuration: { maxRunDuration: "1h30" } }, "runDuration.maxRunDuration: is not a duration."],
        [{ runDuration: { maxRunDuration: "-4h" } }, "runDuration.maxRunDuration: is not a duration."],
        [
            { queueingPolicy: { validUntilTime: "2030-12-14T09:00:00" } },
            'has no offset, so its time zone is unknown. Write "2030-12-14T09:00:00Z"',
        ],
        [{ queueingPolicy: { validUntilTime: "2030-12-14" } }, 'Write "2030-12-14T00:00:00Z"'],
        [
            { queueingPolicy: { validUntilTime: "2030-02-30T00:00:00Z" } },
            "queueingPolicy.validUntilTime: is not a time.",
        ],
        [{ queueingPolicy: { validUntilTime: {} } }, "queueingPolicy.validUntilTime: is empty. Pulumi empties a Date"],
        [
            { queueingPolicy: { validAfterDuration: "1h", validUntilDuration: "6h" } },
            "use `validInterval: { startTime, endTime }`.",
        ],
        [
            {
                queueingPolicy: {
                    validInterval: { startTime: "2031-01-02T00:00:00Z", endTime: "2031-01-01T00:00:00Z" },
                },
            },
            "queueingPolicy.validInterval: starts after it ends.",
        ],
        [{ waitFor: "ready" }, 'waitFor: must be one of "active", "accepted".'],
        [{ ...zones("us-east5-b"), waitFor: "accepted" }, 'waitFor: "accepted" cannot go with `zones`'],
        [{ adopt: true }, "adopt: needs `queuedResourceId`"],
        [
            {
                ...zones("us-east5-b", "us-east5-a"),
                ...node({ dataDisks: [{ sourceDisk: "projects/p/zones/us-east5-b/disks/d" }] }),
            },
            "node.dataDisks[0].sourceDisk: is in us-east5-b, so it cannot work in us-east5-a. Give zones[1] its own",
        ],
        [
            {
                ...zones("us-east5-b", "europe-west4-a"),
                ...node({ networkConfig: { subnetwork: "projects/p/regions/us-east5/subnetworks/s" } }),
            },
            "node.networkConfig.subnetwork: is in us-east5, so it cannot work in europe-west4-a.",
        ],
        [
            { ...zones("us-east5-b", "us-east1-d"), reservationName: `${LOCATION}/reservations/r` },
            "reservationName: is in us-east5-b, so it cannot work in us-east1-d.",
        ],
        [
            node({
                bootDiskConfig: {
                    customerEncryptionKey: { kmsKeyName: "projects/p/locations/us-west1/keyRings/r/cryptoKeys/k" },
                },
            }),
            "kmsKeyName: is in us-west1",
        ],
        [node({ description: "x".repeat(513) }), "node.description: is over 512 characters."],
        [node({ metadata: { big: "é".repeat(131_073) } }), "node.metadata.big: is over 256 KiB."],
        [
            node({ metadata: { a: "x".repeat(200_000), b: "x".repeat(200_000), c: "x".repeat(200_000) } }),
            "node.metadata: is over 512 KiB in all.",
        ],
        [
            node({ tags: Array.from({ length: 100_000 }, (_, index) => `t${index}`) }),
            "node.tags: has more than 64 entries.",
        ],
        [
            node({ labels: Object.fromEntries(Array.from({ length: 64 }, (_, index) => [`l${index}`, ""])) }),
            "node.labels: has more than 63 keys.",
        ],
        [
            zones(...Array.from({ length: 20_000 }, (_, index) => `us-east${index}-a`)),
            "zones: has more than 64 entries.",
        ],
    ].map(([args, want]) => ({ args, want })),
)("the preview says: $want", async ({ args, want }) => {
    const stack = new Stack();

    const { error } = await stack.preview({ train: tpu(args) });

    expect(error).toContain(want);
    expect(stack.emulator.calls()).toEqual([]);
});

test("all faults show at once", async () => {
    const { error } = await preview(
        { zone: "us-east5", guaranteed: true, node: { acceleratorType: 8, lables: {} } },
        { customTimeouts: { create: "90" } },
    );

    expect(error.split("\n").map((line) => line.split(":")[0])).toEqual([
        "zone",
        "node.acceleratorType",
        "node.lables",
        "guaranteed",
        "customTimeouts.create",
    ]);
});

test("a fault does not quote a secret", async () => {
    const { error } = await preview({ runDuration: { maxRunDuration: "424242" } }, { secretPaths: [["runDuration"]] });

    expect(error).toContain("runDuration.maxRunDuration: [secret] has no unit");
    expect(error).not.toContain("424242");
});

test.each([[["project"]], [["zone"]], [["queuedResourceId"]], [["zones", 1]], [["nodeId"]]])(
    "a secret %j is refused, as names hold it",
    async (path) => {
        expect((await preview({}, { secretPaths: [path] })).error).toContain(
            "is a secret, but it becomes part of names",
        );
    },
);

test.each([
    [node({ schedulingConfig: { spot: true } }), "node.schedulingConfig is known to break queued requests."],
    [
        node({ acceleratorType: "v5litepod-4", runtimeVersion: "tpu-vm-base" }),
        'shows no accelerator. Use "v2-alpha-tpuv5-lite".',
    ],
    [node({ acceleratorType: "v6e-16", dataDisks: [{ sourceDisk: "d" }] }), 'takes only disks with mode "READ_ONLY"'],
    [spec({ nodeId: "a", node: NODE }, { nodeId: "b", node: NODE }), "Google documents only one"],
    [
        node({ acceleratorType: "v6e-7" }),
        'node.acceleratorType: us-east5-b does not list "v6e-7". The nearest names there are v6e-1, v6e-4, v6e-8.',
    ],
    [node({ acceleratorType: "trillium-80" }), "The nearest names there are v6e-8,"],
    [node({ runtimeVersion: "v2-alpha-tpuv6" }), "The list is incomplete, so the name may work."],
    [{ queueingPolicy: { validUntilTime: "2020-01-01T00:00:00Z" } }, "queueingPolicy: its end has passed"],
    [{ queuedResourceId: "typo", adopt: true }, "there is nothing to adopt"],
])("doubtful input %# passes with a warning", async (args, want) => {
    const run = await preview(args);

    expect(run.error).toBe("");
    expect(run.said("warning").join("\n")).toContain(want);
});

test("good input draws no warning, and skipPreflight makes no call", async () => {
    const stack = new Stack();

    const run = await stack.preview({ train: tpu({ ...node({ acceleratorType: "v6e-7" }), skipPreflight: true }) });

    expect([run.error, run.said("warning"), stack.emulator.calls()]).toEqual(["", [], []]);
    expect((await preview({})).said("warning")).toEqual([]);
});

describe("an unknown", () => {
    const known = {
        project: "demo-project",
        zone: "us-east5-b",
        queuedResourceId: "q",
        nodeId: "n",
        spot: true,
        reservationName: "r",
        runDuration: { maxRunDuration: { seconds: 60 } },
        queueingPolicy: { validUntilDuration: "1h" },
        waitFor: "active",
        onTimeout: "keep",
        adopt: false,
        skipPreflight: false,
        node: {
            ...NODE,
            description: "d",
            labels: { a: "b" },
            metadata: { a: "b" },
            tags: ["t"],
            dataDisks: [{ sourceDisk: "d", mode: "READ_ONLY" }],
            networkConfig: { network: "n", enableExternalIps: true },
            serviceAccount: { scope: ["s"] },
        },
    };
    const unknownAt = (path) => {
        const args = JSON.parse(JSON.stringify(known));
        const keys = path.split(".");
        keys.slice(0, -1).reduce((holder, key) => holder[key], args)[keys.at(-1)] = UNKNOWN;
        return args;
    };
    const replacing = [
        "project",
        "zone",
        "queuedResourceId",
        "nodeId",
        "spot",
        "reservationName",
        "runDuration",
        "runDuration.maxRunDuration.seconds",
        "node",
        "node.acceleratorType",
        "node.runtimeVersion",
        "node.networkConfig",
        "node.networkConfig.network",
        "node.serviceAccount.scope.0",
    ];
    const updating = [
        "queueingPolicy",
        "queueingPolicy.validUntilDuration",
        "waitFor",
        "onTimeout",
        "adopt",
        "skipPreflight",
        "node.description",
        "node.labels",
        "node.labels.a",
        "node.metadata.a",
        "node.tags",
        "node.tags.0",
        "node.dataDisks.0",
        "node.dataDisks.0.sourceDisk",
        "node.dataDisks.0.mode",
        "node.networkConfig.enableExternalIps",
    ];

    test.each([...replacing.map((path) => [path, "replace"]), ...updating.map((path) => [path, "update"])])(
        "%s is no fault, causes no look-up, and previews as %s",
        async (path, want) => {
            const stack = new Stack();
            const program = { train: tpu({ ...unknownAt(path), __immutables: want === "replace" ? UNKNOWN : true }) };

            const first = await stack.preview(program);
            expect([first.error, stack.emulator.calls()]).toEqual(["", []]);

            await stack.up({ train: tpu(known) });
            const later = await stack.preview(program);
            expect([later.error, later.steps.train]).toEqual(["", want]);
        },
    );

    test.each([
        { fed: "only in-place fields", marker: true, want: "update" },
        { fed: "an immutable field", marker: UNKNOWN, want: "replace" },
    ])("in all of `node`, after the replace of a dependency that fed $fed, means $want", async ({ marker, want }) => {
        const stack = new Stack();
        await stack.up({ train: tpu() });

        expect((await stack.preview({ train: tpu({ node: UNKNOWN, __immutables: marker }) })).steps.train).toBe(want);
    });

    test("in a zone that lost the race changes nothing", async () => {
        const stack = new Stack();
        await stack.up({ train: tpu(zones("us-east5-b")) });
        const entry = { zone: "us-east1-d", node: { networkConfig: { subnetwork: UNKNOWN } } };

        expect((await stack.preview({ train: tpu(zones("us-east5-b", entry)) })).steps.train).toBe("same");
    });
});
