// Both transports, against the emulator and small servers on loopback.
import { createServer } from "node:http";
import http2 from "node:http2";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { logVerbosity, setLogVerbosity } from "@grpc/grpc-js";
import fc from "fast-check";
import { readConfig } from "../../src/client/config";
import { endpointFor } from "../../src/client/endpoint";
import { parseJson } from "../../src/client/json";
import { startEmulator } from "../../src/emulator";
import {
    apiAt,
    bodyOf,
    failureFrom,
    INSTANT,
    listen,
    LOCATION,
    nameOf,
    pipeTo,
    relayTo,
    SECOND,
    seed,
    until,
    useSkippingClock,
} from "./support";

const TRANSPORTS = [
    { transport: "grpc", whole: false },
    { transport: "rest", whole: true },
];
const NAME = nameOf("q");
let emulator;

// gRPC would log the proxy's refusal.
setLogVerbosity(logVerbosity.NONE);

beforeEach(async () => {
    emulator = await startEmulator({ autoGrant: false, timings: INSTANT });
    await seed(emulator, ["q"]);
});
afterEach(() => emulator.close());

describe("a connection", () => {
    useSkippingClock();

    test.each([
        { transport: "grpc", whole: false, steps: [20, 5] },
        { transport: "rest", whole: true, steps: [30] },
    ])("over $transport that goes silent is replaced", async ({ whole, steps }) => {
        const relay = await relayTo(emulator.host);
        const api = apiAt(relay.host);
        await api.getRequest(NAME, { whole });
        relay.silence();

        let request;
        void api.getRequest(NAME, { whole }).then((found) => (request = found));
        await until(() => relay.swallowed > 0);
        for (const seconds of steps) await jest.advanceTimersByTimeAsync(seconds * SECOND);

        await until(() => request);
        expect(request.name).toBe(NAME);
    });

    test.each(TRANSPORTS)("over $transport that is silent from the start is replaced", async ({ whole }) => {
        const relay = Object.assign(await relayTo(emulator.host), { deaf: true });

        let request;
        void apiAt(relay.host)
            .getRequest(NAME, { whole })
            .then((found) => (request = found));
        await until(() => relay.swallowed > 0);
        relay.deaf = false;
        await jest.advanceTimersByTimeAsync(30 * SECOND);

        await until(() => request);
        expect(request.name).toBe(NAME);
    });

    test("that is slow, but not silent, is kept", async () => {
        let response;
        const host = await listen(createServer((_, given) => (response ??= given)));
        const reading = apiAt(host).limited({ attempts: 1 }).getRequest(NAME, { whole: true });
        await until(() => response);
        const pushed = jest.spyOn(Readable.prototype, "push");

        for (const part of ['{"name"', ":", '"slow"']) {
            response.write(part);
            await until(() => pushed.mock.calls.some(([chunk]) => String(chunk) === part));
            await jest.advanceTimersByTimeAsync(20 * SECOND);
        }
        pushed.mockRestore();
        response.end("}");

        expect(await reading).toEqual({ name: "slow" });
    });
});

