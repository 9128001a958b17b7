import { errors } from "../../src/emulator/errors";
import { HOUR, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const program = { train: tpu({ queuedResourceId: "q" }) };
const CREATE = "CreateQueuedResource";

describe("a refusal", () => {
    const kinds = [
        { kind: "quota", error: errors.regionQuota("us-east5", 16), advice: "out of quota" },
        { kind: "address quota", error: errors.addressQuota(), advice: "out of quota" },
        { kind: "a stock-out", error: errors.stockOut(), advice: "no capacity" },
        {
            kind: "a stock-out that blames reservations",
            error: { code: 8, message: "Insufficient reserved capacity. [EID: 0xab]" },
            advice: "no capacity",
        },
        { kind: "a reservation", error: errors.reservation(), advice: "The reservation cannot hold" },
        { kind: "permission", error: errors.queueBarred(), advice: "roles/tpu.admin" },
        {
            kind: "a bad request",
            error: errors.badRequest("networkConfig and networkConfigs are both set"),
            advice: "Correct the arguments",
        },
    ];

    test.each(kinds.flatMap((row) => ["rpc", "operation", "failedData"].map((via) => ({ ...row, via }))))(
        "for $kind, in the $via, is shown whole with its own advice and not retried",
        async ({ error, advice, via }) => {
            const stack = new Stack();
            stack.emulator.inject({ method: CREATE, via, error, times: Infinity });

            const run = await stack.up(program);

            expect(run.error).toMatch(new RegExp(`code ${error.code} \\(\\w+\\): `));
            expect(run.error).toContain(`${error.message}\n`);
            expect([...new Set(kinds.map((other) => other.advice))].filter((text) => run.error.includes(text))).toEqual(
                [advice],
            );
            expect(stack.count(CREATE)).toBe(1);
            expect(stack.outputs()?.state).toBe(via === "failedData" ? "FAILED" : undefined);
        },
    );

    test("that leaves a request behind a failed operation puts it in the state", async () => {
        const stack = new Stack({ behaviour: { failedCreateLeavesRequest: true } });
        stack.emulator.inject({ method: CREATE, via: "operation", error: errors.stockOut() });

        await stack.up(program);

        expect(stack.outputs().state).toBe("FAILED");
    });

    test("for quota names the dead requests that hold it", async () => {
        const stack = new Stack({ quota: { requestsPerZone: 3 } });
        for (const id of ["failed", "preempted", "busy"]) await stack.createElsewhere(id, { spot: {} });
        jest.advanceTimersByTime(MINUTE);
        stack.emulator.fail("failed");
        stack.emulator.preempt("preempted");
        jest.advanceTimersByTime(MINUTE);

        expect((await stack.up(program)).error).toMatch(/hold quota until they are deleted: failed, preempted\.$/);
    });
});

test("with room for one request, ten failures and preemptions leave no quota held", async () => {
    const stack = new Stack({ quota: { requestsPerZone: 1 } });

    for (let round = 0; round < 10; round++) {
        expect((await stack.up({ train: tpu() })).error).toBe("");
        stack.emulator[round % 2 ? "fail" : "preempt"](stack.outputs().name);
    }
    await stack.destroy();

    expect([stack.emulator.submissions().length, stack.states()]).toEqual([10, []]);
});

describe("a transient error", () => {
    const methods = [CREATE, "GetQueuedResource", "GetNode", "UpdateNode", "GetOperation", "DeleteQueuedResource"];
    const faults = [
        errors.unavailable(),
        errors.internal(),
        errors.rateLimit(),
        { code: 8, message: "Quota exceeded for reads per minute" },
    ];

    test.each(methods.flatMap((method) => faults.map((error) => ({ method, error }))))(
        "of $method ($error.message) changes nothing",
        async ({ method, error }) => {
            const stack = new Stack();
            stack.emulator.inject({ method, error, times: 4 });

            const runs = [
                await stack.up(program),
                await stack.up({ train: tpu({ queuedResourceId: "q", node: { ...NODE, tags: ["a"] } }) }),
            ];
            expect(stack.emulator.nodes()).toMatchObject([{ tags: ["a"] }]);
            runs.push(await stack.destroy());

            expect([runs.map((run) => run.error), stack.emulator.submissions().length, stack.states()]).toEqual([
                ["", "", ""],
                1,
                [],
            ]);
            expect(stack.count(method)).toBeGreaterThan(4);
        },
    );

    test("is retried after growing, uneven pauses", async () => {
        const stack = new Stack();
        await stack.up(program);
        const before = stack.emulator.calls().length;
        stack.emulator.inject({ times: Infinity });
        jest.spyOn(Math, "random").mockReturnValue(0.5);

        await stack.up(program).finally(() => jest.restoreAllMocks());

        const times = stack.emulator
            .calls()
            .slice(before)
            .map(({ timeMs }) => timeMs);
        expect(times.slice(1).map((time, index) => time - times[index])).toEqual([
            500, 1000, 2000, 4000, 8000, 15_000, 15_000,
        ]);
    });

    test("of the submission is outlasted for ten minutes, but not for ever", async () => {
        const stack = new Stack();
        const end = stack.emulator.inject({ method: CREATE, error: errors.rateLimit(), times: Infinity });

        const run = await stack.up(program);
        expect(run.error).toContain("rate limit");
        expect(run.tookMs).toBeLessThan(HOUR);

        expect((await stack.up(program, { during: [[10 * MINUTE, end]] })).error).toBe("");
    });
});

test.each([
    { requestIdTtlMs: HOUR, echoLabels: true },
    { requestIdTtlMs: 0, echoLabels: true },
    { requestIdTtlMs: 0, echoLabels: false },
])("a lost reply makes one request, and it is in the state (%j)", async (behaviour) => {
    const stack = new Stack({ behaviour });
    stack.emulator.inject({ method: CREATE, applied: true, error: { code: 4, message: "Deadline exceeded" } });

    const run = await stack.up(program);

    expect([run.error, stack.emulator.submissions().length, stack.outputs().state]).toEqual(["", 1, "ACTIVE"]);
});

test("ALREADY_EXISTS for our own create is no failure", async () => {
    const stack = new Stack();
    stack.emulator.inject({ method: CREATE, applied: true, error: errors.alreadyExists("q") });

    expect((await stack.up(program)).error).toBe("");
});

describe("a failed read never counts as gone", () => {
    test.each(
        ["GetQueuedResource", "GetNode"].flatMap((method) =>
            [errors.unavailable(), errors.permission()].map((error) => ({ method, error })),
        ),
    )("$method failing with $error.code stops up, refresh and destroy", async ({ method, error }) => {
        const stack = new Stack();
        await stack.up({ train: tpu({}, { customTimeouts: { delete: "5m" } }) });
        stack.emulator.inject({ method, error, times: Infinity });

        const runs = [
            await stack.up({ train: tpu({}, { customTimeouts: { delete: "5m" } }) }),
            await stack.refresh(),
            await stack.destroy(),
        ];

        expect(runs.map(({ ok }) => ok)).toEqual([false, false, false]);
        expect([stack.states(), stack.outputs().state]).toEqual([["ACTIVE"], "ACTIVE"]);
    });

    test("a zone that drops out of lists does not end a wait", async () => {
        const stack = new Stack({ timings: { queuedMs: 5 * MINUTE } });
        const during = [
            [MINUTE, () => stack.emulator.configure({ unreachableZones: ["us-east5-b"] })],
            [10 * MINUTE, () => stack.emulator.configure({ unreachableZones: [] })],
        ];

        expect((await stack.up(program, { during })).error).toBe("");
    });

    test("a permission lost during the wait fails it, and the request stays in the state", async () => {
        const stack = new Stack({ autoGrant: false });

        const run = await stack.up(program, {
            during: [[MINUTE, () => stack.emulator.inject({ error: errors.permission(), times: Infinity })]],
        });

        expect(run.error).toContain("The request keeps its place");
        expect(stack.outputs().state).toBe("WAITING_FOR_RESOURCES");
    });
});

describe("delete", () => {
    const queued = async (options, deleteLimit?) => {
        const stack = new Stack({ autoGrant: false, ...options });
        await stack.up({
            train: tpu({ queuedResourceId: "q", waitFor: "accepted" }, { customTimeouts: { delete: deleteLimit } }),
        });
        return stack;
    };

    test.each([true, false])("waits out PROVISIONING (force works there: %s)", async (forceWhileProvisioning) => {
        const stack = await queued({ timings: { provisioningMs: 20 * MINUTE }, behaviour: { forceWhileProvisioning } });
        stack.emulator.provision("q");

        const run = await stack.destroy();

        expect([run.error, stack.states(), run.tookMs > 20 * MINUTE]).toEqual(["", [], !forceWhileProvisioning]);
    });

    test("asks nothing while SUSPENDING", async () => {
        const stack = await queued({ timings: { suspendingMs: 10 * MINUTE } });
        stack.emulator.grant("q");
        stack.emulator.preempt("q");

        await stack.destroy();

        expect([stack.count("DeleteQueuedResource"), stack.states()]).toEqual([1, []]);
    });

    test("asks again when it stalls", async () => {
        const stack = await queued({});
        stack.emulator.stallDelete("q", 2);

        await stack.destroy();

        expect([stack.count("DeleteQueuedResource"), stack.states()]).toEqual([3, []]);
    });

    test("fails at its limit with the request named and kept in the state", async () => {
        const stack = await queued({ timings: { deletingMs: Infinity } }, "7m");

        const run = await stack.destroy();

        expect([run.tookMs, stack.outputs().queuedResourceId]).toEqual([7 * MINUTE, "q"]);
        expect(run.error).toContain('"q" in us-east5-b is not gone yet: it was last seen DELETING');
    });

    test.each(["rpc", "operation"])("fails at once on a denial in the %s", async (via) => {
        const stack = await queued({});
        stack.emulator.inject({ method: "DeleteQueuedResource", via, error: errors.permission("tpu.nodes.delete") });

        const run = await stack.destroy();

        expect(run.error).toContain('Could not delete queued resource "q" in us-east5-b: code 7');
        expect(run.tookMs).toBeLessThan(10 * SECOND);
    });

    test.each([14, 4, 8].flatMap((code) => [1, 2, 3, 4, 16].map((slices) => ({ code, slices }))))(
        "of $slices slices, which stalls once, ends while every third call fails with code $code",
        async ({ code, slices }) => {
            const stack = new Stack();
            const multiNodeParams = slices > 1 ? { nodeCount: slices } : undefined;
            await stack.up({ train: tpu({ queuedResourceId: "q", multiNodeParams }) });
            stack.emulator.stallDelete("q", 1);
            let calls = 0;
            const error = code === 8 ? errors.rateLimit() : { code, message: "Try again." };
            stack.onCall = () => ++calls % 3 === 0 && stack.emulator.inject({ error, times: 1 });

            const run = await stack.destroy();

            expect([run.error, stack.states(), run.tookMs < 30 * MINUTE]).toEqual(["", [], true]);
        },
    );

    test("does not take a 404 of the call for the request's end", async () => {
        const stack = await queued({});
        stack.emulator.inject({ method: "DeleteQueuedResource", error: errors.notFound("q") });

        await stack.destroy();

        expect(stack.states()).toEqual([]);
    });
});

test.each(["rpc", "operation", "failedData"])(
    "metadata that Google quotes in the %s is masked, whole, escaped or by the line",
    async (via) => {
        const script = '#!/bin/sh\nlogin "marker-one"\nexport KEY=marker-two';
        const stack = new Stack();
        const message = `Bad: ${script} / ${JSON.stringify(script)} / export KEY=marker-two / marker-three`;
        stack.emulator.inject({ method: CREATE, via, error: { code: 3, message } });
        const node = { ...NODE, metadata: { "startup-script": script }, description: "marker-three" };

        const run = await stack.up({ train: tpu({ node }, { secretPaths: [["node", "description"]] }) });

        expect(run.error).toContain('Bad: [secret] / "[secret]" / [secret] / [secret]');
        expect(JSON.stringify([run.logs, run.errors, { ...stack.outputs(), node: undefined }])).not.toContain("marker");
    },
);
