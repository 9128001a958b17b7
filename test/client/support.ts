// The client against the emulator: in process on a fake clock, or over loopback.
import { errors } from "../../src/emulator/errors";
import { once } from "node:events";
import { connect as connectTcp, createServer } from "node:net";
import { setTimeout as realSleep } from "node:timers/promises";
import { TpuApi } from "../../src/client/api";
import { toHttp } from "../../src/client/calls";
import { readConfig } from "../../src/client/config";
import { transportTo } from "../../src/client/transport";
import { endpointFor } from "../../src/client/endpoint";
import { fromHttp } from "../../src/client/http";
import { createEmulator } from "../../src/emulator/core";

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
export const LOCATION = "projects/demo-project/locations/us-east5-b";
export const NODE = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
export const INSTANT = { creatingMs: 0, updatingMs: 0, deletingMs: 0 };

export const nameOf = (id) => `${LOCATION}/queuedResources/${id}`;
export const idsOf = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const failureFrom = (promise) =>
    promise.then(
        () => Promise.reject(new Error("The call did not fail.")),
        (error) => error,
    );

export function bodyOf(id, { slices = 1, node = {} } = {}) {
    const naming = slices > 1 ? { multiNodeParams: { nodeCount: slices } } : { nodeId: id };
    return { tpu: { nodeSpec: [{ parent: LOCATION, ...naming, node: { ...NODE, ...node } }] } };
}

export async function seed(emulator, ids, shape = {}) {
    for (const id of ids) {
        const path = `/v2alpha1/${LOCATION}/queuedResources`;
        await emulator.request({ method: "POST", path, query: { queuedResourceId: id }, body: bodyOf(id, shape) });
    }
}

export const apiOver = (transport) => new TpuApi(transport, readConfig({}));

export function inProcess(options = {}) {
    const emulator = createEmulator({ autoGrant: false, timings: INSTANT, ...options });
    return { emulator, api: apiOver(async (call) => fromHttp(await emulator.request(toHttp(call)))) };
}

/** A client of the loopback server at `host`, with short pauses. */
export function apiAt(host, { env = {}, identity = {}, proxy = undefined } = {}) {
    const config = readConfig({ TPU_EMULATOR_HOST: host, PULUMI_TPU_POLL_SCALE: "0.001", ...env });
    return new TpuApi(transportTo({ ...endpointFor(identity, config), proxy }), config);
}

export function useFakeClock() {
    beforeEach(() => jest.useFakeTimers({ now: Date.parse("2030-01-01"), doNotFake: ["nextTick", "queueMicrotask"] }));
    afterEach(() => jest.useRealTimers());
}

/** Moves the fake clock from timer to timer until the promise settles. */
export async function drive(promise) {
    let settled = false;
    const settle = () => (settled = true);
    promise.then(settle, settle);
    await jest.advanceTimersByTimeAsync(0);
    while (!settled) {
        if (jest.getTimerCount() === 0) throw new Error("The client waits for something that no timer will bring.");
        await jest.advanceTimersToNextTimerAsync();
    }
    return promise;
}

/** For sockets: the clock runs by itself, and a test can also move it on. */
export function useSkippingClock() {
    const doNotFake = ["nextTick", "queueMicrotask", "setImmediate", "clearImmediate", "hrtime", "performance"];
    beforeEach(() => jest.useFakeTimers({ advanceTimers: true, doNotFake }));
    afterEach(() => jest.useRealTimers());
}

export async function until(condition) {
    for (const endMs = performance.now() + 10 * SECOND; !condition(); await realSleep(5))
        if (performance.now() > endMs) throw new Error(`This never held: ${condition}`);
}

const closers = [];
afterEach(() => closers.splice(0).forEach((close) => close()));

/** Starts a server on loopback for one test, and gives its host:port. */
export async function listen(server) {
    server.on("connection", (socket) => closers.push(() => socket.destroy()));
    closers.push(() => server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `127.0.0.1:${server.address().port}`;
}

export function pipeTo(host, socket) {
    const upstream = connectTcp(Number(host.split(":")[1]), "127.0.0.1");
    for (const end of [socket, upstream]) end.on("error", () => {}).on("close", () => upstream.destroy());
    socket.pipe(upstream).pipe(socket);
    return upstream;
}

/** A relay whose connections can be made to swallow all that is sent, as a NAT does that has forgotten them. */
export async function relayTo(target) {
    const open = [];
    const swallow = (socket) =>
        socket
            .on("data", () => relay.swallowed++)
            .on("error", () => {})
            .resume();
    const relay = {
        swallowed: 0,
        deaf: false,
        silence() {
            for (const [socket, upstream] of open.splice(0)) {
                upstream.unpipe();
                swallow(socket.unpipe());
            }
        },
    };
    const server = createServer((socket) =>
        relay.deaf ? swallow(socket) : open.push([socket, pipeTo(target, socket)]),
    );
    return Object.assign(relay, { host: await listen(server) });
}

export const limitedFor = (retryDelay) => ({
    ...errors.rateLimit(),
    details: [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay }],
});
