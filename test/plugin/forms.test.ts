// Every argument of both resources, in every form, from Python. The source is written from the generator's model.
import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { args as commandModel } from "../../generator/command";
import { fieldsIn } from "../../generator/model";
import { args as tpuModel } from "../../generator/queuedResource";
import { leaves } from "../../src/schema/json";
import { snakeCase } from "../../src/schema/spelling";
import { NO_CHANGE, NODE, UP } from "../support/e2e";
import { openPython } from "./support";

const zone = "us-east5-b";
const parent = `projects/demo-project/locations/${zone}`;
const reservationName = `${parent}/reservations/ours`;
const PAST = "2020-01-01T00:00:00Z";
const FUTURE = "2099-01-01T00:00:00Z";
const KEY = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" });
const LOGIN = { user: "ml", privateKey: KEY };
const network = {
    network: "default",
    subnetwork: "default",
    enableExternalIps: true,
    canIpForward: true,
    queueCount: 2,
};

const FULL_NODE = {
    ...NODE,
    description: "Every field",
    labels: { team_name: "ml", round: 2, shared: true },
    metadata: { runDuration: "text", "max-steps": 1.5 },
    tags: ["ssh"],
    dataDisks: [{ sourceDisk: "data", mode: "READ_ONLY", workerIds: [0, "1"] }],
    networkConfig: network,
    cidrBlock: "10.1.0.0/29",
    serviceAccount: {
        email: "trainer@demo-project.iam.gserviceaccount.com",
        scope: ["https://www.googleapis.com/auth/cloud-platform"],
    },
    shieldedInstanceConfig: { enableSecureBoot: true },
    bootDiskConfig: {
        customerEncryptionKey: { kmsKeyName: "projects/demo-project/locations/us-east5/keyRings/ring/cryptoKeys/key" },
        enableConfidentialCompute: true,
        diskSizeGb: 200,
        sourceImage: "projects/demo-project/global/images/base",
        provisionedIops: "3000",
        provisionedThroughput: 140,
        storagePool: `projects/demo-project/zones/${zone}/storagePools/pool`,
    },
    autocheckpointEnabled: true,
};
const SLICES = { nodeCount: 2, workloadType: "THROUGHPUT_OPTIMIZED" };
const SCHEDULING = {
    preemptible: false,
    reserved: true,
    spot: false,
    provisioningModel: "RESERVATION_BOUND",
    reservationName,
};

/** `id` keeps the names of one style apart from those of another. */
const tpus = (id) => ({
    full: {
        project: "demo-project",
        zone,
        queuedResourceId: id,
        nodeId: id,
        node: { ...FULL_NODE, acceleratorType: "v6e-16" },
        spot: true,
        queueingPolicy: { validUntilDuration: "1d" },
        onTimeout: "cancel",
        onEnded: "keep",
        adopt: true,
        adoptFrom: "3f9a1c0b7d2e",
        skipPreflight: true,
        impersonateServiceAccount: "deployer@demo-project.iam.gserviceaccount.com",
    },
    reserved: {
        zone,
        reservationName,
        guaranteed: { minDuration: { seconds: "3600", nanos: 0 }, reserved: true },
        queueingPolicy: { validInterval: { startTime: PAST, endTime: { seconds: 4_000_000_000 } } },
        tpu: {
            nodeSpec: [
                {
                    parent,
                    multiNodeParams: { ...SLICES, nodeIdPrefix: `${id}-s` },
                    node: {
                        acceleratorConfig: { type: "V6E", topology: "2x4" },
                        runtimeVersion: NODE.runtimeVersion,
                        schedulingConfig: SCHEDULING,
                    },
                },
            ],
        },
    },
    race: {
        node: NODE,
        spot: {},
        queueingPolicy: { validAfterTime: PAST },
        multiNodeParams: SLICES,
        zones: [{ zone, reservationName, node: { networkConfigs: [network], tags: ["a"] } }, "us-east1-d"],
        fallbacks: [
            { after: "1h", node: { dataDisks: [{ sourceDisk: "data" }] }, spot: false, guaranteed: true },
            { after: { seconds: 7200 }, provisioningModel: "FLEX_START", runDuration: { maxRunDuration: "4h" } },
            { after: "3h", bestEffort: true },
        ],
    },
    flex: {
        zone,
        node: NODE,
        provisioningModel: "FLEX_START",
        runDuration: { maxRunDuration: { seconds: 14_400 } },
        queueingPolicy: { validUntilTime: FUTURE },
    },
    later: {
        zone,
        node: NODE,
        multisliceParams: { nodeCount: 2 },
        bestEffort: {},
        waitFor: "accepted",
        onQuota: "wait",
        runDuration: { terminationTime: FUTURE },
        queueingPolicy: { validAfterDuration: "1h" },
    },
});

/** They are given a TPU that is still queued, and so reach no worker. */
const commands = (id) => ({
    indexes: {
        run: "true",
        ssh: LOGIN,
        workers: [0, 1],
        maxRestarts: 2,
        stallTimeout: "30m",
        detach: true,
        triggers: [1, ["a"], { run_id: 2 }],
        copy: { "./data.txt": "data.txt" },
        fetch: { out_dir: `./results-${id}` },
    },
    all: {
        run: "true",
        ssh: LOGIN,
        workers: "all",
        stallTimeout: { seconds: 600 },
        triggers: "text",
        env: { node_id: "text", STEPS: 3, FAST: true },
    },
    ssh: { run: "true", ssh: { ...LOGIN, internalIp: true, iap: false, options: { Port: 2222 } } },
    lines: { run: "true", ssh: { ...LOGIN, options: ["Port=2222"] } },
});

