// Commands on the real engine, with real workers.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { root } from "../../scripts/lib/conda";
import { declare, DESTROY, NO_CHANGE, NODE, open, until, UP } from "../support/e2e";
import { serve } from "../ssh/support";

jest.setTimeout(600_000);

const ADDRESSES = ["127.1.0.2", "127.1.0.3", "127.1.0.4", "127.1.0.5"];
const SECRET = "hunter22";

async function openWithWorkers() {
    const workers = await serve(ADDRESSES);
    const { project, emulator } = await open({ emulator: { loopbackWorkers: true } });
    const program = (args) =>
        project.program(`
            const train = ${declare("train", { node: { ...NODE, acceleratorType: "v6e-16" } })}
            const args = ${JSON.stringify({ env: { KEY: SECRET }, ssh: workers.ssh, ...args })};
            exports.state = new tpu.Command("job", { tpu: train, ...args }).state;`);
    const read = (file) => ADDRESSES.map((address) => workers.read(address, file));
    function expectNoSecretIn(text) {
        for (const secret of [SECRET, workers.privateKey.split("\n")[2]]) expect(text).not.toContain(secret);
    }
    return { workers, project, emulator, program, read, expectNoSecretIn };
}

test("bad arguments fail the first preview, and a failed script leaves no secret in the output or the state", async () => {
    const { project, emulator, program, expectNoSecretIn } = await openWithWorkers();
    program({ run: "true", workers: [4], copy: { "./scr": "src" }, env: { "MY-KEY": SECRET } });
    const preview = await project.run(["preview"]);
    expect(preview.code).not.toBe(0);
    for (const fault of ["there is no worker 4", "does not exist", "is not a variable's name"]) {
        expect(preview.output).toContain(fault);
    }

    program({ run: 'echo "bad $KEY"; exit 255' });
    const up = await project.run([...UP, "--diff"]);
    expect(up.output).toMatch(/workers 0-3: exited with 255\s+bad \[secret\]/);
    expect(project.resources().at(-1).outputs.state).toBe("failed");
    expectNoSecretIn(preview.output + up.output + project.stateText());

    expect((await project.ok(DESTROY)).output).not.toContain("warning");
    expect(emulator.queuedResources()).toEqual([]);
});

test("a detached job starts once though up is killed, and the command line reaches its workers", async () => {
    const { workers, project, program, read, expectNoSecretIn } = await openWithWorkers();
    const cli = (...args) => project.run([join(root, "dist/cli/index.js"), ...args], { command: process.execPath });
    const run = `trap 'touch ended; exit' TERM; echo x >> starts; echo "$KEY on $PULUMI_TPU_WORKER"; sleep 600 & wait`;
    program({ run, detach: true });
    workers.refuse(ADDRESSES[3]);
    const killed = project.start(UP);
    await until(() => read("starts").filter(Boolean).length === 3, killed);
    await project.kill(killed);
    await workers.listen(ADDRESSES);

    await project.ok(UP);
    await project.ok(NO_CHANGE);
    expect(read("starts")).toEqual(Array(4).fill("x\n"));
    expect(project.outputs()).toEqual({ state: "started" });
    expectNoSecretIn(project.stateText());

    const [logs, one, several, outside, config] = await Promise.all([
        cli("logs", "--worker", "2"),
        cli("ssh", "--", "basename $PWD; exit 7"),
        cli("ssh", "train", "--worker", "2,3", "--", "basename", "$PWD;", "[[ $PWD != *5 ]]"),
        cli("ssh", "--worker", "4"),
        cli("ssh-config", "--identity", workers.keyFile),
    ]);
    expect(logs).toMatchObject({ code: 0, stdout: "[secret] on 2\n", output: expect.stringContaining("2: running") });
    expect(one).toMatchObject({ code: 7, stdout: "127.1.0.2\n" });
    expect(several.stdout.split("\n").sort()).toEqual(["", "[2] 127.1.0.4", "[3] 127.1.0.5"]);
    expect(several).toMatchObject({ code: 1, output: expect.stringContaining("worker 3: exited with 1") });
    expect(outside).toMatchObject({ code: 1, output: expect.stringContaining("there is no worker 4") });
    const file = join(project.home, "ssh-config");
    writeFileSync(file, config.stdout);
    const args = ["-F", file, "-p", String(workers.port), "train-1", "basename $PWD"];
    expect(await promisify(execFile)(workers.client, args)).toMatchObject({ stdout: "127.1.0.3\n" });

    await project.ok(DESTROY);
    expect(read("ended")).toEqual(Array(4).fill(""));
});

test.each([
    { args: ["ssh", "--worker", "1;2"], says: "Write an index such as 0" },
    { args: ["ssh", "--worker", "all"], says: "Several workers need a command" },
    { args: ["ssh", "train", "uptime"], says: "Put -- before the command" },
    { args: ["logs"], says: "Could not run `pulumi`" },
])("$args is refused", async ({ args, says }) => {
    const env = { TPU_EMULATOR_HOST: "127.0.0.1:1", PATH: __dirname };
    const running = promisify(execFile)(process.execPath, [join(root, "dist/cli/index.js"), ...args], { env });
    await expect(running).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining(says) });
});
