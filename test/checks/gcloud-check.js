// Checks the emulator against a client that we did not write. gcloud is large, so this is outside `npm test`.
const assert = require("node:assert/strict");
const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const { startEmulator } = require("../../dist/emulator");
const { checkLogin } = require("./gcloud-login");
const { root } = require("../../scripts/lib/conda");
const { ensureGcloud, gcloudEnv } = require("../support/gcloud");
const { openStack } = require("../support/stack");

const PARENT = "projects/demo-project/locations/us-east5-b";

/** Gives a function that runs `gcloud compute tpus …` and parses what it prints. */
function gcloudFor(host) {
    const program = ensureGcloud();
    const env = gcloudEnv(host);
    return async (command) => {
        console.log(`gcloud compute tpus ${command}`);
        const flags = ["--project=demo-project", "--zone=us-east5-b", "--format=json"];
        const { stdout } = await promisify(execFile)(program, ["compute", "tpus", ...command.split(" "), ...flags], {
            env,
            timeout: 120_000,
        });
        return stdout.trim() ? JSON.parse(stdout) : undefined;
    };
}

const namesOf = (resources) => resources.map(({ name }) => name).sort();

async function checkOwnRequests(gcloud, emulator) {
    const runtime = "--runtime-version=v2-alpha-tpuv6e";
    await gcloud(`queued-resources create one --node-id=one --accelerator-type=v6e-16 ${runtime} --spot`);
    await gcloud(`queued-resources create two --node-count=2 --accelerator-type=v6e-8 ${runtime}`);
    await assert.rejects(
        gcloud(`queued-resources create bad --node-id=bad --accelerator-type=v6e-7 ${runtime}`),
        /INVALID_ARGUMENT.*v6e-7 was not found/,
    );
    emulator.grant("one");

    assert.deepEqual(namesOf(await gcloud("queued-resources list --page-size=1")), [
        `${PARENT}/queuedResources/one`,
        `${PARENT}/queuedResources/two`,
    ]);
    assert.equal((await gcloud("queued-resources describe one")).state.state, "ACTIVE");
    assert.equal((await gcloud("queued-resources describe two")).tpu.nodeSpec.length, 2);
    assert.equal((await gcloud("tpu-vm describe one")).networkEndpoints.length, 4);

    await assert.rejects(gcloud("queued-resources delete one"), /not supported when state is ACTIVE/);
    await gcloud("queued-resources delete one --force");
    await gcloud("queued-resources delete two");
    assert.deepEqual(emulator.queuedResources(), []);
}

async function checkPulumiRequest(gcloud, emulator) {
    const { stack, dispose } = await openStack({ workDir: root, emulatorHost: emulator.host });
    try {
        console.log("pulumi up");
        await stack.up();
        const listed = await gcloud("queued-resources list");
        assert.deepEqual(
            listed.map(({ state }) => state.state),
            ["ACTIVE"],
        );
        assert.deepEqual(namesOf(listed), namesOf(emulator.queuedResources()));

        console.log("pulumi destroy");
        await stack.destroy();
        assert.deepEqual(await gcloud("queued-resources list"), []);
    } finally {
        await dispose();
    }
}

async function main() {
    const emulator = await startEmulator({ autoGrant: false });
    try {
        const gcloud = gcloudFor(emulator.host);
        await checkOwnRequests(gcloud, emulator);
        emulator.configure({ autoGrant: true });
        await checkPulumiRequest(gcloud, emulator);
        for (const withOsLogin of [false, true]) await checkLogin(withOsLogin);
        console.log("gcloud, Pulumi and the emulator agree.");
    } finally {
        await emulator.close();
    }
}

main().catch((error) => {
    console.error(error);
    process.exitCode = 1;
});
