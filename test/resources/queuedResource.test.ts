// The constructor alone, under Pulumi's mocks.
import * as pulumi from "@pulumi/pulumi";
import * as tpu from "../../src";
import { argsSchema } from "../../src/schema/schema";
import { NODE } from "../support/simulation";

const ARGS = { project: "demo-project", zone: "us-east5-b", node: NODE };
const environment = { ...process.env };
const valueOf = (output) => new Promise((resolve) => output.apply(resolve));
let registered;

beforeEach(async () => {
    registered = {};
    const newResource = ({ type, inputs }) => ({ id: "train-1", state: (registered[type.split(":").at(-1)] = inputs) });
    await pulumi.runtime.setMocks({ newResource, call: () => ({}) });
    pulumi.runtime.setAllConfig({});
});

afterEach(() => {
    for (const name of Object.keys(process.env))
        if (!(name in environment) && name.match(/^(GOOGLE|GCLOUD|CLOUDSDK|USER_PROJECT)/)) delete process.env[name];
    jest.restoreAllMocks();
});

async function declare(args, opts?) {
    const resource = new tpu.QueuedResource("train", args, opts);
    await valueOf(resource.urn);
    return resource;
}

test.each([
    [{ import: "q" }, "Set `queuedResourceId` and `adopt: true`"],
    [{ id: "q" }, "`getQueuedResource`"],
    [{ provider: {} }, "Set `project`, `zone`"],
    [{ deleteBeforeReplace: false }, "declare a second TPU, then remove the first"],
    [{ aliases: [{ type: "gcp:tpu/v2QueuedResource:V2QueuedResource" }] }, "would make Pulumi delete the TPU"],
    [
        { aliases: ["urn:pulumi:s::p::gcp:tpu/v2QueuedResource:V2QueuedResource::train"] },
        "would make Pulumi delete the TPU",
    ],
])("the option %j is refused, with what to use in its place", (opts, want) => {
    expect(() => new tpu.QueuedResource("train", ARGS, opts)).toThrow(want);
});

test("an `id` argument, which the SDK would drop, is refused", () => {
    expect(() => new tpu.QueuedResource("train", { ...ARGS, id: "q" })).toThrow(
        "The request's id is `queuedResourceId`.",
    );
});

test("a parent with a gcp provider is named in the URN, and the claim is told of the provider", async () => {
    const parent = new pulumi.ComponentResource(
        "app:index:Group",
        "group",
        {},
        { providers: [new pulumi.ProviderResource("gcp", "explicit")] },
    );

    await declare({ ...ARGS, project: undefined }, { parent });

    expect(registered.QueuedResource.__program.urn).toMatch(
        /app:index:Group\$pulumi-nodejs:dynamic\/tpu:QueuedResource::train$/,
    );
    expect(registered.Claim.__program.underGcpProvider).toBe(true);
});

test("it is a dynamic resource, whose stored provider names the package and nothing else", async () => {
    expect(await declare(ARGS)).toBeInstanceOf(pulumi.dynamic.Resource);
    expect(registered.QueuedResource.__provider).toBe(
        'exports.handler = require("pulumi-tpu/provider").queuedResource;\n',
    );
});

test("every argument is an output too", async () => {
    const resource = await declare(ARGS);

    expect(Object.keys(argsSchema.shape).filter((key) => !pulumi.Output.isInstance(resource[key]))).toEqual([]);
});

test("a Date, a Buffer, a Map and a bigint arrive as text, from a promise or an apply too", async () => {
    const date = new Date("2030-01-02T03:04:05Z");
    const validInterval = { startTime: Promise.resolve(date), endTime: pulumi.output(1).apply(() => date) };
    const node = { ...NODE, metadata: { script: Buffer.from("é") }, labels: new Map([["n", 1n]]) };

    await declare({
        ...ARGS,
        node,
        queueingPolicy: { validInterval },
        runDuration: { terminationTime: new Date(NaN) },
    });

    expect(registered.QueuedResource).toMatchObject({
        node: { metadata: { script: "é" }, labels: { n: "1" } },
        queueingPolicy: {
            validInterval: { startTime: "2030-01-02T03:04:05.000Z", endTime: "2030-01-02T03:04:05.000Z" },
        },
        runDuration: { terminationTime: "Invalid Date" },
    });
});

