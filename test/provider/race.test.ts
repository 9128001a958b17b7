import { errors } from "../../src/emulator/errors";
import { MINUTE, NODE, SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const [A, B, C] = ["us-east5-b", "us-east1-d", "europe-west4-a"];
const race = (args = {}, options = {}) => ({
    train: tpu({ zone: undefined, zones: [A, B, C], queuedResourceId: "q", ...args }, options),
});
const name = (zone) => `projects/demo-project/locations/${zone}/queuedResources/q`;
const zones = (stack) =>
    stack.emulator
        .queuedResources()
        .map(({ name }) => name.split("/")[3])
        .sort();
const queue = (options = {}) => new Stack({ autoGrant: false, ...options });
const grant = (stack, zone, ms = MINUTE) => [ms, () => stack.emulator.grant(name(zone))];
const SHORT = { customTimeouts: { create: "1m" } };

test("the first zone granted wins, with its own overrides, and the others are cancelled", async () => {
    const stack = queue();

    await stack.up(race({ zones: [A, { zone: B, node: { acceleratorType: "v6e-16" } }, C] }), {
        during: [grant(stack, B)],
    });

    expect([zones(stack), stack.outputs().zone, stack.outputs().workers.length]).toEqual([[B], B, 4]);
});

test("one TPU remains when all zones grant at once", async () => {
    const stack = new Stack();

    expect([(await stack.up(race())).error, zones(stack)]).toEqual(["", [A]]);
});

test("a loser that is PROVISIONING is waited out", async () => {
    const stack = queue({ timings: { provisioningMs: 20 * MINUTE } });

    const run = await stack.up(race(), {
        during: [[30 * SECOND, () => stack.emulator.provision(name(A))], grant(stack, C)],
    });

    expect([run.error, zones(stack), run.tookMs > 20 * MINUTE]).toEqual(["", [C], true]);
});

test("a winner that dies while the losers are cancelled fails the up", async () => {
    const stack = queue({ timings: { deletingMs: 5 * MINUTE } });

    const run = await stack.up(race(), {
        during: [grant(stack, C), [3 * MINUTE, () => stack.emulator.preempt(name(C))]],
    });

    expect(run.error).toContain("is SUSPENDED");
});

test("losers that will not go stay in the state, and the next up removes them, after a refresh too", async () => {
    const stack = queue();
    const end = stack.emulator.inject({
        method: "DeleteQueuedResource",
        match: B,
        error: errors.permission(),
        times: Infinity,
    });

    expect((await stack.up(race(), { during: [grant(stack, C)] })).error).toContain(
        `Could not delete queued resource "q" in ${B}`,
    );
    end();
    stack.emulator.grant(name(B));
    await stack.refresh();

    expect([(await stack.up(race())).error, zones(stack)]).toEqual(["", [C]]);
});

test.each(["rpc", "operation", "failedData"])(
    "a zone that is out of stock, in the %s, drops out with a warning",
    async (via) => {
        const stack = queue();
        stack.emulator.inject({ method: "CreateQueuedResource", match: A, via, error: errors.stockOut(A) });

        const run = await stack.up(race(), { during: [grant(stack, C)] });

        expect([run.error, zones(stack)]).toEqual(["", [C]]);
        expect(run.said("warning")).toEqual([
            expect.stringMatching(/^us-east5-b drops out of the race\..*no more capacity/),
        ]);
    },
);

test("a zone that cannot be listed is left out, and causes no diff and no trouble at destroy", async () => {
    const stack = new Stack({ barredZones: [A] });

    expect((await stack.up(race())).said("warning")).toEqual([
        expect.stringMatching(/^us-east5-b is left out\..*code 7/),
    ]);
    expect((await stack.preview(race())).steps).toEqual({ train: "same" });
    expect([(await stack.destroy()).error, zones(stack)]).toEqual(["", []]);
});

test("when all have dropped out, one error lists each reason", async () => {
    const stack = queue({ barredZones: [C] });
    stack.emulator.inject({ method: "CreateQueuedResource", match: A, error: errors.regionQuota() });
    stack.emulator.inject({ method: "CreateQueuedResource", match: B, via: "failedData", error: errors.stockOut(B) });

    const { error } = await stack.up(race());

    expect(error).toMatch(
        /^No zone granted the request\.\n.*us-east5-b.*Quota[^]*us-east1-d.*no more capacity[^]*europe-west4-a.*code 7/,
    );
    expect([(await stack.destroy()).error, zones(stack)]).toEqual(["", []]);
});

test("a timeout cancels every zone", async () => {
    const stack = queue();

    expect((await stack.up(race({}, SHORT))).error).toContain("The request has been cancelled");
    expect(zones(stack)).toEqual([]);
});

describe('after a timeout with onTimeout "keep"', () => {
    const kept = (args = {}) => race({ onTimeout: "keep", ...args }, SHORT);
    const waiting = async () => {
        const stack = queue();
        await stack.up(kept());
        return stack;
    };

    test("the next up keeps one of the zones that were granted meanwhile", async () => {
        const stack = await waiting();
        for (const zone of [B, C]) stack.emulator.grant(name(zone));

        expect([(await stack.up(kept())).error, zones(stack), stack.emulator.submissions().length]).toEqual([
            "",
            [B],
            3,
        ]);
    });

    test("an edit of the list cancels and submits only what differs", async () => {
        const stack = await waiting();

        const run = await stack.up(kept({ zones: [B, C, "us-west4-a"] }));

        expect([run.steps.train, zones(stack), stack.emulator.submissions().length]).toEqual([
            "update",
            [C, B, "us-west4-a"],
            4,
        ]);
    });

    test("a refresh keeps the resource while any zone has a request, and destroy removes all", async () => {
        const stack = await waiting();
        stack.emulator.vanish(name(A));

        await stack.refresh();
        expect(stack.outputs().zone).toBe(B);

        stack.emulator.grant(name(C));
        expect([(await stack.destroy()).error, zones(stack)]).toEqual(["", []]);
    });
});

test("after a kill, the next up keeps one of the zones that were granted meanwhile", async () => {
    const stack = queue();
    await stack.up(race(), { during: [[MINUTE, (run) => run.kill()]] });
    for (const zone of [B, C]) stack.emulator.grant(name(zone));

    expect([(await stack.up(race())).error, zones(stack), stack.emulator.submissions().length]).toEqual(["", [B], 3]);
});

test.each([
    { loser: "queued", granted: [C] },
    { loser: "granted", granted: [A, C] },
])("after a kill, the first up that can read a zone cancels its $loser loser", async ({ granted }) => {
    const stack = queue();
    await stack.up(race(), { during: [[MINUTE, (run) => run.kill()]] });
    const end = stack.emulator.inject({ match: A, times: Infinity });
    for (const zone of granted) stack.emulator.grant(name(zone));

    expect((await stack.up(race())).said("warning").join()).toContain("us-east5-b is left out");
    end();

    expect([(await stack.up(race())).error, zones(stack)]).toEqual(["", [C]]);
});

test.each([
    {
        when: "a loser's entry changes",
        edit: { zones: [A, { zone: B, node: { acceleratorType: "v6e-16" } }] },
        want: "same",
    },
    { when: "the list is reordered", edit: { zones: [C, B, A] }, want: "same" },
    { when: "the winner's tags change", edit: { zones: [{ zone: A, node: { tags: ["a"] } }, B] }, want: "update" },
    { when: "`zone` names the winner", edit: { zones: undefined, zone: A, onTimeout: "cancel" }, want: "same" },
    { when: "the winner's type changes", edit: { node: { ...NODE, acceleratorType: "v6e-16" } }, want: "replace" },
    { when: "the winner is taken out", edit: { zones: [B, C] }, want: "replace" },
])("once there is a winner, diff says $want when $when", async ({ edit, want }) => {
    const stack = new Stack();
    await stack.up(race());

    expect((await stack.preview(race(edit))).steps.train).toBe(want);
});

test("after a kill, a loser that shows no label is named by every up and by destroy, though the race is decided", async () => {
    const stack = queue({ behaviour: { echoLabels: false } });
    const program = race({ zones: [A, B] });
    await stack.up(program, { during: [[MINUTE, (run) => run.kill()]] });
    stack.emulator.grant(name(B));

    const runs = [await stack.up(program), await stack.up(program), await stack.destroy()];

    expect(runs.map(({ error }) => error)).toEqual(Array(3).fill(expect.stringContaining(`"q" in ${A} has an id`)));
});

test("a preempted winner is replaced by a new race", async () => {
    const stack = queue();
    await stack.up(race(), { during: [grant(stack, A)] });
    stack.emulator.preempt(name(A));

    await stack.up(race(), { during: [grant(stack, C)] });

    expect([zones(stack), stack.outputs().zone]).toEqual([[C], C]);
});

test("a candidate that has died is read again before its delete, as another zone may have held up the round", async () => {
    const stack = queue();
    let release;
    const during = [
        [MINUTE, () => ((release = stack.emulator.inject({ match: B, hang: true })), stack.emulator.fail(name(A)))],
        [MINUTE + 20 * SECOND, () => (stack.emulator.vanish(name(A)), stack.createElsewhere("q"))],
        [MINUTE + 26 * SECOND, () => release()],
        grant(stack, C, 3 * MINUTE),
    ];

    await stack.up(race(), { during });

    expect(zones(stack)).toEqual([C, A]);
});

test.each([
    { refusal: "a rate limit", fault: { error: errors.rateLimit(), applied: true, times: Infinity }, behaviour: {} },
    {
        refusal: "a failed operation",
        fault: { error: errors.stockOut(B), via: "operation" },
        behaviour: { failedCreateLeavesRequest: true, getLagMs: 5 * SECOND },
    },
    {
        refusal: "a failed operation, with no label,",
        fault: { error: errors.stockOut(B), via: "operation" },
        behaviour: { failedCreateLeavesRequest: true, getLagMs: 700, echoLabels: false },
    },
])("a request that Google made in spite of $refusal is cancelled with the losers", async ({ fault, behaviour }) => {
    const stack = new Stack({ behaviour });
    stack.emulator.inject({ method: "CreateQueuedResource", match: B, ...fault });

    const run = await stack.up(race({ zones: [A, B] }));

    expect([run.error, zones(stack)]).toEqual(["", [A]]);
});

test.each([
    { id: undefined, how: "a generated id" },
    { id: "train", how: "an id of the user's" },
])("such a request is cancelled though a retry has found its name taken, with no label and $how", async ({ id }) => {
    const stack = new Stack({ behaviour: { failedCreateLeavesRequest: true, getLagMs: 700, echoLabels: false } });
    stack.emulator.inject({ method: "CreateQueuedResource", match: B, error: errors.unavailable(), via: "operation" });

    const run = await stack.up(race({ zones: [A, B], queuedResourceId: id }));

    expect([run.error, zones(stack)]).toEqual(["", [A]]);
});

test("with no label anywhere, a live request that shows after a refusal stops the race, and is named", async () => {
    const stack = new Stack({ behaviour: { echoLabels: false, nodeShowsLabels: false } });
    stack.emulator.inject({ method: "CreateQueuedResource", match: B, error: errors.stockOut(B), applied: true });

    const run = await stack.up(race({ zones: [A, B], queuedResourceId: "train" }));

    expect(run.error).toContain(`"train" in ${B} has an id that this stack has used`);
    expect(zones(stack)).toContain(B);
});

test.each([
    { ending: "a winner that is ready only after the queue's limit", autoGrant: true, left: [A] },
    { ending: "a timeout", autoGrant: false, left: [] },
])("such a request is cancelled when the race ends with $ending", async ({ autoGrant, left }) => {
    const stack = new Stack({ autoGrant, behaviour: { failedCreateLeavesRequest: true, getLagMs: 3 * SECOND } });
    stack.emulator.inject({ method: "CreateQueuedResource", match: B, error: errors.stockOut(B), via: "operation" });

    await stack.up(race({ zones: [A, B] }, { customTimeouts: { create: "8s" } }));

    expect(zones(stack)).toEqual(left);
});

test("a first choice that is being provisioned stays when an edit makes it a fallback", async () => {
    const stack = queue({ timings: { provisioningMs: 5 * MINUTE } });
    const choices = (first, ...others) =>
        race(
            {
                zones: [A, B],
                onTimeout: "keep",
                node: { ...NODE, acceleratorType: first },
                fallbacks: others.map((acceleratorType) => ({ node: { acceleratorType } })),
            },
            SHORT,
        );
    await stack.up(choices("v6e-8", "v6e-4"));
    stack.emulator.provision(name(B));

    const run = await stack.up(choices("v6e-16", "v6e-8", "v6e-4"));

    expect([run.steps.train, zones(stack)]).toEqual(["update", expect.arrayContaining([B])]);
});

describe("what a killed update has submitted is cancelled by the next up", () => {
    const accepted = race({ zones: undefined, zone: A, waitFor: "accepted" });

    /** A is in the state, and B is not. */
    async function killedWhileWidening(stack, args = {}) {
        await stack.up(accepted);
        await stack.up(race({ zones: [A, B], ...args }), { during: [[10 * SECOND, (run) => run.kill()]] });
        expect(zones(stack)).toEqual([B, A]);
    }

    test("though a refresh has found the TPU running in between", async () => {
        const stack = queue();
        await killedWhileWidening(stack);
        stack.emulator.grant(name(A));

        const run = await stack.up(race({ zones: [A, B] }), { refresh: true });

        expect([run.error, zones(stack)]).toEqual(["", [A]]);
    });

    test.each([false, true])("though the edit has been undone, when the TPU runs is %s", async (runs) => {
        const stack = queue();
        await killedWhileWidening(stack);
        if (runs) stack.emulator.grant(name(A));

        const run = await stack.up(accepted, { refresh: true });

        expect([run.error, zones(stack)]).toEqual(["", [A]]);
        expect((await stack.up(accepted)).steps).toEqual({ train: "same" });
    });

    test("though the TPU has run and ended in between", async () => {
        const stack = queue();
        await killedWhileWidening(stack, { onEnded: "keep" });
        stack.emulator.grant(name(A));
        stack.emulator.preempt(name(A));

        const run = await stack.up(race({ zones: [A, B], onEnded: "keep" }));

        expect([run.error, zones(stack)]).toEqual(["", [A]]);
    });
});
