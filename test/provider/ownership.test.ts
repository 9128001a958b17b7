// Whose a request is: the stack keeps its own, lets none leak, and never writes to anyone else's.
import { errors } from "../../src/emulator/errors";
import { ownerByOutputs } from "../../src/provider/request/survey/ownership";
import { held, LOCATION, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock, tokenOn } from "../support/simulation";

useFakeClock();
afterEach(() => delete process.env.TPU_EMULATOR_HOST);

const QUEUED = "WAITING_FOR_RESOURCES";
const RACE = { zone: undefined, zones: ["us-east5-b", "us-east1-d"] };
const node = (more) => ({ node: { ...NODE, ...more } });
const q = (args = {}, options = {}) => ({ train: tpu({ queuedResourceId: "q", ...args }, options) });
const killedInQueue = { during: [[10 * SECOND, (run) => run.kill()]] };
const grantSoon = ({ emulator }) => ({ during: [[10 * SECOND, () => emulator.configure({ autoGrant: true })]] });

/** Gives a function that lists the deletes and patches sent since this call. */
function watchWrites({ emulator }) {
    const start = emulator.calls().length;
    return () =>
        emulator
            .calls()
            .slice(start)
            .map(({ method }) => method)
            .filter((method) => /^(Delete|Update)/.test(method));
}

describe("a request keeps its place, though its echo differs from what was submitted", () => {
    const scope = ["https://www.googleapis.com/auth/cloud-platform"];

    describe.each([
        { echo: "gains default scopes", behaviour: { echoAddsDefaults: true }, args: {} },
        { echo: "gains one scope", behaviour: { echoAddsDefaults: true }, args: node({ serviceAccount: { scope } }) },
        { echo: "gains defaults in a race", behaviour: { echoAddsDefaults: true }, args: RACE },
        { echo: "lacks nodeId", behaviour: { echoNodeId: false }, args: { multiNodeParams: { nodeCount: 2 } } },
        { echo: "lacks createTime", behaviour: { echoCreateTime: "granted" }, args: {} },
    ])("when it $echo", ({ behaviour, args }) => {
        test.each([
            { after: "a kill", options: killedInQueue },
            { after: "a timeout", options: {} },
        ])("after $after", async ({ options }) => {
            const stack = new Stack({ autoGrant: false, behaviour });
            const program = { train: tpu({ ...args, onTimeout: "keep" }, { customTimeouts: { create: "1m" } }) };
            await stack.up(program, options);
            const submissions = stack.emulator.submissions();

            const run = await stack.up(program, grantSoon(stack));

            expect([run.error, stack.states(), stack.emulator.submissions()]).toEqual(["", ["ACTIVE"], submissions]);
        });
    });

    test("but not once the program asks for another TPU", async () => {
        const stack = new Stack({ autoGrant: false, behaviour: { echoAddsDefaults: true } });
        await stack.up({ train: tpu() }, killedInQueue);

        const run = await stack.up({ train: tpu(node({ serviceAccount: { scope } })) }, grantSoon(stack));

        expect([run.error, stack.states(), stack.emulator.submissions().length]).toEqual(["", ["ACTIVE"], 2]);
    });
});

describe("a stranger's request lands between our create's failure and its retry", () => {
    test.each([
        { create: "is rate-limited", error: errors.rateLimit(), times: 1, labels: undefined },
        { create: "is rate-limited for long", error: errors.rateLimit(), times: 12, labels: undefined },
        { create: "is rate-limited", error: errors.rateLimit(), times: 1, labels: { by: "ada" } },
        { create: "goes unanswered", error: errors.unavailable(), times: 1, labels: undefined },
    ])("and stays, when the create $create and its labels are $labels", async ({ error, times, labels }) => {
        const stack = new Stack({ autoGrant: false });
        stack.emulator.inject({ method: "CreateQueuedResource", error, times });
        let creates = 0;
        stack.onCall = ({ method }) => {
            if (method === "createQueuedResource" && creates++ === times) stack.createElsewhere("q", node({ labels }));
        };
        const writes = watchWrites(stack);

        const up = await stack.up(q({ onTimeout: "cancel" }, { customTimeouts: { create: "20m" } }));
        jest.advanceTimersByTime(MINUTE);
        await stack.destroy();

        expect(up.error).toContain('"q"');
        expect([writes(), stack.states()]).toEqual([[], [QUEUED]]);
    });
});

