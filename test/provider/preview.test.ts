// The line that a preview has for each step, and what a reviewer of an infra repo relies on.
import { held, LOCATION, MINUTE, NODE, Stack, tokenOn, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const node = (fields = {}) => ({ node: { ...NODE, ...fields } });
const q = (args = {}, options = {}) => ({ train: tpu({ queuedResourceId: "q", ...args }, options) });
const PUBLIC = { networkConfig: { enableExternalIps: true } };
const SLICES = { multiNodeParams: { nodeCount: 2 } };

async function running(args = {}, options = {}) {
    const stack = new Stack(options);
    expect((await stack.up(q(args))).error).toBe("");
    return stack;
}

async function madeElsewhere(fields = {}) {
    const stack = new Stack();
    await stack.createElsewhere("q", { spot: {}, ...node(fields) });
    jest.advanceTimersByTime(MINUTE);
    return stack;
}

test.each([
    [
        { ...SLICES, spot: false, ...node({ acceleratorType: "v6e-64" }) },
        "Requests 2 × v6e-64 (128 chips), on-demand, in us-east5-b.",
    ],
    [{ node: { acceleratorType: "v5e-16" } }, "Requests 1 × v5litepod-16 (16 chips), spot, in us-east5-b."],
    [
        { zone: undefined, zones: ["us-east5-b", "us-east1-d"], fallbacks: [{ spot: false }] },
        "Requests 1 × v6e-8 (8 chips), spot, in us-east5-b or us-east1-d; " +
            "or 1 × v6e-8 (8 chips), on-demand, in us-east5-b or us-east1-d. The first that is granted is kept.",
    ],
    [node({ networkConfig: { subnetwork: UNKNOWN } }), "Requests 1 × v6e-8 (8 chips), spot, in us-east5-b."],
    [node({ acceleratorType: UNKNOWN }), "Requests a TPU. Not known before `up`: node.acceleratorType."],
    [
        { spot: false, ...node({ schedulingConfig: { spot: true } }) },
        "Requests 1 × v6e-8 (8 chips), spot, in us-east5-b.",
    ],
])("a create of %j says %s", async (args, want) => {
    const run = await new Stack().preview(q(args));

    expect([run.error, run.said("info")]).toEqual(["", [want]]);
});

test("a secret type shows neither in the line nor in `chips`", async () => {
    const stack = new Stack();

    const run = await stack.up(q({}, { secretPaths: [["node", "acceleratorType"]] }));

    expect(run.said("info")).toEqual(["Requests 1 × [secret] ([secret] chips), spot, in us-east5-b."]);
    expect(stack.outputs().chips).toMatchObject({ value: 8 });
});

test("`chips` counts all slices", async () => {
    expect((await running({ ...SLICES, ...node({ acceleratorType: "v5p-16" }) })).outputs().chips).toBe(16);
});

test.each([
    [
        node({ acceleratorType: "v6e-64" }),
        "Deletes a running TPU of 8 chips, and queues for 64 chips, as node.acceleratorType changed.",
    ],
    [
        { spot: false },
        "Deletes a running TPU of 8 chips, and queues for 8 chips, as spot changed. " +
            "It requests 1 × v6e-8 (8 chips), on-demand, in us-east5-b.",
    ],
    [node({ labels: { a: "1" }, tags: ["b"] }), "Updates node.labels and node.tags in place."],
    [node(PUBLIC), "The TPU gets external addresses."],
    [node({ labels: { a: UNKNOWN } }), "May update the TPU in place: some arguments are not known before `up`."],
    [{ onEnded: "keep" }, "Updates the stack's record of the TPU, and leaves the request as it is."],
])("an edit to %j says %s", async (edit, want) => {
    expect((await (await running()).preview(q(edit))).said("info")).toEqual([want]);
});

test("a replace of a queued request says that it loses its place", async () => {
    const stack = await running({ waitFor: "accepted" }, { autoGrant: false });

    expect((await stack.preview(q({ waitFor: "accepted", ...SLICES }))).said("info")).toEqual([
        expect.stringMatching(/^Cancels a queued request for 8 chips, which loses its place, and queues for 16 chips/),
    ]);
});

test("an update with no changed input names the repaired slice", async () => {
    const stack = await running(SLICES);
    stack.emulator.preempt("q", { slice: 1 });
    jest.advanceTimersByTime(MINUTE);

    expect((await stack.preview(q(SLICES))).said("info")).toEqual(["The addresses of slice 1 have changed."]);
});

test("nothing is said without a step, nor of the drift that a refresh records", async () => {
    const stack = await running(node({ labels: { a: "1" } }));
    expect((await stack.preview(q(node({ labels: { a: "1" } })))).logs).toEqual([]);
    stack.emulator.editNode("q", (live) => (live.labels.a = "2"));

    expect((await stack.refresh()).logs).toEqual([]);
});

test.each([
    [{}, "`pulumi up` replaces it."],
    [{ protected: true }, "Set `protect: false` on the resource for one `pulumi up`."],
])("a dead TPU with %j says %s", async (options, want) => {
    const stack = await running();
    stack.emulator.preempt("q");
    jest.advanceTimersByTime(MINUTE);

    expect((await stack.preview(q({}, options))).said("info")).toEqual([
        expect.stringContaining(want),
        "Requests 1 × v6e-8 (8 chips), spot, in us-east5-b.",
    ]);
});

describe("an adoption", () => {
    test("says what the TPU loses, and what a replacement would lack", async () => {
        const stack = await madeElsewhere({ ...PUBLIC, metadata: { "startup-script": "hunter2" } });

        const run = await stack.preview(q({ adopt: true, ...node({ networkConfig: { enableExternalIps: false } }) }));

        expect(run.logs.map(({ text }) => text)).toEqual([
            'Adopts the running TPU "q". It loses its external addresses. A replacement would lack its startup-script.',
        ]);
    });

    test("of a request that a script has made again never says that it is left alone", async () => {
        const stack = await madeElsewhere();
        await stack.up(q({ adopt: true }));
        stack.emulator.vanish("q");
        await stack.createElsewhere("q", { spot: {} });
        jest.advanceTimersByTime(MINUTE);

        const run = await stack.up(q({ adopt: true }));

        const said = run.logs.map(({ text }) => text).join("\n");
        expect([run.error, stack.emulator.submissions().length]).toEqual(["", 2]);
        expect(said).toContain('Adopts the running TPU "q".');
        expect(said).not.toMatch(/left alone|Requests/);
    });

    test("by a second stack of the program is refused with the token, and its destroy spares the TPU", async () => {
        const first = await madeElsewhere();
        await first.up(q({ adopt: true }));
        const [second, before] = [first.sibling(), first.emulator.nodes()];

        const run = await second.up(q({ adopt: true }));
        await second.destroy();

        expect(run.error).toContain(`set \`adoptFrom: "${tokenOn(first.emulator, "q")}"\``);
        expect(first.emulator.nodes()).toEqual(before);
    });

    test("is refused by the step too, if the check could not read the request", async () => {
        const first = await running();
        const second = first.sibling();
        let hasProbed = false;
        second.onCall = (_, run) => {
            if (hasProbed || !run.providerCalls.includes("create train claim")) return;
            hasProbed = true;
            first.emulator.inject({ method: "GetQueuedResource", error: { code: 7, message: "No." }, times: 1 });
        };

        const run = await second.up(q({ adopt: true }));

        expect(run.providerCalls).toContain("create train");
        expect([run.error, first.count("UpdateNode")]).toEqual([expect.stringContaining("adoptFrom"), 0]);
    });

    test("with `adoptFrom` works for one stack, and not for the next", async () => {
        const first = await running();
        const program = q({ adopt: true, adoptFrom: tokenOn(first.emulator, "q") });

        expect((await first.sibling("second").up(program)).error).toBe("");
        expect((await first.sibling("third").up(program)).error).toContain(
            'belongs to another stack ("app/second"), and not to the one that `adoptFrom` names',
        );
    });

    test("that would be refused does not cost the TPU that it is to replace", async () => {
        const first = await running();
        const second = first.sibling();
        await second.up(q({ queuedResourceId: "own" }));
        const before = held(first);

        const run = await second.up(q({ adopt: true }));

        expect([run.error, held(first)]).toEqual([expect.stringContaining("adoptFrom"), before]);
    });
});

describe("`up --refresh` after a change by hand", () => {
    const sourceDisk = "projects/demo-project/zones/us-east5-b/disks/data";
    const declared = {
        description: "ours",
        labels: { team: "ml" },
        metadata: { key: "value" },
        tags: ["ssh"],
        dataDisks: [{ sourceDisk, mode: "READ_ONLY" }],
    };
    async function setPublic({ emulator }, enableExternalIps) {
        const query = { updateMask: "networkConfig.enableExternalIps" };
        const body = { networkConfig: { enableExternalIps } };
        await emulator.request({ method: "PATCH", path: `/v2/${LOCATION}/nodes/q`, query, body });
        jest.advanceTimersByTime(MINUTE);
        expect(isPublic({ emulator })).toBe(enableExternalIps);
    }
    const isPublic = ({ emulator }) => emulator.nodes()[0].networkConfig.enableExternalIps ?? false;

    test.each([
        ["description", (live) => (live.description = "theirs")],
        ["labels", (live) => (live.labels.team = "other")],
        ["metadata", (live) => (live.metadata = { other: "kept" })],
        ["tags", (live) => (live.tags = [])],
        ["dataDisks", (live) => (live.dataDisks[0].mode = "READ_WRITE")],
    ])("restores the declared %s", async (field, edit) => {
        const stack = await running(node(declared));
        stack.emulator.editNode("q", edit);
        expect(stack.emulator.nodes()[0]).not.toMatchObject(declared);

        const run = await stack.up(q(node(declared)), { refresh: true });

        expect(run.said("info")).toEqual([`Updates node.${field} in place.`]);
        expect(stack.emulator.nodes()[0]).toMatchObject(declared);
        expect((await stack.up(q(node(declared)), { refresh: true })).steps).toEqual({ train: "same" });
    });

    test.each([
        ["leaves them out", undefined, undefined],
        ["then declares false", undefined, false],
        ["has declared false", false, false],
    ])("turns external addresses off for a program that %s", async (_, before, after) => {
        const stack = await running(node({ networkConfig: { enableExternalIps: before } }));
        await setPublic(stack, true);

        const run = await stack.up(q(node({ networkConfig: { enableExternalIps: after } })), { refresh: true });

        expect([run.said("info"), isPublic(stack)]).toEqual([["The TPU loses its external addresses."], false]);
    });

    test("turns declared external addresses on", async () => {
        const stack = await running(node(PUBLIC));
        await setPublic(stack, false);

        await stack.up(q(node(PUBLIC)), { refresh: true });

        expect(isPublic(stack)).toBe(true);
    });

    test.each([true, false])("leaves an adopted TPU as it came, public: %s", async (came) => {
        const stack = await madeElsewhere(came ? PUBLIC : {});
        await stack.up(q({ adopt: true }));
        await setPublic(stack, true);

        await stack.up(q({ adopt: true }), { refresh: true });

        expect(isPublic(stack)).toBe(came);
    });
});

describe("a trade of one TPU for another names the TPU that holds the chips", () => {
    const next = (args, options = {}) => ({ next: tpu(args, options) });

    test("when the new one is refused", async () => {
        const stack = await running({}, { quota: { requestsPerZone: 1 } });

        expect((await stack.up(next({}))).error).toMatch(
            /hold chips in the zone: train\..*take it out in one `pulumi up`/,
        );
    });

    test("when the new one waits for its reservation", async () => {
        const reserved = { spot: false, reservationName: "ours" };
        const stack = await running(reserved);
        stack.emulator.configure({ autoGrant: false });

        const run = await stack.up(next(reserved, { customTimeouts: { create: "10m" } }));

        expect(run.said("warning")).toEqual([expect.stringContaining("hold chips in the zone: train.")]);
    });
});

describe("values that Pulumi reads from unquoted YAML", () => {
    test("a time is taken", async () => {
        const stack = await running({ queueingPolicy: { validUntilTime: "2031-03-01 00:00:00 +0100 +0100" } });

        expect(stack.emulator.submissions()[0].body.queueingPolicy).toEqual({ validUntilTime: "2031-02-28T23:00:00Z" });
    });

    test.each([
        [{ spot: "yes" }, [], 'The value that arrived is "yes".'],
        [node({ labels: { ends: "2027-01-31 00:00:00 +0000 UTC" } }), [], 'is "2027-01-31 00:00:00 +0000 UTC".'],
        [node({ labels: { ends: "A" } }), [["node", "labels"]], "digits, _ and -."],
    ])("the error for %j with the secrets %j ends in %s", async (args, secretPaths, want) => {
        const { error } = await new Stack().preview(q(args, { secretPaths }));

        expect(error.slice(-want.length)).toBe(want);
    });
});

test("a schedulingConfig with every switch off draws no warning", async () => {
    expect((await new Stack().preview(q(node({ schedulingConfig: { spot: false } })))).said("warning")).toEqual([]);
});
