// The training-job example, on workers that are local sshd processes.
const assert = require("node:assert/strict");
const { cpSync, existsSync, symlinkSync } = require("node:fs");
const { join } = require("node:path");
const { startEmulator } = require("pulumi-tpu/emulator");
const { openWithWorkers } = require("./lib/commandProject");
const { onPath, root } = require("./lib/conda");
const { DESTROY, until, UP } = require("./lib/project");
const { canHaveSshd } = require("./lib/sshd");

function prepare(dir) {
    cpSync(join(root, "examples", "training-job"), dir, { recursive: true });
    symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
}

async function playJob(heading) {
    if (!canHaveSshd() || !onPath("python3")) {
        return heading("The training job is left out. It needs Linux, python3, and micromamba, conda or sshd on PATH");
    }
    const emulator = await startEmulator({ loopbackWorkers: true });
    const env = { PULUMI_NODEJS_TRANSPILE_ONLY: "true" };
    const { project, workers, addresses, cli, dispose } = await openWithWorkers(emulator, { env, prepare });
    const show = async (args) => console.log((await project.ok([...args, "--suppress-progress"])).output);
    try {
        const checkpoint = join(workers.bucket, "run.json");
        const settings = [`checkpoint=${checkpoint}`, "steps=50", `sshUser=${workers.user}`];
        await project.ok(["config", "set-all", ...settings.flatMap((setting) => ["--plaintext", setting])]);
        await project.ok(["config", "set", "--secret", "sshKey", "--", workers.privateKey]);

        heading("examples/training-job: pulumi up copies a job to four workers, and starts it");
        await show(UP);
        await until(() => existsSync(checkpoint));

        heading("Google preempts the TPU, and pulumi up starts the job on a new one");
        for (const address of addresses()) workers.preempt(address);
        emulator.preempt(emulator.queuedResources()[0].name);
        await show(UP);

        heading("pulumi-tpu logs --follow: the job has resumed from its checkpoint");
        const { output } = await cli("logs", "--follow");
        console.log(output);
        assert.match(output, /starts at step [1-9][^]*exited with 0/);

        await project.ok(DESTROY);
        assert.deepEqual(emulator.queuedResources(), []);
        console.log("After pulumi destroy, the emulator holds no request.");
    } finally {
        await dispose();
        await emulator.close();
    }
}

module.exports = { playJob };
