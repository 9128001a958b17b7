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
        expect((await client.getNode({ name: node.name }))[0]).toMatchObject({ ...node, id: "4611686018427387905" });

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
