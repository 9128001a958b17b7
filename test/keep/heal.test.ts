// How `keep` heals a request, with the real providers and the emulator, on a fake clock.
import { errors } from "../../src/emulator";
import { drive, eventsOf, eventually, HOUR, job, kept, messagesOf, MINUTE, pass, pulumi, RACE } from "./support";
import { runsOf, said, SECOND, setUp, tpu, useFakeClock } from "./support";

useFakeClock();

const inZone = (zone, id = "a") => `projects/demo-project/locations/${zone}/queuedResources/${id}`;
const working = (args = {}) => ({ a: tpu(args), mount: setUp("mount", "a"), train: job("train", ["a", "mount"]) });
const creates = ({ emulator }) => emulator.calls().filter(({ method }) => method === "CreateQueuedResource").length;

describe("a heal", () => {
    test("needs no program, leaves the lock while it is queued, and leaves `up` nothing to do", async () => {
        const { stack, keep, emulator, workers } = await kept({ ...working(), b: tpu() });
        stack.programError = "SyntaxError";
        emulator.configure({ autoGrant: false });
        emulator.preempt("a");
        await said(stack, "a", "queued");
        await pass(5 * MINUTE);
        const { lockedMs } = stack;
        await pass(HOUR);
        expect([stack.lockedMs, stack.isLocked]).toEqual([lockedMs, false]);

        emulator.grant("a");
        await said(stack, "a", "recovered");
        expect(workers.starts.map(({ name }) => name)).toEqual(["mount", "train", "mount", "train"]);
        expect(eventsOf(stack, "a")).toEqual(["started", "lost", "queued", "recovered"]);
        expect(messagesOf(stack, "lost")).toEqual([expect.stringContaining("was preempted")]);
        expect([eventsOf(stack, "b"), runsOf(stack, "preview"), runsOf(stack, "up")]).toEqual([["started"], 0, 0]);
        expect(await drive(keep.signal())).toBe(0);

        stack.programError = undefined;
        expect((await pulumi(stack, "up")).filter(({ op }) => op !== "same")).toEqual([]);
    });

    test.each([
        { when: "its node alone dies", act: (emulator) => emulator.setNodeState("a", "PREEMPTED"), submissions: 2 },
        { when: "it vanishes", act: (emulator) => emulator.vanish("a"), submissions: 2 },
        {
            when: "a slice is repaired",
            args: { multiNodeParams: { nodeCount: 2 } },
            act: (emulator) => emulator.preempt("a", { slice: 1 }),
            submissions: 1,
        },
    ])("runs the job again when $when", async ({ args, act, submissions }) => {
        const { stack, emulator, workers } = await kept(working(args), {}, { timings: { repairMs: MINUTE } });
        const before = workers.running("train");
        act(emulator);
        await said(stack, "a", "recovered");
        expect(workers.running("train").filter((it) => !before.includes(it))).toHaveLength(before.length);
        expect([workers.startsOf("train").length, emulator.submissions().length]).toEqual([
            2 * before.length,
            submissions,
        ]);
    });

    test("is not made for a TPU that is meant to stay ended", async () => {
        const { stack, emulator } = await kept({ a: tpu({ onEnded: "keep" }) });
        emulator.preempt("a");
        await pass(HOUR);
        expect([eventsOf(stack, "a"), creates(stack)]).toEqual([["started", "done"], 1]);
    });

    test("records the addresses of a TPU that nothing waited for, and starts its job", async () => {
        const { stack, emulator, workers } = await kept(working({ waitFor: "accepted" }), {}, { autoGrant: false });
        for (const times of [1, 2]) {
            await said(stack, "a", "queued", times);
            emulator.grant("a");
            await said(stack, "a", "recovered", times);
            expect(stack.outputs("a").workers[0].internalIp).toBe(emulator.nodes()[0].networkEndpoints[0].ipAddress);
            expect([workers.running("train").length, workers.starts.length]).toEqual([1, 2 * times]);
            emulator.preempt("a");
        }
    });

    test("of ten TPUs at once takes the lock no more often than that of one", async () => {
        const counts = [];
        for (const ids of ["a", "abcdefghij"]) {
            const { stack, keep, emulator } = await kept(Object.fromEntries([...ids].map((id) => [id, tpu()])));
            emulator.configure({ autoGrant: false });
            for (const id of ids) emulator.preempt(id);
            await eventually(() => emulator.submissions().length === 2 * ids.length);
            counts.push(runsOf(stack, "refresh"));
            await drive(keep.signal());
        }
        expect(counts[1]).toBeLessThanOrEqual(counts[0]);
    });

    test.each([
        { what: "delete stalls", act: ({ emulator }) => emulator.stallDelete("a", Infinity) },
        { what: "set-up takes hours", act: ({ workers }) => (workers.scripts.mount = { ms: 5 * HOUR }) },
    ])("of one TPU does not wait for another, whose $what", async ({ act }) => {
        const { stack, emulator, workers } = await kept({ ...working(), b: tpu(), second: job("second", "b") });
        act(stack);
        emulator.preempt("a");
        await pass(5 * MINUTE);
        emulator.preempt("b");
        await eventually(() => workers.startsOf("second").length === 2, 3 * MINUTE);
    });

    test("waits for a colleague's lock, and says so once", async () => {
        const { stack, emulator } = await kept({ a: tpu() });
        stack.isLocked = true;
        emulator.preempt("a");
        await pass(HOUR);
        expect([stack.states(), messagesOf(stack, "retrying").length]).toEqual([{ a: "SUSPENDED" }, 1]);
        stack.isLocked = false;
        await said(stack, "a", "recovered");
    });

    test.each([{ targets: undefined }, { targets: ["a"] }])(
        "never undoes a destroy of $targets",
        async ({ targets }) => {
            const { stack, keep } = await kept(working());
            await pulumi(
                stack,
                "destroy",
                targets && { targets: targets.map((name) => stack.urn(name)), withDependents: true },
            );
            expect(await drive(keep.done)).toBe(0);
            expect([stack.states(), eventsOf(stack, "a").at(-1)]).toEqual([{}, "destroyed"]);
        },
    );

    test("is made for a TPU that a later `up` has added", async () => {
        const { stack, emulator } = await kept({ a: tpu() });
        stack.program.b = tpu();
        await pulumi(stack, "up");
        await said(stack, "b", "started");
        emulator.preempt("b");
        await said(stack, "b", "recovered");
    });

    test("is made only for the TPUs of --only, and so is the destroy", async () => {
        const { stack, keep, emulator } = await kept({ a: tpu(), b: tpu() }, { only: ["a"], destroy: true });
        for (const id of "ab") emulator.preempt(id);
        await said(stack, "a", "recovered");
        expect(await drive(keep.finish())).toBe(0);
        expect(stack.states()).toEqual({ b: "SUSPENDED" });
    });
});

