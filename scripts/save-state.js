// Saves the state that this build writes, as a fixture that every later build must open. Run it once for each new
// state format, and never over an existing fixture.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { errors, startEmulator } = require("pulumi-tpu/emulator");
const { root } = require("./lib/conda");
const { Project, until, UP } = require("./lib/project");

const PROGRAM = `
const node = { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e", labels: { team: "ml" } };
new tpu.QueuedResource("active", { zone: "us-east5-b", spot: true, node });
new tpu.QueuedResource("queued", { zone: "us-east5-b", queuedResourceId: "queued", node }, { customTimeouts: { create: "3s" } });
new tpu.QueuedResource("failed", { zone: "us-east5-b", queuedResourceId: "failed", node });
`;

async function main() {
    // On a stopped clock, a test can make the same requests again, with the same times.
    const nowMs = Date.parse("2026-01-01T00:00:00Z");
    const emulator = await startEmulator({
        now: () => nowMs,
        autoGrant: false,
        timings: { creatingMs: 0, suspendingMs: 0 },
    });
    const project = await Project.create({ emulatorHost: emulator.host });
    const run = project.program(PROGRAM).start(UP);
    await until(() => emulator.queuedResources().length === 3, run);
    emulator.grant(emulator.queuedResources().find(({ name }) => name.includes("/active-")).name);
    emulator.fail("failed", errors.stockOut());
    await run.done;

    const state = JSON.parse((await project.ok(["stack", "export"])).stdout);
    delete state.deployment.secrets_providers;
    for (const resource of state.deployment.resources) delete resource.sourcePosition;
    const fixture = { nowMs, program: PROGRAM, submissions: emulator.submissions(), state };
    const file = join(root, "test", "fixtures", `state-${project.tpus()[0].__version}.json`);
    await project.dispose();
    await emulator.close();
    writeFileSync(file, `${JSON.stringify(fixture, null, 2)}\n`, { flag: "wx" });
}

main().catch((error) => {
    console.error(error);
    process.exit(1);
});
