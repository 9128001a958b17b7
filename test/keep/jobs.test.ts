// Verdicts in action, on a fake clock: restarts, final verdicts, and what `--until-done --destroy` makes of them.
import { deployed, drive, eventsOf, eventually, HOUR, job, kept, messagesOf, MINUTE, NODE, other } from "./support";
import { pass, pulumi, said, SECOND, setUp, simulate, tpu, useFakeClock } from "./support";

useFakeClock();

const UNTIL_DONE = { untilDone: true, destroy: true };
const POD = { node: { ...NODE, acceleratorType: "v6e-16" } };
const working = (args = {}, tpuArgs = {}) => ({
    a: tpu(tpuArgs),
    mount: setUp("mount", "a"),
    train: job("train", ["a", "mount"], args),
});
const two = (more = {}) => ({ ...working(), b: tpu(more), second: job("second", "b") });
const names = ({ starts }) => starts.filter(({ index }) => index === 0).map(({ name }) => name);

describe("a job's end", () => {
    test("gives each TPU back by itself", async () => {
        const { stack, keep, workers } = await kept(two(), UNTIL_DONE);
        workers.exit("train", 0);
        await pass(4 * MINUTE);
        expect([stack.states(), eventsOf(stack, "a").slice(-2)]).toEqual([{ b: "ACTIVE" }, ["done", "destroyed"]]);
        workers.exit("second", 0);
        expect([await drive(keep.done), stack.states(), stack.resources]).toEqual([0, {}, []]);
    });

    test("without --destroy leaves the TPUs, and a failure is told at once with its last lines, and gives 1", async () => {
        const { stack, keep, workers } = await kept(two(), { untilDone: true });
        workers.exit("train", 3);
        workers.exit("second", 0);
        await pass(31 * SECOND);
        expect(messagesOf(stack, "failed")).toEqual([
            expect.stringMatching(/train: worker 0 exited with 3[^]*ValueError: bad shape/),
        ]);
        expect([await drive(keep.done), stack.states()]).toEqual([1, { a: "ACTIVE", b: "ACTIVE" }]);
    });

    test.each([0, 1])("with %i, just before Google shows the preemption, is not its last", async (code) => {
        const { stack, emulator, workers } = await kept(working(), UNTIL_DONE);
        workers.exit("train", code);
        await pass(90 * SECOND);
        emulator.preempt("a");
        await said(stack, "a", "recovered");
        expect([workers.running("train").length, stack.states()]).toEqual([1, { a: "ACTIVE" }]);
    });

    test("is not final during maintenance", async () => {
        const { stack, emulator, workers } = await kept(working(), UNTIL_DONE);
        emulator.setNodeHealth("a", "UNHEALTHY_MAINTENANCE");
        workers.exit("train", 0);
        await pass(20 * MINUTE);
        expect(stack.states()).toEqual({ a: "ACTIVE" });
    });

    test("is in the state, so no later `keep` buys a TPU for it", async () => {
        const { stack, keep, emulator, workers } = await kept(working());
        workers.exit("train", 0);
        await said(stack, "a", "done");
        keep.kill();
        emulator.preempt("a");
        stack.keep();
        await pass(10 * MINUTE);
        expect([await drive(stack.keep(UNTIL_DONE).done), stack.states(), emulator.submissions().length]).toEqual([
            0,
            {},
            1,
        ]);
    });

    test("is not run again when the TPU is healed for another job", async () => {
        const { stack, emulator, workers } = await kept({ ...working(), second: job("second", "a") });
        workers.exit("second", 0);
        await pass(4 * MINUTE);
        emulator.preempt("a");
        await said(stack, "a", "recovered");
        expect([workers.startsOf("second").length, workers.startsOf("train").length]).toEqual([1, 2]);
    });

    test.each([5, 100, 125, 140])("%i s before an `up` starts a new run does not destroy that", async (seconds) => {
        const { stack, workers } = await kept(working(), UNTIL_DONE);
        workers.exit("train", 0);
        await pass(seconds * SECOND);
        stack.program.train.command.env = { STEPS: "200" };
        await pulumi(stack, "up");
        await pass(10 * MINUTE);
        expect([stack.states(), workers.running("train").length]).toEqual([{ a: "ACTIVE" }, 1]);
    });

    test("with --hold-failed leaves the time for an `up` that mends it", async () => {
        const { stack, keep, workers } = await kept(working(), { ...UNTIL_DONE, holdFailedMs: 20 * MINUTE });
        workers.exit("train", 1);
        await pass(19 * MINUTE);
        stack.program.train.command.env = { MENDED: "1" };
        await pulumi(stack, "up");
        await pass(10 * MINUTE);
        expect(workers.running("train")).toHaveLength(1);
        workers.exit("train", 1);
        await pass(19 * MINUTE);
        expect(stack.states()).toEqual({ a: "ACTIVE" });
        await pass(3 * MINUTE);
        expect([keep.code, stack.states()]).toEqual([1, {}]);
    });

    test("does not take a Command with it that another TPU's job depends on", async () => {
        const program = { ...two(), second: job("second", ["b", "mount"]) };
        const { stack, keep, workers } = await kept(program, UNTIL_DONE);
        workers.exit("train", 0);
        await pass(10 * MINUTE);
        expect([workers.running("second").length, messagesOf(stack, "retrying")]).toEqual([
            1,
            [expect.stringContaining("would end the work of b")],
        ]);
        workers.exit("second", 0);
        expect([await drive(keep.done), stack.states()]).toEqual([0, {}]);
    });
});

