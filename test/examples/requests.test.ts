import { until, UP } from "../support/e2e";
import { expectNoWarning, internalIps, openExample } from "./example";

test("spot-ssh gives a spot TPU with the key, and the command that reaches it", async () => {
    const { project, emulator, up } = await openExample("spot-ssh");

    await up({ publicKey: "ssh-ed25519 AAAA me@laptop" });

    expect(emulator.queuedResources()).toMatchObject([{ spot: {}, state: { state: "ACTIVE" } }]);
    const [node] = emulator.nodes();
    expect(node).toMatchObject({
        acceleratorType: "v5litepod-4",
        runtimeVersion: "v2-alpha-tpuv5-lite",
        metadata: { "ssh-keys": "dev:ssh-ed25519 AAAA me@laptop" },
    });
    expect(project.outputs().ssh).toMatch(/^ssh dev@[\d.]+$/);
    expect(project.outputs().ssh).toBe(`ssh dev@${node.networkEndpoints[0].accessConfig.externalIp}`);
});

test("reserved-multislice gives four slices on the host project's network", async () => {
    const { project, emulator, up } = await openExample("reserved-multislice");
    const serviceAccount = "trainer@demo-project.iam.gserviceaccount.com";

    await up({
        reservation: "mine",
        dataDisk: "dataset",
        hostProject: "host-project",
        network: "shared",
        subnetwork: "tpus",
        serviceAccount,
    });

    expect(emulator.queuedResources()).toMatchObject([
        {
            guaranteed: { reserved: true },
            reservationName: "projects/demo-project/locations/us-east5-a/reservations/mine",
            state: { state: "ACTIVE" },
        },
    ]);
    expect(emulator.nodes()).toMatchObject(
        Array(4).fill({
            acceleratorType: "v5p-32",
            runtimeVersion: "v2-alpha-tpuv5",
            networkConfig: { subnetwork: "projects/host-project/regions/us-east5/subnetworks/tpus" },
            serviceAccount: { email: serviceAccount },
            dataDisks: [{ sourceDisk: "projects/demo-project/zones/us-east5-a/disks/dataset", mode: "READ_ONLY" }],
        }),
    );
    const slices = emulator.nodes().map(internalIps);
    expect(slices.flat()).toHaveLength(16);
    expect(project.outputs()).toEqual({ coordinator: slices[0][0], slices });
});

test("zone-hunt keeps only the zone that grants", async () => {
    const { project, emulator, states } = await openExample("zone-hunt", { autoGrant: false });

    const run = project.start(UP);
    await until(() => states().filter((state) => state === "WAITING_FOR_RESOURCES").length === 4, run);
    emulator.grant(emulator.queuedResources().find(({ name }) => name.includes("us-west4-a")).name);

    expect(await run.done).toMatchObject({ code: 0 });
    expectNoWarning(run);
    expect(states()).toEqual(["ACTIVE"]);
    const nodes = emulator.nodes();
    expect(nodes).toMatchObject([{ acceleratorType: "v5litepod-32", runtimeVersion: "v2-alpha-tpuv5-lite" }]);
    expect(project.outputs()).toEqual({ zone: "us-west4-a", ips: internalIps(nodes[0]) });
});
