import { errors } from "../../src/emulator/errors";
import { UNKNOWN } from "../../src/schema/props";
import { HOUR, LOCATION, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const size = (chips, more = {}) => ({ node: { acceleratorType: `v6e-${chips}` }, ...more });
const [HALF, QUARTER] = [size(16, { after: "30m" }), size(8, { after: "4h", spot: false })];
const program = (args = {}, options = {}) => ({
    train: tpu(
        { queuedResourceId: "q", node: { ...NODE, acceleratorType: "v6e-32" }, fallbacks: [HALF, QUARTER], ...args },
        options,
    ),
});
const queue = (options = {}) => new Stack({ autoGrant: false, ...options });
const ids = (stack) => stack.emulator.queuedResources().map(({ name }) => name.split("/").at(-1));
const grant = (stack, id, ms) => [ms, () => stack.emulator.grant(id)];
const limit = (create) => ({ customTimeouts: { create } });

/** For each submission, the whole minutes since the first. */
function minutesOfSubmissions(stack) {
    const creates = stack.emulator.calls().filter(({ method }) => method === "CreateQueuedResource");
    return creates.map(({ queuedResourceId, timeMs }) => [
        queuedResourceId,
        Math.floor((timeMs - creates[0].timeMs) / MINUTE),
    ]);
}

async function grantedHalf(args = {}) {
    const stack = queue();
    expect((await stack.up(program(args), { during: [grant(stack, "q-f1", 31 * MINUTE)] })).error).toBe("");
    return stack;
}

test("each fallback joins at its time, earlier choices keep their place, and the outputs say what was granted", async () => {
    const stack = queue();
    let before;

    const run = await stack.up(program(), {
        during: [[4.4 * HOUR, () => (before = ids(stack))], grant(stack, "q-f2", 4.5 * HOUR)],
    });

    expect(minutesOfSubmissions(stack)).toEqual([
        ["q", 0],
        ["q-f1", 30],
        ["q-f2", 240],
    ]);
    expect([run.error, before, ids(stack)]).toEqual(["", ["q", "q-f1", "q-f2"], ["q-f2"]]);
    expect(stack.outputs()).toMatchObject({
        acceleratorType: "v6e-8",
        tier: "on-demand",
        workers: [{ nodeId: "q-f2" }],
    });
});

test("of several that are ready, the earliest in the list wins, whatever its zone", async () => {
    const stack = queue();
    const other = LOCATION.replace("us-east5-b", "us-east1-d");
    const grantBoth = () =>
        [`${LOCATION}/queuedResources/q-f1`, `${other}/queuedResources/q`].forEach(stack.emulator.grant);

    await stack.up(program({ zone: undefined, zones: ["us-east5-b", "us-east1-d"], fallbacks: [size(16)] }), {
        during: [[MINUTE, grantBoth]],
    });

    expect([ids(stack), stack.emulator.submissions().length]).toEqual([["q"], 4]);
    expect(stack.outputs()).toMatchObject({ zone: "us-east1-d", acceleratorType: "v6e-32", tier: "spot" });
});

test.each(["rpc", "operation", "failedData"])(
    "a fallback joins at once when all before it have failed, in the %s",
    async (via) => {
        const stack = new Stack();
        stack.emulator.inject({ method: "CreateQueuedResource", via, times: 2, error: errors.stockOut() });

        const run = await stack.up(program());

        expect([run.error, ids(stack), run.tookMs < 2 * MINUTE]).toEqual(["", ["q-f2"], true]);
    },
);

test.each([
    { how: "a kill", args: {}, options: {}, run: { during: [[20 * MINUTE, (run) => run.kill()]] } },
    { how: "a timeout", args: { onTimeout: "keep" }, options: limit("20m"), run: {} },
])("`after` counts across $how", async ({ args, options, run }) => {
    const stack = queue();
    await stack.up(program(args, options), run);

    await stack.up(program(args, options), { during: [grant(stack, "q", 15 * MINUTE)] });

    expect([minutesOfSubmissions(stack), ids(stack)]).toEqual([
        [
            ["q", 0],
            ["q-f1", 30],
        ],
        ["q"],
    ]);
});

test("a race that was left in the queue goes on to a fallback if it fails meanwhile", async () => {
    const stack = queue();
    const kept = program({ onTimeout: "keep" }, limit("1m"));
    await stack.up(kept);
    stack.emulator.fail("q");

    const run = await stack.up(kept);

    expect([run.steps.train, ids(stack).sort()]).toEqual(["update", ["q", "q-f1"]]);
});

test("a fallback joins though the delete of the choice that failed meets an outage", async () => {
    const stack = queue();
    stack.emulator.inject({ method: "DeleteQueuedResource", times: Infinity });

    await stack.up(program({ onTimeout: "keep" }, limit("5m")), { during: [[MINUTE, () => stack.emulator.fail("q")]] });

    expect(minutesOfSubmissions(stack)).toEqual([
        ["q", 0],
        ["q-f1", 1],
    ]);
});

test("a timeout cancels every choice", async () => {
    const stack = queue();

    expect([(await stack.up(program({}, limit("40m")))).ok, stack.emulator.submissions().length, ids(stack)]).toEqual([
        false,
        2,
        [],
    ]);
});

test.each([{ queuedResourceId: "q" }, { queuedResourceId: undefined }])(
    "after a kill, destroy cancels every choice (%j)",
    async (args) => {
        const stack = queue();
        await stack.up(program(args), { during: [[40 * MINUTE, (run) => run.kill()]] });
        expect(ids(stack)).toHaveLength(2);

        expect([(await stack.destroy()).error, ids(stack)]).toEqual(["", []]);
    },
);

test.each([
    { when: "the first choice changes", edit: { node: { ...NODE, acceleratorType: "v6e-64" } }, want: "same" },
    { when: "another fallback changes", edit: { fallbacks: [HALF, size(4)] }, want: "same" },
    {
        when: "another fallback is unknown",
        edit: { fallbacks: [HALF, size(4, { reservationName: UNKNOWN })] },
        want: "same",
    },
    { when: "the list is reordered", edit: { fallbacks: [QUARTER, HALF] }, want: "same" },
    { when: "its `after` changes", edit: { fallbacks: [size(16), QUARTER] }, want: "same" },
    {
        when: "it becomes the only choice",
        edit: { node: { ...NODE, acceleratorType: "v6e-16" }, fallbacks: undefined, onTimeout: "cancel" },
        want: "same",
    },
    { when: "it gains a tag", edit: { fallbacks: [{ node: { ...HALF.node, tags: ["a"] } }] }, want: "update" },
    { when: "its type changes", edit: { fallbacks: [size(4), QUARTER] }, want: "replace" },
    { when: "a field that it inherits changes", edit: { spot: false }, want: "replace" },
    { when: "it is taken out", edit: { fallbacks: undefined }, want: "replace" },
])("once a fallback is granted, diff says $want when $when", async ({ edit, want }) => {
    const run = await (await grantedHalf()).preview(program(edit));

    expect([run.error, run.steps.train]).toEqual(["", want]);
});

test("a granted fallback keeps its request through a reorder, an update and a refresh", async () => {
    const stack = await grantedHalf();
    const reordered = program({ fallbacks: [QUARTER, { node: { ...HALF.node, tags: ["a"] } }] });

    await stack.up(reordered);
    stack.emulator.editNode("q-f1", (node) => (node.tags = []));
    await stack.refresh();
    const run = await stack.up(reordered);

    expect([run.error, run.steps.train, stack.emulator.submissions().length]).toEqual(["", "update", 2]);
    expect([stack.emulator.nodes()[0].tags, stack.outputs().acceleratorType]).toEqual([["a"], "v6e-16"]);
});

test("a replacement starts from the first choice", async () => {
    const stack = await grantedHalf();
    stack.emulator.preempt("q-f1");

    await stack.up(program(), { during: [grant(stack, "q", 10 * MINUTE)] });

    expect([ids(stack), stack.emulator.submissions().length]).toEqual([["q"], 3]);
});

test("chosen node ids do not clash within a zone", async () => {
    const stack = queue();
    const slices = { multiNodeParams: { nodeCount: 2, nodeIdPrefix: "n" }, fallbacks: [size(8)] };

    const run = await stack.up(program(slices), { during: [grant(stack, "q-f1", 30 * SECOND)] });

    expect([run.error, stack.outputs().nodes.map(({ nodeId }) => nodeId)]).toEqual(["", ["n-f1-0", "n-f1-1"]]);
});

const FLEX = { provisioningModel: "FLEX_START", runDuration: { maxRunDuration: "14400s" } };
const RESERVED = { provisioningModel: "RESERVATION_BOUND", reservationName: `${LOCATION}/reservations/a` };

test.each([
    { first: { spot: true }, fallback: FLEX, tier: "flex-start", terms: FLEX },
    { first: { spot: true }, fallback: { guaranteed: true }, tier: "guaranteed", terms: { guaranteed: {} } },
    { first: { provisioningModel: "SPOT" }, fallback: { spot: false }, tier: "on-demand", terms: {} },
    { first: FLEX, fallback: { spot: true }, tier: "spot", terms: { spot: {}, runDuration: FLEX.runDuration } },
    { first: RESERVED, fallback: { bestEffort: true }, tier: "best-effort", terms: { bestEffort: {} } },
    {
        first: RESERVED,
        fallback: { reservationName: "b" },
        tier: "reserved",
        terms: { ...RESERVED, reservationName: `${LOCATION}/reservations/b` },
    },
])("$fallback after $first asks for $tier", async ({ first, fallback, tier, terms }) => {
    const stack = queue();

    await stack.up(program({ spot: undefined, ...first, fallbacks: [fallback] }), {
        during: [grant(stack, "q-f1", MINUTE)],
    });

    const { tpu: _, ...sent } = stack.emulator.submissions().find(({ name }) => name.endsWith("-f1")).body;
    expect([stack.outputs().tier, sent]).toEqual([tier, terms]);
});

test.each([
    [{ fallbacks: [{ after: "1h" }] }, "fallbacks[0]: changes nothing."],
    [{ fallbacks: [size(8, { after: 30 })] }, "fallbacks[0].after: 30 has no unit."],
    [{ fallbacks: [{ zone: "us-east1-d" }] }, "fallbacks[0].zone: is not an argument"],
    [{ fallbacks: [{ spot: true, guaranteed: true }] }, "fallbacks[0].guaranteed: cannot go with `spot`."],
    [
        { fallbacks: [{ reservationName: "projects/p/locations/us-west4-a/reservations/r" }] },
        "fallbacks[0].reservationName: is in us-west4-a",
    ],
    [{ fallbacks: Array(20_000).fill(HALF) }, "fallbacks: has more than 9 entries."],
    [{ zone: undefined, zones: Array.from({ length: 22 }, (_, n) => `us-east${n}-a`) }, "fallbacks: make 66 requests"],
    [{ waitFor: "accepted" }, 'waitFor: "accepted" cannot go with `fallbacks`'],
    [{ adopt: true }, "adopt: cannot go with `fallbacks`"],
])("bad input %# is refused at preview", async (args, want) => {
    expect((await new Stack().preview(program(args))).error).toContain(want);
});
