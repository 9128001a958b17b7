import { errors, Fault } from "../../src/emulator";
import { PARENT, setUp, START_MS } from "./fixture";

const method = "CreateQueuedResource";

test.each<{ fault: Fault; leaves?: boolean; want: [number, number | undefined, string[]] }>([
    { fault: {}, want: [429, undefined, []] },
    { fault: { applied: true }, want: [429, undefined, ["ACTIVE"]] },
    { fault: { via: "operation" }, want: [200, 8, []] },
    { fault: { via: "operation" }, leaves: true, want: [200, 8, ["FAILED"]] },
    { fault: { via: "operation", applied: true }, want: [200, 8, ["ACTIVE"]] },
    { fault: { via: "failedData" }, want: [200, undefined, ["FAILED"]] },
    { fault: { match: "us-east5-b/queuedResources/a" }, want: [429, undefined, []] },
    { fault: { match: "us-east5-a" }, want: [200, undefined, ["ACTIVE"]] },
    { fault: { method: ["GetNode", "ListNodes"] }, want: [200, undefined, ["ACTIVE"]] },
])("a stock-out with $fault gives status, operation code and states $want", async ({ fault, leaves, want }) => {
    const { emulator, create, poll, states } = setUp({ behaviour: { failedCreateLeavesRequest: leaves } });
    emulator.inject({ method, error: errors.stockOut(), ...fault });
    const reply = await create();
    emulator.advance(1000);
    const code = reply.status === 200 ? (await poll(reply)).error?.code : undefined;
    expect([reply.status, code, states()]).toEqual(want);
});

test("failedData strikes also when nothing is granted by itself", async () => {
    const { emulator, create } = setUp({ autoGrant: false });
    emulator.inject({ via: "failedData", error: errors.addressQuota() });
    await create();
    emulator.advance(1000);
    expect(emulator.queuedResources()[0].state.failedData?.error.message).toContain("IN_USE_ADDRESSES");
});

test("a fault ends after its times, or when removed", async () => {
    const { emulator, call } = setUp();
    const status = async () => (await call("GET", "nodes")).status;
    emulator.inject({ times: 2 });
    const remove = emulator.inject({ times: Infinity, error: errors.permission() });
    expect([await status(), await status(), await status(), await status()]).toEqual([503, 503, 403, 403]);
    remove();
    expect(await status()).toBe(200);
});

test.each([
    { applied: false, meanwhile: [] },
    { applied: true, meanwhile: ["CREATING"] },
])("a hung create (applied: $applied) answers once released", async ({ applied, meanwhile }) => {
    const { emulator, create, states } = setUp();
    const release = emulator.inject({ method, hang: true, applied });
    const reply = create();
    expect(await Promise.race([reply, new Promise((resolve) => setImmediate(resolve, "hung"))])).toBe("hung");
    expect(states()).toEqual(meanwhile);
    release();
    expect([(await reply).status, states()]).toEqual([200, ["CREATING"]]);
});

test("a mistyped method is refused, as it would never strike", () => {
    expect(() => setUp().emulator.inject({ method: "createQueuedResource" })).toThrow("has no method");
});

test("an error has Google's shape", async () => {
    const { emulator, get } = setUp();
    emulator.inject({ error: errors.quota("us-east5-b", 4, "Q") });
    expect(await get("nodes")).toMatchObject({
        error: {
            code: 429,
            status: "RESOURCE_EXHAUSTED",
            message: "Quota 'Q' exhausted. Limit 4 in zone us-east5-b",
            details: [{ "@type": "type.googleapis.com/google.rpc.QuotaFailure" }],
        },
    });
});

test.each([
    {
        recordCalls: true,
        want: [{ method: "GetNode", name: `${PARENT}/nodes/x`, transport: "rest", timeMs: START_MS }],
    },
    { recordCalls: false, want: [] },
])("a failed call with recordCalls: $recordCalls", async ({ recordCalls, want }) => {
    const { emulator, call } = setUp({ recordCalls });
    await call("GET", "nodes/x");
    expect(emulator.calls()).toEqual(want);
});