test("secrets are noted by path, and the claim gets no zone's overrides", async () => {
    const node = { metadata: { key: pulumi.secret("marker"), plain: pulumi.output("text") } };

    await declare({
        node: pulumi.output(1).apply(() => ({ description: pulumi.secret("marker") })),
        zones: ["a-b", { zone: "c-d", node }],
    });

    expect(registered.QueuedResource.__program.secretPaths).toEqual([
        ["node"],
        ["zones", 1, "node", "metadata", "key"],
    ]);
    expect(registered.Claim.zones).toEqual(["a-b", "c-d"]);
});

test.each([
    { config: { "gcp:project": "config" }, env: { GOOGLE_PROJECT: "first" }, want: "config" },
    { config: {}, env: { GOOGLE_PROJECT: "first", GOOGLE_CLOUD_PROJECT: "second" }, want: "first" },
    {
        config: {},
        env: { GOOGLE_PROJECT: "", GOOGLE_CLOUD_PROJECT: "second", CLOUDSDK_CORE_PROJECT: "third" },
        want: "second",
    },
    { config: {}, env: { GCLOUD_PROJECT: "older", CLOUDSDK_CORE_PROJECT: "third" }, want: "older" },
    { config: {}, env: { CLOUDSDK_CORE_PROJECT: "third" }, want: "third" },
])("the default project is $want", async ({ config, env, want }) => {
    pulumi.runtime.setAllConfig(config);
    Object.assign(process.env, env);

    await declare({ ...ARGS, project: undefined });

    expect(registered.Claim.defaultProject).toBe(want);
});

describe("the stack's gcp: identity", () => {
    test.each([
        {
            config: { "gcp:credentials": "marker" },
            env: {},
            want: 'export GOOGLE_CREDENTIALS="$(pulumi config get gcp:credentials)"',
        },
        {
            config: { "gcp:credentials": "marker" },
            env: { GOOGLE_CREDENTIALS: "other" },
            want: "would act as someone else",
        },
        {
            config: { "gcp:credentials": "marker" },
            env: { GOOGLE_CREDENTIALS: "marker", GOOGLE_OAUTH_ACCESS_TOKEN: "t" },
            want: "unset GOOGLE_OAUTH_ACCESS_TOKEN",
        },
        { config: { "gcp:accessToken": "marker" }, env: {}, want: "export GOOGLE_OAUTH_ACCESS_TOKEN=" },
        { config: { "gcp:externalCredentials": '{"audience":"a"}' }, env: {}, want: "sets gcp:externalCredentials" },
        { config: { "gcp:universeDomain": "example.com" }, env: {}, want: "sets gcp:universeDomain" },
        { config: { "gcp:scopes": "one" }, env: {}, want: "gcp:scopes must be a list" },
        { config: { "gcp:impersonateServiceAccountDelegates": "a@b.c" }, env: {}, want: "Delegates must be a list" },
    ])("is refused for $config with $env", ({ config, env, want }) => {
        pulumi.runtime.setAllConfig(config);
        Object.assign(process.env, env);

        expect(() => new tpu.QueuedResource("train", ARGS)).toThrow(want);
    });

    test("is honoured when the environment holds the same, and is not stored", async () => {
        pulumi.runtime.setAllConfig({ "gcp:credentials": "marker", "gcp:impersonateServiceAccount": "a@b.c" });
        process.env.GOOGLE_CREDENTIALS = "marker";

        await declare(ARGS);

        expect(registered.QueuedResource.__program.identity).toEqual({
            variable: "GOOGLE_CREDENTIALS",
            impersonate: "a@b.c",
        });
        expect(JSON.stringify(registered)).not.toContain("marker");
    });

    test.each([
        [{ "gcp:scopes": '["a"]', "gcp:universeDomain": "googleapis.com" }, {}, { scopes: ["a"] }],
        [{ "gcp:credentials": "marker" }, { GCLOUD_KEYFILE_JSON: "marker" }, { variable: "GOOGLE_CREDENTIALS" }],
        [{ "gcp:credentials": "~/k.json" }, { GOOGLE_CREDENTIALS: "~/k.json" }, { variable: "GOOGLE_CREDENTIALS" }],
        [{ "gcp:billingProject": "payer" }, {}, {}],
        [{ "gcp:billingProject": "payer" }, { USER_PROJECT_OVERRIDE: "1" }, { billingProject: "payer" }],
        [{ "gcp:userProjectOverride": "true" }, { GOOGLE_BILLING_PROJECT: "payer" }, { billingProject: "payer" }],
        [{ "gcp:userProjectOverride": "true" }, {}, { billingProject: "demo-project" }],
        [
            { "gcp:userProjectOverride": "false" },
            { USER_PROJECT_OVERRIDE: "true", GOOGLE_BILLING_PROJECT: "payer" },
            { billingProject: "" },
        ],
    ])("of %j with %j is %j", async (config, env, want) => {
        pulumi.runtime.setAllConfig(config);
        Object.assign(process.env, env);

        await declare(ARGS);

        expect(registered.QueuedResource.__program.identity).toEqual(want);
    });

    test("gives way to the argument, for the claim too", async () => {
        pulumi.runtime.setAllConfig({ "gcp:impersonateServiceAccount": "a@b.c" });

        await declare({ ...ARGS, impersonateServiceAccount: pulumi.output("x@y.z") });

        expect(registered.Claim.__program.identity).toEqual({ impersonate: "x@y.z" });
    });
});

