// What can happen to a stack, as fast-check arbitraries of plain data.
import fc from "fast-check";

export const ZONES = ["us-east5-b", "us-east1-d", "europe-west4-a"];
export const SECRET = "hunter2-do-not-show";

const index = fc.nat(5);
const oneOf = (...values) => fc.constantFrom(...values);
const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, arbitrary);

const settings = {
    accelerator: oneOf("v6e-8", "v6e-16"),
    zones: oneOf([0], [0], [1], [0, 1], [2, 1], [0, 1, 2]),
    slices: oneOf(1, 1, 2),
    id: oneOf(undefined, undefined, "x", "y"),
    label: oneOf(undefined, "red", "blue"),
    script: oneOf(undefined, 1, 2),
    externalIps: fc.boolean(),
    waitFor: oneOf("active", "active", "accepted"),
    onTimeout: oneOf(undefined, "keep", "cancel"),
    onEnded: oneOf(undefined, undefined, "keep"),
    limit: oneOf("8s", "1m"),
    policy: oneOf(undefined, undefined, "30s", "1h"),
    spelledOut: fc.boolean(),
};

const edit = fc.oneof(...Object.entries(settings).map(([key, value]) => fc.record({ key: fc.constant(key), value })));

const event = fc.record({
    type: oneOf(
        "grant",
        "grant",
        "grantAll",
        "provision",
        "preempt",
        "preemptSlice",
        "fail",
        "failKeepingSlices",
        "vanish",
        "usurp",
        "killNode",
        "sshKeys",
        "stall",
    ),
    index,
});

const fault = fc.record({
    method: oneOf(
        undefined,
        "CreateQueuedResource",
        "CreateQueuedResource",
        "GetQueuedResource",
        "ListQueuedResources",
        "DeleteQueuedResource",
        "UpdateNode",
        "GetNode",
        "ListNodes",
        "GetOperation",
    ),
    zone: rarely(oneOf(...ZONES)),
    error: oneOf("unavailable", "unavailable", "internal", "rateLimit", "quota", "stockOut", "permission", "quoting"),
    times: oneOf(1, 1, 3, 12),
    how: oneOf("rpc", "rpc", "applied", "operation", "failedData"),
});

const command = fc.record({
    type: oneOf("up", "up", "up", "up", "up", "replace", "refresh", "destroy"),
    fault: rarely(fault),
    kill: rarely(fc.record({ calls: fc.nat(30), writesOnly: fc.boolean(), moment: oneOf("before", "after") })),
    during: fc.array(fc.tuple(fc.integer({ min: 0, max: 25 }), event), { maxLength: 2 }),
});

const step = fc.oneof(
    { arbitrary: command, weight: 7 },
    { arbitrary: fc.record({ type: fc.constant("edit"), index, edit }), weight: 4 },
    { arbitrary: event, weight: 3 },
    fc.record({ type: oneOf("add", "remove", "rename"), index, config: fc.record(settings) }),
    fc.record({ type: fc.constant("wait"), seconds: oneOf(3, 8, 600) }),
    fc.record({ type: fc.constant("capacity"), available: fc.boolean() }),
);

export const history = fc.record({
    behaviour: fc.record({
        echoLabels: oneOf(true, true, true, false),
        updateShowsInRequest: fc.boolean(),
        updateSurvivesRepair: fc.boolean(),
        failedCreateLeavesRequest: fc.boolean(),
        forceWhileProvisioning: fc.boolean(),
        showDeleting: fc.boolean(),
        requestIdTtlMs: oneOf(0, 3_600_000),
        endpointsLagMs: oneOf(0, 4000),
    }),
    pageSize: oneOf(1, 100),
    first: fc.record(settings),
    steps: fc.array(step, { minLength: 4, maxLength: 14, size: "max" }),
});

/** The program's entry for a resource's settings. An id has the resource's first name in it, and survives a rename. */
export function entryFor(config) {
    const zones = config.zones.map((zone) => ZONES[zone]);
    const node = {
        acceleratorType: config.spelledOut ? config.accelerator.toUpperCase() : config.accelerator,
        runtimeVersion: "v2-alpha-tpuv6e",
        labels: config.label && { colour: config.label },
        metadata: config.script && { "startup-script": `echo ${SECRET} ${config.script}` },
        networkConfig: { enableExternalIps: config.externalIps },
    };
    const slice = { node, multiNodeParams: config.slices > 1 ? { nodeCount: config.slices } : undefined };
    const args = {
        ...(zones.length > 1 ? { zones } : { zone: zones[0], waitFor: config.waitFor }),
        ...(config.spelledOut ? { tpu: { nodeSpec: [slice] }, spot: {} } : { ...slice, spot: true }),
        queuedResourceId: config.id && `${config.born}-${config.id}`,
        onTimeout: config.onTimeout,
        onEnded: config.onEnded,
        queueingPolicy: config.policy && { validUntilDuration: config.policy },
    };
    const script = [...(config.spelledOut ? ["tpu", "nodeSpec", 0] : []), "node", "metadata", "startup-script"];
    const options = {
        customTimeouts: { create: config.limit, delete: "5m" },
        secretPaths: config.script ? [script] : [],
    };
    return { args: JSON.parse(JSON.stringify(args)), options };
}