describe("after stack B adopts the TPU of stack A", () => {
    async function adopted(behaviour = {}) {
        const a = new Stack({ behaviour });
        const b = a.sibling();
        await a.up(q());
        const adoption = await b.up(q({ adopt: true, adoptFrom: tokenOn(a.emulator, "q") }));
        expect(adoption.error).toBe("");
        return { a, b, adoption, before: held(a), writes: watchWrites(a) };
    }

    test("B has warned that it takes it from another stack", async () => {
        const { adoption } = await adopted();

        expect(adoption.said("warning").join()).toMatch(/"q".*another (stack|claim|resource)/s);
    });

    describe.each([{ echoLabels: true }, { echoLabels: false }, { updateShowsInRequest: true }])("with %j", (echo) => {
        test.each([
            { does: "destroy", act: (a) => a.destroy() },
            { does: "up without the resource", act: (a) => a.up({}) },
        ])("A's $does leaves it, and says so", async ({ act }) => {
            const { a, before, writes } = await adopted(echo);

            const run = await act(a);

            expect([writes(), held(a), run.error]).toEqual([[], before, ""]);
            expect(run.said("warning").join()).toContain('"q"');
        });
    });

    test.each([
        { does: "up", act: (a) => a.up(q()) },
        { does: "edit in place", act: (a) => a.up(q(node({ labels: { by: "a" } }))) },
        { does: "edit that replaces", act: (a) => a.up(q(node({ acceleratorType: "v6e-16" }))) },
        { does: "up --replace", act: (a) => a.up(q(), { replace: ["train"] }) },
        { does: "up --refresh", act: (a) => a.up(q(), { refresh: true }) },
    ])("A's $does fails, names it and changes nothing", async ({ act }) => {
        const { a, before, writes } = await adopted();

        const run = await act(a);

        expect([writes(), held(a)]).toEqual([[], before]);
        expect(run.error).toContain('"q"');
    });

    test("B's destroy deletes it", async () => {
        const { b } = await adopted();

        expect([(await b.destroy()).error, b.states()]).toEqual(["", []]);
    });

    test("B is warned too if the request is still queued, and cannot be relabelled", async () => {
        const a = new Stack({ autoGrant: false });
        await a.up(q({ waitFor: "accepted" }));

        const run = await a.sibling().up(q({ waitFor: "accepted", adopt: true, adoptFrom: tokenOn(a.emulator, "q") }));

        expect([run.error, run.said("warning").join()]).toEqual(["", expect.stringContaining('"q"')]);
    });
});

describe("the request of a killed replacement is cancelled by", () => {
    const target = ["train", "train claim"];

    describe.each([
        { id: "generated", program: { train: tpu() } },
        { id: "chosen", program: q() },
    ])("with a $id id,", ({ program }) => {
        test.each([
            { command: "destroy", act: (stack) => stack.destroy() },
            { command: "destroy --target", act: (stack) => stack.destroy({ target }) },
            { command: "up --target without the resource", act: (stack) => stack.up({}, { target }) },
        ])("$command", async ({ act }) => {
            const stack = new Stack();
            await stack.up(program);
            stack.emulator.preempt(stack.outputs().name);
            stack.emulator.configure({ autoGrant: false });
            await stack.up(program, { during: [[MINUTE, (run) => run.kill()]] });
            expect(stack.states()).toEqual([QUEUED]);

            expect([(await act(stack)).error, stack.states()]).toEqual(["", []]);
        });
    });
});

