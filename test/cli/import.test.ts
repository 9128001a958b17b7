import { execFileSync } from "node:child_process";
import { adoptionOf } from "../../src/cli/import/adoption";
import { toTypeScript } from "../../src/cli/import/code";
import { toPython } from "../../src/cli/import/python";
import { locate } from "../../src/cli/import/run";
import { NO_CHANGE, NODE, open, UP } from "../support/e2e";
import { startCli } from "./support";

const parent = "projects/demo-project/locations/us-east5-b";
const name = `${parent}/queuedResources/job`;
const WHERE = { project: "demo-project", zone: "us-east5-b", queuedResourceId: "job" };
const withoutImport = (code: string): string => code.replace(/^import .*/gm, "");

const TOKEN = {
    name: "job-token",
    command:
        "gcloud compute tpus tpu-vm describe n --zone us-east5-b --project demo-project --format 'value(metadata.token)' | " +
        "pulumi config set --secret job-token",
};

const spec = (nodeId: string, node = {}) => ({
    parent: "projects/123/locations/us-east5-b",
    nodeId,
    node: { ...NODE, schedulingConfig: {}, serviceAccount: {}, bootDisk: {}, useTpuVm: true, ...node },
});
const live = (id: string, fields = {}) => ({
    name: `${parent}/nodes/${id}`,
    ...NODE,
    cidrBlock: "10.0.0.0/20",
    ...fields,
});

test.each([
    { when: "Get adds fields and empty objects", want: { nodeId: "n", node: NODE } },
    {
        when: "it has terms",
        terms: { guaranteed: {}, provisioningModel: "PROVISIONING_MODEL_UNSPECIFIED", reservationName: "projects/9/r" },
        want: { guaranteed: true, reservationName: "projects/9/r", nodeId: "n", node: NODE },
    },
    {
        when: "its queueing window has closed",
        terms: { queueingPolicy: { validUntilTime: "2020-01-01T00:00:00Z" } },
        want: { nodeId: "n", node: NODE },
        notes: [/queueingPolicy is left out/],
    },
    ...[{ validUntilTime: "2099-01-01T00:00:00Z" }, { validInterval: { endTime: "2099-01-01T00:00:00Z" } }].map(
        (queueingPolicy) => ({
            when: `its queueing window will close: ${Object.keys(queueingPolicy)}`,
            terms: { queueingPolicy },
            want: { nodeId: "n", node: NODE },
            notes: [/queueingPolicy is left out: a replacement would fail after 2099/],
        }),
    ),
    {
        when: "it sets fields that are newer than this release",
        terms: { trafficConfig: { class: "a" } },
        specs: [spec("n", { confidentialInstanceConfig: { enabled: true } })],
        want: { nodeId: "n", node: NODE },
        notes: [/no argument for trafficConfig, node.confidentialInstanceConfig/],
    },
    {
        when: "the node has changed since",
        specs: [spec("n", { tags: ["old"], networkConfig: { enableExternalIps: true, network: "vpc" } })],
        nodes: [live("n", { labels: { run: "0", empty: "", "pulumi-claim": "abc" } })],
        want: {
            adoptFrom: "abc",
            nodeId: "n",
            node: { ...NODE, networkConfig: { network: "vpc" }, labels: { run: "0", empty: "" } },
        },
        notes: [/Another stack manages the request/],
    },
    {
        when: "it has metadata",
        specs: [spec("n", { metadata: { token: "old" } })],
        nodes: [live("n", { metadata: { token: "hunter2", "ssh-keys": "key", "tpu-env": "Google's" } })],
        want: { nodeId: "n", node: { ...NODE, metadata: { token: TOKEN } } },
        secrets: [TOKEN],
        notes: [/not in the request is left out: "tpu-env"/, /"ssh-keys" is left out/],
    },
    {
        when: "metadata is asked for",
        notes: [/"ssh-keys" is left out/],
        withMetadata: true,
        nodes: [live("n", { metadata: { token: "hunter2", "ssh-keys": "key" } })],
        want: { nodeId: "n", node: { ...NODE, metadata: { token: "hunter2" } } },
    },
    {
        when: "it is a multislice whose slices differ",
        specs: [spec("s-0"), spec("s-1")],
        nodes: [live("s-0", { multisliceNode: true, tags: ["all", "first"] }), live("s-1", { tags: ["all"] })],
        want: { multiNodeParams: { nodeCount: 2, nodeIdPrefix: "s" }, node: { ...NODE, tags: ["all"] } },
        notes: [/slices differ/],
    },
    {
        when: "it has unlike specs",
        specs: [spec("s-0"), spec("s-1", { acceleratorType: "v6e-4" })],
        want: {
            tpu: {
                nodeSpec: [
                    { nodeId: "s-0", node: NODE },
                    { nodeId: "s-1", node: { ...NODE, acceleratorType: "v6e-4" } },
                ],
            },
        },
    },
    {
        when: "the arguments cannot hold it",
        terms: { provisioningModel: "NEW" },
        want: { provisioningModel: "NEW", nodeId: "n", node: NODE },
        notes: [/Correct this.*provisioningModel/],
    },
])(
    "the arguments when $when",
    ({ terms, specs = [spec("n")], nodes = [], withMetadata = false, want, notes = [], secrets = [] }) => {
        const request = { name, state: { state: "PROVISIONING" }, tpu: { nodeSpec: specs }, ...terms };
        expect(adoptionOf({ name, request, nodes }, withMetadata)).toEqual({
            id: "job",
            args: { ...WHERE, adopt: true, ...want },
            secrets,
            notes: notes.map((note) => expect.stringMatching(note)),
        });
    },
);

