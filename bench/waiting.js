// Long waits, on a fake clock: the provider calls the emulator in process, so a call takes no time.
const { setMaxListeners } = require("node:events");
const { setFlagsFromString } = require("node:v8");
const { runInNewContext } = require("node:vm");
const FakeTimers = require("@sinonjs/fake-timers");
const meanBy = require("lodash/meanBy");
const { toHttp } = require("../dist/client/calls");
const { readConfig } = require("../dist/client/config");
const { fromHttp } = require("../dist/client/http");
const { createEmulator } = require("../dist/emulator/core");
const { createProviders } = require("../dist/provider/pulumi/dynamic");

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const PLACE = { project: "demo-project", zone: "us-east5-b" };
const PARENT = "projects/demo-project/locations/us-east5-b";
const NODE = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Gives what `work` gives, having run all of its timers at once. */
async function onFakeClock(work) {
    const clock = FakeTimers.install({
        now: Date.parse("2030-01-01T00:00:00Z"),
        toFake: ["setTimeout", "clearTimeout", "Date"],
        loopLimit: 1e7,
    });
    try {
        const [result] = await Promise.all([work(), clock.runAllAsync()]);
        return result;
    } finally {
        clock.uninstall();
    }
}

/** Our provider, waiting for `count` requests that are submitted over ten seconds. */
const ours = (count) => (emulator) => {
    const transport = async (call) => fromHttp(await emulator.request(toHttp(call)));
    const stop = new AbortController().signal;
    setMaxListeners(0, stop);
    const host = {
        config: readConfig(),
        connect: () => transport,
        log() {},
        flush: async () => {},
        stop,
        readStack: async () => ({}),
    };
    const { claim, queuedResource } = createProviders(host);
    const create = async (_, index) => {
        await sleep((index * 10 * SECOND) / count);
        const __program = { urn: `t${index}`, customTimeouts: { create: "8d" } };
        const { id, outs } = await claim.create({ name: "t", ...PLACE, __program });
        await queuedResource.create({ ...PLACE, node: NODE, __program, __claim: { ...outs, id } });
    };
    return Promise.all(Array.from({ length: count }, create));
};

/** What scripts do: describe the request, sleep, repeat. */
const fixedPoll = (intervalMs) => async (emulator) => {
    const path = `/v2/${PARENT}/queuedResources`;
    const body = { tpu: { nodeSpec: [{ parent: PARENT, nodeId: "q", node: NODE }] } };
    await emulator.request({ method: "POST", path, query: { queuedResourceId: "q" }, body });
    while ((await emulator.request({ method: "GET", path: `${path}/q` })).body.state.state !== "ACTIVE")
        await sleep(intervalMs);
};

async function meanLagSeconds(waiter) {
    const lags = [];
    for (let trial = 1; trial <= 200; trial++) {
        // Steps of an irrational size spread the trials evenly, and the same way on every run.
        const timings = {
            queuedMs: Math.round(((trial * Math.SQRT2) % 1) * 20 * MINUTE),
            provisioningMs: Math.round((1 + 4 * ((trial * Math.PI) % 1)) * MINUTE),
        };
        const lag = await onFakeClock(async () => {
            const emulator = createEmulator({ timings, acceleratorTypes: [NODE.acceleratorType] });
            await waiter(emulator);
            return Date.now() - emulator.transitions().find(({ state }) => state === "ACTIVE").timeMs;
        });
        lags.push(lag);
    }
    return meanBy(lags, (ms) => ms / SECOND);
}

async function lag() {
    const [own, fast, slow] = [
        await meanLagSeconds(ours(1)),
        await meanLagSeconds(fixedPoll(SECOND)),
        await meanLagSeconds(fixedPoll(MINUTE)),
    ];
    const baseline = `${fast.toFixed(2)} s polling each second, ${slow.toFixed(0)} s each minute`;
    return [
        {
            what: "Mean lag from ACTIVE to known",
            ours: `${own.toFixed(2)} s`,
            baseline,
            goal: "at most 1 s",
            met: own <= 1,
        },
    ];
}

const readsInAnHour = (waiter) =>
    onFakeClock(async () => {
        const from = Date.now() + MINUTE;
        const emulator = createEmulator({ timings: { queuedMs: 62 * MINUTE } });
        await waiter(emulator);
        return emulator.calls().filter(({ timeMs }) => timeMs >= from && timeMs < from + HOUR).length;
    });

async function reads() {
    const [one, fifty] = [await readsInAnHour(ours(1)), await readsInAnHour(ours(50))];
    const baseline = `${await readsInAnHour(fixedPoll(SECOND))} polling each second, ${await readsInAnHour(fixedPoll(MINUTE))} each minute`;
    return [
        { what: "Reads per hour for one queued request", ours: one, baseline, goal: "at most 180", met: one <= 180 },
        {
            what: "Reads per hour for 50 in a zone",
            ours: `${fifty}: ${(fifty / one).toFixed(2)} times`,
            baseline: `${one} for one`,
            goal: "at most 1.5 times",
            met: fifty <= 1.5 * one,
        },
    ];
}

async function week() {
    setFlagsFromString("--expose-gc");
    // Optimised code lies on the heap too, and comes and goes by half a megabyte.
    setFlagsFromString("--no-opt");
    const collect = runInNewContext("gc");
    const heapMb = (ms) => sleep(ms).then(() => (collect(), collect(), process.memoryUsage().heapUsed / 1e6));
    const wait = () =>
        onFakeClock(() =>
            Promise.all([
                heapMb(HOUR),
                heapMb(7 * DAY),
                ours(1)(createEmulator({ recordCalls: false, timings: { queuedMs: 7 * DAY + HOUR } })),
            ]),
        );
    // The first week compiles the code, which takes memory too.
    await wait();
    const [first, last] = await wait();
    setFlagsFromString("--opt");
    const baseline = `${first.toFixed(2)} MB after its first hour`;
    return [
        {
            what: "Heap after a seven-day wait",
            ours: `${last.toFixed(2)} MB`,
            baseline,
            goal: "no growth (within 1%)",
            met: last <= first * 1.01,
        },
    ];
}

module.exports = { lag, reads, week };