const same = (text) => text;
const STYLES = {
    dicts: { wrap: same },
    classes: { wrap: same, hasClasses: true },
    outputs: { wrap: (text) => `pulumi.Output.from_input(${text})` },
};

/** Python's source for a value of a type of the model. */
function source(value, type, style) {
    if (typeof value === "boolean") return style.wrap(value ? "True" : "False");
    if (typeof value !== "object") return style.wrap(JSON.stringify(value));
    if (Array.isArray(value)) {
        const items = value.map((item) => `${source(item, type?.item, style)}, `).join("");
        return style.wrap(style.hasClasses ? `(${items})` : `[${items}]`);
    }
    if (style.hasClasses && type?.fields?.length) return `tpu.${type.name}(${keywords(value, type, style)})`;
    const entries = Object.entries(value).map(([key, item]) => {
        const field = type?.fields?.find((it) => it.key === key);
        return `${JSON.stringify(field ? snakeCase(key) : key)}: ${source(item, field?.type, style)}`;
    });
    return style.wrap(`{${entries.join(", ")}}`);
}

const keywords = (value, { fields }, style) =>
    Object.entries(value)
        .map(([key, item]) => `${snakeCase(key)}=${source(item, fields.find((it) => it.key === key).type, style)}`)
        .join(", ");

async function storedInputs(project) {
    const { deployment } = JSON.parse((await project.ok(["stack", "export", "--show-secrets"])).stdout);
    const opened = (_, value) => (value?.plaintext ? JSON.parse(value.plaintext, opened) : value);
    const ours = deployment.resources.filter(({ type }) => /^tpu:index:(QueuedResource|Command)$/.test(type));
    return Object.fromEntries(
        ours.map(({ urn, inputs }) => [urn.split("::").at(-1), JSON.parse(JSON.stringify(inputs), opened)]),
    );
}

test.each([
    { model: tpuModel, cases: tpus("id") },
    { model: commandModel, cases: [{ tpu: "" }, commands("id")] },
])("the cases use every key of $model.name", ({ model, cases }) => {
    const used = new Set(leaves(cases).flatMap(([path]) => path));

    expect(
        fieldsIn(model)
            .filter(({ field }) => !used.has(field.key))
            .map(({ path }) => path.join(".")),
    ).toEqual([]);
});

test("each argument reaches the provider as it was given, as a dict, a class or an Output", async () => {
    const { project, program } = await openPython();
    writeFileSync(join(project.dir, "data.txt"), "data");
    const lines = [];
    const wanted = {};
    for (const [id, style] of Object.entries(STYLES)) {
        for (const [name, args] of Object.entries(tpus(id))) {
            lines.push(`${name} = tpu.QueuedResource("${id}-${name}", ${keywords(args, tpuModel, style)})`);
            // Reading the outputs shows that the SDK can take them back.
            lines.push(
                `pulumi.export("${id}-${name}", [${Object.keys(args).map((key) => `${name}.${snakeCase(key)}`)}])`,
            );
            wanted[`${id}-${name}`] = args;
        }
        for (const [name, args] of Object.entries(commands(id))) {
            lines.push(`tpu.Command("${id}-${name}", tpu=later, ${keywords(args, commandModel, style)})`);
            wanted[`${id}-${name}`] = args;
        }
    }

    await program(lines.join("\n")).ok([...UP, "--parallel", "32"]);

    expect(await storedInputs(project)).toMatchObject(wanted);
    await project.ok(NO_CHANGE);
});

test("only the values that the user made secret count as secrets, and no value of env or of a key is shown", async () => {
    const { project, program } = await openPython({ emulator: { autoGrant: false } });
    const withEnv = (env) =>
        program(`
        train = tpu.QueuedResource("train", zone="us-east5-b", node=NODE, wait_for="accepted")
        tpu.Command("job", tpu=train, run="true", env=${env}, ssh={"user": "ml", "private_key": ${JSON.stringify(KEY)}})`);
    const env = (dtype) => `{"DTYPE": "${dtype}-marker", "TOKEN": pulumi.Output.secret("token-marker")}`;

    const runs = [
        await withEnv(env("bfloat16")).ok(["up", "--yes", "--diff"]),
        await withEnv(env("float32")).ok(["preview", "--diff"]),
        await withEnv('{"NO NAME": "value-marker", "LIST": ["item-marker"]}').run(["preview", "--diff"]),
        await withEnv('["TOKEN=line-marker"]').run(["preview", "--diff"]),
    ];

    expect((await storedInputs(project)).job.__program.secretPaths).toEqual([["env", "TOKEN"]]);
    expect(runs[2].output).toContain("env.LIST: must be");
    expect(runs[3].output).toContain("env: must be an object");
    const shown = runs.map(({ output }) => output).join() + project.stateText();
    expect(shown).not.toMatch(/\w+-marker/);
    expect(shown).not.toContain(KEY.split("\n")[2]);
});