describe("while lists lag", () => {
    test("a delete is not sent again to a stranger who has reused the id", async () => {
        const stack = new Stack({ behaviour: { showDeleting: false } });
        await stack.up(q());
        stack.emulator.configure({ behaviour: { listLagMs: 5 * MINUTE } });
        let theirs;
        const reuse = async () => {
            stack.emulator.vanish("q");
            await stack.createElsewhere("q");
            theirs = held(stack);
        };

        const run = await stack.destroy({ during: [[100, reuse]] });

        expect([run.error, held(stack), stack.count("DeleteQueuedResource")]).toEqual(["", theirs, 1]);
    });

    test("a timeout does not cancel a stranger who has reused the id", async () => {
        const stack = new Stack({ autoGrant: false, behaviour: { listLagMs: MINUTE } });
        const reuse = () => (stack.emulator.vanish("q"), stack.createElsewhere("q"));
        const program = q({ onTimeout: "cancel" }, { customTimeouts: { create: "3m" } });

        await stack.up(program, { during: [[170 * SECOND, reuse]] });

        expect([stack.count("DeleteQueuedResource"), stack.states()]).toEqual([0, [QUEUED]]);
    });

    test.each([
        { id: "generated", program: { train: tpu() } },
        { id: "chosen", program: q() },
    ])("destroy finds the request of a killed create, with a $id id", async ({ program }) => {
        const stack = new Stack({ autoGrant: false, behaviour: { listLagMs: 5 * MINUTE } });
        await stack.up(program, killedInQueue);

        expect([(await stack.destroy()).error, stack.states()]).toEqual(["", []]);
    });

    test("a timeout does not cancel requests that were granted in time", async () => {
        const stack = new Stack({ behaviour: { listLagMs: 2 * MINUTE } });
        const impatient = tpu({ onTimeout: "cancel" }, { customTimeouts: { create: "1m" } });

        const run = await stack.up({ one: impatient, two: impatient });

        expect([run.error, stack.states()]).toEqual(["", ["ACTIVE", "ACTIVE"]]);
    });

    test("up cancels what a killed create left under an earlier id", async () => {
        const stack = new Stack({ autoGrant: false, behaviour: { listLagMs: 5 * MINUTE } });
        await stack.up(q(), killedInQueue);

        const run = await stack.up(q({ queuedResourceId: "other", waitFor: "accepted" }));

        expect([run.error, held(stack)]).toEqual(["", [expect.stringContaining(`${LOCATION}/queuedResources/other `)]]);
    });
});

describe("where no label shows, a stranger who reuses the id keeps the request", () => {
    const swap = (stack) => () => (stack.emulator.vanish("q"), stack.createElsewhere("q"));

    test.each([
        { when: "during the wait", ms: 3125 },
        { when: "just before the create's operation is read", ms: 1125, timings: { creatingMs: 1100 } },
    ])("that it made $when", async ({ ms, timings }) => {
        const stack = new Stack({ behaviour: { echoLabels: false }, timings });
        const program = q({}, { customTimeouts: { create: "8s" } });
        const writes = watchWrites(stack);

        const first = await stack.up(program, { during: [[ms, swap(stack)]] });
        jest.advanceTimersByTime(MINUTE);
        const second = await stack.up(program);
        await stack.destroy();

        expect([first.ok, second.ok, writes(), stack.states()]).toEqual([false, false, [], ["ACTIVE"]]);
    });

    test("that it made just after our delete, though no createTime shows either", async () => {
        const stack = new Stack({ behaviour: { echoLabels: false, echoCreateTime: "never" } });
        await stack.up(q());
        const writes = watchWrites(stack);

        await stack.destroy({ during: [[100, swap(stack)]] });

        expect([writes(), stack.states().length]).toEqual([["DeleteQueuedResource"], 1]);
    });

    test("that it made just after the delete of our failed request, though destroy is run again", async () => {
        const stack = new Stack({ autoGrant: false, behaviour: { echoLabels: false } });
        await stack.up(q({ waitFor: "accepted" }));
        stack.emulator.fail("q", errors.internal());
        const writes = watchWrites(stack);

        await stack.destroy({ during: [[100, swap(stack)]] });
        await stack.destroy();

        expect([writes(), stack.states().length]).toEqual([["DeleteQueuedResource"], 1]);
    });

    test("that it made just after a race's loser was deleted, though no createTime shows either", async () => {
        const stack = new Stack({ behaviour: { echoLabels: false, echoCreateTime: "never" } });
        const writes = watchWrites(stack);
        stack.onCall = ({ method, name }) => {
            if (method !== "deleteQueuedResource" || writes().length > 0) return;
            setTimeout(
                () => (stack.emulator.vanish(name), stack.createElsewhere("q", {}, name.split("/queued")[0])),
                1,
            );
        };

        await stack.up(q(RACE));

        expect([writes(), stack.states().length]).toEqual([["DeleteQueuedResource"], 2]);
    });
});