describe("a restart", () => {
    test("follows each failure of any worker, up to maxRestarts, on all workers", async () => {
        const { stack, keep, workers } = await kept(working({ maxRestarts: 2 }, POD), UNTIL_DONE);
        for (const times of [1, 2]) {
            workers.exit("train", 1, 2);
            await said(stack, "a", "restarted", times);
            expect(workers.running("train").map(({ attempt }) => attempt)).toEqual(Array(4).fill(times + 1));
        }
        workers.exit("train", 1, 2);
        expect([await drive(keep.done), stack.states(), names(workers)]).toEqual([
            1,
            {},
            ["mount", "train", "train", "train"],
        ]);
    });

    test("is counted on the workers, so a new `keep` does not count anew", async () => {
        const { stack, keep, workers } = await kept(working({ maxRestarts: 1 }));
        workers.exit("train", 1);
        await said(stack, "a", "restarted");
        keep.kill();
        workers.exit("train", 1);
        expect([await drive(stack.keep(UNTIL_DONE).done), workers.startsOf("train").length]).toEqual([1, 2]);
    });

    test("follows a stall, and the last stall ends the work", async () => {
        const { stack, keep, workers } = await kept(working({ maxRestarts: 1, stallTimeout: "10m" }), UNTIL_DONE);
        workers.hang("train");
        await said(stack, "a", "restarted");
        workers.hang("train");
        expect([await drive(keep.done), stack.states()]).toEqual([1, {}]);
        expect(messagesOf(stack, "gave-up")).toEqual([expect.stringContaining("stallTimeout")]);
    });

    test("after a reboot of one worker needs no maxRestarts, waits for the worker, and runs the set-up first", async () => {
        const { stack, workers } = await kept(working({}, POD), UNTIL_DONE);
        workers.reboot("a", 1);
        workers.silent.add("a");
        await pass(3 * MINUTE);
        workers.silent.clear();
        await said(stack, "a", "restarted", 2);
        expect([names(workers), workers.running("train").length]).toEqual([["mount", "train", "mount", "train"], 4]);
    });
});

describe("a set-up", () => {
    test("that fails is tried again, and the job waits for it", async () => {
        const { stack, emulator, workers } = await kept(working());
        workers.scripts.mount = { code: 1, times: 2 };
        emulator.preempt("a");
        await said(stack, "a", "recovered");
        expect(names(workers).slice(2)).toEqual(["mount", "mount", "mount", "train"]);
    });

    test("that fails five times ends the work, and the TPU is given back", async () => {
        const { stack, keep, emulator, workers } = await kept(working(), UNTIL_DONE);
        workers.scripts.mount = { code: 1 };
        emulator.preempt("a");
        expect([await drive(keep.done), stack.states(), names(workers).slice(2)]).toEqual([
            1,
            {},
            Array(5).fill("mount"),
        ]);
    });

    test("whose TPU is preempted under it never counts", async () => {
        const { stack, emulator, workers } = await kept(working(), UNTIL_DONE);
        workers.scripts.mount = { ms: HOUR, times: 6 };
        for (let round = 2; round <= 8; round++) {
            emulator.preempt("a");
            await eventually(() => workers.startsOf("mount").length === round);
        }
        await said(stack, "a", "recovered");
        expect(workers.running("train")).toHaveLength(1);
    });

    test("that failed in the user's `up` is completed, with the job that the state lacks", async () => {
        const stack = simulate(working());
        stack.workers.scripts.mount = { code: 1, times: 1 };
        await expect(pulumi(stack, "up")).rejects.toThrow("failed on 1 of 1");
        stack.keep(UNTIL_DONE);
        await eventually(() => stack.workers.running("train").length === 1, 10 * MINUTE);
        expect(names(stack.workers)).toEqual(["mount", "mount", "train"]);
    });
});

