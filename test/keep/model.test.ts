// P7 over random nights: whatever happens, each TPU that can recover does, with its dependents, and --destroy ends all.
import fc from "fast-check";
import { errors } from "../../src/emulator";
import { deployed, drive, eventsOf, HOUR, MINUTE, pass, SECOND, setup, tpu, useFakeClock } from "./support";

useFakeClock();
afterEach(() => jest.restoreAllMocks());

const TPUS = ["a", "b", "c"];
const DEPENDENTS = { a: ["a1", "a2"], b: ["b1", "b2"], c: ["c1"] };
const SETTINGS = { destroy: true, hasEnd: true };

const program = () => ({
    a: tpu(),
    a1: setup("a"),
    a2: setup("a1", { ms: 20 * SECOND }),
    b: tpu({ zone: undefined, zones: ["us-east5-b", "europe-west4-a"] }),
    b1: setup("b", { replaces: true }),
    b2: setup("b1", { replaces: true }),
    c: tpu({ waitFor: "accepted" }),
    c1: setup("c"),
    both: setup(["a", "b"]),
});

const requestsOf = ({ emulator }, name, ...states) =>
    emulator.queuedResources().filter((it) => it.name.endsWith(`/${name}`) && states.includes(it.state.state));
const forAWhile = (ms, end) => setTimeout(end, ms);

const HAPPENINGS = {
    preemption: ({ stack }, name) => requestsOf(stack, name, "ACTIVE").forEach((it) => stack.emulator.preempt(it.name)),
    vanishing: ({ stack }, name) => requestsOf(stack, name, "ACTIVE").forEach((it) => stack.emulator.vanish(it.name)),
    failureInTheQueue: ({ stack }, name) =>
        requestsOf(stack, name, "WAITING_FOR_RESOURCES")
            .slice(0, 1)
            .forEach((it) => stack.emulator.fail(it.name, errors.stockOut())),
    refusals: ({ stack }, name, ms) =>
        forAWhile(
            ms,
            stack.emulator.inject({
                method: "CreateQueuedResource",
                match: `Resources/${name}`,
                error: errors.quota(),
                times: Infinity,
            }),
        ),
    lostReply: ({ stack }) => stack.emulator.inject({ method: "CreateQueuedResource", applied: true }),
    outage: ({ stack }, _, ms) => forAWhile(ms, stack.emulator.inject({ times: Infinity })),
    backendOutage: ({ stack }, _, ms) => ((stack.isDown = true), forAWhile(ms, () => (stack.isDown = false))),
    colleague: ({ stack }, _, ms) => void stack.locked(() => new Promise((resolve) => setTimeout(resolve, ms))),
    flakyDependent: ({ stack }, name) => (stack.program[DEPENDENTS[name].at(-1)].failures = 1),
    /** Only this one is for good. */
    ban(night) {
        const fault = { method: "CreateQueuedResource", match: "Resources/c", error: errors.badRequest("No.") };
        night.stack.emulator.inject({ ...fault, times: Infinity });
        night.isBanned = true;
    },
    kill(night) {
        night.keep.kill();
        night.keep = night.stack.keep(SETTINGS);
    },
    /** With --destroy, a signal would give back the TPUs that are queued. */
    async signal(night) {
        night.keep.kill();
        const keep = night.stack.keep();
        await pass(night.ms % (40 * SECOND));
        await drive(keep.signal());
        night.keep = night.stack.keep(SETTINGS);
    },
};

const happening = fc.record({
    what: fc.oneof(
        fc.constant("preemption"),
        fc.constantFrom(...Object.keys(HAPPENINGS)),
        fc.constantFrom(...Object.keys(HAPPENINGS)),
    ),
    name: fc.constantFrom(...TPUS),
    ms: fc.integer({ min: 1, max: 300 }).map((seconds) => seconds * SECOND),
    thenMs: fc
        .oneof(fc.integer({ min: 0, max: 30 }), fc.integer({ min: 0, max: 150 }))
        .map((seconds) => seconds * SECOND),
});

test("P7 holds through random nights", async () => {
    // The jitter of the delays must not make a failure hard to repeat.
    jest.spyOn(Math, "random").mockReturnValue(0.5);
    const nights = fc.asyncProperty(
        fc.array(happening, { minLength: 1, maxLength: 25, size: "max" }),
        fc.constantFrom(3125, 3259),
        fc.boolean(),
        async (happenings, engine, endsAbruptly) => {
            jest.clearAllTimers();
            const stack = Object.assign(await deployed(program()), { engine });
            const night = { stack, keep: stack.keep(SETTINGS), isBanned: false, ms: 0 };
            for (const { what, name, ms, thenMs } of happenings) {
                await HAPPENINGS[what](Object.assign(night, { ms }), name, ms);
                await pass(thenMs);
            }
            if (!endsAbruptly) {
                await pass(HOUR / 2);
                for (const name of TPUS) {
                    const live = requestsOf(stack, name, "ACTIVE", "WAITING_FOR_RESOURCES", "PROVISIONING");
                    if (name === "c" && night.isBanned && live.length === 0) {
                        expect(eventsOf(stack, name)).toContain("gave-up");
                        continue;
                    }
                    expect(live).toMatchObject([{ state: { state: "ACTIVE" } }]);
                    const { createTime, workers } = stack.find(stack.urn(name)).outputs;
                    expect([Date.parse(createTime), workers.length]).toEqual([Date.parse(live[0].createTime), 1]);
                    expect(DEPENDENTS[name].filter((it) => !stack.isCurrent(it))).toEqual([]);
                    expect(["started", "recovered"]).toContain(eventsOf(stack, name).at(-1));
                }
                expect(stack.isCurrent("both")).toBe(true);
            }
            void night.keep.finish();
            await pass(30 * MINUTE);
            expect(night.isBanned ? [0, 1] : [0]).toContain(night.keep.code);
            expect([stack.states(), stack.resources, stack.isLocked]).toEqual([{}, [], false]);
        },
    );
    await fc.assert(nights, {
        seed: Number(process.env.MODEL_SEED ?? 11),
        numRuns: Number(process.env.MODEL_RUNS ?? 30),
        endOnFailure: true,
    });
}, 600_000);
