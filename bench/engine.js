// Whole commands on the real engine and the real clock, against an emulator that grants at once.
const { execFile } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { promisify } = require("node:util");
const { startEmulator } = require("pulumi-tpu/emulator");
const { ensureGcloud, gcloudEnv } = require("../test/support/gcloud");
const { Project, UP } = require("../test/support/project");

const NODE = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
const NO_OP_ROUNDS = 9;

const fleet = (count, args = {}) =>
    `for (let i = 0; i < ${count}; i++) new tpu.QueuedResource("t" + i, ${JSON.stringify({ zone: "us-east5-b", spot: true, node: NODE, ...args })});`;

async function seconds(work) {
    const start = performance.now();
    await work();
    return (performance.now() - start) / 1000;
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

async function withEmulator(work) {
    const emulator = await startEmulator({
        recordCalls: false,
        timings: { creatingMs: 0, queuedMs: 0, provisioningMs: 0 },
    });
    const projects = [];
    const open = async () => {
        projects.push(await Project.create({ emulatorHost: emulator.host, env: { PULUMI_TPU_POLL_SCALE: "1" } }));
        return projects.at(-1);
    };
    try {
        return await work({ emulator, open });
    } finally {
        await Promise.all(projects.map((project) => project.dispose()));
        await emulator.close();
    }
}

const noOp = () =>
    withEmulator(async ({ open }) => {
        const ours = (await open()).program(fleet(1));
        const idle = await open();
        idle.program('new pulumi.dynamic.Resource({ create: async () => ({ id: "1" }) }, "nothing", {});', {
            library: false,
        });
        const times = new Map([ours, idle].map((project) => [project, []]));
        for (const project of times.keys()) await project.ok(UP);
        for (let round = 0; round < NO_OP_ROUNDS; round++) {
            for (const [project, taken] of times)
                taken.push(await seconds(() => project.ok([...UP, "--expect-no-changes"])));
        }
        const [own, base] = [...times.values()].map(median);
        const row = {
            what: "An `up` with nothing to do",
            ours: `${own.toFixed(2)} s: ${(own / base).toFixed(2)} times`,
            goal: "at most 1.15 times",
        };
        return [
            {
                ...row,
                baseline: `${base.toFixed(2)} s for a dynamic provider that does nothing`,
                met: own <= 1.15 * base,
            },
        ];
    });

/** An `up`: its time, and the provider's peak memory. */
async function measuredUp(project, workers) {
    const file = join(project.home, "peak");
    const env = { NODE_OPTIONS: `--require "${join(__dirname, "peak-memory.js")}"`, PEAK_MEMORY_FILE: file };
    const time = await seconds(() => project.ok([...UP, "--parallel", "256"], { env }));
    const found = project.tpus().flatMap((outputs) => outputs.workers).length;
    if (found !== workers) throw new Error(`Expected ${workers} addresses, and got ${found}.`);
    return { time, mb: (Number(readFileSync(file, "utf8")) * 1024) / 1e6 };
}

const firstUp = (program, workers) =>
    withEmulator(async ({ open }) => measuredUp((await open()).program(program), workers));

const largeScript = () =>
    withEmulator(async ({ open, emulator }) => {
        const project = await open();
        const metadata = { "startup-script": "echo 'one line of a long startup script' >> log\n".repeat(5209) };
        const up = (team) =>
            measuredUp(
                project.program(
                    fleet(1, { node: { ...NODE, metadata, labels: { team } }, multiNodeParams: { nodeCount: 256 } }),
                ),
                256,
            );
        const [created, relabelled] = [await up("a"), await up("b")];
        if (emulator.nodes().some(({ labels }) => labels.team !== "b")) throw new Error("A slice was not relabelled.");
        const { mb } = await firstUp(fleet(1), 1);
        return [
            {
                what: "256 slices with a 250 kB script: peak memory to create, and to relabel",
                ours: `${created.mb.toFixed(0)} MB, ${relabelled.mb.toFixed(0)} MB`,
                baseline: `${mb.toFixed(0)} MB for one small TPU`,
                goal: "under 300 MB",
                met: Math.max(created.mb, relabelled.mb) < 300,
            },
        ];
    });

const gcloudScript = (count) =>
    withEmulator(({ emulator }) => {
        const [program, env] = [ensureGcloud(), gcloudEnv(emulator.host)];
        const gcloud = (...args) =>
            promisify(execFile)(program, ["compute", "tpus", ...args, "--project=demo-project", "--zone=us-east5-b"], {
                env,
            });
        const ids = Array.from({ length: count }, (_, index) => `t${index}`);
        async function lane() {
            for (let id; (id = ids.shift());) {
                const type = [`--accelerator-type=${NODE.acceleratorType}`, `--runtime-version=${NODE.runtimeVersion}`];
                await gcloud("queued-resources", "create", id, `--node-id=${id}`, "--spot", "--async", ...type);
                await gcloud("queued-resources", "describe", id);
                await gcloud("tpu-vm", "describe", id);
            }
        }
        // The first run compiles gcloud's Python.
        return gcloud("queued-resources", "list").then(() =>
            seconds(() => Promise.all([lane(), lane(), lane(), lane()])),
        );
    });

async function twenty() {
    const { time } = await firstUp(fleet(20), 20);
    const script = await gcloudScript(20);
    const row = {
        what: "20 requests, from nothing to addresses",
        ours: `${time.toFixed(1)} s: ${(script / time).toFixed(1)} times faster`,
    };
    return [
        {
            ...row,
            baseline: `${script.toFixed(1)} s for gcloud, four at a time`,
            goal: "at least 4 times faster",
            met: script >= 4 * time,
        },
    ];
}

function growth(what, unit, [few, small], [many, large]) {
    const show = ({ time, mb }) => `${time.toFixed(1)} s, ${mb.toFixed(0)} MB`;
    const met = large.time / small.time <= many / few && large.mb / small.mb <= many / few && large.mb < 300;
    const ours = `${show(large)}: ${(large.time / small.time).toFixed(1)} and ${(large.mb / small.mb).toFixed(1)} times`;
    return { what, ours, baseline: `${show(small)} for ${few} ${unit}`, goal: "at most 10 times; under 300 MB", met };
}

async function scale() {
    const requests = async (count) => [count, await firstUp(fleet(count), count)];
    const slices = async (nodeCount, chips) => {
        const args = { node: { ...NODE, acceleratorType: `v6e-${chips}` }, multiNodeParams: { nodeCount } };
        return [nodeCount, await firstUp(fleet(1, args), (nodeCount * chips) / 4)];
    };
    return [
        growth("200 requests: time, provider's peak memory", "requests", await requests(20), await requests(200)),
        growth("256 slices of v6e-64: the same", "slices", await slices(25, 64), await slices(256, 64)),
        growth("256 slices of v6e-256: the same", "slices", await slices(25, 256), await slices(256, 256)),
    ];
}

module.exports = { noOp, twenty, scale, largeScript };
