// What can happen to two stacks and to the service, as fast-check arbitraries of plain data.
import fc from "fast-check";
import { ZONES } from "./programs";

const index = fc.nat(5);
const oneOf = (...values) => fc.constantFrom(...values);
const rarely = (arbitrary, weight = 2) => fc.oneof({ arbitrary: fc.constant(undefined), weight }, arbitrary);
const mostly = (usual, ...others) => oneOf(usual, usual, usual, ...others);
const stack = mostly("a", "b");

/** Every switch of the emulator. */
export const BEHAVIOUR = {
    echoLabels: mostly(true, false),
    echoMetadata: mostly(true, false),
    echoCreateTime: mostly("always", "always", "granted", "never"),
    echoNodeId: mostly(true, false),
    echoAddsDefaults: fc.boolean(),
    nodeShowsLabels: mostly(true, false),
    nodeShowsMetadata: mostly(true, false),
    nodeShowsHealth: fc.boolean(),
    showInitiator: fc.boolean(),
    showFailedData: mostly(true, false),
    showErrorDetails: mostly(true, false),
    showOperationResponse: mostly(true, false),
    showCreatingNodes: mostly(true, false),
    addsKeyVersion: fc.boolean(),
    missingGuestAttributeFails: fc.boolean(),
    guestAttributesSurviveReset: fc.boolean(),
    listLagMs: mostly(0, 5000, 120_000),
    getLagMs: mostly(0, 700),
    createFailsLate: fc.boolean(),
    updateShowsInRequest: fc.boolean(),
    updateSurvivesRepair: fc.boolean(),
    failedCreateLeavesRequest: fc.boolean(),
    forceWhileProvisioning: fc.boolean(),
    showDeleting: fc.boolean(),
    requestIdTtlMs: oneOf(3_600_000, 0),
    maxIdLength: oneOf(63, 40),
    expiredCode: oneOf(4, 8, 13),
    nodeClashCode: oneOf(6, 3, 9),
    endpointsLagMs: oneOf(0, 4000),
    getKnowsUnlistedRuntimes: fc.boolean(),
    severalNodeSpecs: fc.boolean(),
};

const settings = {
    accelerator: oneOf("v6e-8", "v6e-16"),
    zones: oneOf([0], [0], [1], [0, 1], [2, 1], [0, 1, 2]),
    /** Pairs of a type and the seconds after which it joins. */
    fallbacks: rarely(
        fc.uniqueArray(fc.tuple(oneOf("v6e-4", "v6e-8"), oneOf(0, 0, 4, 20)), {
            minLength: 1,
            selector: ([type]) => type,
        }),
        3,
    ),
    slices: oneOf(1, 1, 2),
    id: oneOf(undefined, undefined, "x", "y"),
    label: oneOf(undefined, "red", "blue"),
    script: oneOf(undefined, undefined, 1, 2, "large"),
    externalIps: fc.boolean(),
    waitFor: oneOf("active", "active", "accepted"),
    onTimeout: oneOf(undefined, "keep", "cancel"),
    onEnded: oneOf(undefined, undefined, "keep"),
    limitSeconds: oneOf(8, 8, 60, 60, 300),
    policy: oneOf(undefined, undefined, "30s", "1h"),
    spelledOut: fc.boolean(),
};

const edit = fc.oneof(...Object.entries(settings).map(([key, value]) => fc.record({ key: fc.constant(key), value })));

const event = fc.record({
    type: oneOf(
        ...["grant", "grant", "grantAll", "provision", "preempt", "preempt", "preemptSlice", "fail"],
        ...["failKeepingSlices", "vanish", "killNode", "sshKeys", "stall", "swap", "squat"],
    ),
    index,
    /** Of a stranger's request. */
    labelled: fc.boolean(),
});

const anyFault = fc.record({
    method: oneOf(
        ...[undefined, "CreateQueuedResource", "CreateQueuedResource", "GetQueuedResource", "ListQueuedResources"],
        ...["DeleteQueuedResource", "UpdateNode", "GetNode", "ListNodes", "GetOperation"],
    ),
    zone: rarely(oneOf(...ZONES)),
    error: oneOf("unavailable", "unavailable", "internal", "rateLimit", "quota", "stockOut", "permission", "quoting"),
    times: oneOf(1, 1, 3, 12),
    how: oneOf("rpc", "rpc", "applied", "operation", "failedData"),
    afterSeconds: mostly(0, 3),
});

const refusedCreate = fc.record({
    method: fc.constant("CreateQueuedResource"),
    error: oneOf("rateLimit", "rateLimit", "unavailable", "quota"),
    times: oneOf(1, 3),
    stranger: fc.option(fc.record({ after: fc.constant("create"), labelled: mostly(false, true) }), { nil: undefined }),
});

