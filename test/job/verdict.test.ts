import { attemptToJoin, isRestartUnfinished, nextAttempt } from "../../src/job/attempts";
import { isFinal, judge } from "../../src/job/verdict";

const MINUTE = 60_000;
const attempt = (number = 1, restarts = 0, runId = "run") => ({ runId, number, restarts });
const holding = (record) => ({
    state: "reported",
    record: { attempt: attempt(), isScriptRunning: false, hasRebooted: false, printedAgoMs: 0, ...record },
});

const running = holding({ isScriptRunning: true });
const quiet = holding({ isScriptRunning: true, printedAgoMs: 31 * MINUTE });
const exited = (exitCode, more = {}) => holding({ exitCode, endedAgoMs: 10 * MINUTE, ...more });
const silent = { state: "unreachable" };
const empty = { state: "reported" };
const stopped = exited(143, { stop: {} });
const another = holding({ isScriptRunning: true, attempt: attempt(1, 0, "other") });
const leaving = (names, chips?) => exited(0, { leftovers: { names, seenAgoMs: 0 }, chips });
const chips = (usedAgoMs, wereUsedAfterScript) => ({ usedAgoMs, wereUsedAfterScript });

test.each([
    {
        want: "failed",
        when: "the state holds that verdict, though the TPU is lost",
        answers: [],
        final: "failed",
        isTpuLost: true,
    },
    { want: "preempted", when: "the TPU is lost after an exit with 0", answers: [exited(0)], isTpuLost: true },
    { want: "superseded", when: "an up has stopped the run", answers: [stopped, silent], isStackLocked: true },
    { want: "superseded", when: "an up has started another run", answers: [another, running], isStackLocked: true },
    { want: "running", when: "the stack is locked for something else", answers: [running], isStackLocked: true },
    { want: "unknown", when: "one worker is silent, and its peers have failed", answers: [silent, exited(1)] },
    { want: "unknown", when: "one worker is silent, and its peers have succeeded", answers: [exited(0), silent] },
    { want: "unknown", when: "there is no worker", answers: [] },
    {
        want: "lost",
        when: "one worker has rebooted, and its peers have failed",
        answers: [exited(1), holding({ hasRebooted: true })],
    },
    { want: "lost", when: "a worker exited with 0 and then rebooted", answers: [exited(0, { hasRebooted: true })] },
    { want: "lost", when: "a worker has a new disk", answers: [running, empty] },
    { want: "lost", when: "a killed up has left a stopped run", answers: [stopped] },
    { want: "lost", when: "a killed up has left another run", answers: [another] },
    {
        want: "lost",
        when: "the workers hold different attempts",
        answers: [running, holding({ isScriptRunning: true, attempt: attempt(2) })],
    },
    {
        want: "failed",
        when: "one worker has failed, and the others wait for it",
        answers: [quiet, exited(1)],
        stallTimeoutMs: 1,
    },
    {
        want: "stalled",
        when: "no worker has printed for too long",
        answers: [quiet, quiet],
        stallTimeoutMs: 30 * MINUTE,
    },
    { want: "running", when: "one worker still prints", answers: [quiet, running], stallTimeoutMs: 30 * MINUTE },
    { want: "running", when: "nothing prints, and there is no limit", answers: [quiet] },
    { want: "running", when: "some workers have ended", answers: [exited(0), leaving([]), running] },
    { want: "running", when: "what the script left has not opened the chips yet", answers: [leaving(["python3"])] },
    {
        want: "running",
        when: "what the script left has just closed the chips",
        answers: [leaving(["python3"], chips(MINUTE, true))],
    },
    { want: "ended", when: "the trainer outlived its script", answers: [exited(0), leaving([], chips(0, true))] },
    { want: "ended", when: "what the script left never opened the chips", answers: [leaving([])] },
    {
        want: "ended",
        when: "a TensorBoard outlives such a trainer",
        answers: [leaving(["tensorboard"], chips(2 * MINUTE, true))],
    },
    {
        want: "succeeded",
        when: "only the script used the chips",
        answers: [leaving(["tensorboard"], chips(11 * MINUTE, false))],
    },
    {
        want: "succeeded",
        when: "all exited with 0 long ago",
        answers: [exited(0, { printedAgoMs: 1e9 })],
        stallTimeoutMs: 1,
    },
])("a job is $want when $when", ({ want, when: _, ...evidence }) => {
    expect(judge({ runId: "run", ...evidence }).verdict).toBe(want);
});

test.each([
    { want: false, when: "the last worker ended 80 s ago", ages: [600_000, 80_000] },
    { want: true, when: "the last worker ended two minutes ago", ages: [600_000, 120_000] },
    { want: false, when: "it ended five minutes ago, with autocheckpoint", ages: [300_000], hasAutocheckpoint: true },
    { want: true, when: "it ended six minutes ago, with autocheckpoint", ages: [360_000], hasAutocheckpoint: true },
    { want: false, when: "the TPU is in maintenance", ages: [1e9], isInMaintenance: true },
    { want: true, when: "the first failure is two minutes old", ages: [120_000, 0], exitCode: 1 },
    { want: true, when: "the state holds it", ages: [0], final: "succeeded", isInMaintenance: true },
])("that an end is final is $want when $when", ({ want, ages, exitCode = 0, final, ...tpu }) => {
    const answers = ages.map((endedAgoMs) => exited(exitCode, { endedAgoMs }));
    expect(isFinal(judge({ runId: "run", answers, final }), tpu)).toBe(want);
});

test("a restart that was killed is finished with the attempt that it named, and counts once", () => {
    const answers = [exited(1), exited(143, { stop: { next: attempt(2, 1) } })];
    expect([isRestartUnfinished(answers, "run"), attemptToJoin(answers, "run")]).toEqual([true, attempt(2, 1)]);
    expect(isRestartUnfinished([stopped], "run")).toBe(false);
});

test("only a restart that is the job's fault is counted", () => {
    const answers = [exited(1, { attempt: attempt(3, 1) }), empty, another];
    expect([nextAttempt(answers, "run", true), nextAttempt(answers, "run")]).toEqual([attempt(4, 2), attempt(4, 1)]);
});
