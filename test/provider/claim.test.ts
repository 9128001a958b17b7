import { newClaimId } from "../../src/provider/request/claim/names";
import { errors } from "../../src/emulator/errors";
import { LOCATION, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();
afterEach(() => delete process.env.PULUMI_TPU_DELETE_UNTRACKED);

const node = (more) => ({ node: { ...NODE, ...more } });
const afterSubmit = { killAt: ({ method }, moment) => method === "createQueuedResource" && moment === "after" };
const names = (stack) => stack.emulator.queuedResources().map(({ name }) => name.split("/").at(-1));

/** A stack whose create was killed with the request submitted, and then left in `state`. */
async function killed(state, args = {}, emulatorOptions = {}, options = {}) {
    const stack = new Stack({ autoGrant: false, timings: { provisioningMs: MINUTE }, ...emulatorOptions });
    await stack.up({ train: tpu(args, options) }, afterSubmit);
    jest.advanceTimersByTime(2 * SECOND);
    const [{ name }] = stack.emulator.queuedResources();
    const moves = {
        queued: [],
        PROVISIONING: ["provision"],
        ACTIVE: ["grant"],
        FAILED: ["fail"],
        SUSPENDED: ["grant", "preempt"],
    };
    for (const move of moves[state]) stack.emulator[move](name);
    jest.advanceTimersByTime(3 * SECOND);
    const grantSoon = { during: [[5 * SECOND, () => stack.emulator.configure({ autoGrant: true })]] };
    return { stack, id: name.split("/").at(-1), grantSoon };
}

test.each([
    ["train", /^train-[0-9a-f]{12}$/],
    ["My Model_v2!", /^my-model-v2-[0-9a-f]{12}$/],
    ["3rd", /^rd-[0-9a-f]{12}$/],
    ["訓練", /^tpu-[0-9a-f]{12}$/],
    ["a".repeat(29) + "-" + "b".repeat(99), /^a{29}-[0-9a-f]{12}$/],
])("the default id for %s is a DNS label", (name, want) => {
    expect(newClaimId(name)).toMatch(want);
});

test("the token and the location are in the state before anything is submitted, and label the node", async () => {
    const stack = new Stack();
    let claim;
    stack.onCall = ({ method }) => method === "createQueuedResource" && (claim = stack.state.claim.train);

    await stack.up({ train: tpu() });

    expect([names(stack), claim.outputs.locations]).toEqual([[claim.id], [LOCATION]]);
    expect(stack.emulator.nodes()[0].labels).toEqual({
        "pulumi-claim": claim.id.slice(-12),
        "pulumi-stack": "test",
        "pulumi-project": "app",
    });
});

describe.each([
    { proof: "its id", args: {}, behaviour: { echoLabels: false } },
    { proof: "its label", args: { queuedResourceId: "q" }, behaviour: {} },
])("after a killed create, a request known by $proof", ({ args, behaviour }) => {
    test.each([
        ["queued", 1],
        ["PROVISIONING", 1],
        ["ACTIVE", 1],
        ["FAILED", 2],
        ["SUSPENDED", 2],
    ])("that is %s gives a TPU after %i submissions", async (state, submissions) => {
        const { stack, grantSoon } = await killed(state, args, { behaviour });

        const run = await stack.up({ train: tpu({ ...args, ...node({ tags: ["edited"] }) }) }, grantSoon);

        expect([run.error, stack.states(), stack.emulator.submissions().length]).toEqual(["", ["ACTIVE"], submissions]);
        expect(stack.emulator.nodes()[0].tags).toEqual(["edited"]);
    });

    const sequels = {
        destroy: undefined,
        "an edit": { train: tpu({ ...args, spot: false }) },
        "a move": { train: tpu({ ...args, zone: "us-east1-d" }) },
        "a rename": { other: tpu() },
    };
    const follow = (stack, next) => {
        const [name, entry] = Object.entries(sequels[next] ?? {})[0] ?? [];
        return entry ? stack.up({ [name]: tpu({ ...entry.args, waitFor: "accepted" }) }) : stack.destroy();
    };

    test.each(Object.keys(sequels).flatMap((next) => ["queued", "FAILED"].map((state) => [state, next])))(
        "that is %s is cancelled by %s",
        async (state, next) => {
            const { stack } = await killed(state, args, { behaviour });
            const [{ createTime }] = stack.emulator.queuedResources();

            const run = await follow(stack, next);

            expect(run.error).toBe("");
            expect(stack.emulator.queuedResources().map((request) => request.createTime === createTime)).toEqual(
                sequels[next] ? [false] : [],
            );
        },
    );

    test.each(Object.keys(sequels).flatMap((next) => ["PROVISIONING", "ACTIVE"].map((state) => [state, next])))(
        "that is %s is named by %s, and deleted only on request",
        async (state, next) => {
            const { stack, id } = await killed(state, args, { behaviour, timings: { provisioningMs: 60 * MINUTE } });

            expect((await follow(stack, next)).error).toContain(
                `"${id}" in us-east5-b is ${state} and may be billed, but is not in the stack's state`,
            );
            expect(stack.count("DeleteQueuedResource")).toBe(0);

            process.env.PULUMI_TPU_DELETE_UNTRACKED = "true";
            expect((await follow(stack, next)).error).toBe("");
            expect(stack.emulator.nodes()).toEqual([]);
        },
    );
});

test("a stray that is granted between the look and the cancel is spared", async () => {
    const { stack, id } = await killed("queued");
    stack.onCall = ({ method }) => method === "deleteQueuedResource" && stack.emulator.grant(id);

    expect((await stack.destroy()).error).toContain("is ACTIVE and may be billed");
    expect(stack.states()).toEqual(["ACTIVE"]);
});

test("a request that is DELETING is seen gone before a new one is submitted", async () => {
    const { stack, id, grantSoon } = await killed("queued", {}, { timings: { deletingMs: MINUTE } });
    await stack.emulator.request({ method: "DELETE", path: `/v2/${LOCATION}/queuedResources/${id}` });

    const run = await stack.up({ train: tpu() }, grantSoon);

    expect([run.error, stack.states(), stack.count("CreateQueuedResource")]).toEqual(["", ["ACTIVE"], 2]);
});

test("a finished job of a killed create is not bought again", async () => {
    const { stack } = await killed("SUSPENDED", { onEnded: "keep" });

    const run = await stack.up({ train: tpu({ onEnded: "keep" }) });

    expect([run.error, stack.outputs().state, stack.emulator.submissions().length]).toEqual(["", "SUSPENDED", 1]);
});

test("a retained stray is named, even if it is only queued", async () => {
    const { stack } = await killed("queued", {}, {}, { retained: true });

    expect((await stack.up({ train: tpu({ spot: false }, { retained: true }) })).error).toContain(
        "`retainOnDelete` left it behind",
    );
    expect(stack.states()).toEqual(["WAITING_FOR_RESOURCES"]);
});

test("a stray that nothing marks is named and left alone, by up and by destroy", async () => {
    const { stack } = await killed("queued", { queuedResourceId: "q" }, { behaviour: { echoLabels: false } });

    expect((await stack.up({ train: tpu({ queuedResourceId: "q" }) })).error).toContain("keep it with `adopt: true`");
    expect((await stack.up({ train: tpu({ queuedResourceId: "r", waitFor: "accepted" }) })).error).toContain(
        '"q" in us-east5-b has an id',
    );
    expect((await stack.destroy()).error).toContain("may or may not be the stack's");
    expect(names(stack)).toEqual(["q"]);
});

test("a zone that could not be listed is not recorded, and does not block destroy", async () => {
    const stack = new Stack({ barredZones: ["us-east9-z"] });
    await stack.up({ train: tpu() });

    expect((await stack.up({ train: tpu({ zone: "us-east9-z" }) })).error).toContain("code 7");
    expect([(await stack.destroy()).error, stack.states()]).toEqual(["", []]);
});

test("a recorded zone that cannot be read fails destroy, as it may hold a request", async () => {
    const { stack } = await killed("queued");
    stack.emulator.inject({ method: "GetQueuedResource", error: errors.permission(), times: Infinity });

    expect((await stack.destroy()).error).toContain("A request may be left in us-east5-b.");
});

test("a new claim replaces nothing, and the old one's delete spares the request", async () => {
    const stack = new Stack({ autoGrant: false });
    await stack.up({ train: tpu({ waitFor: "accepted" }) });
    stack.state.queuedResource = { renamed: stack.state.queuedResource.train };

    const run = await stack.up({ renamed: tpu({ waitFor: "accepted" }) });

    expect([run.error, run.steps.renamed, Object.keys(stack.state.claim)]).toEqual(["", "update", ["renamed"]]);
    expect(stack.states()).toEqual(["WAITING_FOR_RESOURCES"]);
});

describe("someone else's request", () => {
    const program = { train: tpu({ queuedResourceId: "q" }) };
    const writes = (stack) => stack.count("UpdateNode") + stack.count("DeleteQueuedResource");

    test.each([true, false])(
        "of the same name fails the create, and survives destroy (granted: %s)",
        async (autoGrant) => {
            const stack = new Stack({ autoGrant });
            await stack.createElsewhere("q", { spot: {} });
            jest.advanceTimersByTime(MINUTE);

            expect((await stack.up(program)).error).toContain("set `adopt: true` to take it over");
            expect([(await stack.destroy()).error, writes(stack), names(stack)]).toEqual(["", 0, ["q"]]);
        },
    );

    test("that is made just before our submission is not taken for ours", async () => {
        const stack = new Stack();
        stack.onCall = ({ method }) => method === "createQueuedResource" && stack.createElsewhere("q", { spot: {} });

        expect((await stack.up(program)).error).toContain("already exists");
        expect([stack.outputs().state, (await stack.destroy()).error, names(stack)]).toEqual(["DELETED", "", ["q"]]);
    });

    test.each([{ queuedResourceId: "q" }, {}])("that reuses the name of ours survives destroy (%j)", async (args) => {
        const stack = new Stack();
        await stack.up({ train: tpu(args) });
        const [id] = names(stack);
        stack.emulator.vanish(id);
        await stack.createElsewhere(id, { spot: {} });

        expect([(await stack.destroy()).error, writes(stack), names(stack)]).toEqual(["", 0, [id]]);
    });
});

describe("adopt", () => {
    const theirs = {
        ...NODE,
        labels: { theirs: "1" },
        metadata: { key: "1" },
        networkConfig: { network: "default", enableExternalIps: true },
    };
    const adopt = (args = {}) => tpu({ queuedResourceId: "q", adopt: true, ...args });

    async function elsewhere(body = {}, options = {}) {
        const stack = new Stack(options);
        await stack.createElsewhere("q", { spot: {}, nodeId: "their-node", node: theirs, ...body });
        jest.advanceTimersByTime(MINUTE);
        return stack;
    }

    test("adds our label and nothing else, shows no diff, and hands the request to destroy", async () => {
        const stack = await elsewhere();
        const [before] = stack.emulator.nodes();

        const run = await stack.up({ train: adopt() });

        expect(stack.emulator.nodes()).toEqual([
            { ...before, labels: { theirs: "1", "pulumi-claim": expect.any(String) } },
        ]);
        expect(run.said("warning")).toEqual([
            'Adopts the running TPU "q". A replacement would lack its nodeId, metadata key, label theirs and external addresses.',
        ]);
        expect(stack.outputs().workers).toMatchObject([{ nodeId: "their-node" }]);
        await stack.refresh();
        expect((await stack.preview({ train: tpu({ queuedResourceId: "q" }) })).steps).toEqual({ train: "same" });
        await stack.destroy();
        expect([stack.emulator.submissions().length, stack.states()]).toEqual([1, []]);
    });

    test("names each mismatch at preview, those that only JSON shows included", async () => {
        const stack = await elsewhere({ node: { ...theirs, bootDiskConfig: { diskSizeGb: "100" } } });

        const run = await stack.preview({
            train: adopt({
                spot: false,
                bestEffort: true,
                ...node({ acceleratorType: "v6e-4", bootDiskConfig: { diskSizeGb: 200 } }),
            }),
        });

        expect(run.error).toContain(
            "it differs in bestEffort, node.acceleratorType, node.bootDiskConfig.diskSizeGb, which cannot change in place.",
        );
    });

    test.each([
        { edit: { nodeId: "their-node" }, want: "same" },
        { edit: node({ networkConfig: { enableExternalIps: false } }), want: "update" },
        { edit: { nodeId: "other" }, want: "replace" },
    ])("is followed by $want when $edit is declared later", async ({ edit, want }) => {
        const stack = await elsewhere();
        await stack.up({ train: adopt() });

        const run = await stack.up({ train: adopt(edit) });

        expect([run.error, run.steps.train]).toEqual(["", want]);
    });

    test("of a queued request keeps its place", async () => {
        const stack = await elsewhere({}, { autoGrant: false });

        await stack.up({ train: adopt() }, { during: [[MINUTE, () => stack.emulator.grant("q")]] });

        expect([stack.emulator.submissions().length, stack.outputs().state]).toEqual([1, "ACTIVE"]);
    });

    test.each([true, false])("renames a resource without touching its request (granted: %s)", async (autoGrant) => {
        const stack = new Stack({ autoGrant });
        const waitFor = autoGrant ? "active" : "accepted";
        await stack.up({ train: tpu({ waitFor }) });
        const [queuedResourceId] = names(stack);

        const run = await stack.up({ renamed: adopt({ queuedResourceId, waitFor }) });

        expect([run.error, run.steps.train, stack.count("DeleteQueuedResource")]).toEqual(["", "delete", 0]);
        expect([(await stack.destroy()).error, stack.states()]).toEqual(["", []]);
    });
});

describe("after a kill whose pending create has been cleared, the create under way is not taken for its record", () => {
    const cleared = async () => {
        const found = await killed("queued");
        await found.stack.refresh({ clearPendingCreates: true });
        return found;
    };

    test("a label that was added since reaches the node", async () => {
        const { stack, grantSoon } = await cleared();

        await stack.up({ train: tpu(node({ labels: { late: "1" } })) }, grantSoon);

        expect([stack.emulator.submissions().length, stack.emulator.nodes()[0].labels.late]).toEqual([1, "1"]);
    });

    test("a request of another type is named, and neither carried on nor cancelled", async () => {
        const { stack, grantSoon } = await cleared();

        const run = await stack.up({ train: tpu(node({ acceleratorType: "v6e-16" })) }, grantSoon);

        expect([run.error, stack.states()]).toEqual([
            expect.stringContaining("is not in the stack's state"),
            ["WAITING_FOR_RESOURCES"],
        ]);
    });

    describe("and the create of an edited program is killed too", () => {
        const killedAtOnce = { killAt: ({ method }) => method === "getQueuedResource" };

        test("a request of another type is not carried on", async () => {
            const { stack, grantSoon } = await cleared();
            const program = { train: tpu(node({ acceleratorType: "v6e-16" })) };
            await stack.up(program, killedAtOnce);

            const run = await stack.up(program, grantSoon);

            expect([run.error, stack.emulator.nodes()[0].acceleratorType]).toEqual(["", "v6e-16"]);
        });

        test("a label that was added reaches the node", async () => {
            const { stack, grantSoon } = await cleared();
            const program = { train: tpu(node({ labels: { late: "1" } })) };
            await stack.up(program, killedAtOnce);

            await stack.up(program, grantSoon);

            expect(stack.emulator.nodes()[0].labels.late).toBe("1");
        });

        test("a startup script that was removed is taken from the node", async () => {
            const { stack, grantSoon } = await killed("queued", node({ metadata: { "startup-script": "echo old" } }));
            await stack.refresh({ clearPendingCreates: true });
            await stack.up({ train: tpu() }, killedAtOnce);

            await stack.up({ train: tpu() }, grantSoon);

            expect(stack.emulator.nodes()[0].metadata?.["startup-script"]).toBeUndefined();
        });

        test("an external address that was turned off is taken from the node", async () => {
            const external = (enableExternalIps) => node({ networkConfig: { enableExternalIps } });
            const { stack, grantSoon } = await killed("queued", external(true));
            await stack.refresh({ clearPendingCreates: true });
            await stack.up({ train: tpu(external(false)) }, killedAtOnce);

            await stack.up({ train: tpu(external(false)) }, grantSoon);

            expect(stack.emulator.nodes()[0].networkConfig.enableExternalIps).toBeFalsy();
        });
    });
});

test("what the failed operation of a replacement has left, late and with no label, is named by destroy", async () => {
    const stack = new Stack({ behaviour: { failedCreateLeavesRequest: true, getLagMs: 700, echoLabels: false } });
    const program = { train: tpu({ queuedResourceId: "q" }) };
    await stack.up(program);
    stack.emulator.inject({ method: "CreateQueuedResource", via: "operation", error: errors.stockOut() });
    expect((await stack.up(program, { replace: ["train"] })).error).toContain("no more capacity");
    jest.advanceTimersByTime(1000);

    expect([(await stack.destroy()).error, stack.states()]).toEqual([expect.stringContaining('"q"'), ["FAILED"]]);
});

test("the killed replacement of an adopted request, with no label echoed, is named by destroy", async () => {
    const stack = new Stack({ behaviour: { echoLabels: false } });
    await stack.createElsewhere("q", { spot: {} });
    const program = { train: tpu({ queuedResourceId: "q", adopt: true }) };
    await stack.up(program);
    await stack.up(program, { replace: ["train"], ...afterSubmit });

    expect((await stack.destroy()).error).toContain("may or may not be the stack's");
});
