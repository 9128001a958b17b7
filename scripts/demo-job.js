// The training-job example, on workers that are local sshd processes.
const assert = require("node:assert/strict");
const { cpSync, existsSync, symlinkSync } = require("node:fs");
const { join } = require("node:path");
const { startEmulator } = require("pulumi-tpu/emulator");
const { openWithWorkers } = require("../test/support/commandProject");
const { onPath, root } = require("./lib/conda");
const { until, UP } = require("../test/support/project");
const { canHaveSshd } = require("../test/support/sshd");

function prepare(dir) {
    cpSync(join(root, "examples", "training-job"), dir, { recursive: true });
    symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
}

/** `print` gets the commands that a user would type, and what they print. */
async function playJob(print) {
    if (!canHaveSshd() || !onPath("python3")) {
        return print("The training job is left out. It needs Linux, python3, and micromamba, conda or sshd on PATH");
    }
    const emulator = await startEmulator({ loopbackWorkers: true });
    const env = { PULUMI_NODEJS_TRANSPILE_ONLY: "true" };
    const { project, workers, addresses, cli, dispose } = await openWithWorkers(emulator, { env, prepare });
    const show = (command, output) => print(`$ ${command}\n${output.trimEnd()}\n`);
    try {
        const checkpoint = join(workers.bucket, "run.json");
        const settings = [`checkpoint=${checkpoint}`, "steps=150", `sshUser=${workers.user}`];
        await project.ok(["config", "set-all", ...settings.flatMap((setting) => ["--plaintext", setting])]);
        await project.ok(["config", "set", "--secret", "sshKey", "--", workers.privateKey]);

        const { output } = await project.ok([...UP, "--suppress-progress"]);
        show("pulumi up", output.match(/^.* created .*$/gm).join("\n"));
        await until(() => existsSync(checkpoint));
        show("npx pulumi-tpu status", (await cli("status")).output);

        const keep = project.start([join(root, "dist/cli/index.js"), "keep", "--until-done", "--destroy"], {
            command: process.execPath,
        });
        await until(() => keep.output.includes("is ACTIVE"), keep);
        for (const address of addresses()) workers.preempt(address);
        emulator.preempt(emulator.queuedResources()[0].name);
        await until(() => keep.output.includes("[recovered]"), keep);
        const logs = await cli("logs");
        const { code } = await keep.done;

        print("# The emulator preempts the TPU just after keep has started.");
        show("npx pulumi-tpu keep --until-done --destroy", keep.output);
        print("# In another shell, after the recovery:");
        show("npx pulumi-tpu logs | head -1", logs.output.split("\n")[0]);
        assert.match(logs.output, /starts at step [1-9]/);
        assert.deepEqual([code, emulator.queuedResources()], [0, []]);
    } finally {
        await dispose();
        await emulator.close();
    }
}

module.exports = { playJob };
