// Takes the root stack through its life on a real Pulumi engine, against the emulator.
const assert = require("node:assert/strict");
const { startEmulator } = require("pulumi-tpu/emulator");
const { playJob } = require("./demo-job");
const { root } = require("./lib/conda");
const { openStack } = require("../test/support/stack");

const show = { onOutput: (text) => process.stdout.write(text), suppressProgress: true };
const heading = (text) => console.log(`\n=== ${text}\n`);

async function play(stack, emulator) {
    /** Runs `pulumi up`, and holds its outputs against what the emulator has. */
    async function up() {
        const { outputs } = await stack.up(show);
        const requests = emulator.queuedResources();
        assert.deepEqual(
            requests.map(({ name, state }) => [name, state.state]),
            [[outputs.name.value, "ACTIVE"]],
        );
        console.log(`The emulator holds one request, ACTIVE in ${outputs.zone.value}: ${outputs.ips.value.join(", ")}`);
        return requests[0];
    }

    heading("pulumi up: ask for a v6e-8, and wait for its address");
    await up();

    heading("A larger slice: the old request is deleted, then a new one is queued");
    await stack.setConfig("acceleratorType", { value: "v6e-16" });
    const larger = await up();

    heading("Google preempts it, and a plain pulumi up heals it");
    emulator.preempt(larger.name);
    assert.notEqual((await up()).createTime, larger.createTime);

    heading("A race of three zones, of which only the last has capacity");
    await stack.setConfig("zones", { value: JSON.stringify(["us-east1-d", "asia-northeast1-b", "europe-west4-a"]) });
    emulator.configure({ autoGrant: false });
    const granting = setInterval(() => {
        const queued = emulator.queuedResources().filter(({ state }) => state.state === "WAITING_FOR_RESOURCES");
        if (queued.length === 3) emulator.provision(queued.find(({ name }) => name.includes("europe-west4-a")).name);
    }, 2000);
    await up().finally(() => clearInterval(granting));

    heading("pulumi destroy");
    await stack.destroy(show);
    assert.deepEqual(emulator.queuedResources(), []);
    console.log("The emulator holds no request.");
}

async function main() {
    const emulator = await startEmulator({ timings: { queuedMs: 1000, provisioningMs: 1000 } });
    const { stack, dispose } = await openStack({ workDir: root, emulatorHost: emulator.host });
    try {
        await play(stack, emulator);
    } finally {
        dispose();
        await emulator.close();
    }
    heading("The project that `init` writes, on four local workers");
    await playJob(console.log);
}

main().catch((error) => {
    console.error(error);
    process.exitCode = 1;
});
