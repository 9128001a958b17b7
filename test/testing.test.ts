import { spawnSync } from "node:child_process";
import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";
import { queuedResourceType, withTpuMocks } from "pulumi-tpu/testing";

const node = { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" };

const valueOf = <T>(output: pulumi.Output<T>) => new Promise<T>((resolve) => output.apply(resolve));

async function declare(args: tpu.QueuedResourceArgs, mocks?: Partial<pulumi.runtime.Mocks>, preview = false) {
    await pulumi.runtime.setMocks(withTpuMocks(mocks), "project", "stack", preview);
    return new tpu.QueuedResource("train", args);
}

test("a request is ACTIVE, in stand-ins for the project and zone that the stack would configure", async () => {
    const train = await declare({ node });

    expect(await valueOf(pulumi.all([train.id, train.name, train.state]))).toEqual([
        "train-mock",
        "projects/test-project/locations/us-east5-b/queuedResources/train-mock",
        "ACTIVE",
    ]);
    expect(await valueOf(train.workers)).toEqual(
        ["10.128.0.1", "10.128.0.2", "10.128.0.3", "10.128.0.4"].map((internalIp) => ({
            nodeId: "train-mock",
            internalIp,
        })),
    );
});

test("configured defaults outrank the stand-ins", async () => {
    pulumi.runtime.setAllConfig({ "gcp:project": "my-project", "gcp:zone": "europe-west4-a" });
    const train = await declare({ node });
    pulumi.runtime.setAllConfig({});

    expect(await valueOf(train.name)).toBe("projects/my-project/locations/europe-west4-a/queuedResources/train-mock");
});

test.each([
    { given: "one host", args: { nodeId: "a", node: { ...node, acceleratorType: "v6e-8" } }, want: { a: 1 } },
    {
        given: "a multislice",
        args: { node, multiNodeParams: { nodeCount: 2, nodeIdPrefix: "s" } },
        want: { "s-0": 4, "s-1": 4 },
    },
    {
        given: "a race",
        args: { node, zones: [{ zone: "us-east1-d", node: { acceleratorType: "v6e-32" } }, "us-east5-b"] },
        want: { "train-mock": 8 },
    },
])("the slices and workers fit $given", async ({ args, want }) => {
    const nodes = await valueOf((await declare(args)).nodes);

    expect(Object.fromEntries(nodes.map(({ nodeId, workers }) => [nodeId, workers.length]))).toEqual(want);
});

test("workers have external addresses when asked, and no two requests share one", async () => {
    const args = { node: { ...node, acceleratorType: "v6e-8", networkConfig: { enableExternalIps: true } } };
    const both = [await declare(args), new tpu.QueuedResource("other", args)];

    const workers = (await valueOf(pulumi.all(both.map(({ workers }) => workers)))).flat();
    expect(workers.map(({ externalIp }) => externalIp).sort()).toEqual(["198.18.0.1", "198.18.0.2"]);
});

test("the user's mock sees the arguments alone, and overrides outputs but not by echoing inputs", async () => {
    const newResource = jest.fn(({ inputs }) => ({ id: "mine", state: { ...inputs, state: "SUSPENDED" } }));
    const args = { zone: "projects/test-project/zones/us-east1-d", spot: true, node };
    const train = await declare(args, { newResource });

    expect(await valueOf(pulumi.all([train.id, train.state, train.zone]))).toEqual(["mine", "SUSPENDED", "us-east1-d"]);
    expect(newResource.mock.calls.map(([{ type, inputs }]) => ({ type, inputs }))).toEqual([
        { type: queuedResourceType, inputs: args },
    ]);
});

test("other resources and calls go to the user's mocks", async () => {
    const mocks = { newResource: () => ({ id: "mine", state: {} }), call: () => ({ answer: 42 }) };
    await pulumi.runtime.setMocks(withTpuMocks(mocks));

    expect(await valueOf(new pulumi.CustomResource("gcp:compute/disk:Disk", "data").id)).toBe("mine");
    expect(await pulumi.runtime.invoke("gcp:index:ask", {})).toEqual({ answer: 42 });
});

test("a secret argument is accepted, and stays secret", async () => {
    const train = await declare({ node: { ...node, metadata: { token: pulumi.secret("hunter2") } } });

    expect(await valueOf(train.workers)).toHaveLength(4);
    expect(await pulumi.isSecret(train.node)).toBe(true);
});

test("in a preview, an unknown argument is no fault", async () => {
    await pulumi.runtime.setMocks(withTpuMocks({ newResource: () => ({ id: undefined, state: {} }) }), "p", "s", true);
    const zone = new pulumi.CustomResource("gcp:compute/disk:Disk", "data").id;
    const train = new tpu.QueuedResource("train", { zone, node });

    await valueOf(train.urn);
    expect(await train.workers.isKnown).toBe(false);
});

test("a bad plain argument is an error that a test can assert", async () => {
    await expect(declare({ node: { ...node, labels: { team: "ML" } } })).rejects.toThrow(
        /^QueuedResource "train": node.labels.team: is not a label value.*"ML"\.$/,
    );
});

// A fault inside an `Output` is an unhandled rejection, which would end this process too.
test.each([
    { args: "{ node, spot: true, guaranteed: true }", want: /"train": .*guaranteed/ },
    { args: "{ node: { ...node, accelerator_type: 'v6e-8' } }", want: /node\.accelerator_type: .*acceleratorType/ },
    { args: "{ node, zone: pulumi.secret('us-east5-b') }", want: /zone: is a secret/ },
    { args: "{ node: pulumi.output({ ...node, labels: { team: 'ML' } }) }", want: /team: is not a label value/ },
])("$args fails the user's test with the provider's message", ({ args, want }) => {
    const script = `
        const pulumi = require("@pulumi/pulumi");
        const node = ${JSON.stringify(node)};
        pulumi.runtime.setMocks(require("pulumi-tpu/testing").withTpuMocks());
        new (require("pulumi-tpu").QueuedResource)("train", ${args});`;
    const { status, stderr } = spawnSync(process.execPath, ["-"], {
        input: script,
        cwd: __dirname,
        encoding: "utf8",
        env: process.env,
    });

    expect(stderr).toMatch(want);
    expect(stderr.split("\n").length).toBeLessThan(25);
    expect(status).toBe(1);
});
