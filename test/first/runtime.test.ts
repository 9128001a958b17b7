import { DEFAULT_RUNTIMES } from "../../src/schema/runtimes";
import { Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();
afterEach(() => jest.restoreAllMocks());

const program = (node, more = {}) => ({ train: tpu({ node, ...more }) });
const sent = ({ emulator }) => emulator.submissions().map(({ body }) => body.tpu.nodeSpec[0].node.runtimeVersion);
const V6E = { acceleratorType: "v6e-8" };

test.each([
    [V6E, {}, "v2-alpha-tpuv6e"],
    [{ acceleratorType: "v4-8" }, {}, "tpu-ubuntu2204-base"],
    [{ acceleratorConfig: { type: "v5e", topology: "2x2" } }, {}, "v2-alpha-tpuv5-lite"],
    [V6E, { zone: undefined, zones: [{ zone: "us-east5-a", node: { acceleratorType: "v5p-8" } }] }, "v2-alpha-tpuv5"],
])("%j with %j gets the runtime %s", async (node, more, want) => {
    const stack = new Stack();

    expect((await stack.up(program(node, more))).error).toBe("");

    expect(sent(stack)).toEqual([want]);
});

test("a later release's default replaces no TPU, and the settled one may be spelt out or left out", async () => {
    const stack = new Stack();
    await stack.up(program(V6E));
    jest.replaceProperty(DEFAULT_RUNTIMES, "v6e", "later");

    for (const node of [V6E, { ...V6E, runtimeVersion: "v2-alpha-tpuv6e" }, V6E])
        expect((await stack.up(program(node))).error).toBe("");

    expect(sent(stack)).toEqual(["v2-alpha-tpuv6e"]);
});
