// P7, P8 and P9 over random nights: each job runs as it was applied until it has ended by itself, and then its TPU is given back.
import fc from "fast-check";
import { errors } from "../../src/emulator";
import { deployed, drive, eventsOf, job, MINUTE, other, pass, RACE, SECOND, setUp, tpu, useFakeClock } from "./support";

useFakeClock();
afterEach(() => jest.restoreAllMocks());

const JOBS = { a: "train", b: "second", c: "third" };
const SETTINGS = { untilDone: true, destroy: true };
const MAX_RESTARTS = 1;
/** How often the test notes which nodes are alive. */
const NOTE_EVERY_MS = 3 * SECOND;

const trainJob = (edits) => job("train", ["a", "mount"], { maxRestarts: MAX_RESTARTS, env: { EDIT: String(edits) } });

const program = () => ({
    a: tpu(),
    mount: setUp("mount", "a"),
    train: trainJob(0),
    record: other("a", { ms: 20 * SECOND }),
    b: tpu(RACE),
    second: job("second", "b", { maxRestarts: MAX_RESTARTS, takesAddress: true }),
    c: tpu({ waitFor: "accepted" }),
    third: job("third", "c", { maxRestarts: MAX_RESTARTS }),
});

const requestsOf = ({ emulator }, name, ...states) =>
    emulator.queuedResources().filter((it) => it.name.endsWith(`/${name}`) && states.includes(it.state.state));
const forAWhile = (ms, end) => setTimeout(end, ms);

function lose(night, name, how) {
    for (const request of requestsOf(night.stack, name, "ACTIVE")) night.stack.emulator[how](request.name);
}

function restartKeep(night) {
    night.keep.kill();
    if (night.stack.resources.some(({ type }) => type.endsWith("QueuedResource")))
        night.keep = night.stack.keep(SETTINGS);
}

const HAPPENINGS = {
    preemption: (night, name) => lose(night, name, "preempt"),
    vanishing: (night, name) => lose(night, name, "vanish"),
    failureInTheQueue: ({ stack }, name) =>
        requestsOf(stack, name, "WAITING_FOR_RESOURCES")
            .slice(0, 1)
            .forEach((it) => stack.emulator.fail(it.name, errors.stockOut())),
    refusals({ stack }, name, ms) {
        const fault = { method: "CreateQueuedResource", match: `Resources/${name}`, error: errors.quota() };
        forAWhile(ms, stack.emulator.inject({ ...fault, times: Infinity }));
    },
    lostReply: ({ stack }) => stack.emulator.inject({ method: "CreateQueuedResource", applied: true }),
    outage: ({ stack }, _, ms) => forAWhile(ms, stack.emulator.inject({ times: Infinity })),
    backendOutage: ({ stack }, _, ms) => ((stack.isDown = true), forAWhile(ms, () => (stack.isDown = false))),
    lock: ({ stack }, _, ms) =>
        void stack.locked(() => new Promise((resolve) => setTimeout(resolve, ms))).catch(() => {}),
    silence: ({ stack: { workers } }, name, ms) => (
        workers.silent.add(name),
        forAWhile(ms, () => workers.silent.delete(name))
    ),
    reboot: ({ stack }, name) => stack.workers.reboot(name),
    crash: ({ stack }, name) => stack.workers.exit(JOBS[name], 1),
    success: ({ stack }, name) => stack.workers.exit(JOBS[name], 0),
    /** A trainer that is warned saves, and exits with 0. */
    async warnedLoss(night, name, ms) {
        night.stack.workers.exit(JOBS[name], 0);
        await pass(ms % (90 * SECOND));
        lose(night, name, "preempt");
    },
    flakySetUp: ({ stack }) => (stack.workers.scripts.mount = { code: 1, times: 1 }),
    flakyDependent: ({ stack }) => (stack.program.record.failures = 1),
    edit: (night) => (night.stack.program.train = trainJob(++night.edits)),
    colleaguesUp(night) {
        const { stack, edits } = night;
        if (stack.isLocked || stack.isDown) return;
        night.applied.push({ edits, fromMs: Date.now(), doneMs: Infinity });
        const entry = night.applied.at(-1);
        const up = stack.pulumi({ command: "up", program: { ...stack.program } });
        up.then(() => (entry.doneMs = Date.now())).catch(() => {});
    },
    kill: restartKeep,
    async signal(night) {
        await drive(night.keep.signal());
        restartKeep(night);
    },
};

const happening = fc.record({
    what: fc.oneof(fc.constant("preemption"), ...Array(3).fill(fc.constantFrom(...Object.keys(HAPPENINGS)))),
    name: fc.constantFrom(...Object.keys(JOBS)),
    ms: fc.integer({ min: 1, max: 300 }).map((seconds) => seconds * SECOND),
    thenMs: fc
        .oneof(fc.integer({ min: 0, max: 30 }), fc.integer({ min: 0, max: 150 }))
        .map((seconds) => seconds * SECOND),
});

