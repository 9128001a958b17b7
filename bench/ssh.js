// One command on many workers. The workers are sshd processes on this machine, so they share its cores with the client.
const { startEmulator } = require("pulumi-tpu/emulator");
const { openWithWorkers } = require("../test/support/commandProject");
const { UP } = require("../test/support/project");

const ROUNDS = 3;
const NODE = { acceleratorType: "v6e-256", runtimeVersion: "v2-alpha-tpuv6e" };

/** The median seconds of each kind of work, taken in turns after one round that fills the caches of host keys. */
async function timeInTurns(works) {
    const times = Object.fromEntries(Object.keys(works).map((name) => [name, []]));
    for (let round = 0; round <= ROUNDS; round++) {
        for (const [name, work] of Object.entries(works)) {
            const start = performance.now();
            await work();
            if (round > 0) times[name].push((performance.now() - start) / 1000);
        }
    }
    const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(ROUNDS / 2)];
    return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

/** A project with one TPU of 64 workers a slice. `run` makes `up` run its Command again, and `idle` is an `up` that does not. */
async function openTpu(slices) {
    const emulator = await startEmulator({ loopbackWorkers: true, recordCalls: false });
    const opened = await openWithWorkers(emulator, { gcloud: true, env: { PULUMI_TPU_POLL_SCALE: "1" } });
    const { project, workers } = opened;
    const size = slices > 1 ? { multiNodeParams: { nodeCount: slices } } : { nodeId: "pod" };
    let triggers = 0;
    const run = (ssh) =>
        project
            .program(
                `const pod = new tpu.QueuedResource("pod", ${JSON.stringify({ zone: "us-east5-b", node: NODE, ...size })});
                new tpu.Command("true", { tpu: pod, ...${JSON.stringify({ run: "true", ssh, triggers: ++triggers })} });`,
            )
            .ok(UP);
    const close = () => opened.dispose().then(() => emulator.close());
    return { ...opened, run, withKey: () => run(workers.ssh), idle: () => project.ok(UP), close };
}

async function ssh() {
    const [small, large] = [await openTpu(1), await openTpu(4)];
    try {
        const where = ["--project=demo-project", "--zone=us-east5-b"];
        const gcloudArgs = ["compute", "tpus", "tpu-vm", "ssh", "pod", ...where, "--worker=all", "--command=true"];
        const time = await timeInTurns({
            withLogin: () => small.run(),
            gcloud: () => small.project.ok(gcloudArgs, { command: "gcloud" }),
            withKey: small.withKey,
            idle: small.idle,
            cli: () => small.cli("ssh", "--worker", "all", "--", "true"),
            large: large.withKey,
            largeIdle: large.idle,
        });
        const [withKey, onLarge] = [time.withKey - time.idle, time.large - time.largeIdle];
        const row = (what, ours, baseline, against, most) => ({
            what,
            ours: `${ours.toFixed(1)} s: ${(ours / baseline).toFixed(2)} times`,
            baseline: `${baseline.toFixed(1)} s for ${against}`,
            goal: most === 1 ? "at least as fast" : `at most ${most} times`,
            met: ours <= baseline * most,
        });
        const gcloud = [time.gcloud, "`gcloud … ssh --worker=all`", 1];
        return [
            row("What a Command on 64 workers adds to `up`, with a key", withKey, ...gcloud),
            row("The same when gcloud logs in", time.withLogin - time.idle, ...gcloud),
            row("`pulumi-tpu ssh --worker all` on 64 workers, with a key", time.cli, ...gcloud),
            row("What a Command on 256 workers adds to `up`", onLarge, withKey, "64 workers", 5),
        ];
    } finally {
        await Promise.all([small.close(), large.close()]);
    }
}

module.exports = { ssh };
