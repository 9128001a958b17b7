// Replies of the real service that differ from the emulator's defaults.
import { errors } from "../../src/emulator/errors";
import { HOUR, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const q = (args = {}, options = {}) => ({ train: tpu({ queuedResourceId: "q", ...args }, options) });
const node = (more) => ({ node: { ...NODE, ...more } });
const held = (stack) => stack.emulator.nodes({ whole: true })[0];

async function running(args = {}, emulatorOptions = {}) {
    const stack = new Stack(emulatorOptions);
    expect((await stack.up(q(args))).error).toBe("");
    return stack;
}

describe("when neither request nor node shows labels or metadata", () => {
    const behaviour = { echoLabels: false, echoMetadata: false, nodeShowsLabels: false, nodeShowsMetadata: false };
    const declared = { labels: { a: "1" }, metadata: { "startup-script": "train" } };

    test("an added key is sent with every declared one, and a refresh shows no diff", async () => {
        const stack = await running(node(declared), { behaviour });
        const edited = q(node({ labels: { a: "1", b: "2" }, metadata: { ...declared.metadata, key: "2" } }));

        await stack.up(edited);
        await stack.refresh();

        expect(held(stack)).toMatchObject({
            labels: { a: "1", b: "2", "pulumi-claim": expect.any(String) },
            metadata: { "startup-script": "train", key: "2" },
        });
        expect((await stack.preview(edited)).steps.train).toBe("same");
    });

    test("a removed key is removed", async () => {
        const stack = await running(node({ metadata: { a: "1", b: "2" } }), { behaviour });

        await stack.up(q(node({ metadata: { a: "1" } })));

        expect(held(stack).metadata).toEqual({ a: "1" });
    });
});

test.each([
    [true, false],
    [false, true],
    [false, false],
])("a worker with two networks (external: %s, %s) counts once, by its first", async (...external) => {
    const networkConfigs = external.map((enableExternalIps, index) => ({ network: `n${index}`, enableExternalIps }));

    const stack = await running(node({ acceleratorType: "v6e-16", networkConfigs }));

    const firsts = held(stack).networkEndpoints.filter((_, index) => index % 2 === 0);
    expect(stack.outputs().workers.map(({ internalIp, externalIp }) => [internalIp, !!externalIp])).toEqual(
        firsts.map(({ ipAddress }) => [ipAddress, external[0]]),
    );
    expect(firsts).toHaveLength(4);
});

test.each([errors.stockOut(), errors.queueBarred()])(
    "a request that shows CREATING and then goes gives its operation's reason: $code",
    async (error) => {
        const stack = new Stack({ behaviour: { createFailsLate: true } });
        stack.emulator.inject({ method: "CreateQueuedResource", via: "operation", error });

        expect([(await stack.up(q())).error, stack.outputs()]).toEqual([
            expect.stringContaining(error.message),
            undefined,
        ]);
    },
);

test.each([
    [
        "two NOT_FOUNDs",
        (stack) =>
            (stack.onCall = ({ method }) =>
                method === "createQueuedResource" &&
                stack.emulator.inject({ method: "GetQueuedResource", times: 2, error: errors.notFound("q") })),
    ],
    [
        "half a minute of them",
        (stack) => stack.emulator.configure({ behaviour: { getLagMs: 30 * SECOND, listLagMs: 30 * SECOND } }),
    ],
])("the wait goes on through %s just after a create", async (_, arrange) => {
    const stack = new Stack({ timings: { creatingMs: 0 } });
    arrange(stack);

    expect([(await stack.up(q())).error, stack.outputs().state]).toEqual(["", "ACTIVE"]);
});

describe("an ACTIVE request", () => {
    test.each([
        [
            "UNHEALTHY_MAINTENANCE",
            (emulator, ill) => emulator.setNodeHealth("q", ill ? "UNHEALTHY_MAINTENANCE" : "HEALTHY"),
        ],
        ["TIMEOUT", (emulator, ill) => emulator.setNodeHealth("q", ill ? "TIMEOUT" : "HEALTHY")],
        ["REPAIRING", (emulator, ill) => emulator.setNodeState("q", ill ? "REPAIRING" : "READY")],
    ])("is waited on while its node is %s, which is named", async (word, set) => {
        const stack = new Stack({ autoGrant: false });
        const during = [
            [MINUTE, () => (stack.emulator.grant("q"), set(stack.emulator, true))],
            [20 * MINUTE, () => set(stack.emulator, false)],
        ];

        const run = await stack.up(q(), { during });

        expect([run.error, run.tookMs >= 20 * MINUTE]).toEqual(["", true]);
        expect(run.said("status").join()).toContain(word);
    });

    test("whose node reports no health is ready", async () => {
        expect((await running({}, { behaviour: { nodeShowsHealth: false } })).outputs().nodes).toMatchObject([
            { state: "READY" },
        ]);
    });

    test.each([
        ["STOPPED", (emulator) => emulator.setNodeState("q", "STOPPED")],
        ["UNHEALTHY_TENSORFLOW", (emulator) => emulator.setNodeHealth("q", "UNHEALTHY_TENSORFLOW")],
    ])("whose running node turns %s draws a warning that says what to do, and no replace", async (word, turn) => {
        const stack = await running();
        turn(stack.emulator);

        const runs = [await stack.refresh(), await stack.up(q()), await stack.up(q({ onEnded: "keep" }))];

        const warning = expect.stringMatching(new RegExp(`${word}.*--replace`));
        expect(runs.map((run) => [run.error, run.said("warning")])).toEqual(Array(3).fill(["", [warning]]));
        expect([runs[1].steps.train, stack.emulator.submissions().length]).toEqual(["same", 1]);
    });

    const grantWith = (stack, edit) => ({
        during: [[MINUTE, () => (stack.emulator.grant("q"), stack.emulator.editNode("q", edit))]],
    });

    test("whose healthy node lists too few workers is taken after some minutes, with the count, and stays", async () => {
        const stack = new Stack({ autoGrant: false });
        const program = q(node({ acceleratorType: "v6e-16" }));

        const run = await stack.up(
            program,
            grantWith(stack, (node) => node.networkEndpoints.splice(2)),
        );

        expect([run.error, Math.round(run.tookMs / MINUTE), stack.outputs().workers.length]).toEqual(["", 11, 2]);
        expect(run.said("warning").join()).toContain("lists 2 of 4 workers");
        expect((await stack.preview(program)).steps.train).toBe("same");
    });

    test("whose healthy node lists no worker fails after some minutes", async () => {
        const stack = new Stack({ autoGrant: false });

        const run = await stack.up(
            q(),
            grantWith(stack, (node) => (node.networkEndpoints = [])),
        );

        expect([run.error, Math.round(run.tookMs / MINUTE)]).toEqual([
            expect.stringContaining("lists 0 of 1 workers"),
            11,
        ]);
    });
});

describe("a flex-start run of four hours that is SUSPENDED", () => {
    const job = { spot: false, provisioningModel: "FLEX_START", runDuration: { maxRunDuration: "4h" } };

    test.each([
        { when: "by the service with two hours left", hours: 2, want: "replace" },
        {
            when: "by the service with two hours left, after a day in the queue",
            hours: 2,
            queuedMs: 23 * HOUR,
            want: "replace",
        },
        {
            when: "by the service before its terminationTime",
            hours: 2,
            args: { runDuration: { terminationTime: "2030-01-01T04:00:00Z" } },
            want: "replace",
        },
        { when: "with no initiator", hours: 2, behaviour: { showInitiator: false }, want: "same" },
        { when: "at its limit", hours: 4.01, want: "same" },
        { when: 'under onEnded "keep"', hours: 2, args: { onEnded: "keep" }, want: "same" },
    ])(
        "$when previews as $want",
        async ({ hours, args, behaviour, queuedMs = 0, want }) => {
            const stack = await running({ ...job, ...args }, { behaviour, timings: { queuedMs }, recordCalls: false });
            jest.advanceTimersByTime(hours * HOUR);
            if (hours < 4) stack.emulator.preempt("q");
            jest.advanceTimersByTime(MINUTE);

            expect([stack.states(), (await stack.preview(q({ ...job, ...args }))).steps.train]).toEqual([
                ["SUSPENDED"],
                want,
            ]);
        },
        120_000,
    );
});

test.each([
    { type: "v5litepod", topology: "2x4", error: "", deletes: 1 },
    {
        type: "V5LIGHT",
        topology: "2x4",
        error: 'node.acceleratorConfig: us-east5-b does not list "v5light-8"',
        deletes: 0,
    },
    { type: "V6E", topology: "4x5", error: 'does not list "v6e-20"', deletes: 0 },
])(
    "acceleratorConfig $type $topology on a running TPU makes $deletes deletes",
    async ({ type, topology, error, deletes }) => {
        const stack = await running();

        const run = await stack.up(q(node({ acceleratorType: undefined, acceleratorConfig: { type, topology } })));

        expect([run.error, run.ok, stack.count("DeleteQueuedResource"), stack.states()]).toEqual([
            expect.stringContaining(error),
            !error,
            deletes,
            ["ACTIVE"],
        ]);
    },
);

test("a request without a createTime gives its node's, so that dependents still follow a replacement", async () => {
    const stack = await running({}, { behaviour: { echoCreateTime: "never" } });
    const before = stack.outputs().createTime;
    stack.emulator.preempt("q");

    await stack.up(q());

    expect([before, stack.outputs().createTime === before]).toEqual([expect.stringMatching(/^2030/), false]);
});

test("a list that still shows the old slices gives a replacement none of their addresses", async () => {
    const slices = q({ multiNodeParams: { nodeCount: 2 } });
    const stack = await running(slices.train.args, { behaviour: { listLagMs: 25 * SECOND } });
    jest.advanceTimersByTime(MINUTE);

    await stack.up(slices, { replace: ["train"] });

    const live = stack.emulator.nodes({ whole: true }).map(({ networkEndpoints }) => networkEndpoints[0].ipAddress);
    expect(stack.outputs().workers.map(({ internalIp }) => internalIp)).toEqual(live);
});