describe("where a queued request with a chosen id shows neither labels nor times", () => {
    const bare = (options) => new Stack({ behaviour: { echoLabels: false, echoCreateTime: "never" }, ...options });

    test("up waits, and knows the TPU by its nodes' label", async () => {
        const stack = bare();

        expect([(await stack.up(q())).error, (await stack.destroy()).error, stack.states()]).toEqual(["", "", []]);
    });

    test("a race ends as soon as it runs, if its nodes show no label either", async () => {
        const behaviour = { echoLabels: false, echoCreateTime: "never", nodeShowsLabels: false };
        const stack = bare({ autoGrant: false, behaviour });
        const grant = () => stack.emulator.grant(`${LOCATION}/queuedResources/q`);

        const run = await stack.up(q(RACE, { customTimeouts: { create: "1h" } }), { during: [[MINUTE, grant]] });

        expect([run.error, run.tookMs < 2 * MINUTE]).toEqual([expect.stringContaining("may or may not be"), true]);
    });

    test("an update that adopts it dead submits nothing, as a kill would leave no trace, and the next up replaces it", async () => {
        const stack = bare();
        await stack.up(q());
        stack.emulator.preempt("q");
        jest.advanceTimersByTime(5 * MINUTE);

        const first = await stack.up(q({ adopt: true }));
        expect([first.error, stack.states()]).toEqual([expect.stringContaining("Run `pulumi up` again"), []]);

        expect([(await stack.up(q({ adopt: true }))).error, stack.states()]).toEqual(["", ["ACTIVE"]]);
    });

    test("a timeout and a destroy name it, and leave it in the state", async () => {
        const stack = bare({ autoGrant: false });

        const runs = [
            await stack.up(q({ onTimeout: "cancel" }, { customTimeouts: { create: "1m" } })),
            await stack.destroy(),
        ];

        expect(runs.map(({ error }) => error)).toEqual(Array(2).fill(expect.stringContaining("may or may not be")));
        expect([stack.count("DeleteQueuedResource"), stack.outputs().queuedResourceId]).toEqual([0, "q"]);
    });
});

test("a killed replacement is known by its generated id, though no label shows and the pending create is cleared", async () => {
    const stack = new Stack({ behaviour: { echoLabels: false, nodeShowsLabels: false } });
    const program = { train: tpu({ fallbacks: [{ node: { acceleratorType: "v6e-4" } }] }) };
    await stack.up(program);
    stack.emulator.preempt(stack.outputs().name);
    await stack.up(program, {
        killAt: ({ method }, moment) => method === "createQueuedResource" && moment === "after",
    });
    stack.pendingCreates = [];

    const run = await stack.up(program);

    expect([run.error, stack.states(), stack.outputs().acceleratorType]).toEqual(["", ["ACTIVE"], "v6e-8"]);
});

test("the stored outputs alone tell our request from a later one of its name", async () => {
    const stack = new Stack({ behaviour: { echoCreateTime: "never" } });
    await stack.up(q());
    const owner = () => {
        const [request] = stack.emulator.queuedResources();
        return ownerByOutputs(stack.outputs(), { name: request.name, request, nodes: stack.emulator.nodes() });
    };
    const before = owner();
    stack.emulator.vanish("q");
    await stack.createElsewhere("q");

    expect([before, owner()]).toEqual(["ours", "stranger"]);
});

test("destroy deletes a moved TPU that a killed update has relabelled, when only the request shows labels", async () => {
    const stack = new Stack({ behaviour: { nodeShowsLabels: false, updateShowsInRequest: true } });
    const other = stack.sibling();
    await stack.up({ train: tpu() });
    stack.move("train", other);
    await other.up({ train: tpu() }, { killAt: ({ method }, moment) => method === "updateNode" && moment === "after" });
    jest.advanceTimersByTime(MINUTE);

    const run = await other.destroy();

    expect([run.error, other.states()]).toEqual(["", []]);
});

test("destroy names a TPU whose adoption was killed, when its nodes show no label", async () => {
    const stack = new Stack({ behaviour: { nodeShowsLabels: false } });
    await stack.createElsewhere("q", { spot: {}, ...node({ labels: { by: "ada" } }) });
    jest.advanceTimersByTime(MINUTE);
    await stack.up(q({ adopt: true }), {
        killAt: ({ method }, moment) => method === "updateNode" && moment === "after",
    });

    const run = await stack.destroy();

    expect([run.error, stack.states()]).toEqual(["", ["ACTIVE"]]);
    expect(run.said("warning")).toEqual([expect.stringMatching(/"q" in us-east5-b .* left alone/)]);
});

