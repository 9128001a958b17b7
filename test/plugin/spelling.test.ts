import { PYTHON } from "../../src/schema/spelling";

test.each([
    [
        "node.acceleratorType: is missing. Give `acceleratorConfig`.",
        "node.accelerator_type: is missing. Give `accelerator_config`.",
    ],
    [
        "tpu.nodeSpec[0].node.dataDisks[1].sourceDisk changed.",
        "tpu.node_spec[0].node.data_disks[1].source_disk changed.",
    ],
    [
        "zones[0].node.labels.nodeId: is bad, and so is nodeId.",
        "zones[0].node.labels.nodeId: is bad, and so is node_id.",
    ],
    ["Set `queuedResourceId` and `adopt: true`.", "Set `queued_resource_id` and `adopt=True`."],
    ['Use `tpu: train` and `waitFor: "accepted"`.', 'Use `tpu=train` and `wait_for="accepted"`.'],
    ["Raise `customTimeouts.create`.", "Raise `custom_timeouts.create`."],
])("for Python, %j becomes %j", (text, want) => expect(PYTHON.message(text)).toBe(want));

test.each([
    'node.metadata["run nodeId"]: is bad.',
    "node.metadata.runDuration: is bad.",
    'Queued resource "nodeId" has the value "a \\" runDuration".',
    "projects/p/locations/z/queuedResources/nodeId and my-nodeId and nodeId-2",
    "node.acceleratorTpye: is not an argument.",
])("the user's own words in %j stay", (text) => expect(PYTHON.message(text)).toBe(text));

test.each([
    ["node.runtime_version", "node.runtimeVersion"],
    ["node.runtimeVersion", "node.runtimeVersion"],
    ["zones[*].node.data_disks[0].source_disk", "zones[*].node.dataDisks[0].sourceDisk"],
    ["node.labels.node_id", "node.labels.node_id"],
    ['node.metadata["run_duration"]', 'node.metadata["run_duration"]'],
])("the option path %s is %s to the engine", (path, want) => expect(PYTHON.path(path)).toBe(want));

test("keys that Python's SDK left in snake_case are respelled, but no unknown, doubled or user's key", () => {
    const output = (value) => ({ "4dabf18193072939515e22adb298388d": "d0e6a833031e9bbcd3f4e8bde6ca49a4", value });
    const given = {
        guaranteed: { min_duration: "1h", minDuration: "2h" },
        zones: [
            "a",
            output({ reservation_name: "r", node: { data_disk: 1, data_disks: [], labels: { node_id: "n" } } }),
        ],
    };

    expect(PYTHON.inputs("tpu:index:QueuedResource", given)).toEqual({
        guaranteed: { min_duration: "1h", minDuration: "2h" },
        zones: ["a", output({ reservationName: "r", node: { data_disk: 1, dataDisks: [], labels: { node_id: "n" } } })],
    });
});
