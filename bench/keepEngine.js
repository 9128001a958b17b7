// `keep` as a process, with the real engine and real workers.
const { readdirSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const sum = require("lodash/sum");
const { startEmulator } = require("pulumi-tpu/emulator");
const { root } = require("../scripts/lib/conda");
const { openWithWorkers } = require("../test/support/commandProject");
const { until, UP } = require("../test/support/project");

const ROUNDS = 5;
const MINUTE = 60_000;
/** The idle `keep` runs this much faster than a real one. */
const SPEED = 5;
const TICKS_PER_SECOND = 100;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Gives `work` a stack of `count` TPUs with a job each, and its `keep`. */
async function withJobs(count, pollScale, work) {
    const emulator = await startEmulator({ loopbackWorkers: true });
    const opened = await openWithWorkers(emulator, { env: { PULUMI_TPU_POLL_SCALE: String(pollScale) } });
    const { project, workers } = opened;
    try {
        const node = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
        const job = { run: "date +%s%3N > started; exec sleep 3600", detach: true, ssh: workers.ssh };
        await workers.listen(Array.from({ length: count + ROUNDS }, (_, index) => `127.1.0.${index + 2}`));
        await project
            .program(
                `for (let index = 0; index < ${count}; index++) {
                    const train = new tpu.QueuedResource("tpu" + index, ${JSON.stringify({ zone: "us-east5-b", spot: true, node })});
                    new tpu.Command("job" + index, { tpu: train, ...${JSON.stringify(job)} });
                }`,
            )
            .ok([...UP, "--parallel", "128"]);
        const flags = ["--expose-gc", "--require", join(__dirname, "heap-on-signal.js")];
        const keep = project.start([...flags, join(root, "dist/cli/index.js"), "keep", "--json"], {
            command: process.execPath,
            env: { TMPDIR: project.home },
        });
        await until(() => keep.output.split("is ACTIVE").length > count, keep);
        return await work({ ...opened, emulator, keep });
    } finally {
        await opened.dispose();
        await emulator.close();
    }
}

const keepHeal = () =>
    withJobs(1, 1, async ({ project, emulator, workers, addresses, keep }) => {
        const [heals, previews] = [[], []];
        const events = (name) => keep.stdout.split("\n").filter((line) => line.includes(`"event":"${name}"`));
        for (let round = 1; round <= ROUNDS; round++) {
            const startMs = performance.now();
            await project.ok(["preview"]);
            previews.push(performance.now() - startMs);

            const [address] = addresses();
            emulator.preempt(emulator.queuedResources()[0].name);
            workers.preempt(address);
            await workers.listen([address]);
            await until(() => events("recovered").length === round, keep);
            const lostMs = Date.parse(JSON.parse(events("lost").at(-1)).time);
            heals.push(Number(workers.read(addresses()[0], "started")) - lostMs);
        }
        const [heal, preview] = [median(heals) / 1000, median(previews) / 1000];
        return [
            {
                what: "From a loss being seen to the job's start, on an instant grant",
                ours: `${heal.toFixed(1)} s: ${(heal / preview).toFixed(2)} times`,
                baseline: `${preview.toFixed(1)} s for \`pulumi preview\``,
                goal: "at most 2 times",
                met: heal <= 2 * preview,
            },
        ];
    });

/** Of `keep`, of the children that it has waited for, and of the connections that OpenSSH holds open for it under `folder`. */
function cpuSeconds(keepPid, folder) {
    const read = (pid, file) => {
        try {
            return readFileSync(`/proc/${pid}/${file}`, "utf8");
        } catch {
            return "";
        }
    };
    const held = readdirSync("/proc").filter((pid) => read(pid, "cmdline").startsWith(`ssh: ${folder}`));
    const ticksOf = (pid) =>
        sum(
            read(pid, "stat")
                .replace(/^.*\) /, "")
                .split(" ")
                .slice(11, 15)
                .map(Number),
        );
    return sum([keepPid, ...held].map(ticksOf)) / TICKS_PER_SECOND;
}

const keepIdle = () =>
    withJobs(50, 1 / SPEED, async ({ project, emulator, keep }) => {
        async function heapMb() {
            const sizes = () => [...keep.output.matchAll(/^heap (\d+)$/gm)];
            const before = sizes().length;
            process.kill(keep.pid, "SIGUSR2");
            return Number((await until(() => sizes()[before], keep))[1]) / 1e6;
        }
        // Each request is read by itself once in ten minutes.
        const spanMs = 10 * MINUTE;
        await sleep((spanMs * 1.25) / SPEED);
        const before = {
            heap: await heapMb(),
            calls: emulator.calls().length,
            cpu: cpuSeconds(keep.pid, project.home),
        };
        await sleep(spanMs / SPEED);
        const calls = ((emulator.calls().length - before.calls) * 60 * MINUTE) / spanMs;
        const share = (100 * (cpuSeconds(keep.pid, project.home) - before.cpu) * 1000) / spanMs;
        const heap = await heapMb();
        return [
            {
                what: "Calls per hour of an idle `keep` of 50 jobs",
                ours: String(calls),
                baseline: "480 for the zone's two lists alone",
                goal: "at most 1,500",
                met: calls <= 1500,
            },
            {
                what: "Its share of a core",
                ours: `${share.toFixed(1)}%`,
                baseline: "one core",
                goal: "under 5%",
                met: share < 5,
            },
            {
                what: "Its heap",
                ours: `${heap.toFixed(1)} MB`,
                baseline: `${before.heap.toFixed(1)} MB ten minutes earlier`,
                goal: "no growth (within 3%)",
                met: heap <= before.heap * 1.03,
            },
        ];
    });

module.exports = { keepHeal, keepIdle };
