import { fieldsIn } from "../../generator/model";
import { args } from "../../generator/queuedResource";
import set from "lodash/set";
import { nearestNames } from "../../src/schema/hints";
import { argsSchema, faultsOf, parseArgs } from "../../src/schema/schema";

test.each([
    ["v5litepod", "V5LITE_POD"],
    ["V5LITEPOD", "V5LITE_POD"],
    ["v5lite-pod", "V5LITE_POD"],
    [" V5LITE_POD ", "V5LITE_POD"],
    ["v5e", "V5LITE_POD"],
    ["Trillium", "V6E"],
    ["TPU v6e", "V6E"],
    ["v5p", "V5P"],
    ["tpu7x", "TPU7X"],
    ["v6ea", "V6EA"],
])("the generation %j is sent as %s", (type, want) => {
    const { node } = parseArgs({ node: { acceleratorConfig: { type, topology: "2x2" } } });

    expect(node.acceleratorConfig.type).toBe(want);
});

test.each([
    ["v5e-16", "v5litepod-16"],
    ["v5lite-16", "v5litepod-16"],
    ["trillium-8", "v6e-8"],
    ["tpu-v6e-8", "v6e-8"],
    ["v6e_8", "v6e-8"],
    ["tpu-vm-bas", "tpu-vm-base"],
])("the nearest name to %s is %s", (typed, want) => {
    const offered = [
        "v5p-16",
        "v6e-16",
        "v5litepod-8",
        "v5litepod-16",
        "v4-8",
        "v6e-4",
        "v6e-8",
        "tpu7x-8",
        "tpu-vm-base",
    ];

    expect(nearestNames(typed, offered)[0]).toBe(want);
});

test("every example is valid", () => {
    const faults = fieldsIn(args)
        .filter(({ field }) => field.example !== undefined)
        .flatMap(({ path, field }) =>
            faultsOf(argsSchema, set({}, path, field.example)).filter((fault) =>
                path.every((key, i) => fault.path[i] === key),
            ),
        );

    expect(faults).toEqual([]);
});
