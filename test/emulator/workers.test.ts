import { Node } from "../../src/emulator";
import { PARENT, refusal, setUp, slices } from "./fixture";

const addresses = ({ networkEndpoints = [] }: Node) =>
    networkEndpoints.map(({ ipAddress, accessConfig }) => `${ipAddress} ${accessConfig?.externalIp ?? "-"}`);

describe("endpoints", () => {
    const node = { acceleratorType: "v4-16", networkConfigs: [{ enableExternalIps: true }, { network: "second" }] };

    test("there is one for each interface, worker by worker, external only where asked", async () => {
        const { emulator, createActive } = setUp();
        await createActive({ node, spec: slices(2) });
        expect(emulator.nodes().map(addresses)).toEqual([
            ["10.128.0.2 198.18.0.2", "10.128.0.3 -", "10.128.0.4 198.18.0.4", "10.128.0.5 -"],
            ["10.128.0.6 198.18.0.6", "10.128.0.7 -", "10.128.0.8 198.18.0.8", "10.128.0.9 -"],
        ]);
    });

    test.each([
        { acceleratorType: "v4-8", want: 0 },
        { acceleratorType: "v4-16", want: 2 },
    ])("a lagging $acceleratorType lists whole workers", async ({ acceleratorType, want }) => {
        const { emulator, createActive } = setUp({ behaviour: { endpointsLagMs: 10 } });
        await createActive({ node: { ...node, acceleratorType } });
        expect(addresses(emulator.nodes()[0])).toHaveLength(want);
    });

    test("loopbackWorkers gives distinct loopback addresses", async () => {
        const { emulator, createActive } = setUp({ loopbackWorkers: true });
        const networkConfig = { enableExternalIps: true };
        await createActive({ node: { acceleratorType: "v6e-256", networkConfig }, spec: slices(4) });
        const all = emulator.nodes().flatMap(addresses);
        expect([all[0], all[249], all[255], new Set(all).size, emulator.nodes()[0].cidrBlock]).toEqual([
            "127.1.0.2 127.2.0.2",
            "127.1.0.251 127.2.0.251",
            "127.1.1.7 127.2.1.7",
            256,
            "127.1.0.0/20",
        ]);
    });
});

describe("health", () => {
    test("is set and cleared, and its description outlives it", async () => {
        const { emulator, createActive, get } = setUp();
        await createActive();
        emulator.setNodeHealth("a", "UNHEALTHY_MAINTENANCE", "an event");
        expect(await get("nodes/a")).toMatchObject({ state: "READY", health: "UNHEALTHY_MAINTENANCE" });
        emulator.setNodeHealth("a", undefined);
        expect(await get("nodes/a")).not.toHaveProperty("health");
        expect(await get("nodes/a")).toHaveProperty("healthDescription", "an event");
    });

    test("can be bad from the start, and ends with the node", async () => {
        const { emulator, create } = setUp();
        await create("a", { spec: slices(2) });
        emulator.provision("a");
        emulator.setNodeHealth("a-0", "TIMEOUT");
        emulator.grant("a");
        expect(emulator.nodes().map(({ health }) => health)).toEqual(["TIMEOUT", "HEALTHY"]);
        emulator.preempt("a", { slice: 0 });
        emulator.advance(200);
        expect(emulator.nodes().map(({ health }) => health)).toEqual(["HEALTHY", "HEALTHY"]);
    });

    test("maintenance is announced and called off", async () => {
        const { emulator, createActive, get } = setUp();
        await createActive();
        emulator.scheduleMaintenance("a", { type: "SCHEDULED", maintenanceStatus: "PENDING" });
        expect(await get(`/v2/${PARENT}/nodes/a`)).toHaveProperty("upcomingMaintenance.type", "SCHEDULED");
        emulator.scheduleMaintenance("a", undefined);
        expect(await get("nodes/a")).not.toHaveProperty("upcomingMaintenance");
    });
});

