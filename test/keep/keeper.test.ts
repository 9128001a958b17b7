// `keep` with the real provider and the emulator, on a fake clock.
import { errors } from "../../src/emulator";
import { deployed, drive, eventsOf, eventually, HOUR, messagesOf, MINUTE, NODE, pass } from "./support";
import { SECOND, setup, simulate, tpu, useFakeClock } from "./support";

useFakeClock();

const ups = (stack) => stack.commands.filter(({ command, underKeep }) => command === "up" && underKeep).length;
const said = (stack, name, event, times = 1) =>
    eventually(() => eventsOf(stack, name).filter((it) => it === event).length >= times);
const RACE = { zone: undefined, zones: ["us-east5-b", "europe-west4-a"] };
const inZone = (zone, id = "a") => `projects/demo-project/locations/${zone}/queuedResources/${id}`;

async function kept(program, settings = {}, options = {}) {
    const stack = await deployed(program, options);
    const keep = stack.keep(settings);
    await pass(MINUTE);
    return { stack, keep, emulator: stack.emulator };
}

describe("a heal", () => {
    test("replaces a preempted TPU, leaves the lock while it is queued, and reruns a chain of dependents", async () => {
        const program = { a: tpu(), one: setup("a", { replaces: true }), two: setup("one"), b: tpu() };
        const { stack, keep, emulator } = await kept(program);
        emulator.configure({ autoGrant: false });
        emulator.preempt("a");
        await said(stack, "a", "queued");
        const { lockedMs } = stack;
        await pass(3 * HOUR);
        expect([stack.lockedMs, stack.isLocked, ups(stack)]).toEqual([lockedMs, false, 1]);

        emulator.grant("a");
        await said(stack, "a", "recovered");
        expect([stack.isCurrent("one"), stack.isCurrent("two")]).toEqual([true, true]);
        expect(eventsOf(stack, "a")).toEqual(["started", "lost", "queued", "recovered"]);
        expect(eventsOf(stack, "b")).toEqual(["started"]);
        expect(await drive(keep.signal())).toBe(0);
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
    ])("runs the dependent when $when", async ({ args, act, submissions }) => {
        const { stack, emulator } = await kept(
            { a: tpu(args), one: setup("a") },
            {},
            { timings: { repairMs: MINUTE } },
        );
        act(emulator);
        await said(stack, "a", "recovered");
        expect([stack.runs.length, stack.isCurrent("one")]).toEqual([2, true]);
        expect(emulator.submissions()).toHaveLength(submissions);
    });

    test("is not made for a TPU that is meant to stay ended", async () => {
        const { stack, emulator } = await kept({ a: tpu({ onEnded: "keep" }) });
        emulator.preempt("a");
        await pass(HOUR);
        expect([eventsOf(stack, "a"), ups(stack)]).toEqual([["started", "done"], 0]);
    });

    test("records the addresses of a TPU that nothing waited for, and runs its dependent", async () => {
        const { stack, emulator } = await kept(
            { a: tpu({ waitFor: "accepted" }), one: setup("a") },
            {},
            { autoGrant: false },
        );
        for (const times of [1, 2]) {
            await said(stack, "a", "queued", times);
            emulator.grant("a");
            await said(stack, "a", "recovered", times);
            expect(stack.runs.at(-1).trigger).toContain(emulator.nodes()[0].networkEndpoints[0].ipAddress);
            emulator.preempt("a");
        }
    });

    test("goes on when the TPU dies between the look and the preview", async () => {
        const stack = await deployed({ a: tpu(), one: setup("a") });
        stack.keep();
        await eventually(() => stack.commands.at(-1).command === "preview");
        stack.emulator.preempt("a");
        await said(stack, "a", "recovered");
        expect(eventsOf(stack, "a")).toEqual(["started", "lost", "queued", "recovered"]);
    });

    test("of several TPUs at once takes one `up`", async () => {
        const { stack, emulator } = await kept({ a: tpu(), b: tpu(), c: tpu() }, {}, {});
        emulator.configure({ autoGrant: false });
        for (const id of "abc") emulator.preempt(id);
        await eventually(() => emulator.submissions().length === 6);
        expect(ups(stack)).toBe(1);
    });

    test("leaves a dependent of two TPUs until both are there", async () => {
        const { stack, emulator } = await kept({ a: tpu(), b: tpu(), both: setup(["a", "b"]), one: setup("a") });
        emulator.configure({ autoGrant: false });
        for (const id of "ab") emulator.preempt(id);
        await said(stack, "b", "queued");
        emulator.grant("a");
        await said(stack, "a", "recovered");
        expect(stack.runs.slice(2).map(({ name }) => name)).toEqual(["one"]);
        emulator.grant("b");
        await said(stack, "b", "recovered");
        expect([stack.runs.length, stack.isCurrent("both")]).toEqual([4, true]);
    });

    test("of one TPU makes way for another's", async () => {
        const { stack, emulator } = await kept({ a: tpu(), b: tpu() });
        emulator.stallDelete("a", Infinity);
        emulator.preempt("a");
        await pass(5 * MINUTE);
        emulator.preempt("b");
        await eventually(() => eventsOf(stack, "b").includes("recovered"), 15 * MINUTE);
    });

    test("by a program that is slow to start is not cut short", async () => {
        const { stack, emulator } = await kept({ a: tpu() });
        stack.startMs = 3 * MINUTE;
        emulator.preempt("a");
        await said(stack, "a", "recovered");
    });

    test("waits for a colleague's lock", async () => {
        const { stack, emulator } = await kept({ a: tpu() });
        stack.isLocked = true;
        emulator.preempt("a");
        await said(stack, "a", "retrying", 7);
        stack.isLocked = false;
        await said(stack, "a", "recovered");
    });

    test.each([{ targets: undefined }, { targets: ["a"] }])(
        "never undoes a destroy of $targets",
        async ({ targets }) => {
            const { stack, keep } = await kept({ a: tpu() });
            void stack.pulumi({ command: "destroy", targets: targets?.map((name) => stack.urn(name)) });
            expect(await drive(keep.done)).toBe(0);
            expect([stack.states(), eventsOf(stack, "a").at(-1)]).toEqual([{}, "destroyed"]);
        },
    );

    test("is made only for the TPUs of --only, and so is the destroy", async () => {
        const { stack, keep, emulator } = await kept({ a: tpu(), b: tpu() }, { only: ["a"], destroy: true });
        for (const id of "ab") emulator.preempt(id);
        await said(stack, "a", "recovered");
        expect(await drive(keep.finish())).toBe(0);
        expect(stack.states()).toEqual({ b: "SUSPENDED" });
    });
});

