import { Emulator, errors, startEmulator } from "../../src/emulator";
import { body, PARENT, slices, START_MS } from "./fixture";

let emulator: Emulator;

async function send(method: string, path: string, text?: string) {
    const reply = await fetch(`http://${emulator.host}${path}`, { method, body: text });
    return { status: reply.status, body: await reply.json() };
}

const read = async (path: string) => (await send("GET", `/emulator/${path}`)).body;

async function control(name: string, fields: object) {
    const reply = await send("POST", `/emulator/${name}`, JSON.stringify(fields));
    expect(reply).toMatchObject({ status: 200 });
    return reply.body;
}

const listStatus = async () => (await send("GET", `/v2/${PARENT}/nodes`)).status;

beforeEach(async () => {
    emulator = await startEmulator({ now: () => START_MS, autoGrant: false });
    const request = body({ spec: slices(2), node: { labels: { team: "ml" } } });
    await send("POST", `/v2alpha1/${PARENT}/queuedResources?queuedResourceId=a`, JSON.stringify(request));
    emulator.advance(20);
});

afterEach(() => emulator.close());

test.each([
    { name: "grant", fields: {}, want: [{ state: { state: "ACTIVE" } }] },
    { name: "provision", fields: {}, want: [{ state: { state: "PROVISIONING" } }] },
    { name: "setState", fields: { state: "NEW" }, want: [{ state: { state: "NEW" } }] },
    { name: "vanish", fields: {}, want: [] },
    { name: "fail", fields: {}, want: [{ state: { failedData: { error: errors.internal() } } }] },
    { name: "fail", fields: { error: "stockOut" }, want: [{ state: { failedData: { error: errors.stockOut() } } }] },
    { name: "fail", fields: { error: errors.quota() }, want: [{ state: { failedData: { error: errors.quota() } } }] },
])("$name with $fields moves a request", async ({ name, fields, want }) => {
    await control(name, { id: "a", ...fields });
    expect(await read("queuedResources")).toMatchObject(want);
});

test.each([
    { name: "preempt", fields: { id: "a", slice: 1 }, want: [{ state: "READY" }, { state: "PREEMPTED" }] },
    { name: "fail", fields: { id: "a", keepSlices: true }, want: [{ state: "READY" }, { state: "READY" }] },
    { name: "removeNode", fields: { nodeId: "a-0" }, want: [{ name: `${PARENT}/nodes/a-1` }] },
    { name: "setNodeState", fields: { nodeId: "a-0", state: "STOPPED" }, want: [{ state: "STOPPED" }, {}] },
    {
        name: "setNodeHealth",
        fields: { nodeId: "a-0", health: "TIMEOUT", description: "slow" },
        want: [{ health: "TIMEOUT", healthDescription: "slow" }, {}],
    },
    {
        name: "scheduleMaintenance",
        fields: { nodeId: "a-0", upcomingMaintenance: { type: "SCHEDULED" } },
        want: [{ upcomingMaintenance: { type: "SCHEDULED" } }, {}],
    },
])("$name with $fields shows in the nodes", async ({ name, fields, want }) => {
    emulator.grant("a");
    await control(name, fields);
    expect(await read("nodes")).toMatchObject(want);
});

test("stallDelete and setGuestAttribute show in the API", async () => {
    emulator.grant("a");
    await control("stallDelete", { id: "a", times: "Infinity" });
    await control("setGuestAttribute", { nodeId: "a-0", path: "job/state", value: "done", worker: 0 });
    await send("DELETE", `/v2/${PARENT}/queuedResources/a?force=true`);
    emulator.advance(1000);
    expect(
        (await send("POST", `/v2/${PARENT}/nodes/a-0:getGuestAttributes`, '{"queryPath":"job"}')).body,
    ).toMatchObject({
        guestAttributes: [{ queryValue: { items: [{ value: "done" }] } }],
    });
});

test("configure and advance steer the clock and the replies, and are not recorded", async () => {
    await control("configure", { autoGrant: true, timings: { provisioningMs: "Infinity" } });
    await control("configure", { behaviour: { nodeShowsLabels: false } });
    await control("advance", { ms: 3_600_000 });
    expect((await read("transitions")).at(-1).state).toBe("PROVISIONING");
    expect((await read("nodes"))[0]).not.toHaveProperty("labels");
    expect((await read("nodes?whole=true"))[0].labels).toEqual({ team: "ml" });
    await control("configure", { timings: { provisioningMs: null } });
    expect(await read("queuedResources")).toMatchObject([{ state: { state: "ACTIVE" } }]);
    expect(await read("calls")).toMatchObject([{ method: "CreateQueuedResource" }]);
    expect(await read("submissions")).toMatchObject([{ name: `${PARENT}/queuedResources/a` }]);
});

test("a fault strikes the API and no control, until it is removed", async () => {
    const fault = await control("inject", { times: "Infinity", error: "rateLimited" });
    expect([await listStatus(), await listStatus(), await read("nodes")]).toEqual([429, 429, []]);
    await control("removeFault", fault);
    expect(await listStatus()).toBe(200);
});

test.each([
    ["POST", "grant", '{"id":"b"}', 404, 'no queued resource "b"'],
    ["POST", "preempt", '{"id":"a"}', 409, "it is WAITING_FOR_RESOURCES"],
    ["POST", "grant", "", 400, "id: "],
    ["POST", "grant", "id=a", 400, "not JSON"],
    ["POST", "grant?id=a", "", 400, "JSON body"],
    ["POST", "grant", '{"id":"a","slice":1}', 400, '"slice"'],
    ["POST", "fail", '{"id":"a","error":"stockout"}', 400, "stockOut"],
    ["POST", "fail", '{"id":"a","error":{"code":429,"message":"x"}}', 400, "gRPC"],
    ["POST", "advance", '{"ms":-1}', 400, "ms: "],
    ["POST", "advance", '{"ms":9e15}', 400, "ms: "],
    ["POST", "configure", '{"autoGrant":"false"}', 400, "autoGrant: "],
    ["POST", "configure", '{"barredZones":"us-east5-b"}', 400, "barredZones: "],
    ["POST", "configure", '{"now":5}', 400, '"now"'],
    ["POST", "configure", '{"behaviour":{"echoLabel":true}}', 400, '"echoLabel"'],
    ["POST", "configure", '{"behaviour":{"echoCreateTime":"no"}}', 400, "granted"],
    ["POST", "inject", '{"method":"Create"}', 400, 'no method "Create"'],
    ["POST", "removeFault", '{"faultId":7}', 404, "no fault 7"],
    ["POST", "constructor", "", 404, "grant, provision"],
    ["GET", "grant", undefined, 405, "Use POST"],
    ["GET", "nodes?whole=yes", undefined, 400, "whole: "],
])("%s %s with %s answers %d, and changes nothing", async (method, path, text, status, says) => {
    expect(await send(method, `/emulator/${path}`, text)).toEqual({
        status,
        body: { error: { code: status, message: expect.stringContaining(says) } },
    });
    expect([await listStatus(), emulator.queuedResources()[0].state.state]).toEqual([200, "WAITING_FOR_RESOURCES"]);
});