describe("guest attributes", () => {
    async function setUpGuests(options?: Parameters<typeof setUp>[0]) {
        const fixture = setUp(options);
        await fixture.createActive({ node: { acceleratorType: "v4-16" } });
        const ask = (body: object, version = "v2alpha1") =>
            fixture.call("POST", `/${version}/${PARENT}/nodes/a:getGuestAttributes`, {}, body);
        const read = async (body: object, version?: string) =>
            ((await ask(body, version)).body as { guestAttributes }).guestAttributes.map(({ queryValue }) =>
                Object.fromEntries(
                    (queryValue.items ?? []).map((item) => [`${item.namespace}/${item.key}`, item.value]),
                ),
            );
        return { ...fixture, ask, read };
    }

    test.each(["v2", "v2alpha1"])("%s gives each worker its own host key and name, as gcloud asks", async (version) => {
        const { read } = await setUpGuests();
        const [first, second] = await read({ workerIds: [""] }, version);
        expect(second).toMatchObject({
            "hostkeys/ssh-ed25519": expect.stringMatching(/^AAAAC3NzaC1lZDI1NTE5AAAAI[\w+/]{43}$/),
            "deviceInfo/hostname": expect.stringMatching(/^t1v-n-[\da-f]{8}-w-1$/),
        });
        expect(first["hostkeys/ssh-ed25519"]).not.toBe(second["hostkeys/ssh-ed25519"]);
        expect(await read({ workerIds: ["1"] }, version)).toEqual([second]);
    });

    test("are set on all workers or one, removed, and found by namespace or key", async () => {
        const { emulator, read } = await setUpGuests();
        emulator.setGuestAttribute("a", "job/state", "running");
        emulator.setGuestAttribute("a", "job/state", "done", { worker: 1 });
        emulator.setGuestAttribute("a", "job/state2", "x", { worker: 0 });
        expect(await read({ queryPath: "job/state" })).toEqual([{ "job/state": "running" }, { "job/state": "done" }]);
        emulator.setGuestAttribute("a", "job/state", undefined);
        expect(await read({ queryPath: "job/" })).toEqual([{ "job/state2": "x" }, {}]);
        expect(() => emulator.setGuestAttribute("a", "state", "x")).toThrow("NAMESPACE/KEY");
        expect(() => emulator.setGuestAttribute("a", "job/state", "x", { worker: 2 })).toThrow("no worker 2");
    });

    test.each([
        { body: { workerIds: ["2"] }, want: refusal(400, 'worker_id "2"') },
        { body: { workerIds: ["-1"] }, want: refusal(400, 'worker_id "-1"') },
        { body: { path: "x" }, want: refusal(400, "Unknown name") },
        { body: { queryPath: "job/none" }, want: refusal(404, "job/none") },
    ])("$body is refused", async ({ body, want }) => {
        const { ask } = await setUpGuests({ behaviour: { missingGuestAttributeFails: true } });
        expect(await ask(body)).toMatchObject(want);
    });

    test.each([
        { guestAttributesSurviveReset: true, want: { "job/state": "done" } },
        { guestAttributesSurviveReset: false, want: {} },
    ])("a reset leaves $want", async ({ want, ...behaviour }) => {
        const { emulator, call, read } = await setUpGuests({ behaviour });
        emulator.setGuestAttribute("a", "job/state", "done");
        await call("POST", "queuedResources/a:reset");
        emulator.advance(50);
        expect(await read({ queryPath: "job" })).toEqual([want, want]);
    });
});

test("the Compute project shows projectMetadata", async () => {
    const { get } = setUp({ projectMetadata: { "enable-oslogin": "FALSE" } });
    expect(await get("/compute/v1/projects/lab")).toMatchObject({
        name: "lab",
        commonInstanceMetadata: { items: [{ key: "enable-oslogin", value: "FALSE" }] },
    });
});
