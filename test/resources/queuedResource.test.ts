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
        if (!(name in environment) && name.match(/^(GOOGLE|CLOUDSDK)/)) delete process.env[name];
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

    test("gives way to the argument, for the claim too", async () => {
        pulumi.runtime.setAllConfig({ "gcp:impersonateServiceAccount": "a@b.c" });

        await declare({ ...ARGS, impersonateServiceAccount: pulumi.output("x@y.z") });

        expect(registered.Claim.__program.identity).toEqual({ impersonate: "x@y.z" });
    });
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
