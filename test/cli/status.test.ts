import { readConfig } from "../../src/client/config";
import { TpuApi } from "../../src/client/api";
import { toHttp } from "../../src/client/calls";
import { fromHttp } from "../../src/client/http";
import { openDeployment } from "../../src/stack/state";
import { toJson, toTable } from "../../src/cli/status/output";
import { rowsOf } from "../../src/cli/status/rows";
import { errors } from "../../src/emulator";
import { drive, HOUR, MINUTE, NODE, SECOND, Stack, tpu, useFakeClock, tokenOn } from "../support/simulation";

useFakeClock();

const RACE = { zone: undefined, zones: ["us-east5-b", "europe-west4-a"] };
const afterSubmit = (call, moment) => call.method === "createQueuedResource" && moment === "after";

function status(stack, { config = readConfig(), exported = stack.export() } = {}) {
    const api = new TpuApi(async (call) => {
        // Any other call would load gRPC.
        if (!call.whole) throw new Error(`${call.method} is not JSON`);
        return fromHttp(await stack.emulator.request(toHttp(call)));
    }, config);
    return drive(rowsOf({ apiFor: () => api, config }, openDeployment(exported)));
}

const noting = (text) => [expect.stringContaining(text)];

test("a multislice shows all its chips, its worst health, its next maintenance and its start", async () => {
    const stack = new Stack({ timings: { queuedMs: HOUR }, behaviour: { echoNodeId: false } });
    const node = { ...NODE, acceleratorType: "v5p-16" };
    await stack.up({ train: tpu({ queuedResourceId: "t", multiNodeParams: { nodeCount: 3 }, node }) });
    const [healthy] = await status(stack);
    expect(healthy).toMatchObject({ tpu: "train", id: "t", state: "ACTIVE", chips: 24, health: "HEALTHY", notes: [] });
    expect(Date.parse(healthy.runningSince) - Date.parse(healthy.createTime)).toBeGreaterThanOrEqual(HOUR);

    stack.emulator.setNodeHealth("t-1", "TIMEOUT");
    stack.emulator.scheduleMaintenance("t-0", { windowStartTime: "2030-01-09T00:00:00Z" });
    stack.emulator.scheduleMaintenance("t-2", { windowStartTime: "2030-01-08T00:00:00Z" });
    expect(await status(stack)).toMatchObject([
        { health: "TIMEOUT", maintenance: { windowStartTime: "2030-01-08T00:00:00Z" }, notes: noting("t-1") },
    ]);
});

test("every candidate of a race and its fallbacks shows while it exists, the nearest to running first", async () => {
    const stack = new Stack({ autoGrant: false });
    const fallbacks = [{ spot: false, node: { acceleratorType: "v6e-4" } }];
    await stack.up({ train: tpu({ ...RACE, fallbacks }) }, { during: [[MINUTE, (run) => (run.stopped = true)]] });
    const nameOf = (zone, spot) =>
        stack.emulator.queuedResources().find((it) => it.name.includes(zone) && !!it.spot === spot).name;
    stack.emulator.provision(nameOf("europe", false));
    stack.emulator.fail(nameOf("us-east5", true), errors.stockOut());
    stack.emulator.vanish(nameOf("us-east5", false));

    expect(await status(stack)).toMatchObject([
        { zone: "europe-west4-a", state: "PROVISIONING", acceleratorType: "v6e-4", tier: "on-demand", chips: 4 },
        { zone: "europe-west4-a", state: "WAITING_FOR_RESOURCES", tier: "spot", waitingSince: expect.any(String) },
        { zone: "us-east5-b", state: "FAILED", waitingSince: undefined, notes: noting("FAILED with") },
    ]);
});

test("a wait has its length even if Google shows no creation time", async () => {
    const stack = new Stack({ autoGrant: false, behaviour: { echoCreateTime: "never" } });
    await stack.up({ train: tpu() }, { during: [[HOUR, (run) => (run.stopped = true)]] });
    expect(await status(stack)).toMatchObject([{ createTime: "", waitingSince: expect.stringMatching(/T00:00:0/) }]);
});

