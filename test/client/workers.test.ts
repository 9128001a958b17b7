import { acceleratorOf, acceleratorTypeOf, workerCount } from "../../src/client/workers";
import { createEmulator } from "../../src/emulator";
import { INSTANT, LOCATION } from "./support";

test.each([
    { type: "tpu7x-8", chips: 4, workers: 1 },
    { type: "tpu7x-16", chips: 8, workers: 2 },
    { type: "v5p-16", chips: 8, workers: 2 },
    { type: "v6e-8", chips: 8, workers: 1 },
    { type: "v6e-16", chips: 16, workers: 4 },
])("$type has $chips chips and $workers workers, for the client and the emulator", async ({ type, chips, workers }) => {
    const node = { acceleratorType: type, runtimeVersion: "any" };
    const emulator = createEmulator({ timings: INSTANT, acceleratorTypes: [type], quota: { chipsPerZone: chips } });
    const body = { tpu: { nodeSpec: [{ parent: LOCATION, nodeId: "q", node }] } };
    await emulator.request({
        method: "POST",
        path: `/v2/${LOCATION}/queuedResources`,
        query: { queuedResourceId: "q" },
        body,
    });
    emulator.grant("q");

    expect([acceleratorOf(node).chips, workerCount(node)]).toEqual([chips, workers]);
    expect(emulator.nodes()[0].networkEndpoints).toHaveLength(workers);
});

test("the topology 2x2x2 of TPU7X is a tpu7x-16", () => {
    expect(acceleratorTypeOf({ acceleratorConfig: { type: "TPU7X", topology: "2x2x2" } })).toBe("tpu7x-16");
});
