// `keep` on a fake clock, with the real provider and a stand-in for Pulumi.
const FakeTimers = require("@sinonjs/fake-timers");
const mean = require("lodash/mean");
const { job, Simulation, tpu } = require("../test/support/keep/simulation");
const { sleep, STAND_INS } = require("../test/support/keep/workers");

const [SECOND, MINUTE, DAY] = [1000, 60_000, 86_400_000];
const load = (path) => require(`../dist/${path}`);

/** Runs `work` on a stack that is up, with `keep` at work. */
async function underKeep(startMs, work) {
    const clock = FakeTimers.install({
        now: Date.parse("2030-01-01T00:00:00Z"),
        toFake: ["setTimeout", "clearTimeout", "Date"],
        loopLimit: 1e7,
    });
    const originals = Object.entries(STAND_INS).map(([path, standIns]) => [path, { ...load(path) }, standIns]);
    for (const [path, , standIns] of originals) Object.assign(load(path), standIns);
    const stack = Object.assign(new Simulation(load, { train: tpu(), job: job("job", "train") }), { startMs });
    async function night() {
        await stack.pulumi({ command: "up" });
        const keep = stack.keep();
        await sleep(MINUTE);
        return work(stack, keep).finally(keep.signal);
    }
    try {
        return (await Promise.all([night(), clock.runAllAsync()]))[0];
    } finally {
        clock.uninstall();
        for (const [path, original] of originals) Object.assign(load(path), original);
    }
}

/** Pulumi starts at once here, so all of the time is polling and waiting. */
async function keepLag() {
    const lags = await underKeep(0, async ({ emulator }) => {
        const all = [];
        for (let trial = 1; trial <= 50; trial++) {
            // Steps of an irrational size spread the trials evenly, and the same way on every run.
            await sleep(Math.round((2 + ((trial * Math.SQRT2) % 1)) * MINUTE));
            const preemptedMs = Date.now();
            emulator.preempt("train");
            await sleep(MINUTE);
            all.push(emulator.calls().findLast(({ method }) => method === "CreateQueuedResource").timeMs - preemptedMs);
        }
        return all.map((ms) => (ms > 0 ? ms : Infinity) / SECOND);
    });
    return [
        {
            what: "Mean time from a preemption to the new submission",
            ours: `${mean(lags).toFixed(1)} s, and ${Math.max(...lags).toFixed(1)} s at worst`,
            baseline: "2 s for the emulator's delete alone",
            goal: "at most 20 s",
            met: mean(lags) <= 20,
        },
    ];
}

/** The share of the time from a preemption to the end of its heal, with a day in the queue, in percent. */
const lockedShare = (heal) =>
    underKeep(5 * SECOND, async (stack, keep) => {
        const [startMs, before] = [Date.now(), stack.lockedMs];
        stack.emulator.configure({ timings: { queuedMs: DAY - 10 * MINUTE } });
        stack.emulator.preempt("train");
        await Promise.all([heal(stack, keep), sleep(DAY)]);
        return stack.workers.starts.length === 2
            ? (100 * (stack.lockedMs - before)) / (Date.now() - startMs)
            : Infinity;
    });

async function keepLock() {
    const [own, plain] = [
        await lockedShare(() => {}),
        await lockedShare((stack, keep) => keep.signal().then(() => stack.pulumi({ command: "up" }))),
    ];
    return [
        {
            what: "Share of a day in the queue with the lock held",
            ours: `${own.toFixed(2)}%`,
            baseline: `${plain.toFixed(0)}% for \`pulumi up\``,
            goal: "under 1%",
            met: own < 1,
        },
    ];
}

module.exports = { keepLag, keepLock };
