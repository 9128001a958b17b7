import { createEmulator, errors } from "../../src/emulator";
import { body, PARENT, refusal, setUp, slices } from "./fixture";

const HOUR_MS = 3_600_000;
const QUEUED = ["CREATING 0", "WAITING_FOR_RESOURCES 20"];

test.each([
    { when: "nothing holds it back", terms: {}, want: ["PROVISIONING 150", "ACTIVE 300"] },
    {
        when: "it is valid after a minute",
        terms: { queueingPolicy: { validAfterDuration: "60s" } },
        want: ["PROVISIONING 60000", "ACTIVE 60150"],
    },
    {
        when: "its interval starts in a minute",
        terms: { queueingPolicy: { validInterval: { startTime: "2031-03-01T13:01:00+01:00" } } },
        want: ["PROVISIONING 60000", "ACTIVE 60150"],
    },
    { when: "it expires first", terms: { queueingPolicy: { validUntilDuration: "0.1s" } }, want: ["FAILED 100"] },
    {
        when: "it expires only after it has left the queue",
        terms: { queueingPolicy: { validUntilDuration: "0.2s" } },
        want: ["PROVISIONING 150", "ACTIVE 300"],
    },
    {
        when: "its flex-start run ends",
        terms: { provisioningModel: "FLEX_START", runDuration: { maxRunDuration: "600s" } },
        want: ["PROVISIONING 150", "ACTIVE 300", "SUSPENDING 600300", "SUSPENDED 600350"],
    },
    {
        when: "its termination time comes",
        terms: { runDuration: { terminationTime: "2031-03-01T12:00:05Z" } },
        want: ["PROVISIONING 150", "ACTIVE 300", "SUSPENDING 5000", "SUSPENDED 5050"],
    },
])("a request moves at the exact times when $when", async ({ terms, want }) => {
    const { emulator, create, history } = setUp();
    await create("a", terms);
    emulator.advance(HOUR_MS);
    expect(history()).toEqual([...QUEUED, ...want]);
});

test("the steps of several requests run in order of time", async () => {
    const { emulator, create } = setUp({ timings: { creatingMs: 0, queuedMs: 0, provisioningMs: 0 } });
    await create("late", { queueingPolicy: { validAfterDuration: "9s" } });
    await create("early", { queueingPolicy: { validAfterDuration: "3s" } });
    emulator.advance(HOUR_MS);
    const granted = emulator.transitions().filter(({ state }) => state === "ACTIVE");
    expect(granted.map(({ name }) => name.split("/").pop())).toEqual(["early", "late"]);
});

test("the create operation is done on acceptance, and has the real metadata type", async () => {
    const { emulator, create, poll } = setUp({ autoGrant: false });
    const started = await create();
    expect(await poll(started)).toMatchObject({ done: false });
    emulator.advance(HOUR_MS);
    expect(await poll(started)).toMatchObject({
        done: true,
        metadata: { "@type": "type.googleapis.com/google.cloud.common.OperationMetadata", verb: "create" },
        response: { state: { state: "WAITING_FOR_RESOURCES" } },
    });
});

test("a held state moves on when its timing changes, and not in the past", async () => {
    const { emulator, create, history, nodeStates } = setUp({ timings: { provisioningMs: Infinity } });
    await create();
    emulator.advance(9000);
    expect(nodeStates()).toEqual(["CREATING"]);
    emulator.configure({ timings: { provisioningMs: 10 } });
    expect(history()).toEqual([...QUEUED, "PROVISIONING 150", "ACTIVE 9000"]);
});

test("fake timers installed after the start move the clock", async () => {
    const emulator = createEmulator();
    jest.useFakeTimers();
    try {
        await emulator.request({ method: "POST", path: `/v2/${PARENT}/queuedResources`, body: body() });
        expect(jest.getTimerCount()).toBe(0);
        jest.advanceTimersByTime(300);
        expect(emulator.queuedResources()[0].state.state).toBe("ACTIVE");
    } finally {
        jest.useRealTimers();
    }
});

test("a name used again on a stopped clock has another createTime", async () => {
    const { emulator, create } = setUp();
    await create();
    const [first] = emulator.queuedResources();
    emulator.vanish("a");
    await create();
    expect([first.createTime, emulator.queuedResources()[0].createTime]).toEqual([
        "2031-03-01T12:00:00.000417293Z",
        "2031-03-01T12:00:00.001417293Z",
    ]);
});

test("an expired request has the configured code", async () => {
    const { emulator, create } = setUp({ autoGrant: false, behaviour: { expiredCode: 9 } });
    await create("a", { queueingPolicy: { validUntilTime: "2031-03-01T12:30:00Z" } });
    emulator.advance(HOUR_MS);
    expect(emulator.queuedResources()[0].state).toMatchObject({ state: "FAILED", failedData: { error: { code: 9 } } });
});

test("a failure while provisioning gives its reason only after SUSPENDING", async () => {
    const { emulator, create } = setUp();
    await create();
    emulator.provision("a");
    emulator.fail("a", { code: 13, message: "taken back" });
    expect(emulator.queuedResources()[0].state).toEqual({
        state: "SUSPENDING",
        suspendingData: {},
        stateInitiator: "SERVICE",
    });
    emulator.advance(50);
    expect(emulator.queuedResources()[0].state.failedData).toEqual({ error: { code: 13, message: "taken back" } });
    expect(emulator.nodes()).toEqual([]);
});

test("a FAILED multislice can keep running slices", async () => {
    const { emulator, createActive, states, nodeStates } = setUp();
    await createActive({ spec: slices(2) });
    emulator.fail("a", errors.internal(), { keepSlices: true });
    emulator.advance(HOUR_MS);
    expect([states(), nodeStates()]).toEqual([["FAILED"], ["READY", "READY"]]);
});