describe("a stack leaves another stack's later request of the same name", () => {
    test("though the id was generated for it, and no label shows", async () => {
        const a = new Stack({ behaviour: { echoLabels: false, nodeShowsLabels: false } });
        await a.up({ train: tpu() });
        const [b, program] = [a.sibling(), q({ queuedResourceId: a.outputs().queuedResourceId, adopt: true })];
        await b.up(program);
        await b.up(program, { replace: ["train"] });

        await a.destroy();

        expect([a.emulator.submissions().length, a.states()]).toEqual([2, ["ACTIVE"]]);
    });

    test("though it had adopted the first, and no createTime shows", async () => {
        const a = new Stack({ autoGrant: false, behaviour: { echoCreateTime: "granted" } });
        const b = a.sibling();
        await a.createElsewhere("q", { ...node({ labels: { by: "ada" } }), spot: {} });
        expect((await b.up(q({ adopt: true, waitFor: "accepted" }))).error).toBe("");
        a.emulator.vanish("q");
        await a.up(q({ waitFor: "accepted" }));

        await b.destroy();

        expect(a.states()).toEqual([QUEUED]);
    });
});

test.each([
    { first: "queued", autoGrant: false },
    { first: "running", autoGrant: true },
])("`adopt: true` takes over a request in doubt, which has the id of a $first one", async ({ autoGrant }) => {
    const stack = new Stack({ autoGrant, behaviour: { echoCreateTime: "never" } });
    await stack.up(q({}, { customTimeouts: { create: "1m" } }));
    stack.emulator.vanish("q");
    stack.emulator.configure({ autoGrant: true });
    await stack.createElsewhere("q", { ...node({}), spot: {} });
    jest.advanceTimersByTime(MINUTE);
    const before = held(stack);
    expect((await stack.up(q())).error).toContain("keep it with `adopt: true`");

    const run = await stack.up(q({ adopt: true }));

    expect([run.error, held(stack), stack.outputs().state]).toEqual(["", before, "ACTIVE"]);
});

describe("a zone of a race whose read is denied once", () => {
    test.each([
        { read: "request", method: ["GetQueuedResource", "ListQueuedResources"], grantMs: 2 * MINUTE },
        { read: "node", method: ["GetNode", "ListNodes"], grantMs: 11 * SECOND },
    ])("is still watched, and wins, after a denied read of its $read", async ({ method, grantMs }) => {
        const stack = new Stack({ autoGrant: false });
        const deny = () => method.forEach((one) => stack.emulator.inject({ ...denial, method: one }));
        const denial = { match: "us-east5-b", error: errors.permission() };
        const grant = () => stack.emulator.grant(`${LOCATION}/queuedResources/q`);
        const during = [
            [10 * SECOND, deny],
            [grantMs, grant],
        ];

        const run = await stack.up(q(RACE, { customTimeouts: { create: "3h" } }), { during });

        expect([run.error, stack.outputs()?.zone, stack.states()]).toEqual(["", "us-east5-b", ["ACTIVE"]]);
        expect(run.tookMs).toBeLessThan(5 * MINUTE);
    });
});

