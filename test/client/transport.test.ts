import { inspect } from "node:util";
import { TpuApi } from "../../src/client/api";
import { readConfig } from "../../src/client/config";
import { transportTo } from "../../src/client/transport";
import { endpointFor } from "../../src/client/endpoint";
import { fromHttp } from "../../src/client/http";
import { errors, startEmulator } from "../../src/emulator";
import { LOCATION, NODE } from "../support/simulation";

const NAME = `${LOCATION}/queuedResources/q`;
const body = (node = {}) => ({ tpu: { nodeSpec: [{ parent: LOCATION, nodeId: "q", node: { ...NODE, ...node } }] } });
let emulator, api;

beforeEach(async () => {
    emulator = await startEmulator({ autoGrant: false, timings: { creatingMs: 0, updatingMs: 0 } });
    Object.assign(process.env, { TPU_EMULATOR_HOST: emulator.host, PULUMI_TPU_POLL_SCALE: "0.001" });
    api = new TpuApi(transportTo(endpointFor({}, readConfig())), readConfig());
});

afterEach(() => emulator.close());

test.each([
    { transport: "grpc", node: {} },
    { transport: "rest", node: { bootDiskConfig: { diskSizeGb: "200" } } },
])("an error over $transport has its gRPC code, and holds nothing of the request", async ({ transport, node }) => {
    emulator.inject({ error: errors.alreadyExists("q") });

    const error = await api
        .createRequest(NAME, body({ ...node, metadata: { key: "marker" } }), crypto.randomUUID())
        .catch((error) => error);

    expect([error.status, emulator.calls()[0].transport]).toEqual([
        { code: 6, message: "Resource 'q' already exists" },
        transport,
    ]);
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain("marker");
});

test("a connection that is refused is an outage, and holds nothing of the request", async () => {
    await emulator.close();

    const error = await api
        .createRequest(
            NAME,
            { ...body({ metadata: { key: "marker" } }), provisioningModel: "SPOT" },
            crypto.randomUUID(),
        )
        .catch((error) => error);

    expect(error).toMatchObject({ status: { code: 14 } });
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain("marker");
});

test.each([
    [404, "<html>Not found</html>"],
    [200, "<html>Please log in</html>"],
    [502, ""],
])("a proxy's own HTTP %i is an outage, never an answer", (status, page) => {
    expect(() => fromHttp({ status, body: page })).toThrow("code 14 (UNAVAILABLE)");
});

test("gRPC reads a failure that has details, and a state that the client does not know", async () => {
    await api.createRequest(NAME, body(), crypto.randomUUID());
    emulator.setState("q", "HIBERNATING");
    expect((await api.getRequest(NAME)).state.state).toBe(99);

    emulator.setState("q", "WAITING_FOR_RESOURCES");
    emulator.fail("q", errors.quota());
    expect((await api.getRequest(NAME)).state.failedData.error).toMatchObject({
        code: 8,
        message: expect.stringContaining("Quota"),
    });
});

test.each([
    { transport: "grpc", dataDisks: [] },
    {
        transport: "rest",
        dataDisks: [{ sourceDisk: "projects/demo-project/zones/us-east5-b/disks/d", workerIds: ["0"] }],
    },
])("a patch over $transport names its fields as that transport spells them", async ({ transport, dataDisks }) => {
    await api.createRequest(NAME, body(), crypto.randomUUID());
    emulator.grant("q");

    await api.updateNode({ name: `${LOCATION}/nodes/q`, dataDisks, networkConfig: { enableExternalIps: true } }, [
        "dataDisks",
        "networkConfig.enableExternalIps",
    ]);

    expect(emulator.calls().at(-1)).toMatchObject({
        transport,
        updateMask: ["data_disks", "network_config.enable_external_ips"],
    });
    expect(emulator.nodes()[0].networkConfig.enableExternalIps).toBe(true);
});

test.each(["8470", "localhost", "https://127.0.0.1:1", "127.0.0.1:99999"])(
    "TPU_EMULATOR_HOST=%s is refused, with the form",
    (host) => {
        process.env.TPU_EMULATOR_HOST = host;

        expect(() => endpointFor({}, readConfig())).toThrow("Set it to host:port");
    },
);

test.each(["0", "-1", "fast", "0,5"])("PULUMI_TPU_POLL_SCALE=%s is refused", (scale) => {
    process.env.PULUMI_TPU_POLL_SCALE = scale;

    expect(() => readConfig()).toThrow("Set it to a number above 0");
});
