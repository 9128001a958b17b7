// Single steps from stored outputs, as a controller takes them: it saves between steps, and may be killed at any point.
import { errors } from "../../src/emulator/errors";
import { openState, saveState } from "../../src/provider/request/state/state";
import { look, release, step } from "../../src/provider/request/step/step";
import { drive, held, LOCATION, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const q = (args = {}, options = {}) => ({ train: tpu({ queuedResourceId: "q", ...args }, options) });
const RACE = { zone: undefined, zones: ["us-east5-b", "us-east1-d"] };
const QUEUED = "WAITING_FOR_RESOURCES";

/** Takes one step in a new process. Without `save`, the process is killed before the state is saved. */
async function take(stack, act, { save = true, name = "train" } = {}) {
    const context = stack.context(name);
    const taken = await drive(act(context, openState(stack.outputs(name))));
    if (save && taken.state) stack.state.queuedResource[name].outputs = saveState(taken.state, context.config);
    return taken;
}

/** Takes steps, each when it is due, up to the first with one of `actions`. */
async function stepUntil(stack, ...actions) {
    for (let count = 0; count < 500; count++) {
        const taken = await take(stack, step);
        if (actions.includes(taken.next.action)) return taken;
        jest.advanceTimersByTime(Math.max(taken.lookAgainMs - Date.now(), 0));
    }
    throw new Error(`No step was one of: ${actions}.`);
}

async function preempted(program = q(), options = {}) {
    const stack = new Stack(options);
    expect((await stack.up(program)).error).toBe("");
    jest.advanceTimersByTime(MINUTE);
    await stack.refresh();
    stack.emulator.preempt(stack.outputs().name);
    stack.emulator.configure({ autoGrant: false });
    return stack;
}

test.each([
    { kind: "one zone", args: {} },
    { kind: "a generated id", args: { queuedResourceId: undefined } },
    { kind: "a race", args: RACE },
    { kind: "fallbacks", args: { fallbacks: [{ node: { acceleratorType: "v6e-4" } }] } },
    { kind: 'waitFor "accepted"', args: { waitFor: "accepted" } },
])("a preempted TPU with $kind is released and got again, and up then changes nothing", async ({ args }) => {
    const stack = await preempted(q(args));
    stack.emulator.configure({ autoGrant: true });

    await take(stack, release);
    expect(stack.outputs()).toMatchObject({ state: "DELETED", workers: [] });
    await stepUntil(stack, "done");
    jest.advanceTimersByTime(MINUTE);
    await stepUntil(stack, "done");

    expect([stack.states(), stack.outputs().state, stack.outputs().workers.length]).toEqual([["ACTIVE"], "ACTIVE", 1]);
    expect((await stack.up(q(args))).steps).toEqual({ train: "same" });
});

test("a look says that a TPU is lost, or finished, and changes nothing", async () => {
    const [lost, finished] = [await preempted(), await preempted(q({ onEnded: "keep" }))];

    expect((await take(lost, look)).next).toMatchObject({ action: "fail", failure: { kind: "preempted" } });
    expect((await take(finished, look)).next).toMatchObject({ action: "done", outcome: "finished" });
    expect(lost.count("DeleteQueuedResource") + finished.count("DeleteQueuedResource")).toBe(0);
});

test("looks at many running TPUs share their zone's lists", async () => {
    const stack = new Stack();
    const names = Array.from({ length: 20 }, (_, index) => `t${index}`);
    await stack.up(Object.fromEntries(names.map((name) => [name, tpu()])));
    const context = stack.context("t0");
    const lookAtAll = (before = []) =>
        drive(Promise.all(names.map((name, index) => look(context, openState(stack.outputs(name)), before[index]))));
    const before = await lookAtAll(await lookAtAll());
    jest.advanceTimersByTime(30 * SECOND);
    const start = stack.emulator.calls().length;

    const looks = await lookAtAll(before);

    expect(
        stack.emulator
            .calls()
            .slice(start)
            .map(({ method }) => method),
    ).toEqual(["ListQueuedResources", "ListNodes"]);
    expect(looks).toMatchObject(Array(20).fill({ next: { action: "done", outcome: "held" }, hasNews: false }));
});

test("a release deletes a TPU that still runs, and never submits", async () => {
    const stack = new Stack({ timings: { deletingMs: 0 } });
    await stack.up(q());
    stack.emulator.setNodeHealth("q", "TIMEOUT");

    await take(stack, release);
    jest.advanceTimersByTime(MINUTE);
    const again = await take(stack, release);

    expect([again.next.action, stack.states(), stack.emulator.submissions().length]).toEqual(["submit", [], 1]);
});

test("a release leaves a stranger's request of the same name", async () => {
    const stack = await preempted();
    stack.emulator.vanish("q");
    await stack.createElsewhere("q", { spot: {}, node: { ...NODE, labels: { by: "ada" } } });

    await take(stack, release);
    const { next } = await stepUntil(stack, "fail");

    expect([next.failure.kind, stack.count("DeleteQueuedResource")]).toEqual(["conflict", 0]);
});

test("a refresh keeps a released TPU, and up gets it again", async () => {
    const stack = await preempted();
    jest.advanceTimersByTime(MINUTE);
    await take(stack, release);
    jest.advanceTimersByTime(MINUTE);

    await stack.refresh();
    expect([stack.states(), stack.outputs().state]).toEqual([[], "DELETED"]);

    stack.emulator.configure({ autoGrant: true });
    expect([(await stack.up(q())).error, stack.states()]).toEqual(["", ["ACTIVE"]]);
});

test("a queued race needs no step until its grant, whatever the time limit, and its losers are then cancelled", async () => {
    const stack = await preempted(q(RACE, { customTimeouts: { create: "1m" } }));
    await take(stack, release);
    await stepUntil(stack, "submit");
    jest.advanceTimersByTime(MINUTE);
    await stepUntil(stack, "wait");
    jest.advanceTimersByTime(600 * MINUTE);

    expect(await take(stack, look)).toMatchObject({ next: { action: "wait" }, hasNews: false });
    stack.emulator.grant(`${LOCATION.replace("us-east5-b", "us-east1-d")}/queuedResources/q`);
    expect(await take(stack, look)).toMatchObject({ next: { action: "cancel" }, hasNews: true });

    await stepUntil(stack, "done");
    expect([stack.states(), stack.outputs().zone]).toEqual([["ACTIVE"], "us-east1-d"]);
});

test("a refusal in the create's operation reaches a later process", async () => {
    const stack = await preempted();
    stack.emulator.inject({ method: "CreateQueuedResource", via: "operation", error: errors.stockOut() });
    await take(stack, release);

    const { next, state } = await stepUntil(stack, "fail");

    expect([next.failure.kind, state.records]).toEqual(["capacity", []]);
    await stack.refresh();
    expect((await take(stack, step)).next.action).toBe("submit");
});

describe.each([
    { kind: "one zone", args: {}, behaviour: {}, zones: 1 },
    { kind: "a race", args: RACE, behaviour: {}, zones: 2 },
    { kind: "no times", args: {}, behaviour: { echoCreateTime: "never" }, zones: 1 },
    { kind: "no labels", args: { queuedResourceId: undefined }, behaviour: { echoLabels: false }, zones: 1 },
])("with $kind, a submission that was not saved", ({ args, behaviour, zones }) => {
    async function killed() {
        const stack = await preempted(q(args), { behaviour });
        jest.advanceTimersByTime(MINUTE);
        await take(stack, release);
        jest.advanceTimersByTime(MINUTE);
        expect((await take(stack, step, { save: false })).next.action).toBe("submit");
        jest.advanceTimersByTime(5 * SECOND);
        expect(stack.states()).toEqual(Array(zones).fill(QUEUED));
        return { stack, submissions: stack.emulator.submissions().length };
    }

    test("keeps its place at the next step", async () => {
        const { stack, submissions } = await killed();
        stack.emulator.configure({ autoGrant: true });

        await stepUntil(stack, "done");

        expect([stack.states(), stack.emulator.submissions().length]).toEqual([["ACTIVE"], submissions]);
    });

    test("keeps its place at up", async () => {
        const { stack, submissions } = await killed();

        const run = await stack.up(q(args), {
            during: [[MINUTE, () => stack.emulator.configure({ autoGrant: true })]],
        });

        expect([run.error, stack.states(), stack.emulator.submissions().length]).toEqual(["", ["ACTIVE"], submissions]);
    });

    test("gives way at up to an edit that it does not fit", async () => {
        const { stack } = await killed();
        const edited = q({ ...args, node: { ...NODE, serviceAccount: { scope: ["a"] } } });

        const run = await stack.up(edited, { during: [[MINUTE, () => stack.emulator.configure({ autoGrant: true })]] });

        expect([run.error, stack.emulator.nodes().map((it) => it.serviceAccount.scope[0])]).toEqual(["", ["a"]]);
    });

    test("is cancelled by destroy, after a refresh too", async () => {
        const { stack } = await killed();

        expect([(await stack.destroy({ refresh: true })).error, stack.states()]).toEqual(["", []]);
    });

    test("is deleted by destroy after its grant", async () => {
        const { stack } = await killed();
        stack.emulator.grant(stack.emulator.queuedResources()[0].name);

        expect([(await stack.destroy()).error, stack.states()]).toEqual(["", []]);
    });
});

test("a request that a failed replacement has left keeps its place at the next replace", async () => {
    const stack = new Stack({ behaviour: { getLagMs: 700 } });
    await stack.up(q());
    stack.emulator.inject({ method: "CreateQueuedResource", error: errors.badRequest("no"), applied: true, times: 1 });
    expect((await stack.up(q(), { replace: ["train"] })).error).toContain("Could not submit");
    jest.advanceTimersByTime(3 * MINUTE);

    const run = await stack.up(q());

    expect([run.error, stack.states(), stack.emulator.submissions().length]).toEqual(["", ["ACTIVE"], 2]);
});

describe("a request that a stranger has made under the id of an adopted one", () => {
    const bodyWith = (node) => ({ spot: {}, tpu: { nodeSpec: [{ parent: LOCATION, nodeId: "q", node }] } });

    async function swapped() {
        const stack = new Stack({ autoGrant: false });
        await stack.createElsewhere("q", bodyWith(NODE));
        expect((await stack.up(q({ adopt: true, waitFor: "accepted" }))).error).toBe("");
        stack.emulator.vanish("q");
        jest.advanceTimersByTime(MINUTE);
        await stack.createElsewhere("q", bodyWith({ ...NODE, labels: { owner: "someone" } }));
        jest.advanceTimersByTime(MINUTE);
        return stack;
    }

    test("outlives a destroy", async () => {
        const stack = await swapped();

        expect([(await stack.destroy()).error, stack.states()]).toEqual(["", [QUEUED]]);
    });

    test("is not adopted by a step outside `up`", async () => {
        const { next } = await stepUntil(await swapped(), "done", "fail");

        expect(next.failure?.message).toContain("It was left alone.");
    });
});

test("a state that lacks its large arguments submits nothing", async () => {
    const stack = new Stack({ autoGrant: false });
    const node = { ...NODE, metadata: { "startup-script": "#".repeat(5000) } };
    await stack.up(q({ node }, { customTimeouts: { create: "5s" } }));
    stack.emulator.vanish("q");

    const { next } = await take(stack, step);

    expect([next.failure.message, stack.states()]).toEqual([expect.stringContaining("Run `pulumi up`"), []]);
});

describe('onQuota "wait"', () => {
    const waits = (args = {}) => tpu({ waitFor: "accepted", onQuota: "wait", ...args });

    async function full(options = {}) {
        const stack = new Stack({ quota: { chipsPerZone: 8 }, ...options });
        await stack.createElsewhere("other", { spot: {} });
        const run = await stack.up({ train: waits() });
        expect([run.error, stack.outputs().state]).toEqual(["", "WAITING_FOR_QUOTA"]);
        return stack;
    }

    test("stores the quota, outlives a refresh, and is submitted by the first up that finds room", async () => {
        const stack = await full();
        await stack.refresh();
        expect(openState(stack.outputs()).history.quota).toMatchObject({
            name: "TPUV6EPreemptiblePerProjectPerZoneForTPUAPI",
            place: "zone us-east5-b",
        });
        expect([(await stack.up({ train: waits() })).error, stack.outputs().state]).toEqual(["", "WAITING_FOR_QUOTA"]);

        stack.emulator.vanish("other");
        const run = await stack.up({ train: waits() });

        expect([run.error, run.steps.train, stack.outputs().state]).toEqual(["", "update", QUEUED]);
        expect((await stack.up({ train: waits() })).steps).toEqual({ train: "same" });
    });

    test("is tried again by a step", async () => {
        const stack = await full();
        expect((await stepUntil(stack, "done")).next.outcome).toBe("waitsForQuota");

        stack.emulator.vanish("other");

        expect([(await stepUntil(stack, "done")).next.outcome, stack.outputs().state]).toEqual(["held", QUEUED]);
    });

    test("takes an edit, and a destroy", async () => {
        const stack = await full();
        stack.emulator.vanish("other");

        await stack.up({ train: waits({ zone: "us-east1-d" }) });

        expect(held(stack)).toEqual([expect.stringContaining("us-east1-d")]);
        expect([(await (await full()).destroy()).error, (await stack.destroy()).error]).toEqual(["", ""]);
    });

    test.each(["operation", "failedData"])("leaves no request when the refusal comes in the %s", async (via) => {
        const stack = new Stack({ behaviour: { failedCreateLeavesRequest: true }, timings: { queuedMs: 0 } });
        stack.emulator.inject({ method: "CreateQueuedResource", via, error: errors.quota() });

        const run = await stack.up({ train: waits() });

        expect([run.error, stack.outputs().state, stack.states()]).toEqual(["", "WAITING_FOR_QUOTA", []]);
    });

    test.each([0, 4])("fails for a limit of %i chips, which could never hold 8", async (chipsPerZone) => {
        const stack = new Stack({ quota: { chipsPerZone } });

        expect([(await stack.up({ train: waits() })).error, stack.outputs()]).toEqual([
            expect.stringContaining("code 8"),
            undefined,
        ]);
    });

    test.each([
        { limit: 8, want: undefined },
        { limit: 16, want: "WAITING_FOR_QUOTA" },
    ])("counts a v5p-16 as 16 cores, against a limit of $limit", async ({ limit, want }) => {
        const stack = new Stack();
        const error = errors.quota("us-east5-b", limit, "TPUV5PPreemptiblePerProjectPerZoneForTPUAPI");
        stack.emulator.inject({ method: "CreateQueuedResource", error });

        await stack.up({ train: waits({ node: { acceleratorType: "v5p-16" } }) });

        expect(stack.outputs()?.state).toBe(want);
    });

    test('is refused at preview without waitFor "accepted"', async () => {
        const run = await new Stack().preview({ train: waits({ waitFor: undefined }) });

        expect(run.error).toContain('onQuota: "wait" needs `waitFor: "accepted"`');
    });
});
