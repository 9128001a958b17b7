// The dependents that need the program, on a fake clock.
import { deployed, drive, eventsOf, eventually, HOUR, job, kept, messagesOf, MINUTE, NODE, other } from "./support";
import { pass, pulumi, runsOf, said, SECOND, setUp, simulate, tpu, useFakeClock } from "./support";

useFakeClock();

const ranAfter = (stack, count) => stack.runs.slice(count).map(({ name }) => name);

test("a chain is renewed after the heal, and the job that needs no program does not wait for it", async () => {
    const { stack, emulator, workers } = await kept({
        a: tpu(),
        one: other("a"),
        two: other("one"),
        train: job("train", "a"),
    });
    expect(messagesOf(stack, "started")).toContainEqual(
        expect.stringContaining("A heal needs the program for one, two"),
    );
    stack.program.one.ms = 10 * MINUTE;
    emulator.preempt("a");
    await eventually(() => workers.startsOf("train").length === 2, 3 * MINUTE);
    await said(stack, "a", "recovered");
    expect([ranAfter(stack, 2), stack.isCurrent("two")]).toEqual([["one", "two"], true]);
});

test("a job that takes a worker's address gets the new one", async () => {
    const program = {
        a: tpu(),
        mount: setUp("mount", "a"),
        train: job("train", ["a", "mount"], { takesAddress: true }),
    };
    const { stack, emulator, workers } = await kept(program);
    emulator.preempt("a");
    await said(stack, "a", "recovered");
    expect(workers.starts.slice(2).map(({ script }) => script.trim())).toEqual([
        "mount",
        `train ${stack.outputs("a").workers[0].internalIp}`,
    ]);
    expect((await pulumi(stack, "up")).filter(({ op }) => op !== "same")).toEqual([]);
});

test("a dependent of two TPUs is left until both are there", async () => {
    const { stack, emulator } = await kept({ a: tpu(), b: tpu(), both: other(["a", "b"]), one: other("a") });
    emulator.configure({ autoGrant: false });
    for (const id of "ab") emulator.preempt(id);
    await said(stack, "b", "queued");
    emulator.grant("a");
    await said(stack, "a", "recovered");
    expect(ranAfter(stack, 2)).toEqual(["one"]);
    emulator.grant("b");
    await said(stack, "b", "recovered");
    expect([ranAfter(stack, 2), stack.isCurrent("both")]).toEqual([["one", "both"], true]);
});

describe.each(["signal", "kill"])("after a %s between two dependents, the next `keep`", (how) => {
    async function interrupted() {
        const { stack, keep, emulator } = await kept({ a: tpu(), one: other("a"), two: other("one") });
        stack.program.two.failures = how === "kill" ? 1 : 0;
        emulator.preempt("a");
        await eventually(() => runsOf(stack, "up") === 1);
        await pass(4 * SECOND);
        await drive(Promise.resolve(keep[how]()));
        await pass(MINUTE);
        expect([stack.isCurrent("one"), stack.isCurrent("two")]).toEqual([true, false]);
        return stack;
    }

    test("runs the second", async () => {
        const stack = await interrupted();
        stack.keep();
        await eventually(() => stack.isCurrent("two"), 5 * MINUTE);
        expect(stack.runs).toHaveLength(4);
    });

    test.each(["draft", " "])("leaves the second out if its input from the first has gained %j", async (suffix) => {
        const stack = await interrupted();
        stack.program.two.suffix = suffix;
        stack.keep();
        await pass(5 * MINUTE);
        expect([ranAfter(stack, 2), messagesOf(stack, "gave-up")]).toEqual([
            ["one"],
            [expect.stringContaining("two may have been edited: trigger.")],
        ]);
    });
});

test("the second of a chain is tried again after a failure", async () => {
    const { stack, emulator } = await kept({ a: tpu(), one: other("a"), two: other("one") });
    stack.program.two.failures = 2;
    emulator.preempt("a");
    await said(stack, "a", "recovered");
    expect([ranAfter(stack, 2), stack.isCurrent("two")]).toEqual([["one", "two"], true]);
});

test("the second of a chain is renewed though the TPU is lost again after the first", async () => {
    const { stack, emulator } = await kept({ a: tpu(), one: other("a"), two: other("one") });
    stack.program.two.failures = 1;
    emulator.preempt("a");
    await said(stack, "a", "retrying");
    emulator.preempt("a");
    await said(stack, "a", "recovered");
    expect([ranAfter(stack, 2), stack.isCurrent("two")]).toEqual([["one", "one", "two"], true]);
});

test("the second of a chain is renewed after a set-up that comes between the two", async () => {
    const program = { a: tpu(), one: other("a"), mount: setUp("mount", "a"), two: other(["one", "mount"]) };
    const { stack, emulator } = await kept({ ...program, mount: { ...program.mount, after: "one" } });
    emulator.preempt("a");
    await said(stack, "a", "recovered");
    expect([ranAfter(stack, 2), stack.isCurrent("two"), runsOf(stack, "up")]).toEqual([["one", "two"], true, 2]);
});

test("the dependents that a first `up` never reached are created, each for its own TPU", async () => {
    const stack = simulate(
        { a: tpu(), one: other("a"), two: other("one"), b: tpu(), three: other("b") },
        { autoGrant: false },
    );
    const interrupt = new AbortController();
    setTimeout(() => interrupt.abort(), MINUTE);
    await expect(pulumi(stack, "up", { cancel: interrupt.signal })).rejects.toThrow();
    stack.keep();
    stack.emulator.grant("a");
    await pass(10 * MINUTE);
    expect(ranAfter(stack, 0)).toEqual(["one", "two"]);
    stack.emulator.grant("b");
    await pass(10 * MINUTE);
    expect(ranAfter(stack, 0)).toEqual(["one", "two", "three"]);
});