const deniedRead = fc.record({
    method: oneOf("GetQueuedResource", "GetQueuedResource", "GetNode", "ListNodes"),
    zone: oneOf(...ZONES),
    error: fc.constant("permission"),
    times: fc.constant(1),
    afterSeconds: oneOf(0, 0.5, 3, 7),
});

const command = fc.record({
    type: oneOf("up", "up", "up", "up", "up", "up", "replace", "refresh", "destroy", "destroy"),
    stack,
    /** `--target` of one resource, with its claim or without. */
    target: rarely(fc.record({ index, withClaim: mostly(true, false) }), 3),
    /** `--refresh`, or for a refresh, `--clear-pending-creates`. */
    flag: mostly(false, false, false, true),
    fault: rarely(fc.oneof({ arbitrary: anyFault, weight: 3 }, refusedCreate, deniedRead)),
    kill: rarely(fc.record({ calls: fc.nat(30), writesOnly: fc.boolean(), moment: oneOf("before", "after") })),
    during: fc.array(fc.tuple(fc.integer({ min: 0, max: 25 }), event), { maxLength: 2 }),
    /** A stranger takes the id just after a create has failed, or a delete has been accepted. */
    stranger: rarely(fc.record({ after: mostly("delete", "create"), labelled: fc.boolean() }), 2),
});

const step = fc.oneof(
    { arbitrary: command, weight: 16 },
    { arbitrary: fc.record({ type: fc.constant("edit"), stack, index, edit }), weight: 7 },
    { arbitrary: event, weight: 6 },
    { arbitrary: fc.record({ type: oneOf("remove", "rename"), stack, index }), weight: 2 },
    fc.record({ type: fc.constant("add"), settings: fc.record(settings) }),
    { arbitrary: fc.record({ type: fc.constant("adopt"), index, up: mostly(true, false) }), weight: 2 },
    fc.record({ type: fc.constant("move"), index, withClaim: fc.boolean() }),
    { arbitrary: fc.record({ type: fc.constant("wait"), seconds: oneOf(3, 8, 600) }), weight: 2 },
    { arbitrary: fc.record({ type: fc.constant("capacity"), available: fc.boolean() }), weight: 2 },
);

const always = (values) => fc.constant(values);
const commandWith = (fields) =>
    fc.tuple(command, fc.record(fields)).map(([drawn, given]) => ({ ...drawn, stack: "a", ...given }));
const up = { type: always("up"), target: always(undefined) };
const set = (key, value) =>
    fc.record({ type: always("edit"), index: always(0), edit: fc.record({ key: always(key), value }) });

/** Ways into corners that single steps seldom reach, as each needs several things at once. */
const opening = fc.oneof(
    // A chosen id is taken while its create is refused.
    fc.tuple(set("id", always("x")), commandWith({ ...up, fault: refusedCreate, stranger: always(undefined) })),
    // A replacement is killed, and a command with a target follows.
    fc.tuple(
        always({ type: "capacity", available: true }),
        always({ type: "up" }),
        always({ type: "preempt", index: 0 }),
        commandWith({
            ...up,
            kill: fc.record({ calls: oneOf(1, 2), writesOnly: always(true), moment: always("after") }),
        }),
        commandWith({ type: oneOf("destroy", "up"), target: always({ index: 0, withClaim: true }) }),
    ),
    // A read is denied in a long race, and one zone grants.
    fc.tuple(
        always({ type: "capacity", available: false }),
        set("zones", settings.zones),
        set("limitSeconds", always(300)),
        commandWith({
            ...up,
            fault: deniedRead,
            during: fc.tuple(fc.tuple(fc.nat(25), fc.record({ type: always("grant"), index }))),
        }),
    ),
);

// Without a bias, a tenth of the histories would be made of the first choices alone.
export const history = fc.noBias(
    fc
        .record({
            behaviour: fc.record(BEHAVIOUR),
            pageSize: oneOf(100, 1),
            autoGrant: oneOf(true, true, false),
            first: fc.record(settings),
            // Only waiters that have company in a zone read its list.
            second: rarely(fc.record(settings), 1),
            steps: fc.array(step, { minLength: 2, maxLength: 16, size: "max" }),
            /** Before the last `destroy`, all goes well for a while, and `up` must get the TPUs. */
            recover: fc.boolean(),
            opening: rarely(opening, 4),
        })
        .map(({ opening = [], steps, ...rest }) => ({ ...rest, steps: [...opening, ...steps] })),
);
