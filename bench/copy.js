// A large `copy`, a reader that is slow, and masking.
const { randomBytes } = require("node:crypto");
const { appendFileSync, readFileSync, statSync } = require("node:fs");
const { join } = require("node:path");
const { startEmulator } = require("pulumi-tpu/emulator");
const { formsOfVariable, maskOf } = require("../dist/schema/masking");
const { root } = require("../scripts/lib/conda");
const { openWithWorkers } = require("../test/support/commandProject");
const { UP } = require("../test/support/project");

const MB = 1_000_000;

async function copy() {
    const emulator = await startEmulator({ loopbackWorkers: true, recordCalls: false });
    const { project, workers, addresses, dispose } = await openWithWorkers(emulator);
    const file = join(project.home, "peak");
    const env = { NODE_OPTIONS: `--require "${join(__dirname, "peak-memory.js")}"`, PEAK_MEMORY_FILE: file };
    const peakMb = () => Math.round((Number(readFileSync(file, "utf8")) * 1024) / MB);
    let triggers = 0;
    async function up(args) {
        const before = workers.bytesReceived;
        const node = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
        const source = `const pod = new tpu.QueuedResource("pod", ${JSON.stringify({ zone: "us-east5-b", node })});
            new tpu.Command("copy", { tpu: pod, ...${JSON.stringify({ run: "true", ssh: workers.ssh, triggers: ++triggers, ...args })} });`;
        await project.program(source).ok(UP, { env });
        return { peakMb: peakMb(), sentMb: (workers.bytesReceived - before) / MB };
    }
    async function printed(command) {
        const cli = `node "${join(root, "dist/cli/index.js")}" ssh --worker all -- '${command}' | (sleep 5; cat > /dev/null)`;
        await project.ok(["-c", cli], { command: "sh", env });
        return peakMb();
    }
    try {
        for (let part = 0; part < 25; part++) appendFileSync(join(project.dir, "data"), randomBytes(10 * MB));
        const [small, large, again] = [
            await up({}),
            await up({ copy: { data: "data" } }),
            await up({ copy: { data: "data" } }),
        ];
        const arrived = statSync(join(workers.home(addresses()[0]), "data")).size === 250 * MB;
        const [little, lines, oneLine] = [
            await printed("true"),
            await printed("yes $PWD | head -c 100M"),
            await printed("head -c 600M /dev/zero"),
        ];
        return [
            {
                what: "The provider's peak memory, copying a file of 250 MB",
                ours: `${large.peakMb} MB`,
                baseline: `${small.peakMb} MB with no \`copy\``,
                goal: "under 250 MB",
                met: arrived && large.peakMb < 250,
            },
            {
                what: "Sent by a rerun with the same files",
                ours: `${again.sentMb.toFixed(2)} MB`,
                baseline: `${large.sentMb.toFixed(0)} MB the first time`,
                goal: "no files",
                met: again.sentMb < 0.1,
            },
            {
                what: "Peak memory of `ssh --worker all` for a slow reader: 100 MB of lines, one line of 600 MB",
                ours: `${lines} MB, ${oneLine} MB`,
                baseline: `${little} MB with no output`,
                goal: "at most twice",
                met: Math.max(lines, oneLine) <= 2 * little,
            },
        ];
    } finally {
        await dispose();
        await emulator.close();
    }
}

function masking() {
    const line = (index) => `entry ${index} of ${"abcdefgh".slice(0, index % 8)} = ${(index * 7919) % 100_003}`;
    const lines = (count, first) => Array.from({ length: count }, (_, index) => line(first + index)).join("\n");
    function timeMs(logLines, secretLines) {
        const [log, secret] = [lines(logLines, 1_000_000), lines(secretLines, 0)];
        const rounds = Array.from({ length: 5 }, () => {
            const start = performance.now();
            maskOf(formsOfVariable("KEY", secret))(log);
            return performance.now() - start;
        });
        return Math.min(...rounds);
    }
    const [small, large] = [timeMs(20_000, 2000), timeMs(200_000, 20_000)];
    return [
        {
            what: "Masking 200,000 log lines for a secret of 20,000 lines",
            ours: `${large.toFixed(0)} ms: ${(large / small).toFixed(1)} times`,
            baseline: `${small.toFixed(0)} ms for a tenth of each`,
            goal: "linear: under 20 times",
            met: large < 20 * small,
        },
    ];
}

module.exports = { copy, masking };
