import { v2alpha1 } from "@google-cloud/tpu";
import { credentials } from "@grpc/grpc-js";
import { PassThroughClient } from "google-auth-library";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Emulator, errors, Operation, startEmulator } from "../../src/emulator";
import { body, PARENT, slices, START_MS } from "./fixture";

const name = `${PARENT}/queuedResources/a`;
const timings = { creatingMs: 0, suspendingMs: 0, deletingMs: 0, updatingMs: 0 };

let emulator: Emulator;
let client: v2alpha1.TpuClient;

const port = () => Number(emulator.host.split(":")[1]);

const create = (parts?: Parameters<typeof body>[0]) =>
    client.createQueuedResource({ parent: PARENT, queuedResourceId: "a", queuedResource: body(parts) });

const post = (query: string, text: string, signal?: AbortSignal) =>
    fetch(`http://${emulator.host}/v2alpha1/${PARENT}/queuedResources?${query}`, {
        method: "POST",
        headers: { authorization: "Bearer marker" },
        body: text,
        signal,
    });

async function until(condition: () => boolean) {
    while (!condition()) await sleep(5);
}

beforeEach(async () => {
    emulator = await startEmulator({ now: () => START_MS, autoGrant: false, timings });
    client = new v2alpha1.TpuClient({
        apiEndpoint: "127.0.0.1",
        port: port(),
        sslCreds: credentials.createInsecure(),
        authClient: new PassThroughClient() as never,
    });
});

afterEach(async () => {
    await client.close();
    await emulator.close();
});

describe("Google's client over gRPC", () => {
    test("creates, reads, updates and deletes", async () => {
        const [creating] = await create({ spot: {}, queueingPolicy: { validUntilDuration: { seconds: 90 } } });
        expect((await creating.promise())[0].name).toBe(name);
        expect(emulator.submissions()).toEqual([
            { name, body: body({ spot: {}, queueingPolicy: { validUntilDuration: "90s" } }) },
        ]);

        emulator.grant("a");
        expect((await client.getQueuedResource({ name }))[0]).toMatchObject({
            state: { state: "ACTIVE" },
            createTime: { seconds: "1930132800", nanos: 417293 },
        });

        const node = { name: `${PARENT}/nodes/a`, labels: { state: "new" } };
        const [updating] = await client.updateNode({ node, updateMask: { paths: ["labels"] } });
        await updating.promise();
        expect((await client.getNode({ name: node.name }))[0]).toMatchObject({ ...node, id: emulator.nodes()[0].id });

        const [deleting] = await client.deleteQueuedResource({ name, force: true });
        await deleting.promise();
        await expect(client.getQueuedResource({ name })).rejects.toMatchObject({ code: 5 });
    });

    test("follows pages", async () => {
        emulator.configure({ pageSize: 2 });
        await create({ spec: slices(5) });
        emulator.grant("a");
        expect((await client.listNodes({ parent: PARENT }))[0]).toHaveLength(5);
        expect(emulator.calls().filter(({ method }) => method === "ListNodes")).toHaveLength(3);
    });

    test("sees the real metadata type, and an operation's error", async () => {
        emulator.inject({ via: "operation", error: errors.quota() });
        const [started] = await create();
        const [operation] = await client.getOperation({ name: started.name } as never);
        expect(operation).toMatchObject({
            done: true,
            metadata: { type_url: "type.googleapis.com/google.cloud.common.OperationMetadata" },
            error: { code: 8, details: [{ type_url: "type.googleapis.com/google.rpc.QuotaFailure" }] },
        });
    });

    test("gets an error's details", async () => {
        emulator.configure({ quota: { requestsPerZone: 0 } });
        await expect(create()).rejects.toMatchObject({
            code: 8,
            statusDetails: [{ violations: [{ subject: "QueuedResourcePerProjectPerZone" }] }],
        });
    });

    test("gets a number for a state that it does not know", async () => {
        await create();
        emulator.setState("a", "HIBERNATING");
        expect((await client.getQueuedResource({ name }))[0].state?.state).toBe(99);
    });

    test("must spell a mask as proto paths", async () => {
        const update = client.updateNode({ node: { name: `${PARENT}/nodes/a` }, updateMask: { paths: ["dataDisks"] } });
        await expect(update).rejects.toMatchObject({ code: 3 });
    });

    test("is told what the emulator does not serve", async () => {
        await expect(client.stopNode({ name: `${PARENT}/nodes/a` })).rejects.toMatchObject({ code: 12 });
    });

    test("has a hung call dropped once it has given up", async () => {
        await client.listNodes({ parent: PARENT });
        const release = emulator.inject({ hang: true });
        const request = { parent: PARENT, queuedResource: body() };
        await expect(client.createQueuedResource(request, { timeout: 200 })).rejects.toMatchObject({ code: 4 });
        await client.listNodes({ parent: PARENT });
        release();
        await client.listNodes({ parent: PARENT });
        expect(emulator.queuedResources()).toEqual([]);
    });
});

