import { errors } from "../../src/emulator/errors";
import { DAY, HOUR, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const q = (args = {}, options = {}) => ({ train: tpu({ queuedResourceId: "q", ...args }, options) });
const limit = (create) => ({ customTimeouts: { create } });
const queue = (options = {}) => new Stack({ autoGrant: false, ...options });

describe("a wait ends well", () => {
    test.each([
        ["v2-8", 1],
        ["v3-32", 4],
        ["v5p-64", 8],
        ["v5litepod-8", 1],
        ["v6e-16", 4],
        ["v6e-256", 64],
    ])("only when all workers of a %s are listed: %i", async (acceleratorType, workers) => {
        const stack = new Stack({ behaviour: { endpointsLagMs: 30 * SECOND } });

        await stack.up(q({ node: { ...NODE, acceleratorType } }));

        expect(new Set(stack.outputs().workers.map(({ internalIp }) => internalIp)).size).toBe(workers);
    });

    test("with slices in their order, and each one's addresses", async () => {
        const stack = new Stack({ pageSize: 5 });

        await stack.up(
            q({ multiNodeParams: { nodeCount: 11 }, node: { ...NODE, networkConfig: { enableExternalIps: true } } }),
        );

        const { nodes, workers } = stack.outputs();
        expect(nodes.map(({ nodeId }) => nodeId).join()).toBe("q-0,q-1,q-2,q-3,q-4,q-5,q-6,q-7,q-8,q-9,q-10");
        const [{ ipAddress, accessConfig }] = stack.emulator
            .nodes()
            .find(({ name }) => name.endsWith("q-10")).networkEndpoints;
        expect(workers.at(-1)).toEqual({ nodeId: "q-10", internalIp: ipAddress, externalIp: accessConfig.externalIp });
        // Once when it is PROVISIONING and once when it is ACTIVE. The polls between use lists.
        expect(stack.count("GetNode")).toBe(22);
    });

    test("after a state that it does not know, which it reports", async () => {
        const stack = queue();
        const during = [
            [MINUTE, () => stack.emulator.setState("q", "HIBERNATING")],
            [2 * MINUTE, () => (stack.emulator.setState("q", "WAITING_FOR_RESOURCES"), stack.emulator.grant("q"))],
        ];

        const run = await stack.up(q(), { during });

        expect(run.error).toBe("");
        expect(run.said("status").join()).toContain("HIBERNATING, which this version of pulumi-tpu does not know");
    });

    test("at hour 60 of a three-day window, through a ten-minute outage", async () => {
        const stack = queue({ recordCalls: false });
        let endOutage;
        const during = [
            [30 * HOUR, () => (endOutage = stack.emulator.inject({ times: Infinity }))],
            [30 * HOUR + 10 * MINUTE, () => endOutage()],
            [60 * HOUR, () => stack.emulator.grant("q")],
        ];

        const run = await stack.up(q({ queueingPolicy: { validUntilDuration: "3d" } }), { during });

        expect([run.error, stack.outputs().state, stack.emulator.submissions().length]).toEqual(["", "ACTIVE", 1]);
    }, 120_000);

    test("after more than a day, when no limit is set", async () => {
        const stack = queue({ recordCalls: false });

        const run = await stack.up(q({ onTimeout: "cancel" }), {
            during: [[DAY + HOUR, () => stack.emulator.grant("q")]],
        });

        expect([run.error, stack.outputs().state]).toEqual(["", "ACTIVE"]);
    }, 120_000);

    test("when its window opens more than a day ahead", async () => {
        const stack = new Stack({ recordCalls: false });

        const run = await stack.up(q({ queueingPolicy: { validAfterTime: "2030-01-02T02:00:00Z" } }));

        expect([run.error, Math.floor(run.tookMs / HOUR)]).toEqual(["", 26]);
    }, 120_000);

    test("when PROVISIONING starts just before the queue's limit, and takes two hours", async () => {
        const stack = new Stack({
            timings: { queuedMs: 59 * MINUTE + 50 * SECOND, provisioningMs: 2 * HOUR },
            recordCalls: false,
        });

        expect((await stack.up(q({}, limit("1h")))).error).toBe("");
    }, 120_000);

    test('at acceptance with waitFor "accepted", and a refresh brings the addresses', async () => {
        const stack = queue();
        const program = q({ waitFor: "accepted" });

        await stack.up(program);
        expect(stack.outputs()).toMatchObject({ state: "WAITING_FOR_RESOURCES", nodes: [], workers: [] });
        expect((await stack.preview(program)).steps).toEqual({ train: "same" });

        stack.emulator.grant("q");
        await stack.refresh();
        expect(stack.outputs()).toMatchObject({ state: "ACTIVE", workers: [{ nodeId: "q" }] });
    });
});

test("up waits for the addresses of a repaired slice that a refresh has seen without them", async () => {
    const stack = new Stack({ behaviour: { endpointsLagMs: 4 * SECOND } });
    const program = { train: tpu({ multiNodeParams: { nodeCount: 2 } }) };
    await stack.up(program);
    stack.emulator.preempt(stack.outputs().name, { slice: 1 });
    jest.advanceTimersByTime(10 * SECOND);

    await stack.up(program, { refresh: true });

    expect(stack.outputs().workers.map(({ internalIp }) => internalIp)).toEqual(["10.128.0.2", "10.128.0.4"]);
});

describe("a wait that runs out", () => {
    test.each([
        {
            when: "the limit is 10m",
            options: limit("10m"),
            wantMs: 10 * MINUTE,
            wantText: "still WAITING_FOR_RESOURCES after 10m",
        },
    ])(
        "keeps its place when $when, and the next up carries on after a refresh too",
        async ({ options, wantMs, wantText }) => {
            const stack = queue({ recordCalls: false });

            const run = await stack.up(q({}, options));
            expect(run.tookMs).toBe(wantMs);
            expect(run.error).toContain(wantText);
            expect(run.error).toContain("can still be granted, and is billed");

            await stack.refresh();
            const next = await stack.up(q({}, options), { during: [[MINUTE, () => stack.emulator.grant("q")]] });
            expect([
                next.error,
                next.steps.train,
                stack.outputs().workers.length,
                stack.emulator.submissions().length,
            ]).toEqual(["", "update", 1, 1]);
        },
        120_000,
    );

    test("gives the addresses at the next up, if it was granted meanwhile", async () => {
        const stack = queue();
        await stack.up(q({}, limit("1m")));
        stack.emulator.grant("q");

        await stack.up(q({}, limit("1m")));

        expect([stack.outputs().workers.length, stack.emulator.submissions().length]).toEqual([1, 1]);
    });

    test("limits a resumed wait too", async () => {
        const stack = queue();
        await stack.up(q({}, limit("1m")));

        expect((await stack.up(q({}, limit("2m")))).tookMs).toBe(2 * MINUTE);
    });

    test("allows PROVISIONING three hours", async () => {
        const stack = new Stack({ timings: { provisioningMs: Infinity }, recordCalls: false });

        const run = await stack.up(q({}, limit("1m")));

        expect(run.error).toContain("still PROVISIONING after 3h");
    }, 120_000);

    test('cancels with onTimeout "cancel"', async () => {
        const stack = queue();

        const run = await stack.up(q({ onTimeout: "cancel" }, limit("1m")));

        expect(run.error).toContain("The request has been cancelled");
        expect([stack.states(), stack.outputs()]).toEqual([[], undefined]);
    });

    test("never cancels a TPU that has run, while it waits for a slice's repair", async () => {
        const stack = new Stack({ timings: { repairMs: Infinity }, recordCalls: false });
        const program = q({ multiNodeParams: { nodeCount: 2 }, onTimeout: "cancel" });
        await stack.up(program);
        stack.emulator.preempt("q", { slice: 1 });

        expect((await stack.up(program)).error).toContain("without all of its addresses after 3h");
        expect(stack.states()).toEqual(["ACTIVE"]);
    }, 120_000);

    test("keeps its place when asked to stop, whatever onTimeout says", async () => {
        const stack = queue();

        const run = await stack.up(q({ onTimeout: "cancel" }), { during: [[MINUTE, (run) => (run.stopped = true)]] });

        expect(run.error).toContain("The request keeps its place");
        expect([stack.states(), stack.outputs().state]).toEqual([["WAITING_FOR_RESOURCES"], "WAITING_FOR_RESOURCES"]);
    });
});

describe("a wait that fails", () => {
    test("gives Google's code and message, stays in the state, and is replaced by the next up", async () => {
        const stack = new Stack();
        const fail = () => stack.emulator.fail("q", { code: 13, message: "an internal error has occurred [EID: 0x1]" });

        const run = await stack.up(q(), { during: [[8 * SECOND, fail]] });
        expect(run.error).toBe(
            'Queued resource "q" in us-east5-b FAILED with code 13 (INTERNAL): an internal error has occurred [EID: 0x1]\n' +
                "This is a fault on Google's side, and often passes. Try again.\n" +
                "The request stays in the stack: run `pulumi up` to replace it, or take it out of the program and run `pulumi up` to remove it.",
        );
        expect(stack.outputs()).toMatchObject({ state: "FAILED", error: { code: 13 } });

        expect((await stack.up(q())).steps.train).toBe("replace");
        expect(stack.states()).toEqual(["ACTIVE"]);
    });

    test("at the end of its window gives the service's reason, not a timeout", async () => {
        const run = await queue().up(q({ queueingPolicy: { validUntilDuration: "10m" } }));

        expect(run.error).toContain("FAILED with code 4");
        expect(run.error).toContain("The request's `queueingPolicy` ran out");
    });

    test.each([true, false])(
        "at the next poll when someone deletes the request (DELETING shows: %s)",
        async (showDeleting) => {
            const stack = queue({ behaviour: { showDeleting }, timings: { deletingMs: MINUTE } });
            const remove = () =>
                stack.emulator.request({ method: "DELETE", path: `/v2/${stack.emulator.queuedResources()[0].name}` });

            const run = await stack.up(q(), { during: [[10 * MINUTE, remove]] });

            expect(run.error).toContain("was deleted by someone else");
            expect(run.tookMs).toBeLessThan(12 * MINUTE);
        },
    );

    test("says that slices of a FAILED multislice still run", async () => {
        const stack = new Stack({ timings: { provisioningMs: MINUTE } });
        const fail = () => stack.emulator.fail("q", errors.internal(), { keepSlices: true });

        const run = await stack.up(q({ multiNodeParams: { nodeCount: 2 } }), { during: [[30 * SECOND, fail]] });

        expect(run.error).toContain("2 of its slices still run, and are billed.");
    });
});

describe("polling", () => {
    const readsInAnHour = async (count) => {
        const stack = queue();
        const program = Object.fromEntries(
            Array.from({ length: count }, (_, index) => [`t${index}`, tpu({}, limit("61m"))]),
        );
        const { startMs } = await stack.up(program);
        return stack.emulator
            .calls()
            .filter(({ timeMs }) => timeMs > startMs + MINUTE && timeMs < startMs + 61 * MINUTE).length;
    };

    test("is slow in the queue, and shared in a zone", async () => {
        const one = await readsInAnHour(1);

        expect(one).toBeLessThanOrEqual(151);
        expect(await readsInAnHour(20)).toBeLessThanOrEqual(one + 1);
    });

    test("reports each change, and the time waited less and less often", async () => {
        const run = await new Stack({ timings: { queuedMs: 40 * MINUTE, provisioningMs: MINUTE } }).up(q());

        expect(run.said("status").map((text) => text.replace(/ \d+s\)/, ")"))).toEqual([
            "CREATING (waited)",
            ...["", "", "", " 1m", " 3m", " 6m", " 12m", " 22m", " 32m"].map(
                (time) => `WAITING_FOR_RESOURCES (waited${time})`,
            ),
            "PROVISIONING (waited 40m)",
            "ACTIVE (waited 41m)",
        ]);
    });
});