test.each(["deletionPolicy", "requestReason", "tpuV2CustomEndpoint"])("gcp:%s is named as unused", async (key) => {
    const warn = jest.spyOn(jest.requireActual("@pulumi/pulumi/log"), "warn").mockResolvedValue(undefined);
    pulumi.runtime.setAllConfig({ [`gcp:${key}`]: "PREVENT" });

    await declare(ARGS);

    expect(warn.mock.calls).toEqual([[expect.stringContaining(`gcp:${key}`)]]);
});

describe("gcp:defaultLabels", () => {
    const config = { "gcp:defaultLabels": '{"team":"infra","cost":"c1"}' };
    const own = { ...NODE, labels: { team: "ml", cost: undefined } };
    const merged = { ...NODE, labels: { team: "ml", cost: "c1" } };

    test.each([
        ["a node", () => ({ node: own }), { node: merged }],
        ["an Output", () => ({ node: pulumi.output(own) }), { node: merged }],
        ["a node without labels", () => ({ node: NODE }), { node: { labels: { team: "infra", cost: "c1" } } }],
        [
            "each spec",
            () => ({ node: undefined, tpu: { nodeSpec: [{ node: own }] } }),
            { tpu: { nodeSpec: [{ node: merged }] } },
        ],
    ])("go beneath the labels of %s, in the stored inputs", async (_, args, want) => {
        pulumi.runtime.setAllConfig(config);

        await declare({ ...ARGS, ...args() });

        expect(registered.QueuedResource).toMatchObject(want);
        expect("node" in registered.QueuedResource).toBe("node" in want);
    });

    test("stay secret, and include Pulumi's mark if the stack asks for it", async () => {
        pulumi.runtime.setAllConfig({ ...config, "gcp:addPulumiAttributionLabel": "true" }, ["gcp:defaultLabels"]);

        await declare(ARGS);

        const { __program, node } = registered.QueuedResource;
        expect(__program.secretPaths).toContainEqual(["node", "labels", "cost"]);
        expect(JSON.stringify(node)).toContain('"goog-pulumi-provisioned":"true"');
    });

    test.each([
        ["team=ml", "gcp:defaultLabels: must be a map"],
        ['{"Team":"ml"}', 'gcp:defaultLabels: "Team" is not a label key'],
        ['{"ends":"2027-01-31 00:00:00 +0000 UTC"}', '"2027-01-31 00:00:00 +0000 UTC", is not a label value'],
    ])("of %s are refused by name", (labels, want) => {
        pulumi.runtime.setAllConfig({ "gcp:defaultLabels": labels });

        expect(() => new tpu.QueuedResource("train", ARGS)).toThrow(want);
    });
});

test("the provider is told of a parent's `protect`", async () => {
    await declare(ARGS, { parent: new pulumi.ComponentResource("app:index:Group", "group", {}, { protect: true }) });

    expect(registered.QueuedResource.__program.protected).toBe(true);
});

test("a secret default zone is refused", () => {
    pulumi.runtime.setAllConfig({ "gcp:zone": "us-east5-b" }, ["gcp:zone"]);

    expect(() => new tpu.QueuedResource("train", { node: NODE })).toThrow("gcp:zone is a secret");
});

test("getQueuedResource refuses bad arguments by name", async () => {
    await expect(tpu.getQueuedResource({ zone: "us-east5", queuedResourceId: "q" })).rejects.toThrow(
        /^project: is missing.*\nzone: "us-east5" is a region/,
    );
});