describe("REST on the same port", () => {
    test("carries the fields that gRPC drops", async () => {
        const reply = await post("queuedResourceId=a", JSON.stringify(body({ provisioningModel: "FLEX_START" })));
        const operation = await fetch(`http://${emulator.host}/v2alpha1/${((await reply.json()) as Operation).name}`);
        expect(await operation.json()).toMatchObject({ response: { provisioningModel: "FLEX_START" } });
        expect((await client.getQueuedResource({ name }))[0]).not.toHaveProperty("provisioningModel");
        expect(emulator.calls()).toMatchObject([
            { method: "CreateQueuedResource", transport: "rest", authorization: "Bearer marker" },
            { method: "GetOperation", transport: "rest" },
            { method: "GetQueuedResource", transport: "grpc" },
        ]);
    });

    test.each([
        { query: "queuedResourceId=a%2Bb", text: JSON.stringify(body()), want: '"done":false' },
        { query: "queuedResourceId=a+b", text: JSON.stringify(body()), want: "a b" },
        { query: "alt=json", text: "{", want: "Invalid JSON payload" },
        { query: "alt=json", text: " ".repeat(9 * 2 ** 20), want: "exceeds the limit" },
    ])("a POST with $query answers $want", async ({ query, text, want }) => {
        expect(await (await post(query, text)).text()).toContain(want);
    });

    test("drops a hung call once its caller has left", async () => {
        const release = emulator.inject({ hang: true });
        const caller = new AbortController();
        const reply = post("queuedResourceId=a", JSON.stringify(body()), caller.signal);
        await until(() => emulator.calls().length > 0);
        caller.abort();
        await expect(reply).rejects.toThrow("aborted");
        await client.listNodes({ parent: PARENT });
        release();
        await client.listNodes({ parent: PARENT });
        expect(emulator.queuedResources()).toEqual([]);
    });

    test("understands a request whose first bytes arrive one by one", async () => {
        const socket = connect({ host: "127.0.0.1", port: port(), noDelay: true });
        for (const part of ["G", "E", `T /v2/${PARENT}/nodes HTTP/1.1\r\nHost: localhost\r\n\r\n`]) {
            socket.write(part);
            await sleep(10);
        }
        expect(String((await once(socket, "data"))[0])).toContain("200 OK");
    });
});

test("close ends hung calls and silent connections", async () => {
    emulator.inject({ hang: true, times: 2 });
    const silent = connect(port(), "127.0.0.1").resume();
    const ended = Promise.allSettled([create(), post("", "{}"), once(silent, "close")]);
    await until(() => emulator.calls().length === 2);
    await emulator.close();
    expect((await ended).map(({ status }) => status)).toEqual(["rejected", "rejected", "fulfilled"]);
});

test("a port in use is an error", async () => {
    await expect(startEmulator({ port: port() })).rejects.toThrow("EADDRINUSE");
});

describe("error details", () => {
    const error = errors.rateLimited(7);
    error.details.push(...errors.quota().details, { "@type": "type.googleapis.com/example.Unheard" });
    const types = ["ErrorInfo", "RetryInfo", "QuotaFailure"].map((type) => ({
        type_url: `type.googleapis.com/google.rpc.${type}`,
    }));

    test("reach gRPC in the trailer, less a type that has no proto", async () => {
        emulator.inject({ error });
        await expect(create()).rejects.toMatchObject({
            code: 8,
            reason: "RATE_LIMIT_EXCEEDED",
            errorInfoMetadata: { service: "tpu.googleapis.com" },
            statusDetails: expect.arrayContaining([
                expect.objectContaining({
                    retryDelay: expect.objectContaining({ seconds: expect.objectContaining({ low: 7 }) }),
                }),
            ]),
        });
    });

    test("reach both transports in an operation and in failedData", async () => {
        emulator.configure({ behaviour: { failedCreateLeavesRequest: true } });
        emulator.inject({ via: "operation", error });
        const [started] = await create();
        expect((await client.getOperation({ name: started.name } as never))[0].error.details).toMatchObject(types);
        expect((await client.getQueuedResource({ name }))[0].state.failedData.error.details).toMatchObject(types);
        const rest = async (path: string) => (await fetch(`http://${emulator.host}/v2/${path}`)).json();
        expect(await rest(started.name)).toMatchObject({ error });
        expect(await rest(name)).toMatchObject({ state: { failedData: { error } } });
    });
});

test("both transports record the quota project and the routing header", async () => {
    const headers = { "x-goog-user-project": "payer" };
    await client.listNodes({ parent: PARENT }, { otherArgs: { headers } });
    await fetch(`http://${emulator.host}/v2/${PARENT}/nodes`, {
        headers: { ...headers, "x-goog-request-params": "a=b" },
    });
    expect(emulator.calls()).toMatchObject([
        { userProject: "payer", requestParams: `parent=${encodeURIComponent(PARENT)}` },
        { userProject: "payer", requestParams: "a=b" },
    ]);
});

test("both transports refuse a mistyped acceleratorConfig.type", async () => {
    const node = { acceleratorType: undefined, acceleratorConfig: { type: "v5litepod", topology: "2x4" } };
    await expect(create({ node })).rejects.toMatchObject({ code: 3 });
    expect(await (await post("", JSON.stringify(body({ node })))).json()).toMatchObject({
        error: { code: 400, message: expect.stringMatching(/accelerator_config\.type.*"v5litepod"/) },
    });
});

test("gRPC carries health, maintenance and guest attributes", async () => {
    await create({ node: { acceleratorType: "v4-16" } });
    emulator.grant("a");
    emulator.setNodeHealth("a", "UNHEALTHY_IN_A_NEW_WAY");
    emulator.scheduleMaintenance("a", { type: "SCHEDULED", canReschedule: true });
    emulator.setGuestAttribute("a", "job/state", "done", { worker: 1 });
    const node = { name: `${PARENT}/nodes/a` };
    expect((await client.getNode(node))[0]).toMatchObject({ health: 99, upcomingMaintenance: { type: "SCHEDULED" } });
    expect((await client.getGuestAttributes({ ...node, queryPath: "job/", workerIds: ["1"] }))[0]).toMatchObject({
        guestAttributes: [
            { queryPath: "job/", queryValue: { items: [{ namespace: "job", key: "state", value: "done" }] } },
        ],
    });
});
