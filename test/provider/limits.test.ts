// What a step may cost, in time, calls and bytes.
import { randomUUID } from "node:crypto";
import { errors } from "../../src/emulator/errors";
import { HOUR, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const q = (args = {}, options = {}) => ({ train: tpu({ queuedResourceId: "q", ...args }, options) });
const node = (more) => ({ node: { ...NODE, ...more } });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe("a write that keeps failing", () => {
    const refusal = { code: 9, message: "The queued resource has a lien on it." };

    test.each(
        ["rpc", "operation"].flatMap((via) => [
            { via, error: refusal },
            { via, error: errors.deleteRefused("ACTIVE") },
        ]),
    )("a delete refused in the $via shows Google's reason within minutes: $error.message", async ({ via, error }) => {
        const stack = new Stack();
        await stack.up(q());
        stack.emulator.inject({ method: "DeleteQueuedResource", via, error, times: Infinity });

        const run = await stack.destroy();

        expect([run.error, run.said("status").join()]).toEqual(Array(2).fill(expect.stringContaining(error.message)));
        expect(run.tookMs).toBeLessThan(5 * MINUTE);
    });

    test.each(["rpc", "operation"])("a patch that fails with code 13 in the %s is tried a few times", async (via) => {
        const stack = new Stack();
        await stack.up(q());
        stack.emulator.inject({ method: "UpdateNode", via, error: errors.internal(), times: Infinity });

        const run = await stack.up(q(node({ tags: ["a"] })));

        expect([run.error, stack.count("UpdateNode")]).toEqual([
            expect.stringContaining("an internal error has occurred"),
            5,
        ]);
    });
});

test("the advice for one failed TPU is not to destroy the stack", async () => {
    const stack = new Stack();
    stack.emulator.inject({
        method: "CreateQueuedResource",
        match: "/q",
        via: "failedData",
        error: errors.updateRefused("PREEMPTED"),
    });

    const { error } = await stack.up(q());

    expect(error).toContain("take it out of the program");
    expect(error).not.toMatch(/pulumi destroy|Correct the arguments/);
});

describe("a service that never answers", () => {
    const TEN = { customTimeouts: { create: "10s", delete: "10s" } };
    const methods = [undefined, "CreateQueuedResource", "GetQueuedResource", "GetNode", "ListAcceleratorTypes"];

    test.each(methods)("to %s holds a create for little more than its limit", async (method) => {
        const stack = new Stack({ timings: { queuedMs: 0, provisioningMs: 0 } });
        stack.emulator.inject({ method, hang: true, times: Infinity });

        expect((await stack.up(q({}, TEN))).tookMs).toBeLessThanOrEqual(15 * SECOND);
    });

    test.each([undefined, "DeleteQueuedResource"])(
        "to %s holds a delete for little more than its limit",
        async (method) => {
            const stack = new Stack();
            await stack.up(q({}, TEN));
            stack.emulator.inject({ method, hang: true, times: Infinity });

            const run = await stack.destroy();

            expect([run.error, run.tookMs <= 15 * SECOND]).toEqual([expect.stringContaining("is not gone yet"), true]);
        },
    );

    test("holds nothing past a stop, and a create that may have arrived is in the state", async () => {
        const stack = new Stack({ autoGrant: false });
        stack.emulator.inject({ method: "CreateQueuedResource", hang: true, applied: true });

        const run = await stack.up(q(), { during: [[5 * SECOND, (run) => (run.stopped = true)]] });

        expect([run.tookMs, stack.outputs().queuedResourceId]).toEqual([5 * SECOND, "q"]);
        expect([(await stack.destroy()).error, stack.states()]).toEqual(["", []]);
    });
});

describe("the calls", () => {
    const since = (stack, ms) => stack.emulator.calls().filter(({ timeMs }) => timeMs >= ms);

    test("of a lone wait do not grow with the zone", async () => {
        const readsAmong = async (others) => {
            const stack = new Stack({ autoGrant: false });
            await Promise.all(times(others, (index) => stack.createElsewhere(`other-${index}`)));
            jest.advanceTimersByTime(MINUTE);
            return since(stack, (await stack.up(q({}, { customTimeouts: { create: "20m" } }))).startMs).length;
        };

        expect(await readsAmong(500)).toBeLessThanOrEqual(1.2 * (await readsAmong(0)));
    });

    test("of 30 waiters fall under a rate limit", async () => {
        const stack = new Stack({ autoGrant: false });
        const program = Object.fromEntries(
            times(30, (index) => [`t${index}`, tpu({}, { customTimeouts: { create: "1h" } })]),
        );
        const limit = () => stack.emulator.inject({ error: errors.rateLimit(), times: Infinity });

        const { startMs } = await stack.up(program, { during: [[30 * MINUTE, limit]] });

        const during = (from) =>
            since(stack, startMs + from * MINUTE).filter(({ timeMs }) => timeMs < startMs + (from + 20) * MINUTE);
        expect(during(30).length).toBeLessThan(during(10).length);
    });

    test("of an idle up of 20 multislices hold one listing", async () => {
        const stack = new Stack({ pageSize: 1000 });
        const program = Object.fromEntries(
            times(20, (index) => [`t${index}`, tpu({ multiNodeParams: { nodeCount: 4 } })]),
        );
        await stack.up(program);
        jest.advanceTimersByTime(HOUR);

        const calls = since(stack, (await stack.up(program)).startMs).map(({ method }) => method);

        expect(calls.filter((method) => method !== "GetQueuedResource")).toEqual(["ListNodes"]);
    });
});

describe("the state of a step that failed", () => {
    const script = { "startup-script": times(6000, () => randomUUID()).join("\n") };
    const zones = times(64, (index) => ({
        zone: `us-east${index}-a`,
        node: { networkConfig: { subnetwork: `subnet-${index}` } },
    }));
    const large = [
        { with: "a large script", args: node({ metadata: script }) },
        {
            with: "a secret script",
            args: node({ metadata: script }),
            options: { secretPaths: [["node", "metadata", "startup-script"]] },
        },
        {
            with: "many entries",
            args: node({
                metadata: Object.fromEntries(times(1000, (n) => [`key${n}`, "value"])),
                tags: times(64, (n) => `tag${n}`),
            }),
        },
        { with: "64 zones", args: { zone: undefined, zones, onTimeout: "keep" } },
        {
            with: "256 specs",
            args: { node: undefined, tpu: { nodeSpec: times(256, (n) => ({ nodeId: `n${n}`, node: NODE })) } },
        },
    ];

    async function timedOut({ args, options }) {
        const stack = new Stack({ autoGrant: false, acceleratorTypes: ["v6e-8"] });
        const program = q(args, { ...options, customTimeouts: { create: "5s" } });
        const { error } = await stack.up(program);
        return { stack, program, error };
    }

    test.each(large)("with $with fits a gRPC trailer, and holds enough to delete", async (row) => {
        const { stack, error } = await timedOut(row);

        // The state and two copies of the message go in base 64, beside a third copy.
        expect((4 / 3) * (JSON.stringify(stack.outputs()).length + 2 * error.length) + error.length).toBeLessThan(7600);
        expect([(await stack.destroy()).error, stack.states()]).toEqual(["", []]);
    });

    test.each(large)(
        "with $with keeps its place through a refresh, needs no patch, and is whole after the next up",
        async (row) => {
            const { stack, program } = await timedOut(row);
            const submitted = stack.emulator.submissions().length;
            await stack.refresh();
            stack.emulator.grant(stack.outputs().name);

            const run = await stack.up(program);

            expect([
                run.error,
                run.said("warning"),
                stack.emulator.submissions().length,
                stack.count("UpdateNode"),
            ]).toEqual(["", [], submitted, 0]);
            expect(stack.outputs()).toMatchObject(program.train.args);
        },
    );

    test("lets the next up remove the last label, though nodes show none", async () => {
        const stack = new Stack({ autoGrant: false, behaviour: { nodeShowsLabels: false } });
        await stack.up(q(node({ metadata: script, labels: { old: "1" } }), { customTimeouts: { create: "5s" } }));
        stack.emulator.grant("q");

        await stack.up(q(node({ metadata: script })));

        expect(stack.emulator.nodes({ whole: true })[0].labels).not.toHaveProperty("old");
    });

    test("lets the next up remove a key, and replace for an immutable field", async () => {
        const { stack } = await timedOut({ args: node({ metadata: { ...script, old: "1" } }) });
        stack.emulator.grant("q");

        expect(
            (await stack.preview(q(node({ acceleratorType: "v6e-16", metadata: script }), { skipPreflight: true })))
                .error,
        ).toContain("is not replaced");
        await stack.up(q(node({ metadata: script })));
        expect(Object.keys(stack.emulator.nodes()[0].metadata)).toEqual(["startup-script"]);
    });
});