describe("an edit that nobody has applied", () => {
    test("of the TPU or of a job reaches nothing, before a heal or in it", async () => {
        const stack = await deployed({
            a: tpu(),
            train: job("train", "a", { env: { STEPS: "100" } }),
            one: other("a"),
        });
        stack.program.a = tpu({ node: { ...NODE, acceleratorType: "v6e-16" } });
        stack.program.train.command.env.STEPS = "draft";
        stack.program.added = other("a");
        stack.keep();
        await pass(5 * MINUTE);
        stack.emulator.preempt("a");
        await said(stack, "a", "recovered");
        expect(stack.emulator.nodes()).toMatchObject([{ acceleratorType: "v6e-8" }]);
        expect(stack.workers.starts.map(({ variables }) => variables.includes("STEPS=100"))).toEqual([true, true]);
        expect(ranAfter(stack, 0)).toEqual(["one", "one"]);
    });

    test.each([
        { edit: { one: other("a", { script: "draft", secret: "old" }) }, says: "one has been edited: script." },
        { edit: { one: other("a", { secret: "draft" }) }, says: "one has been edited, in a secret" },
        { edit: { near: job("draft", "a", { takesAddress: true }) }, says: "near has been edited: run." },
    ])("leaves that dependent out, and no other: $says", async ({ edit, says }) => {
        const program = {
            a: tpu(),
            one: other("a", { secret: "old" }),
            near: job("near", "a", { takesAddress: true }),
            two: other("a"),
        };
        const { stack, keep, emulator, workers } = await kept(program);
        Object.assign(stack.program, edit);
        emulator.preempt("a");
        await pass(10 * MINUTE);
        expect(messagesOf(stack, "gave-up")).toEqual([expect.stringContaining(says)]);
        expect([stack.isCurrent("one"), workers.running("near").length, stack.isCurrent("two")]).toEqual([
            !edit.one,
            edit.one ? 1 : 0,
            true,
        ]);
        expect([workers.startsOf("draft"), await drive(keep.signal())]).toEqual([[], 1]);
    });

    test.each([
        { when: "its source is as it was applied", prepare: async () => {} },
        { when: "its source is edited too", prepare: async (stack) => (stack.program.one.script = "draft") },
        {
            when: "an `up` has changed only its source",
            prepare: (stack) => ((stack.program.one.script = "applied"), pulumi(stack, "up")),
        },
    ])("of an input from another dependent is left out when $when", async ({ prepare }) => {
        const { stack, emulator } = await kept({ a: tpu(), one: other("a"), two: other("one") });
        await prepare(stack);
        stack.program.two.suffix = "draft";
        emulator.preempt("a");
        await pass(10 * MINUTE);
        expect(stack.runs.filter(({ name }) => name === "two")).toHaveLength(1);
        expect(messagesOf(stack, "gave-up")).toContainEqual(expect.stringMatching(/^two .* edited: trigger/));
    });

    test("of a source leaves out nothing that takes an input from it", async () => {
        const { stack, emulator } = await kept({ a: tpu(), one: other("a"), two: other(["a", "one"]) });
        stack.program.one.script = "draft";
        emulator.preempt("a");
        await pass(10 * MINUTE);
        expect([ranAfter(stack, 2), messagesOf(stack, "gave-up").length]).toEqual([["two"], 1]);
    });

    test("that breaks the program delays only what needs the program", async () => {
        const { stack, emulator, workers } = await kept({ a: tpu(), train: job("train", "a"), one: other("a") });
        stack.programError = "SyntaxError";
        emulator.preempt("a");
        await said(stack, "a", "retrying");
        expect([workers.running("train").length, messagesOf(stack, "retrying")]).toEqual([
            1,
            [expect.stringContaining("SyntaxError")],
        ]);
        stack.programError = undefined;
        await eventually(() => stack.isCurrent("one"), 5 * MINUTE);
    });
});

test("a program that hangs is ended, with an event, and holds up no heal", async () => {
    const { stack, emulator, workers } = await kept({ a: tpu(), one: other("a"), b: tpu(), train: job("train", "b") });
    stack.isProgramHanging = true;
    emulator.preempt("a");
    await eventually(() => runsOf(stack, "preview") === 1);
    emulator.preempt("b");
    await eventually(() => workers.startsOf("train").length === 2, 3 * MINUTE);
    await said(stack, "a", "retrying");
    expect(messagesOf(stack, "retrying")).toEqual([expect.stringContaining("Does the program hang?")]);
});

test("a dependent that fails five times stops neither the other heals nor --destroy", async () => {
    const { stack, keep, emulator } = await kept(
        { a: tpu(), one: other("a"), b: tpu() },
        { destroy: true, hasEnd: true },
    );
    stack.program.one.failures = 100;
    emulator.preempt("a");
    await said(stack, "a", "gave-up");
    emulator.preempt("b");
    await said(stack, "b", "recovered");
    await pass(HOUR / 2);
    expect([stack.program.one.failures, eventsOf(stack, "a").at(-1)]).toEqual([95, "gave-up"]);
    expect([await drive(keep.finish()), stack.resources]).toEqual([1, []]);
});