describe("a race", () => {
    test("outlasts a zone's failure, and its loser is cancelled promptly", async () => {
        const { stack, emulator } = await kept({ a: tpu(RACE) });
        emulator.configure({ autoGrant: false });
        emulator.preempt("a");
        await said(stack, "a", "queued");
        await pass(MINUTE);
        emulator.fail(inZone("us-east5-b"), errors.stockOut());
        await eventually(() => emulator.submissions().length === 5 && !stack.isLocked);
        emulator.grant(inZone("europe-west4-a"));
        await eventually(() => emulator.queuedResources().length === 1, 40 * SECOND);
        await said(stack, "a", "recovered");
    });

    test("is joined by its next fallback when that is due", async () => {
        const fallbacks = [{ after: "30m", node: { acceleratorType: "v6e-4" } }];
        const { emulator } = await kept({ a: tpu({ fallbacks, queuedResourceId: undefined }) });
        emulator.configure({ autoGrant: false });
        emulator.preempt(emulator.queuedResources()[0].name);
        await pass(29 * MINUTE);
        expect(emulator.queuedResources()).toHaveLength(1);
        await pass(3 * MINUTE);
        expect(emulator.queuedResources()).toHaveLength(2);
    });
});

describe("a failure", () => {
    const CREATE = { method: "CreateQueuedResource", times: Infinity };

    test.each([
        { when: "Google calls the request invalid", fault: { error: errors.badRequest("No such image.") }, tries: 1 },
        { when: "the quota is zero", fault: { error: errors.regionQuota() }, tries: 1 },
        { when: "the reservation is full", fault: { error: errors.reservation() }, tries: 5 },
        { when: "the queue refuses it later", fault: { error: errors.badRequest("No."), via: "failedData" }, tries: 1 },
    ])("ends the heal after $tries when $when", async ({ fault, tries }) => {
        const { stack, keep, emulator } = await kept({ a: tpu() });
        emulator.inject({ ...CREATE, ...fault });
        emulator.preempt("a");
        expect(await drive(keep.done)).toBe(1);
        expect([creates(stack) - 1, messagesOf(stack, "gave-up")]).toEqual([
            tries,
            [expect.stringContaining(fault.error.message)],
        ]);
    });

    test.each(["rpc", "failedData"])(
        "of capacity by %s is retried for ever, ten minutes apart at most",
        async (via) => {
            const { stack, emulator } = await kept({ a: tpu() });
            const mend = emulator.inject({ ...CREATE, error: errors.stockOut(), via });
            emulator.preempt("a");
            await pass(3 * HOUR);
            expect(messagesOf(stack, "retrying").length).toBeGreaterThan(15);
            expect(messagesOf(stack, "retrying").length).toBeLessThan(42);
            mend();
            await eventually(() => eventsOf(stack, "a").includes("recovered"), 15 * MINUTE);
        },
    );

    test("of one TPU for good leaves the other its heal", async () => {
        const { stack, keep, emulator, workers } = await kept({ ...working(), b: tpu() });
        emulator.inject({ ...CREATE, match: "queuedResources/b", error: errors.badRequest("No.") });
        for (const id of "ab") emulator.preempt(id);
        await said(stack, "a", "recovered");
        expect([workers.running("train").length, eventsOf(stack, "b").at(-1)]).toEqual([1, "gave-up"]);
        expect(await drive(keep.signal())).toBe(1);
    });

    test.each([
        { what: "Google", start: ({ emulator }) => emulator.inject({ times: Infinity }) },
        { what: "the backend", start: (stack) => ((stack.isDown = true), () => (stack.isDown = false)) },
        {
            what: "a login",
            start: ({ emulator }) => emulator.inject({ times: Infinity, error: { code: 16, message: "Expired." } }),
        },
    ])("of $what is said once, changes nothing, and is outlasted", async ({ start }) => {
        const { stack, keep, emulator } = await kept({ a: tpu() });
        const mend = start(stack);
        await pass(HOUR);
        mend();
        await pass(MINUTE);
        expect([messagesOf(stack, "retrying").length, runsOf(stack, "refresh")]).toEqual([1, 0]);
        emulator.preempt("a");
        await said(stack, "a", "recovered");
        expect(await drive(keep.signal())).toBe(0);
    });

    test("to be let in ends the watch", async () => {
        const { keep, emulator } = await kept({ a: tpu() });
        emulator.inject({ error: errors.permission(), times: Infinity });
        expect(await drive(keep.done)).toBe(1);
    });

    test("of ownership is final: a TPU that another stack has adopted is never taken back", async () => {
        const { stack, keep, emulator } = await kept({ a: tpu() }, { destroy: true, hasEnd: true });
        emulator.editNode("a", (node) => (node.labels["pulumi-claim"] = "0123456789ab"));
        await said(stack, "a", "gave-up");
        expect(await drive(keep.finish())).toBe(1);
        expect([stack.states(), creates(stack)]).toEqual([{ a: "ACTIVE" }, 1]);
    });
});

