// A TPU changes hands when its nodes get another claim's label. A kill can come before any state has recorded that.
import { held, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock, tokenOn } from "../support/simulation";

useFakeClock();

const labelCount = ({ emulator }) => new Set(emulator.nodes().map(({ labels }) => labels["pulumi-claim"])).size;
const SLICES = { multiNodeParams: { nodeCount: 3 } };
const afterAPatch = { killAt: ({ method }, moment) => method === "updateNode" && moment === "after" };

/** Kills an `up` once it has patched its first node. */
async function killWhileLabelling(stack, args) {
    let patches = 0;
    const atSecondPatch = {
        killAt: ({ method }, moment) => method === "updateNode" && moment === "before" && ++patches > 1,
    };
    await stack.up({ train: tpu(args) }, args.multiNodeParams ? atSecondPatch : afterAPatch);
    jest.advanceTimersByTime(MINUTE);
    expect(labelCount(stack)).toBe(args.multiNodeParams ? 2 : 1);
}

describe.each([
    { size: "one slice", args: {} },
    { size: "several slices", args: SLICES },
    { size: "a chosen id", args: { queuedResourceId: "q" } },
])("a TPU of $size has moved without its claim, and the first up there was killed while labelling", ({ args }) => {
    async function moved() {
        const from = new Stack();
        const to = from.sibling();
        await from.up({ train: tpu(args) });
        from.move("train", to);
        await killWhileLabelling(to, args);
        return { from, to, before: held(to) };
    }

    test("destroy deletes it", async () => {
        const { to } = await moved();

        expect([(await to.destroy()).error, held(to)]).toEqual(["", []]);
    });

    test("a refresh keeps it, and the next up finishes the labels", async () => {
        const { to, before } = await moved();

        const errors = [(await to.refresh()).error, (await to.up({ train: tpu(args) })).error];

        expect([errors, held(to), labelCount(to)]).toEqual([["", ""], before, 1]);
    });

    test("the old stack's destroy leaves it", async () => {
        const { from, before } = await moved();

        await from.destroy();

        expect(held(from)).toEqual(before);
    });
});

test("a queued request that has moved is known by its generated id, though it shows no label and no time", async () => {
    const from = new Stack({ autoGrant: false, behaviour: { echoLabels: false, echoCreateTime: "granted" } });
    const to = from.sibling();
    const program = { train: tpu({}, { customTimeouts: { create: "1m" } }) };
    await from.up(program);
    from.move("train", to);
    expect((await to.up(program)).error).toContain("is still WAITING_FOR_RESOURCES");

    expect([(await to.destroy()).error, held(to)]).toEqual(["", []]);
});

test("destroy names a multislice that a killed adoption has taken from another stack in part", async () => {
    const from = new Stack();
    const to = from.sibling();
    const args = { ...SLICES, queuedResourceId: "q" };
    await from.up({ train: tpu(args) });
    await killWhileLabelling(to, { ...args, adopt: true, adoptFrom: tokenOn(from.emulator, "q") });

    const errors = [(await from.destroy()).error, (await to.destroy()).error];

    expect(errors).toEqual(["", expect.stringMatching(/"q" .* is not in the stack's state/)]);
});

test.each([
    { place: "nodes", behaviour: { echoLabels: false } },
    { place: "request", behaviour: { nodeShowsLabels: false } },
])("an adopted TPU is told from a stranger's of its id by the labels of the $place alone", async ({ behaviour }) => {
    const stack = new Stack({ behaviour: { echoCreateTime: "never", ...behaviour } });
    await stack.createElsewhere("q", { spot: {}, node: { ...NODE, labels: { by: "ada" } } });
    jest.advanceTimersByTime(MINUTE);
    await stack.up({ train: tpu({ queuedResourceId: "q", adopt: true }) });
    stack.emulator.vanish("q");
    await stack.createElsewhere("q", { spot: {} });
    jest.advanceTimersByTime(30 * SECOND);

    const run = await stack.destroy();

    expect([stack.states(), run.error]).toEqual([["ACTIVE"], expect.stringContaining('"q"')]);
});