/** P9: a start has an edit that some `up` has applied, and none older than that of the last `up` which succeeded. */
function judgeStarts({ stack: { workers }, applied }) {
    const keys = workers.starts.map(({ name, slice, id, attempt }) => [name, slice, id, attempt].join());
    expect(keys).toEqual([...new Set(keys)]);
    for (const name of Object.values(JOBS)) expect(workers.running(name).length).toBeLessThanOrEqual(1);
    for (const { variables, startMs } of workers.startsOf("train")) {
        const least = applied.findLast(({ doneMs }) => doneMs < startMs).edits;
        const allowed = applied.filter(({ edits, fromMs }) => edits >= least && fromMs <= startMs);
        expect(allowed.map(({ edits }) => `EDIT=${edits}`)).toContain(variables.find((it) => it.startsWith("EDIT=")));
    }
}

/** P7 and P8, once all is calm: the job runs on a TPU that the state holds, or it has ended by itself and has no TPU. */
function judgeTpu({ stack }, name) {
    const live = requestsOf(stack, name, "ACTIVE", "WAITING_FOR_RESOURCES", "PROVISIONING");
    const last = stack.workers.startsOf(JOBS[name]).at(-1);
    if (stack.workers.running(JOBS[name]).length > 0) {
        expect([live.length, Date.parse(stack.outputs(name).createTime)]).toEqual([1, Date.parse(live[0].createTime)]);
        expect(stack.outputs(JOBS[name])).toMatchObject({ state: "started", runId: last.id });
        if (name === "a") expect(stack.isCurrent("record")).toBe(true);
        return;
    }
    const hasEnded = last.endMs <= Date.now() && (last.code === 0 || last.restarts === MAX_RESTARTS);
    const wasOutlived = stack.nodeSeenMs.get(last.slice) - last.endMs >= 2 * MINUTE - NOTE_EVERY_MS;
    expect({ name, hasEnded, wasOutlived, live, stored: stack.outputs(name) }).toEqual({
        name,
        hasEnded: true,
        wasOutlived: true,
        live: [],
    });
}

async function play(happenings, endsAbruptly) {
    const stack = Object.assign(await deployed(program()), { nodeSeenMs: new Map() });
    const applied = [{ edits: 0, fromMs: 0, doneMs: 0 }];
    const night = { stack, keep: stack.keep(SETTINGS), edits: 0, applied };
    const noteNodes = () => {
        for (const { id, state } of stack.emulator.nodes()) if (state === "READY") stack.nodeSeenMs.set(id, Date.now());
    };
    setInterval(noteNodes, NOTE_EVERY_MS);
    try {
        for (const { what, name, ms, thenMs } of happenings) {
            stack.events.push({ ms: Date.now(), event: `(${what} ${ms / SECOND} s)`, tpu: name, message: "" });
            await HAPPENINGS[what](night, name, ms);
            await pass(thenMs);
            judgeStarts(night);
        }
        if (!endsAbruptly) {
            await pass(10 * MINUTE);
            // `keep` ends with its last TPU, and a colleague's `up` may have made them again.
            if (night.keep.code !== undefined) restartKeep(night);
            await pass(20 * MINUTE);
            judgeStarts(night);
            for (const name of Object.keys(JOBS)) judgeTpu(night, name);
        }
        if (night.keep.code !== undefined) restartKeep(night);
        void night.keep.finish();
        await pass(30 * MINUTE);
        expect([stack.states(), stack.isLocked]).toEqual([{}, false]);
    } catch (error) {
        const lines = stack.events.map(
            ({ ms, event, tpu = "", message }) =>
                `${new Date(ms).toISOString().slice(11, 19)} ${tpu} ${event} ${message}`,
        );
        throw new Error(`${error.message}\n${lines.join("\n")}`, { cause: error });
    }
    return Object.keys(JOBS).flatMap((name) => eventsOf(stack, name));
}

test("P7, P8 and P9 hold through random nights", async () => {
    // The jitter of the delays must not make a failure hard to repeat.
    jest.spyOn(Math, "random").mockReturnValue(0.5);
    const events = new Set();
    const nights = fc.asyncProperty(
        fc.array(happening, { minLength: 1, maxLength: 25, size: "max" }),
        fc.boolean(),
        async (happenings, endsAbruptly) => {
            jest.clearAllTimers();
            for (const event of await play(happenings, endsAbruptly)) events.add(event);
        },
    );
    const [seed, numRuns] = [Number(process.env.MODEL_SEED ?? 11), Number(process.env.MODEL_RUNS ?? 20)];
    await fc.assert(nights, { seed, numRuns, endOnFailure: true, includeErrorInReport: true });
    expect([...events]).toEqual(expect.arrayContaining(["recovered", "restarted", "failed", "done", "destroyed"]));
}, 3_600_000);