describe("a race", () => {
    test("is watched while it is parked, and its loser is cancelled promptly", async () => {
        const { stack, emulator } = await kept({ a: tpu(RACE) });
        emulator.configure({ autoGrant: false });
        emulator.preempt("a");
        await said(stack, "a", "queued");
        emulator.fail(inZone("us-east5-b"), errors.stockOut());
        await eventually(() => emulator.submissions().length === 5 && !stack.isLocked);
        emulator.grant(inZone("europe-west4-a"));
        await eventually(() => emulator.queuedResources().length === 1, 40 * SECOND);
        await said(stack, "a", "recovered");
    });

    test("is resumed when its next fallback is due", async () => {
        const fallbacks = [{ after: "30m", node: { acceleratorType: "v6e-4" } }];
        const { stack, emulator } = await kept({ a: tpu({ fallbacks, queuedResourceId: undefined }) });
        emulator.configure({ autoGrant: false });
        emulator.preempt(emulator.queuedResources()[0].name);
        await pass(29 * MINUTE);
        expect([emulator.queuedResources().length, ups(stack)]).toEqual([1, 1]);
        await pass(HOUR);
        expect([emulator.queuedResources().length, ups(stack)]).toEqual([2, 2]);
    });
});

describe("a restart", () => {
    test.each(["signal", "kill"])("after a %s between two dependents runs the second", async (how) => {
        const { stack, keep, emulator } = await kept({ a: tpu(), one: setup("a"), two: setup("one", { failures: 0 }) });
        emulator.preempt("a");
        await eventually(() => ups(stack) === 2);
        await pass(4 * SECOND);
        stack.program.two.failures = how === "kill" ? 1 : 0;
        await drive(Promise.resolve(keep[how]()));
        await pass(MINUTE);
        expect([stack.isCurrent("one"), stack.isCurrent("two")]).toEqual([true, false]);
        stack.keep();
        await eventually(() => stack.isCurrent("two"));
        expect(stack.runs).toHaveLength(4);
    });

    test("creates the dependents that a first `up` never reached, each for its own TPU", async () => {
        const program = { a: tpu(), one: setup("a"), two: setup("one"), b: tpu(), other: setup("b") };
        const stack = simulate(program, { autoGrant: false });
        await drive(stack.pulumi({ command: "up", underKeep: true }));
        const keep = stack.keep();
        stack.emulator.grant("a");
        await eventually(() => ups(stack) === 2);
        await pass(4 * SECOND);
        await drive(keep.signal());
        expect(stack.runs.map(({ name }) => name)).toEqual(["one"]);
        stack.keep();
        await pass(HOUR);
        expect(stack.runs.map(({ name }) => name)).toEqual(["one", "two"]);
    });
});