test.each(["job", "tpu", "class", "7", "1-a%b+c~"])("text stays text in the code for %s", (id) => {
    const text = '"`${x}` */ \\ \n\r\u2028\u2029\u202e\u001b[0m throw 1; // é😀';
    const args = {
        node: { description: text, metadata: JSON.parse(`{"__proto__": "a", ${JSON.stringify(text)}: "b"}`) },
    };
    const code = toTypeScript({ id, args, notes: [text] });
    const QueuedResource = jest.fn();
    new Function("tpu", withoutImport(code))({ QueuedResource });
    expect(JSON.stringify(QueuedResource.mock.calls)).toBe(JSON.stringify([[id, args]]));
    expect(code).not.toMatch(/[\u2028\u202e]/);
});

test.each(["job", "tpu", "class", "7", "1-a%b+c~"])("text stays text in the Python for %s", (id) => {
    const text = '"""{x}\\N \n\r\0\u2028\u202e\u001b[0m raise 1 # é😀';
    const metadata = { nodeId: "a", [text]: "b" };
    const args = { adopt: true, node: { description: text, metadata, dataDisks: [{ workerIds: [0, 1] }] } };
    const code = toPython({ id, args, notes: [text, "Its queueingPolicy is left out."] });
    const module =
        "import json, sys, types; sys.modules['pulumi_tpu'] = types.SimpleNamespace(QueuedResource=lambda *a, **k: print(json.dumps([*a, k])))";

    const printed = execFileSync("python3", ["-"], { input: `${module}\n${code}`, encoding: "utf8" });

    expect(JSON.parse(printed)).toEqual([
        id,
        { adopt: true, node: { description: text, metadata, data_disks: [{ worker_ids: [0, 1] }] } },
    ]);
    expect(code).toContain("# Its queueing_policy is left out.");
});

test("the Python reads metadata from secret configuration, and its commands keep their spelling", () => {
    const request = { name, tpu: { nodeSpec: [spec("n", { metadata: { "startup-script": "hunter2" } })] } };

    const code = toPython(adoptionOf({ name, request, nodes: [] }, false));

    expect(code).toContain('"startup-script": pulumi.Config().require_secret("job-startup-script")');
    expect(code).toContain("--format 'value(tpu.nodeSpec[0].node.metadata.startup-script)' | pulumi config set");
    expect(code).not.toContain("hunter2");
});

test("a full name gives the project and zone, and a flag may not contradict it", () => {
    expect(locate(`https://tpu.googleapis.com/v2/${name}`, { zone: "US-EAST5-B" })).toEqual(WHERE);
    expect(() => locate(name, { zone: "us-east1-d" })).toThrow("The name has the zone us-east5-b, but --zone is");
});

test("the code for a request of gcloud's adopts it, and changes nothing but our label", async () => {
    const { project, emulator } = await open({ emulator: { autoGrant: false } });
    const node = {
        ...NODE,
        networkConfig: { enableExternalIps: true, network: "default" },
        serviceAccount: {},
        metadata: { token: "hunter2" },
        labels: { team: "old" },
        dataDisks: [{ sourceDisk: "projects/demo-project/zones/us-east5-b/disks/data", mode: "READ_ONLY" }],
    };
    const nodeSpec = [{ parent, multisliceParams: { nodeCount: 2, nodeIdPrefix: "slice" }, node }];
    await fetch(`http://${emulator.host}/v2/${parent}/queuedResources?alt=json&queuedResourceId=job`, {
        method: "POST",
        body: JSON.stringify({ spot: {}, tpu: { nodeSpec }, queueingPolicy: { validUntilDuration: "3600s" } }),
    });
    emulator.grant("job");
    for (const id of ["slice-0", "slice-1"]) emulator.editNode(id, (live) => (live.labels = { team: "new" }));
    const before = emulator.nodes();

    delete project.env.GOOGLE_PROJECT;
    await project.ok([
        "config",
        "set-all",
        "--plaintext",
        "gcp:project=demo-project",
        "--plaintext",
        "gcp:zone=us-east5-b",
    ]);
    const { code, stdout } = await startCli(project, "import", "job").done;
    expect(code).toBe(0);
    expect(stdout).not.toContain("hunter2");
    const [, setValue] = /^\/\/ +gcloud .* \| (pulumi .*)$/m.exec(stdout);
    await project.ok(["-c", `echo hunter2 | ${setValue}`], { command: "bash" });
    const { output } = await project.program(withoutImport(stdout)).ok(UP);

    expect(output).not.toContain("warning");
    expect(emulator.submissions()).toHaveLength(1);
    const labels = { team: "new", "pulumi-claim": expect.any(String) };
    expect(emulator.nodes()).toEqual(before.map((node) => ({ ...node, labels })));
    await project.ok(NO_CHANGE);

    emulator.configure({ autoGrant: true });
    await project.ok([...UP, "--replace", "**QueuedResource::job"]);
    expect(emulator.nodes().map(({ metadata }) => metadata)).toEqual([{ token: "hunter2" }, { token: "hunter2" }]);
    expect(project.stateText()).not.toContain("hunter2");
});
