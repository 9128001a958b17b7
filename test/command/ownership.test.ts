import { deployed, drive, MINUTE, NODE, pass, tpu, useFakeClock } from "../keep/support";

useFakeClock();

test("where Google shows no createTime, a stranger's request under our old name is not our TPU", async () => {
    const stack = await deployed({ a: tpu() }, { behaviour: { echoCreateTime: "never" } });
    const { emulator, config, transport } = stack;
    const [{ TpuApi }, { observeTpu }] = [stack.load("client/api"), stack.load("provider/command/workers")];
    const reader = {
        api: new TpuApi(transport, config),
        config,
        program: {},
        readResources: async () => stack.resources,
    };
    const { name, createTime } = stack.outputs("a");
    const nodeCount = async () => (await drive(observeTpu(reader, { name, createTime }))).nodes.length;
    expect(await nodeCount()).toBe(1);

    emulator.vanish("a");
    const parent = name.replace("/queuedResources/a", "");
    const body = { tpu: { nodeSpec: [{ parent, nodeId: "a", node: { ...NODE, labels: { team: "other" } } }] } };
    await emulator.request({
        method: "POST",
        path: `/v2alpha1/${parent}/queuedResources`,
        query: { queuedResourceId: "a" },
        body,
    });
    await pass(5 * MINUTE);
    expect([stack.states(), await nodeCount()]).toEqual([{ a: "ACTIVE" }, 0]);
});
