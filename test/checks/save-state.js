// Saves the states that this build writes, as fixtures that every later build must open. Run it once for each new
// state format. It never writes over a fixture. An argument such as `packed` picks one case.
const { existsSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { errors, startEmulator } = require("pulumi-tpu/emulator");
const { root } = require("../../scripts/lib/conda");
const { Project, until, UP } = require("../support/project");

const SETTLED = `
const node = { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e", labels: { team: "ml" } };
new tpu.QueuedResource("active", { zone: "us-east5-b", spot: true, node });
new tpu.QueuedResource("queued", { zone: "us-east5-b", queuedResourceId: "queued", node }, { customTimeouts: { create: "3s" } });
new tpu.QueuedResource("failed", { zone: "us-east5-b", queuedResourceId: "failed", node });
`;

const INTERRUPTED = `
const node = {
    acceleratorType: "v6e-16",
    runtimeVersion: "v2-alpha-tpuv6e",
    labels: { team: "ml" },
    metadata: { "startup-script": "echo ready" },
    tags: ["ssh"],
    networkConfig: { enableExternalIps: true },
};
const [zone, zones] = ["us-east5-b", ["us-east5-b", "europe-west4-a"]];
const impatient = { customTimeouts: { create: "10s" } };
new tpu.QueuedResource("running", { zone, spot: true, node });
new tpu.QueuedResource("late", { zone, spot: true, node }, impatient);
new tpu.QueuedResource("late-race", { zones, spot: true, node, onTimeout: "keep" }, impatient);
new tpu.QueuedResource("killed", { zone, spot: true, node, queuedResourceId: "killed" });
new tpu.QueuedResource("killed-race", { zones, spot: true, node });
`;

const WIDE = `
const node = { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e", metadata: { "startup-script": "echo ready" } };
const zones = ["us-east1", "us-east5", "us-west1", "us-west4", "europe-west4"].flatMap((region) => [region + "-a", region + "-b"]);
const fallbacks = [{ node: { acceleratorType: "v6e-8" } }];
new tpu.QueuedResource("wide", { zones, fallbacks, spot: true, node, onTimeout: "keep" }, { customTimeouts: { create: "10s" } });
`;

const HANDED_OVER = `
const node = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e", labels: { team: "ml" } };
const zone = "us-east5-b";
new tpu.QueuedResource("adopted", { zone, spot: true, node, queuedResourceId: "adopted", adopt: true });
new tpu.QueuedResource("adopted-queued", { zone, spot: true, node, queuedResourceId: "adopted-queued", adopt: true, waitFor: "accepted" });
new tpu.QueuedResource("moved", { zone, spot: true, node });
new tpu.QueuedResource("moved-queued", { zone, spot: true, node, waitFor: "accepted" });
`;

/** Makes a request as another stack would have. */
function submitElsewhere(emulator, queuedResourceId) {
    const parent = "projects/demo-project/locations/us-east5-b";
    const labels = { team: "ml", "pulumi-claim": "0123456789ab" };
    const node = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e", labels };
    const body = { spot: {}, tpu: { nodeSpec: [{ parent, nodeId: queuedResourceId, node }] } };
    const path = `/v2alpha1/${parent}/queuedResources`;
    return emulator.request({ method: "POST", path, query: { queuedResourceId }, body });
}

/** Leaves the state as `pulumi state move` does in the stack that gets these resources without their claims. */
async function dropClaims(project, pattern) {
    const exported = JSON.parse((await project.ok(["stack", "export"])).stdout);
    const { deployment } = exported;
    deployment.resources = deployment.resources.filter(
        ({ urn, type }) => !(pattern.test(urn) && type.endsWith(":Claim")),
    );
    for (const resource of deployment.resources.filter(({ urn }) => pattern.test(urn)))
        Object.assign(resource, { dependencies: [], propertyDependencies: {} });
    const file = join(project.home, "moved.json");
    writeFileSync(file, JSON.stringify(exported));
    await project.ok(["stack", "import", "--file", file]);
}

const named = (emulator, part) => emulator.queuedResources().find(({ name }) => name.includes(part)).name;
const only = (...names) => [...UP, ...names.flatMap((name) => ["--target", `**tpu:**::${name}`])];

/** By the end of the fixture's name: a program, and what happens to its first runs. */
const CASES = {
    "": {
        program: SETTLED,
        async play(project, emulator) {
            const run = project.start(UP);
            await until(() => emulator.queuedResources().length === 3, run);
            emulator.grant(named(emulator, "/active-"));
            emulator.fail("failed", errors.stockOut());
            await run.done;
        },
    },
    // The state of a race this wide is packed.
    "-packed": { program: WIDE, play: (project) => project.run(UP) },
    "-handed-over": {
        program: HANDED_OVER,
        async play(project, emulator) {
            emulator.configure({ timings: { updatingMs: 0 } });
            for (const id of ["adopted", "adopted-queued"]) await submitElsewhere(emulator, id);
            emulator.grant("adopted");
            const run = project.start(UP);
            await until(() => emulator.queuedResources().length === 4, run);
            emulator.grant(emulator.queuedResources().find(({ name }) => /moved-[0-9a-f]+$/.test(name)).name);
            await run.done;
            await dropClaims(project, /::moved/);
            await project.ok(UP);
        },
    },
    "-interrupted": {
        program: INTERRUPTED,
        async play(project, emulator) {
            const first = project.start(only("running", "late", "late-race"));
            await until(() => emulator.queuedResources().length === 4, first);
            emulator.grant(named(emulator, "/running-"));
            await first.done;
            const second = project.start(only("killed", "killed-race"));
            await until(() => emulator.queuedResources().length === 7, second);
            await project.kill(second);
        },
    },
};

async function save(ending, { program, play }) {
    // On a stopped clock, a test can make the same requests again, with the same times.
    const nowMs = Date.parse("2026-01-01T00:00:00Z");
    const emulator = await startEmulator({
        now: () => nowMs,
        autoGrant: false,
        timings: { creatingMs: 0, suspendingMs: 0 },
    });
    const project = await Project.create({ emulatorHost: emulator.host });
    await play(project.program(program), emulator);

    const state = JSON.parse((await project.ok(["stack", "export"])).stdout);
    const { resources, pending_operations: pending = [] } = state.deployment;
    delete state.deployment.secrets_providers;
    for (const resource of [...resources, ...pending.map(({ resource }) => resource)]) {
        delete resource.sourcePosition;
        delete resource.stackTrace;
    }
    const labels = Object.fromEntries(emulator.nodes().map((node) => [node.name, node.labels]));
    const fixture = { nowMs, program, submissions: emulator.submissions(), labels, state };
    const version = Math.max(...resources.map(({ outputs }) => outputs?.__version ?? 0));
    const file = join(root, "test", "fixtures", `state-${version}${ending}.json`);
    await project.dispose();
    await emulator.close();
    if (!existsSync(file)) writeFileSync(file, `${JSON.stringify(fixture, null, 2)}\n`);
}

async function main() {
    const endings = process.argv.length > 2 ? process.argv.slice(2).map((name) => `-${name}`) : Object.keys(CASES);
    for (const ending of endings) await save(ending, CASES[ending]);
}

main().catch((error) => {
    console.error(error);
    process.exit(1);
});