describe.each(TRANSPORTS)("over $transport", ({ transport, whole }) => {
    const body = { ...bodyOf("new"), ...(whole && { provisioningModel: "SPOT" }) };
    const create = (api) => failureFrom(api.createRequest(nameOf("new"), body, crypto.randomUUID()));

    test("a stop ends a create that hangs, which may have applied", async () => {
        emulator.inject({ hang: true });
        const stop = new AbortController();

        const creating = create(apiAt(emulator.host).limited({ signal: stop.signal }));
        await until(() => emulator.calls().length > 1);
        stop.abort();

        expect(await creating).toMatchObject({ kind: "unavailable", mayHaveApplied: true });
        expect(emulator.calls().at(-1).transport).toBe(transport);
    });

    test("an emulator that is not running is named, and nothing has applied", async () => {
        const server = createServer();
        const host = await listen(server);
        server.close();

        expect(await create(apiAt(host))).toMatchObject({
            kind: "unavailable",
            message: expect.stringContaining(`the emulator at ${host} (TPU_EMULATOR_HOST)`),
            advice: expect.stringContaining("pulumi-tpu emulator"),
            mayHaveApplied: false,
        });
    });

    test("calls go through the proxy, with its password", async () => {
        const tunnels = [];
        const server = createServer().on("connect", ({ url, headers }, socket) => {
            tunnels.push([url, atob(headers["proxy-authorization"].replace("Basic ", ""))]);
            socket.write("HTTP/1.1 200 OK\r\n\r\n");
            pipeTo(emulator.host, socket);
        });
        const proxy = new URL(`http://me:p%40ss@${await listen(server)}`);

        expect((await apiAt(emulator.host, { proxy }).getRequest(NAME, { whole })).name).toBe(NAME);
        expect([tunnels, emulator.calls().at(-1).transport]).toEqual([[[emulator.host, "me:p@ss"]], transport]);
    });

    test("a proxy that refuses is an outage, and its password is not shown", async () => {
        const server = createServer().on("connect", (_, socket) => socket.end("HTTP/1.1 407 Log in\r\n\r\n"));
        const proxy = new URL(`http://me:marker@${await listen(server)}`);

        const failure = await create(apiAt(emulator.host, { proxy }).limited({ attempts: 1 }));

        expect(failure).toMatchObject({ kind: "unavailable", mayHaveApplied: false });
        expect(failure.message).not.toContain("marker");
    });

    test.each([
        { identity: { billingProject: "payer" }, env: {}, want: "payer" },
        {
            identity: {},
            env: { GOOGLE_BILLING_PROJECT: "env-payer", USER_PROJECT_OVERRIDE: "True" },
            want: "env-payer",
        },
        {
            identity: { billingProject: "payer" },
            env: { GOOGLE_BILLING_PROJECT: "x", USER_PROJECT_OVERRIDE: "1" },
            want: "payer",
        },
        { identity: {}, env: { GOOGLE_BILLING_PROJECT: "env-payer" }, want: undefined },
    ])("$identity and $env bill $want", async ({ identity, env, want }) => {
        await apiAt(emulator.host, { identity, env }).getRequest(NAME, { whole });

        expect(emulator.calls().at(-1).userProject).toBe(want);
    });
});

test.each(["NGHTTP2_ENHANCE_YOUR_CALM", "NGHTTP2_INADEQUATE_SECURITY"])(
    "a create whose stream is reset with %s met an outage, and may have applied",
    async (reset) => {
        const server = http2
            .createServer()
            .on("stream", (stream) => stream.on("error", () => {}).close(http2.constants[reset]));
        const api = apiAt(await listen(server)).limited({ attempts: 1 });

        const failure = await failureFrom(api.createRequest(NAME, bodyOf("q"), crypto.randomUUID()));

        expect(failure).toMatchObject({ kind: "unavailable", mayHaveApplied: true });
    },
);

test("GetOperation has a routing header, as other gRPC calls have", async () => {
    const [api, operation] = [apiAt(emulator.host), `${LOCATION}/operations/o`];

    await api.getOperation(operation);
    await api.getRequest(NAME);

    expect(
        emulator
            .calls()
            .slice(-2)
            .map(({ requestParams }) => decodeURIComponent(requestParams)),
    ).toEqual([`name=${operation}`, `name=${NAME}`]);
});

test("a billing project that is no id is refused", () => {
    expect(() => endpointFor({ billingProject: "a\r\nb: c" }, readConfig({}))).toThrow("gcp:billingProject");
});