test("a preempted request is suspended for good", async () => {
    const { emulator, createActive, states, nodeStates } = setUp();
    await createActive();
    emulator.preempt("a");
    expect([states(), nodeStates()]).toEqual([["SUSPENDING"], ["PREEMPTED"]]);
    emulator.advance(HOUR_MS);
    expect([states(), nodeStates()]).toEqual([["SUSPENDED"], []]);
    expect(() => emulator.grant("a")).toThrow('Cannot grant queued resource "a": it is SUSPENDED.');
});

test("a preempted slice is swapped while the request stays ACTIVE", async () => {
    const { emulator, createActive, states, nodeStates } = setUp();
    await createActive({ spec: slices(2) });
    const [kept, lost] = emulator.nodes();
    emulator.preempt("a", { slice: 1 });
    expect(nodeStates()).toEqual(["READY", "PREEMPTED"]);
    emulator.advance(200);
    expect(states()).toEqual(["ACTIVE"]);
    expect(emulator.nodes()).toMatchObject([kept, { name: lost.name, state: "READY" }]);
    expect(emulator.nodes()[1].id).not.toBe(lost.id);
    expect(emulator.nodes()[1].networkEndpoints).not.toEqual(lost.networkEndpoints);
});

describe("delete", () => {
    test.each([
        { state: "WAITING_FOR_RESOURCES", force: "false", want: "gone" },
        { state: "ACCEPTED", force: "false", want: "gone" },
        { state: "FAILED", force: "false", want: "gone" },
        { state: "SUSPENDED", force: "false", want: "gone" },
        { state: "ACTIVE", force: "True", want: "gone" },
        { state: "ACTIVE", force: "false", want: "refused" },
        { state: "CREATING", force: "true", want: "refused" },
        { state: "PROVISIONING", force: "true", want: "refused" },
        { state: "PROVISIONING", force: "true", forceWhileProvisioning: true, want: "gone" },
        { state: "SUSPENDING", force: "true", want: "refused" },
    ])("in $state with force=$force: $want", async ({ state, force, forceWhileProvisioning, want }) => {
        const { emulator, create, call, poll } = setUp({ behaviour: { forceWhileProvisioning } });
        await create();
        emulator.setState("a", state);
        const started = await call("DELETE", "queuedResources/a", { force });
        expect(started).toMatchObject({ status: 200, body: { done: false } });
        emulator.advance(HOUR_MS);
        const refused = { code: 9, message: expect.stringContaining(`not supported when state is ${state} `) };
        expect([(await poll(started)).error, emulator.queuedResources().length]).toEqual(
            want === "gone" ? [undefined, 0] : [refused, 1],
        );
    });

    test.each([
        { showDeleting: true, want: ["SUSPENDING 0", "DELETING 50", "GONE 100"] },
        { showDeleting: false, want: ["SUSPENDING 0", "GONE 100"] },
    ])("with force removes the nodes first (showDeleting: $showDeleting)", async ({ showDeleting, want }) => {
        const { emulator, createActive, call, history } = setUp({ behaviour: { showDeleting } });
        await createActive();
        await call("DELETE", "queuedResources/a", { force: "true" });
        emulator.advance(50);
        expect(emulator.nodes()).toEqual([]);
        emulator.advance(50);
        expect(history().slice(4)).toEqual(want);
        expect(await call("DELETE", "queuedResources/a")).toMatchObject(refusal(404, "was not found"));
    });

    test("that stalls has to be repeated", async () => {
        const { emulator, create, call, states } = setUp();
        await create();
        emulator.fail("a");
        emulator.stallDelete("a", 1);
        for (const want of [["FAILED"], []]) {
            await call("DELETE", "queuedResources/a");
            emulator.advance(HOUR_MS);
            expect(states()).toEqual(want);
        }
    });
});

test.each([
    { quota: { requestsPerZone: 1 }, want: "'QueuedResourcePerProjectPerZone' exhausted. Limit 1 in zone us-east5-b" },
    { quota: { chipsPerZone: 15 }, want: "'TPUV6EPreemptiblePerProjectPerZoneForTPUAPI' exhausted. Limit 15" },
])("a dead request holds $quota until it is deleted", async ({ quota, want }) => {
    const { emulator, create, createIn, call } = setUp({ quota });
    await create("dead");
    emulator.fail("dead");
    expect(await create("next", { spot: {} })).toMatchObject(refusal(429, want));
    expect(await createIn("projects/lab/locations/us-east5-a", "elsewhere")).toMatchObject({ status: 200 });
    await call("DELETE", "queuedResources/dead");
    emulator.advance(50);
    expect(await create("next")).toMatchObject({ status: 200 });
});

test("controls ask for the full name when an id is in two zones", async () => {
    const { emulator, create, createIn, states } = setUp();
    await create();
    await createIn("projects/lab/locations/us-east5-a", "a");
    expect(() => emulator.grant("a")).toThrow("Give the full name");
    expect(() => emulator.grant("b")).toThrow('no queued resource "b"');
    emulator.grant(`${PARENT}/queuedResources/a`);
    expect(states()).toEqual(["ACTIVE", "CREATING"]);
});

test.each([
    { options: { timings: { queueMs: 1 } }, want: 'no option "timings.queueMs"' },
    { options: { timings: { queuedMs: NaN } }, want: '"timings.queuedMs" must be a number' },
    { options: { autogrant: false }, want: 'no option "autogrant"' },
])("a bad option is refused: $want", ({ options, want }) => {
    expect(() => createEmulator(options as object)).toThrow(want);
});
