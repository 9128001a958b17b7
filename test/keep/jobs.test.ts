// --until-done on a fake clock. The state holds Commands, and the test says what their workers answer.
import { slicesHash } from "../../src/provider/command/state";
import { COMMAND_TYPE } from "../../src/schema/resourceTypes";
import { deployed, drive, eventsOf, eventually, HOUR, messagesOf, MINUTE, pass, tpu, useFakeClock } from "./support";

useFakeClock();

async function working(settings = { destroy: true }) {
    const stack = await deployed({ a: tpu(), b: tpu({ onEnded: "keep" }) });
    const answers = { a: "running", b: "running" };
    for (const id of ["a", "b"]) {
        const { urn, outputs } = stack.find(stack.urn(id));
        const tpu = { name: outputs.name, createTime: "", slices: slicesHash(outputs.nodes) };
        stack.resources.push({
            urn: `urn:pulumi:test::app::${COMMAND_TYPE}::${id}-job`,
            type: COMMAND_TYPE,
            id,
            inputs: {},
            dependencies: [urn],
            modified: stack.find(urn).modified,
            outputs: { state: "started", detach: true, __run: { id, digest: "", detached: true, tpu } },
        });
    }
    stack.inspectJob = ({ id }) => ({ state: answers[id], text: answers[id] });
    const keep = stack.keep({ untilDone: true, ...settings });
    await pass(MINUTE);
    return { stack, keep, answers };
}

test("each TPU is given back when its own job is done", async () => {
    const { stack, keep, answers } = await working();
    answers.a = "succeeded";
    await pass(2 * MINUTE);
    expect([stack.states(), eventsOf(stack, "a").slice(-2)]).toEqual([{ b: "ACTIVE" }, ["done", "destroyed"]]);
    answers.b = "succeeded";
    expect([await drive(keep.done), stack.states()]).toEqual([0, {}]);
});

test("without --destroy, the TPUs stay, and a failed job gives 1", async () => {
    const { stack, keep, answers } = await working({ destroy: false });
    Object.assign(answers, { a: "failed", b: "succeeded" });
    expect([await drive(keep.done), stack.states()]).toEqual([1, { a: "ACTIVE", b: "ACTIVE" }]);
});

test("a job that dies just before Google shows the preemption has not failed", async () => {
    const { stack, answers } = await working();
    answers.a = "failed";
    await pass(MINUTE + 30_000);
    expect(eventsOf(stack, "a")).not.toContain("gave-up");
    stack.emulator.preempt("a");
    await eventually(() => eventsOf(stack, "a").includes("lost"));
});

test("workers that never answer are reported once, and their TPU is kept", async () => {
    const { stack, answers } = await working();
    answers.a = "unknown";
    await pass(HOUR);
    expect([stack.states().a, messagesOf(stack, "retrying")]).toEqual([
        "ACTIVE",
        [expect.stringContaining("not known")],
    ]);
});

test("a TPU that ends for good before its job has is a failure, and is destroyed", async () => {
    const { stack, keep, answers } = await working();
    stack.emulator.preempt("b");
    answers.a = "succeeded";
    expect([await drive(keep.done), stack.states()]).toEqual([1, {}]);
});