describe("the proxy for Google", () => {
    const proxyWith = (env) => endpointFor({}, readConfig(env)).proxy?.href;
    const PROXY = "http://127.0.0.1:3128/";

    test.each([
        { env: { HTTPS_PROXY: PROXY }, want: PROXY },
        { env: { https_proxy: " 127.0.0.1:3128\n" }, want: PROXY },
        { env: { HTTPS_PROXY: "", http_proxy: PROXY }, want: PROXY },
        { env: { HTTPS_PROXY: PROXY, NO_PROXY: "localhost, .GoogleAPIs.com" }, want: undefined },
        { env: { HTTPS_PROXY: PROXY, no_proxy: "googleapis.com" }, want: undefined },
        { env: { https_proxy: PROXY, NO_PROXY: "*.googleapis.com:443" }, want: undefined },
        { env: { https_proxy: PROXY, NO_PROXY: "*" }, want: undefined },
        { env: { HTTPS_PROXY: PROXY, NO_PROXY: "apis.com,tpu.googleapis.com:80," }, want: PROXY },
        { env: { HTTPS_PROXY: PROXY, TPU_EMULATOR_HOST: "127.0.0.1:8470" }, want: undefined },
    ])("is $want with $env", ({ env, want }) => expect(proxyWith(env)).toBe(want));

    test.each(["socks5://me:marker@127.0.0.1:1", "http://me:marker%@127.0.0.1:1", "http://me:marker@"])(
        "cannot be %s, which is not quoted",
        (HTTPS_PROXY) => {
            expect(() => proxyWith({ HTTPS_PROXY })).toThrow(/^HTTPS_PROXY(?!.*marker)/);
        },
    );
});

describe("a large reply", () => {
    const shape = { slices: 8, node: { metadata: { "startup-script": `\uFEFF${'echo "é"\n'.repeat(20_000)}` } } };
    const lastTransports = (count) =>
        emulator
            .calls()
            .slice(-count)
            .map(({ transport }) => transport);

    test("is not asked for over gRPC after a create that will be echoed large", async () => {
        const api = apiAt(emulator.host);

        await api.getOperation((await api.createRequest(nameOf("m"), bodyOf("m", shape), crypto.randomUUID())).name);
        await api.getRequest(nameOf("m"));

        expect(lastTransports(3)).toEqual(["rest", "rest", "rest"]);
    });

    test("that comes as a surprise over gRPC is read again as JSON, and so are later ones", async () => {
        await seed(emulator, ["m"], shape);
        const api = apiAt(emulator.host);

        const { tpu } = await api.getRequest(nameOf("m"));
        await api.getRequest(nameOf("m"));

        expect(lastTransports(3)).toEqual(["grpc", "rest", "rest"]);
        expect(tpu.nodeSpec.map(({ node }) => node.metadata)).toEqual(Array(8).fill(shape.node.metadata));
    });
});

describe("a JSON reply", () => {
    const read = async (answer) =>
        apiAt(await listen(createServer((_, response) => answer(response))))
            .limited({ attempts: 1 })
            .getRequest(NAME, { whole: true });

    test("may be compressed", async () => {
        const zipped = (response) =>
            response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync('{"name":"é"}'));

        expect(await read(zipped)).toEqual({ name: "é" });
    });

    test.each([
        {
            fault: "is cut off",
            kind: "unavailable",
            answer: (response) => response.write('{"name":', () => response.destroy()),
        },
        { fault: "ends early", kind: "unavailable", answer: (response) => response.end('{"name":"q"') },
        { fault: "is empty", kind: "unavailable", answer: (response) => response.end() },
        { fault: "is a proxy's 404", kind: "unavailable", answer: (response) => response.writeHead(404).end("<html>") },
        { fault: "is a bare 429", kind: "rateLimit", answer: (response) => response.writeHead(429).end("<html>") },
    ])("that $fault is $kind, and never an answer", ({ kind, answer }) =>
        expect(read(answer)).rejects.toMatchObject({ kind }),
    );

    test("reads as JSON.parse does, wherever it is split", () =>
        fc.assert(
            fc.asyncProperty(
                fc.array(fc.string({ unit: "binary" })),
                fc.integer({ min: 1, max: 9 }),
                async (texts, size) => {
                    const value = { texts, long: texts.map((text) => text.repeat(50)), other: [1.5, true, null, {}] };
                    const bytes = Buffer.from(JSON.stringify(value));
                    const parts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
                        bytes.subarray(at * size, (at + 1) * size),
                    );

                    expect(await parseJson(Readable.from(parts))).toEqual(value);
                },
            ),
            { seed: 1, numRuns: 30 },
        ));
});