describe("an edit", () => {
    test.each([
        {
            edit: { a: tpu({ node: { ...NODE, acceleratorType: "v6e-16" } }) },
            says: "a has been edited: node.acceleratorType.",
        },
        { edit: { one: setup("a", { script: "new" }) }, says: "one has been edited: script." },
    ])("is named at the start, and stops that TPU's heal alone: $says", async ({ edit, says }) => {
        const stack = await deployed({ a: tpu(), one: setup("a"), b: tpu() });
        Object.assign(stack.program, edit);
        const keep = stack.keep();
        await pass(MINUTE);
        expect(messagesOf(stack, "started").at(-1)).toContain(says);
        for (const id of "ab") stack.emulator.preempt(id);
        await said(stack, "b", "recovered");
        expect(messagesOf(stack, "gave-up")).toEqual([expect.stringContaining(says)]);
        expect(stack.states()).toEqual({ a: "SUSPENDED", b: "ACTIVE" });
        expect(await drive(keep.signal())).toBe(1);
    });

    test("that a preview hides is not applied to a TPU that is well", async () => {
        const stack = await deployed({ a: tpu(), one: setup("a", { secret: "old" }) });
        stack.program.one.secret = "new";
        stack.keep();
        await pass(HOUR);
        expect([ups(stack), messagesOf(stack, "started").at(-1)]).toEqual([
            0,
            expect.stringContaining("would change one"),
        ]);
    });

    test("that adds a dependent is left out", async () => {
        const stack = await deployed({ a: tpu(), one: setup("a") });
        stack.program.added = setup("a");
        stack.keep();
        stack.emulator.preempt("a");
        await said(stack, "a", "recovered");
        expect(stack.runs.map(({ name }) => name)).toEqual(["one", "one"]);
    });

    test("that breaks the program does not end the watch of a TPU that is well", async () => {
        const stack = await deployed({ a: tpu() });
        stack.programError = "SyntaxError";
        const keep = stack.keep();
        await pass(2 * HOUR);
        expect([keep.code, messagesOf(stack, "retrying")[0]]).toEqual([
            undefined,
            expect.stringContaining("SyntaxError"),
        ]);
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
        expect([ups(stack), messagesOf(stack, "gave-up")]).toEqual([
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
            expect(ups(stack)).toBeGreaterThan(15);
            expect(ups(stack)).toBeLessThan(42);
            mend();
            await eventually(() => eventsOf(stack, "a").includes("recovered"), 15 * MINUTE);
        },
    );

    test("of one TPU for good leaves the other its dependent", async () => {
        const { stack, keep, emulator } = await kept({ a: tpu(), b: tpu(), one: setup("b") });
        emulator.inject({ ...CREATE, match: "queuedResources/a", error: errors.badRequest("No.") });
        for (const id of "ab") emulator.preempt(id);
        await said(stack, "b", "recovered");
        expect([stack.isCurrent("one"), eventsOf(stack, "a")]).toEqual([true, expect.arrayContaining(["gave-up"])]);
        expect(await drive(keep.signal())).toBe(1);
    });

    test("of a dependent, five times, stops neither the other heals nor --destroy", async () => {
        const { stack, keep, emulator } = await kept(
            { a: tpu(), one: setup("a"), b: tpu() },
            { destroy: true, hasEnd: true },
        );
        stack.program.one.failures = 100;
        emulator.preempt("a");
        await said(stack, "a", "gave-up");
        emulator.preempt("b");
        await said(stack, "b", "recovered");
        expect(stack.program.one.failures).toBe(95);
        expect(await drive(keep.finish())).toBe(1);
        expect(stack.resources).toEqual([]);
    });

    test("of a dependent whose TPU is preempted under it never counts", async () => {
        const { stack, emulator } = await kept({ a: tpu(), one: setup("a", { ms: 20 * SECOND }) });
        stack.program.one.failures = 7;
        for (let round = 1; round <= 8; round++) {
            emulator.preempt("a");
            await eventually(() => ups(stack) === 2 * round);
            await pass(10 * SECOND);
        }
        await said(stack, "a", "recovered");
        expect(eventsOf(stack, "a")).not.toContain("retrying");
    });

    test.each([
        { what: "Google", start: ({ emulator }) => emulator.inject({ times: Infinity }) },
        { what: "the backend", start: (stack) => ((stack.isDown = true), () => (stack.isDown = false)) },
    ])("to reach $what is said once, and changes nothing", async ({ start }) => {
        const { stack, keep } = await kept({ a: tpu() });
        const mend = start(stack);
        await pass(HOUR);
        mend();
        await pass(MINUTE);
        expect([messagesOf(stack, "retrying").length, ups(stack)]).toEqual([1, 0]);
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
        expect([stack.states(), ups(stack)]).toEqual([{ a: "ACTIVE" }, 0]);
    });
});

describe("health", () => {
    test.each([
        { replaceUnhealthyMs: undefined, submissions: 1 },
        { replaceUnhealthyMs: 20 * MINUTE, submissions: 2 },
    ])("with a limit of $replaceUnhealthyMs ms", async ({ replaceUnhealthyMs, submissions }) => {
        const { stack, emulator } = await kept({ a: tpu(), one: setup("a") }, { replaceUnhealthyMs });
        emulator.setNodeHealth("a", "UNHEALTHY_MAINTENANCE");
        await pass(15 * MINUTE);
        emulator.setNodeHealth("a", "HEALTHY");
        await pass(MINUTE);
        emulator.setNodeState("a", "STOPPED");
        await pass(19 * MINUTE);
        expect([eventsOf(stack, "a"), ups(stack)]).toEqual([["started", "unhealthy", "recovered", "unhealthy"], 0]);
        await pass(HOUR);
        expect([emulator.submissions().length, stack.runs.length]).toEqual([submissions, submissions]);
    });

    test("maintenance is announced once", async () => {
        const { stack, emulator } = await kept({ a: tpu() });
        emulator.scheduleMaintenance("a", { type: "SCHEDULED", windowStartTime: "2030-01-02T00:00:00Z" });
        await pass(HOUR);
        expect(messagesOf(stack, "maintenance")).toEqual([expect.stringContaining("from 2030-01-02T00:00:00")]);
    });

    test("a quiet round costs two lists for a zone, however many TPUs it has", async () => {
        const { emulator } = await kept({ a: tpu(), b: tpu(), c: tpu() });
        const before = emulator.calls().length;
        await pass(15 * SECOND);
        expect(emulator.calls().slice(before)).toMatchObject([
            { method: "ListQueuedResources" },
            { method: "ListNodes" },
        ]);
    });
});

describe("--destroy", () => {
    const END = { destroy: true, hasEnd: true };

    test("leaves behind a dependent that cannot be deleted, and not its TPU", async () => {
        const { stack, keep } = await kept({ a: tpu(), one: setup("a", { undeletable: true }), b: tpu() }, END);
        stack.programError = "SyntaxError";
        expect(await drive(keep.finish())).toBe(1);
        expect([stack.states(), stack.resources.map(({ urn }) => urn)]).toEqual([{}, [stack.urn("one")]]);
        expect(messagesOf(stack, "gave-up")).toEqual([expect.stringContaining("one could not be destroyed")]);
    });

    test("respects `protect`, says so, and destroys the other TPU", async () => {
        const { stack, keep } = await kept({ a: tpu(), b: tpu() }, END);
        stack.find(stack.urn("a")).protect = true;
        expect([await drive(keep.finish()), stack.states()]).toEqual([1, { a: "ACTIVE" }]);
        expect(messagesOf(stack, "gave-up")).toEqual([expect.stringMatching(/may still be billed.*`protect`/)]);
    });

    test("does not wait for a dependent that hangs", async () => {
        const { stack, keep, emulator } = await kept({ a: tpu(), one: setup("a") }, END);
        stack.program.one.ms = Infinity;
        emulator.preempt("a");
        await pass(HOUR);
        expect(await drive(keep.finish())).toBe(0);
        expect(stack.states()).toEqual({});
    });

    test("outlasts a lock, and a second signal calls it off", async () => {
        const { stack, keep } = await kept({ a: tpu() }, END);
        stack.isLocked = true;
        void keep.finish();
        await pass(3 * HOUR);
        expect(keep.code).toBeUndefined();
        expect(await drive(keep.signal())).toBe(1);
        expect(messagesOf(stack, "ended")[0]).toContain("may still be billed");
    });

    test("after a signal takes only the TPU that waits for its heal", async () => {
        const { stack, keep, emulator } = await kept({ a: tpu(), b: tpu() }, END);
        emulator.configure({ autoGrant: false });
        emulator.preempt("a");
        await said(stack, "a", "queued");
        expect(await drive(keep.signal())).toBe(0);
        expect(stack.states()).toEqual({ b: "ACTIVE" });
    });
});
