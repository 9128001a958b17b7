import fc from "fast-check";
import { parseArgs, readArgs } from "../../src/schema/schema";

const node = { acceleratorType: "v6e-8", runtimeVersion: "r" };

test.each([
    { stored: { zone: "US-EAST5-B", spot: true, __claim: {} }, args: { zone: "us-east5-b", spot: {} }, dropped: [] },
    { stored: { node, later: [{ a: 1 }], other: 1 }, args: { node }, dropped: ["later", "other"] },
    { stored: { node, provisioningModel: "LATER" }, args: { node }, dropped: ["provisioningModel"] },
    { stored: { guaranteed: { later: 1 } }, args: { guaranteed: {} }, dropped: ["guaranteed.later"] },
    {
        stored: { node: { dataDisks: [{ sourceDisk: "a", mode: "LATER" }] } },
        args: { node: { dataDisks: [{ sourceDisk: "a" }] } },
        dropped: ["node.dataDisks[0].mode"],
    },
    {
        stored: { zones: ["us-east5", { region: "x" }, { zone: "a-b", node: { later: 1 } }, "c-d"] },
        args: { zones: [{ zone: "a-b" }, { zone: "c-d" }] },
        dropped: ["zones[0]", "zones[1]", "zones[2].node.later"],
    },
    {
        stored: { node: { labels: { "A.b": "x", team: "ml" } } },
        args: { node: { labels: { team: "ml" } } },
        dropped: ['node.labels["A.b"]'],
    },
    { stored: { node: { constructor: { prototype: 1 } } }, args: {}, dropped: ["node.constructor"] },
])("stored inputs lose only $dropped", ({ stored, args, dropped }) => {
    expect(readArgs(stored)).toEqual({ args, dropped });
});

test("any JSON is read, is left as it was, and gives arguments that parse", () => {
    const key = fc.constantFrom("zones", "zone", "node", "tpu", "nodeSpec", "labels", "spot", "dataDisks", "__proto__");
    const { object } = fc.letrec((tie) => ({
        value: fc.oneof(
            { maxDepth: 4 },
            fc.jsonValue({ maxDepth: 1 }),
            tie("object"),
            fc.array(tie("value"), { maxLength: 3 }),
        ),
        object: fc.dictionary(key, tie("value"), { maxKeys: 4 }),
    }));

    fc.assert(
        fc.property(object, (stored) => {
            const before = JSON.stringify(stored);
            const { args } = readArgs(stored);

            expect(() => parseArgs(args)).not.toThrow();
            expect(JSON.stringify(stored)).toBe(before);
        }),
        { seed: 1, numRuns: 300 },
    );
});