describe("health", () => {
    test.each([
        { replaceUnhealthyMs: Infinity, afterMs: 3 * HOUR, submissions: 1 },
        { replaceUnhealthyMs: undefined, afterMs: 2 * HOUR, submissions: 1 },
        { replaceUnhealthyMs: undefined, afterMs: 3 * HOUR, submissions: 2 },
        { replaceUnhealthyMs: 20 * MINUTE, afterMs: 10 * MINUTE, submissions: 2 },
    ])(
        "with a limit of $replaceUnhealthyMs ms, after $afterMs",
        async ({ replaceUnhealthyMs, afterMs, submissions }) => {
            const { stack, emulator, workers } = await kept(working(), { replaceUnhealthyMs });
            emulator.setNodeHealth("a", "UNHEALTHY_MAINTENANCE");
            await pass(15 * MINUTE);
            emulator.setNodeHealth("a", "HEALTHY");
            await pass(MINUTE);
            emulator.setNodeState("a", "STOPPED");
            await pass(19 * MINUTE);
            expect(eventsOf(stack, "a").slice(0, 4)).toEqual(["started", "unhealthy", "recovered", "unhealthy"]);
            expect(emulator.submissions()).toHaveLength(1);
            await pass(afterMs);
            expect([emulator.submissions().length, workers.startsOf("train").length]).toEqual([
                submissions,
                submissions,
            ]);
        },
    );

    test("a TPU whose workers answer is not replaced, whatever Google says of its health", async () => {
        const { emulator } = await kept(working());
        emulator.setNodeHealth("a", "TIMEOUT");
        await pass(3.5 * HOUR);
        expect(emulator.submissions()).toHaveLength(1);
    });

    test("maintenance is announced once", async () => {
        const { stack, emulator } = await kept({ a: tpu() });
        emulator.scheduleMaintenance("a", { type: "SCHEDULED", windowStartTime: "2030-01-02T00:00:00Z" });
        await pass(HOUR);
        expect(messagesOf(stack, "maintenance")).toEqual([expect.stringContaining("from 2030-01-02T00:00:00")]);
    });

    test("a quiet round costs two lists for a zone, however many TPUs it has", async () => {
        const { emulator } = await kept({ ...working(), b: tpu(), c: tpu() });
        const before = emulator.calls().length;
        await pass(15 * SECOND);
        expect(emulator.calls().slice(before)).toMatchObject([
            { method: "ListQueuedResources" },
            { method: "ListNodes" },
        ]);
    });
});
