// What a look at a job costs, and the memory of a large fetch.
const { mkdtempSync, readFileSync, rmSync, statSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { startEmulator } = require("pulumi-tpu/emulator");
const { startOnWorkers } = require("../dist/job/runs");
const { saveOutput } = require("../dist/job/saved/save");
const { maskOf } = require("../dist/schema/masking");
const { targetsOf } = require("../dist/ssh/targets");
const { openWithWorkers } = require("../test/support/commandProject");
const { until, UP } = require("../test/support/project");
const { startWorkers } = require("../test/support/sshd");

const MB = 1_000_000;
const ROUNDS = 9;
const ADDRESS = "127.1.0.2";

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

async function evidenceLook() {
    const workers = await startWorkers([ADDRESS]);
    const dataFolder = mkdtempSync(join(tmpdir(), "pulumi-tpu-data-"));
    const before = { ...process.env };
    Object.assign(process.env, workers.envFor());
    const slice = { id: "1", name: "projects/p/locations/z/nodes/n", workers: [{ internalIp: ADDRESS }] };
    const reach = { targets: targetsOf([slice]), access: workers.ssh };
    const mask = maskOf(["hunter22"]);

    /** A job that has printed this much, and goes on with ten lines a second. Gives a function that times one look. */
    async function jobWith(command, bytes) {
        const script = `seq ${bytes} | head -c ${bytes} || true; touch ${command}; while sleep 0.1; do echo step; done`;
        const run = { command, id: "one", script, env: () => ({}), detach: true };
        await startOnWorkers(reach, run, { runId: "one", number: 1, restarts: 0 });
        await until(() => workers.read(ADDRESS, command) !== undefined);
        const tpu = { name: slice.name, createTime: "" };
        const job = { dataFolder, urn: "urn:pulumi:a::b::c::d", command, runId: "one", isDetached: true, tpu };
        return async () => {
            const start = performance.now();
            const { fault } = await saveOutput(job, reach, { readMask: () => mask });
            if (fault) throw new Error(fault);
            return performance.now() - start;
        };
    }

    try {
        const [short, long] = [await jobWith("short", 1000), await jobWith("long", 15 * MB)];
        await short();
        const wholeMs = await long();
        const rounds = [];
        for (let round = 0; round < ROUNDS; round++) rounds.push([await short(), await long()]);
        const [shortMs, longMs] = [0, 1].map((side) => median(rounds.map((times) => times[side])));
        return [
            {
                what: "A look at a job whose log has 15 MB",
                ours: `${longMs.toFixed(0)} ms: ${(longMs / shortMs).toFixed(2)} times`,
                baseline: `${shortMs.toFixed(0)} ms with 1 kB, and ${wholeMs.toFixed(0)} ms to save all 15 MB`,
                goal: "at most 1.2 times",
                met: longMs <= 1.2 * shortMs,
            },
        ];
    } finally {
        workers.close();
        rmSync(dataFolder, { recursive: true, force: true });
        process.env = before;
    }
}

async function evidenceFetch() {
    const emulator = await startEmulator({ loopbackWorkers: true, recordCalls: false });
    const { project, workers, dispose } = await openWithWorkers(emulator);
    const file = join(project.home, "peak");
    const env = { NODE_OPTIONS: `--require "${join(__dirname, "peak-memory.js")}"`, PEAK_MEMORY_FILE: file };
    async function peakMb(bytes) {
        const node = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
        const args = { run: `truncate -s ${bytes} model`, fetch: { model: "results" }, ssh: workers.ssh };
        const source = `const pod = new tpu.QueuedResource("pod", ${JSON.stringify({ zone: "us-east5-b", node })});
            new tpu.Command("job", { tpu: pod, ...${JSON.stringify(args)} });`;
        await project.program(source).ok(UP, { env });
        if (statSync(join(project.dir, "results/0/model")).size !== bytes) throw new Error("The file did not arrive.");
        return Math.round((Number(readFileSync(file, "utf8")) * 1024) / MB);
    }
    try {
        // The first `up` also makes the TPU.
        await peakMb(1);
        const [small, large] = [await peakMb(1000), await peakMb(1000 * MB)];
        return [
            {
                what: "The provider's peak memory, fetching a file of 1 GB",
                ours: `${large} MB`,
                baseline: `${small} MB for 1 kB`,
                goal: "under 200 MB",
                met: large < 200,
            },
        ];
    } finally {
        await dispose();
        await emulator.close();
    }
}

module.exports = { evidenceLook, evidenceFetch };