describe("a claim that has lost its resource", () => {
    const program = { train: tpu({ waitFor: "accepted" }) };

    async function queued(options) {
        const stack = new Stack({ autoGrant: false });
        await stack.up(options ? { train: tpu() } : program, options);
        return { stack, before: held(stack), id: stack.state.claim.train.id };
    }

    describe.each([
        { by: "state move", lose: (stack) => stack.move("train", stack.sibling()) },
        { by: "state delete", lose: (stack) => delete stack.state.queuedResource.train },
    ])("by $by", ({ lose }) => {
        test.each([
            { command: "up", act: (stack) => stack.up({}) },
            { command: "destroy", act: (stack) => stack.destroy() },
        ])("names the queued request at $command, which keeps its place", async ({ act }) => {
            const { stack, before, id } = await queued();
            lose(stack);

            const run = await act(stack);

            expect([held(stack), run.error]).toEqual([before, expect.stringContaining(id)]);
        });
    });

    test("by a kill cancels the request, also after other runs", async () => {
        const { stack } = await queued(killedInQueue);
        await stack.refresh();

        expect([(await stack.up({})).error, stack.states()]).toEqual(["", []]);
    });

    test.each([
        { when: "the pending creates are cleared", act: (stack) => stack.refresh({ clearPendingCreates: true }) },
        { when: "the state cannot be read", act: (stack) => (stack.unreadable = true) },
    ])("by a kill names the request, and leaves it, when $when", async ({ act }) => {
        const { stack, before, id } = await queued(killedInQueue);
        await act(stack);

        const run = await stack.destroy();

        expect([held(stack), run.error]).toEqual([before, expect.stringContaining(id)]);
    });

    test("by a kill names a request that shows no label, when the pending creates are cleared", async () => {
        const stack = new Stack({ autoGrant: false, behaviour: { echoLabels: false } });
        await stack.up(q(), killedInQueue);
        await stack.refresh({ clearPendingCreates: true });

        expect([(await stack.destroy()).error, stack.states()]).toEqual([expect.stringContaining('"q"'), [QUEUED]]);
    });

    test("by state move leaves a preempted request to its new stack", async () => {
        const stack = new Stack();
        await stack.up(q());
        stack.move("train", stack.sibling());
        stack.emulator.preempt("q");
        jest.advanceTimersByTime(MINUTE);

        expect([(await stack.up({})).error, stack.states()]).toEqual([expect.stringContaining('"q"'), ["SUSPENDED"]]);
    });

    test.each(["always", "granted"])(
        "leaves a queued request to be cancelled by its new stack, when createTime shows %s",
        async (echoCreateTime) => {
            const a = new Stack({ autoGrant: false, behaviour: { echoCreateTime } });
            const b = a.sibling();
            await a.up(program);
            a.move("train", b);
            await b.up(program);

            expect([(await b.destroy()).error, b.states()]).toEqual(["", []]);
        },
    );

    test.each([true, false])("leaves a moved TPU to its new stack, when withClaim is %s", async (withClaim) => {
        const a = new Stack();
        const b = a.sibling();
        await a.up({ train: tpu() });
        const before = held(a);
        a.move("train", b, { withClaim });

        const errors = [(await b.up({ train: tpu() })).error, (await a.destroy()).error];

        expect([errors, held(a)]).toEqual([["", ""], before]);
        expect([(await b.destroy()).error, held(a)]).toEqual(["", []]);
    });
});

describe("a stack made on the emulator is refused without TPU_EMULATOR_HOST, before any call,", () => {
    describe.each([
        { left: "a TPU", options: {} },
        { left: "only a claim", options: { during: [[2 * SECOND, (run) => run.kill()]] } },
    ])("when it holds $left,", ({ options }) => {
        test.each(["up", "refresh", "destroy"])("at %s", async (command) => {
            const stack = new Stack();
            process.env.TPU_EMULATOR_HOST = "127.0.0.1:8470";
            await stack.up(q(), options);
            delete process.env.TPU_EMULATOR_HOST;
            const calls = stack.emulator.calls().length;

            const run = await (command === "up" ? stack.up(q()) : stack[command]());

            expect(run.error).toContain("TPU_EMULATOR_HOST");
            expect(stack.emulator.calls().length).toBe(calls);
        });
    });
});

describe("a stack that a later release wrote", () => {
    async function written(change) {
        const stack = new Stack();
        await stack.up(q());
        const { inputs, outputs } = stack.state.queuedResource.train;
        [inputs, outputs].forEach(change);
        return stack;
    }

    describe.each([
        { what: "an argument", change: (props) => (props.notYetInvented = [{ after: "30m" }]) },
        { what: "a field of the node", change: (props) => (props.node.notYetInvented = true) },
        { what: "a value", change: (props) => (props.onTimeout = "notYetInvented") },
    ])("with $what that this one lacks", ({ change }) => {
        test("is destroyed, after a refresh", async () => {
            const stack = await written(change);

            expect([(await stack.destroy({ refresh: true })).error, stack.states()]).toEqual(["", []]);
        });

        test("keeps its TPU at up, which works or says to upgrade", async () => {
            const stack = await written(change);
            const before = held(stack);

            const run = await stack.up(q());

            expect([run.error, held(stack)]).toEqual([expect.stringMatching(/^$|upgrade pulumi-tpu/i), before]);
        });
    });

    test("in a newer format is refused, saying to upgrade", async () => {
        const stack = await written((props) => (props.__version = 99));

        expect([(await stack.destroy()).error, stack.states()]).toEqual([
            expect.stringContaining("Upgrade pulumi-tpu."),
            ["ACTIVE"],
        ]);
    });
});
