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
const { errors } = require("../dist/emulator/errors");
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

const path = `/v2/${PARENT}/queuedResources`;

function submit(emulator, id) {
    const body = { tpu: { nodeSpec: [{ parent: PARENT, nodeId: id, node: NODE }] } };
    return emulator.request({ method: "POST", path, query: { queuedResourceId: id }, body });
}

/** What scripts do: describe the request, sleep, repeat. */
const fixedPoll = (intervalMs) => async (emulator) => {
    await submit(emulator, "q");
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

/** The calls that reach the emulator between two minutes of a wait. */
const callsBetween = (from, to, count, arrange) =>
    onFakeClock(async () => {
        const start = Date.now();
        const emulator = createEmulator({ timings: { queuedMs: (to + 1) * MINUTE } });
        await Promise.all([arrange(emulator), ours(count)(emulator)]);
        return emulator.calls().filter(({ timeMs }) => timeMs >= start + from * MINUTE && timeMs < start + to * MINUTE)
            .length;
    });

async function crowd() {
    const others = (count) => (emulator) =>
        Promise.all(Array.from({ length: count }, (_, index) => submit(emulator, `other-${index}`)));
    const all = async (count) => (await callsBetween(0, 60, 1, others(count))) - count;
    const [empty, crowded] = [await all(0), await all(2000)];
    const limit = async (emulator) => {
        await sleep(30 * MINUTE);
        const end = emulator.inject({ error: errors.rateLimit(), times: Infinity });
        await sleep(20 * MINUTE).then(end);
    };
    const [free, limited] = [await callsBetween(10, 30, 30, () => {}), await callsBetween(30, 50, 30, limit)];
    return [
        {
            what: "Calls in the first hour of a lone wait, among 2,000 other requests",
            ours: `${crowded}: ${(crowded / empty).toFixed(2)} times`,
            baseline: `${empty} in an empty zone`,
            goal: "at most 1.2 times",
            met: crowded <= 1.2 * empty,
        },
        {
            what: "Calls of 30 waiters in 20 minutes under a rate limit",
            ours: `${limited}: ${(limited / free).toFixed(2)} times`,
            baseline: `${free} without it`,
            goal: "fewer",
            met: limited < free,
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

module.exports = { lag, reads, crowd, week };