test.each([
    { when: "is gone", act: ({ emulator }) => emulator.vanish("t"), state: "DELETED", says: "no longer exists" },
    {
        when: "was adopted elsewhere",
        act: (stack) =>
            stack
                .sibling()
                .up({ train: tpu({ queuedResourceId: "t", adopt: true, adoptFrom: tokenOn(stack.emulator, "t") }) }),
        state: "TAKEN",
        says: "another stack",
    },
    {
        when: "gave its id to a stranger's",
        act: (stack) => (stack.emulator.vanish("t"), stack.createElsewhere("t")),
        state: "TAKEN",
        says: "someone else",
    },
    {
        when: "has lost its node",
        act: ({ emulator }) => emulator.removeNode("t"),
        state: "ACTIVE",
        says: "its node is gone",
    },
])("a TPU whose request $when says so", async ({ act, state, says }) => {
    const stack = new Stack();
    await stack.up({ train: tpu({ queuedResourceId: "t" }) });
    await act(stack);

    const rows = await status(stack);
    expect(rows).toMatchObject([{ id: "t", state, acceleratorType: "v6e-8", nodes: [], notes: noting(says) }]);
    expect(rows[0].runningSince).toBeUndefined();
});

test.each([{}, { queuedResourceId: "t" }])("a killed create shows the request that it left: %j", async (args) => {
    const stack = new Stack({ autoGrant: false, behaviour: { echoLabels: false } });
    await stack.up({ train: tpu(args) }, { killAt: afterSubmit });
    jest.advanceTimersByTime(MINUTE);
    const [{ name }] = stack.emulator.queuedResources();
    const [row, ...others] = await status(stack);
    expect([row.name, row.state, others]).toEqual([name, "WAITING_FOR_RESOURCES", []]);
    expect(row.notes.at(-1)).toContain("was killed");

    stack.emulator.vanish(name);
    expect(await status(stack)).toMatchObject([{ tpu: "train", state: "NOT_CREATED" }]);
});

test("a stranger's request that made a create fail is not shown as the stack's", async () => {
    const stack = new Stack();
    await stack.createElsewhere("t");
    expect((await stack.up({ train: tpu({ queuedResourceId: "t" }) })).ok).toBe(false);
    expect(await status(stack)).toMatchObject([{ id: "", state: "NOT_CREATED" }]);
});

test.each([
    { fault: { hang: true }, says: "time limit" },
    { fault: { error: errors.unavailable() }, says: "UNAVAILABLE" },
    { fault: { error: { code: 7, message: "Denied." } }, says: "PERMISSION_DENIED" },
])("$says for one TPU ends within seconds, and hides no other", async ({ fault, says }) => {
    const stack = new Stack();
    await stack.up({ a: tpu({ queuedResourceId: "aaa" }), b: tpu() });
    stack.emulator.inject({ match: "aaa", times: Infinity, ...fault });
    const startMs = Date.now();

    expect(await status(stack)).toMatchObject([{ state: "UNREADABLE", notes: noting(says) }, { state: "ACTIVE" }]);
    expect(Date.now() - startMs).toBeLessThanOrEqual(8 * SECOND);
});

test("a real TPU is not looked up in an emulator, which would call it gone", async () => {
    const stack = new Stack();
    await stack.up({ train: tpu() });
    const exported = stack.export();
    for (const { outputs } of exported.resources) outputs.__emulated = false;
    const config = readConfig({ TPU_EMULATOR_HOST: "127.0.0.1:1" });
    expect(await status(stack, { config, exported })).toMatchObject([
        { state: "UNREADABLE", notes: noting("TPU_EMULATOR_HOST is set") },
    ]);
});

test("Google's reason is withheld if it may quote a secret that was not decrypted", async () => {
    const stack = new Stack();
    const node = { ...NODE, description: "hunter2" };
    await stack.up({ train: tpu({ queuedResourceId: "t", node }, { secretPaths: [["node", "description"]] }) });
    stack.emulator.fail("t", { code: 3, message: "Bad: hunter2" }, { keepSlices: true });
    const exported = stack.export();
    exported.resources[1].outputs.node = { "4dabf18193072939515e22adb298388d": "1b47", ciphertext: "v1:x" };

    const rows = await status(stack, { exported });
    expect(rows).toMatchObject([{ state: "FAILED", notes: noting("withheld") }]);
    expect(JSON.stringify(rows)).not.toContain("hunter2");
});

test("names stay text, and columns stay aligned", () => {
    const rows = ["训练", "a\u001b[2J\n\u009b\u202e"];
    expect(toTable({ NAME: (name) => name, NONE: () => "", N: () => 1 }, rows).split("\n")).toEqual([
        "NAME                          N",
        "训练                          1",
        "a\\u001b[2J\\u000a\\u009b\\u202e  1",
    ]);
    expect(toJson(rows)).not.toMatch(/[\u009b\u202e]/);
    expect(JSON.parse(toJson(rows))).toEqual(rows);
});
