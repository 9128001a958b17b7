import { startWorkers } from "../support/sshd";
import { declare, open, until, UP } from "../support/e2e";
import { CLI } from "./support";

const ADDRESSES = ["127.1.0.2", "127.1.0.3"];

let workers;
beforeEach(async () => (workers = await startWorkers(ADDRESSES)));
afterEach(() => workers.close());

test("status and list read a real stack, also while it is locked", async () => {
    const { project, emulator } = await open({
        emulator: { loopbackWorkers: true, hostKey: workers.hostKey },
        env: { GOOGLE_PROJECT: "" },
    });
    Object.assign(project.env, workers.envFor(project.env));
    const cli = (args, env = {}) => project.run([CLI, ...args], { command: process.execPath, env });
    const data = async (env = {}) => JSON.parse((await cli(["status", "--json"], env)).stdout);
    const locked = { PULUMI_CONFIG_PASSPHRASE: undefined };
    const job = { run: "until [ -s code ]; do sleep 0.05; done; exit $(cat code)", detach: true, ssh: workers.ssh };
    const source = `const train = ${declare("train", { queuedResourceId: "t", multiNodeParams: { nodeCount: 2 } })}
        new tpu.Command("job", { tpu: train, ...${JSON.stringify(job)} });`;
    await project.ok(["config", "set", "gcp:project", "from-config"]);
    await project.program(source).ok(UP);

    const running = [0, 1].map((worker) => ({ worker, state: "running" }));
    expect(await data()).toEqual([
        {
            name: "train",
            id: "t",
            project: "from-config",
            zone: "us-east5-b",
            state: "ACTIVE",
            acceleratorType: "v6e-8",
            tier: "spot",
            createTime: emulator.queuedResources()[0].createTime,
            chips: 16,
            workers: ADDRESSES.map((internalIp, slice) => ({ nodeId: `t-${slice}`, internalIp })),
            health: "HEALTHY",
            commands: [{ name: "job", state: "running", workers: running, lastOutputTime: expect.any(String) }],
        },
    ]);
    // Only the command's key needs the passphrase.
    expect(await data(locked)).toMatchObject([{ state: "ACTIVE", commands: [{ state: "unknown" }] }]);
    expect(JSON.parse((await cli(["list", "--json"], locked)).stdout)).toMatchObject([{ id: "t", stack: "test" }]);

    workers.write(ADDRESSES[1], "code", "3");
    await until(() => workers.processes(ADDRESSES[1]).length === 0);
    emulator.configure({ autoGrant: false });
    const up = project.program(source + declare("next\u001b[2J", { queuedResourceId: "n" })).start(UP);
    await until(() => emulator.queuedResources()[1]?.state.state === "WAITING_FOR_RESOURCES", up);
    const { code, output } = await cli(["status"]);
    expect(code).toBe(0);
    expect(output).toMatch(
        /^train +t +us-east5-b +ACTIVE +v6e-8 +spot +16 +2 +running \d.* HEALTHY +job: failed +\d.* ago$/m,
    );
    expect(output).toContain('train: Command "job": worker 0: running; worker 1: exited with 3.');
    expect(output).toMatch(/^next\\u001b\[2J +n +us-east5-b +WAITING_FOR_RESOURCES .* waiting \d/m);
    expect(output).not.toContain("\u001b");
    await project.kill(up);

    emulator.vanish("t");
    emulator.inject({ match: "queuedResources/n", error: { code: 7, message: "Denied." }, times: Infinity });
    const failed = await cli(["status", "--json"]);
    expect(failed).toMatchObject({ code: 1, output: expect.stringMatching(/^error: next.*PERMISSION_DENIED/m) });
    expect(JSON.parse(failed.stdout)).toMatchObject([
        { name: "train", state: "DELETED", commands: [{ name: "job", state: "lost" }] },
        { id: "", zone: "us-east5-b", state: "UNREADABLE" },
    ]);
});