test.each([
    { what: "a set-up", extra: setUp("extra", "a"), breakIt: ({ workers }) => (workers.scripts.extra = { code: 1 }) },
    { what: "a dependent", extra: other("a"), breakIt: ({ program }) => (program.extra.failures = 100) },
])(
    "giving up on $what that the job does not need ends neither its restarts nor its heals",
    async ({ extra, breakIt }) => {
        const { stack, emulator, workers } = await kept({ ...working({ maxRestarts: 1 }), extra }, UNTIL_DONE);
        breakIt(stack);
        emulator.preempt("a");
        await said(stack, "a", "gave-up");
        workers.exit("train", 1);
        await eventually(() => workers.startsOf("train").length === 3, 2 * MINUTE);
        emulator.preempt("a");
        await eventually(() => workers.startsOf("train").length === 4, 5 * MINUTE);
    },
);

test("workers that never answer are reported once, and their TPU is kept", async () => {
    const { stack, workers } = await kept(working(), UNTIL_DONE);
    workers.silent.add("a");
    await pass(HOUR);
    expect([stack.states().a, messagesOf(stack, "retrying")]).toEqual([
        "ACTIVE",
        [expect.stringContaining("not known")],
    ]);
});

test("a TPU that ends for good before its job has is a failure, and is destroyed", async () => {
    const { stack, keep, emulator, workers } = await kept(two({ onEnded: "keep" }), UNTIL_DONE);
    emulator.preempt("b");
    workers.exit("train", 0);
    expect([await drive(keep.done), stack.states()]).toEqual([1, {}]);
});

test("nine jobs on quota for three each run once, and leave nothing", async () => {
    const ids = [..."abcdefghi"];
    const entries = ids.flatMap((id) => [
        [id, tpu({ waitFor: "accepted", onQuota: "wait" })],
        [`${id}-job`, job("train", id)],
    ]);
    const stack = await deployed(Object.fromEntries(entries), { quota: { chipsPerZone: 24 } });
    stack.workers.scripts.train = { ms: 3 * MINUTE };
    const startMs = Date.now();
    expect([await drive(stack.keep(UNTIL_DONE).done), stack.states(), stack.resources]).toEqual([0, {}, []]);
    expect(stack.workers.starts.map((it) => it.tpu).sort()).toEqual(ids);
    // Each of three waves waits in the queue, runs, and is outlived by two minutes. None waits for the next try at the quota.
    expect(Date.now() - startMs).toBeLessThan(3 * 8 * MINUTE);
});

describe("--destroy", () => {
    const END = { destroy: true, hasEnd: true };

    test("gives the TPU back though a dependent cannot be deleted, and says so", async () => {
        const { stack, keep } = await kept({ a: tpu(), one: other("a", { undeletable: true }), b: tpu() }, END);
        stack.programError = "SyntaxError";
        expect([await drive(keep.finish()), stack.states()]).toEqual([1, {}]);
        expect(messagesOf(stack, "gave-up")).toEqual([expect.stringContaining("its request alone is deleted")]);
    });

    test("respects `protect`, says so, and destroys the other TPU", async () => {
        const stack = await deployed({ a: tpu(), b: tpu() });
        stack.find(stack.urn("a")).protect = true;
        expect([await drive(stack.keep(END).finish()), stack.states()]).toEqual([1, { a: "ACTIVE" }]);
        expect(messagesOf(stack, "gave-up")).toEqual([expect.stringMatching(/may still be billed.*`protect`/)]);
    });

    test("is refused at the start for a TPU with `retainOnDelete`", async () => {
        const stack = await deployed({ a: tpu() });
        stack.find(stack.urn("a")).retainOnDelete = true;
        await expect(stack.keep(END).done).rejects.toThrow("--destroy would leave a billed");
    });

    test("does not wait for a dependent that hangs", async () => {
        const { stack, keep, emulator } = await kept({ a: tpu(), one: other("a") }, END);
        stack.program.one.ms = Infinity;
        emulator.preempt("a");
        await pass(10 * MINUTE);
        void keep.finish();
        await eventually(() => keep.code !== undefined, 5 * MINUTE);
        expect([keep.code, stack.states()]).toEqual([0, {}]);
    });

    test("outlasts a lock, and a signal calls it off", async () => {
        const { stack, keep } = await kept({ a: tpu() }, END);
        stack.isLocked = true;
        void keep.finish();
        await pass(HOUR);
        expect(keep.code).toBeUndefined();
        expect(await drive(keep.signal())).toBe(1);
        expect(messagesOf(stack, "ended")[0]).toContain("Running, and billed: a.");
    });

    test("destroys nothing at a signal, so a restart of `keep` during a heal loses no run", async () => {
        const { stack, keep, emulator, workers } = await kept(working(), UNTIL_DONE);
        emulator.preempt("a");
        await said(stack, "a", "queued");
        expect(await drive(keep.signal())).toBe(0);
        stack.keep(UNTIL_DONE);
        await eventually(() => workers.running("train").length === 1);
        expect(emulator.submissions()).toHaveLength(2);
    });
});
