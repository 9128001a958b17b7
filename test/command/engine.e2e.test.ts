// Commands on the real engine, with real workers.
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, watch, writeFileSync } from "node:fs";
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
    const { project, emulator } = await open({ emulator: { loopbackWorkers: true, hostKey: workers.hostKey } });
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
    expect(up.output).toMatch(/exited with 255\s+bad \[secret\][^]*workers 0-3: exited with 255/);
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
    // The last worker answers once, and then its login waits.
    workers.write(ADDRESSES[3], ".bashrc", "[ -e ~/asked ] && until [ -e ~/go ]; do sleep 0.1; done; touch ~/asked");
    const killed = project.start(UP);
    await until(() => read("starts").filter(Boolean).length === 3, killed);
    await project.kill(killed);
    workers.drop(ADDRESSES[3]);
    workers.write(ADDRESSES[3], "go");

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

test("a secret that is written into a failing script is in neither the state nor the logs, and a print shows at once", async () => {
    const { workers, project } = await openWithWorkers();
    const cli = (...args) => project.ok([join(root, "dist/cli/index.js"), ...args], { command: process.execPath });
    await project.ok(["config", "set", "--secret", "token", "letmein"]);
    const source = (run, detach) => `const train = ${declare("train")}
        const token = new pulumi.Config().requireSecret("token");
        const args = ${JSON.stringify({ ssh: workers.ssh, env: { DTYPE: "bfloat16" }, detach })};
        new tpu.Command("job", { tpu: train, ...args, run: pulumi.interpolate\`${run}\` });`;

    const up = await project.program(source('set -x; test "${token}" = $DTYPE', false)).run(UP);
    const logs = await cli("logs");
    expect(logs.output).toBe("+ test [secret] = bfloat16\nworker 0: exited with 1 at line 1\n");
    expect(up.output + project.stateText()).not.toContain("letmein");

    await project.program(source('/usr/bin/python3 -c "print(41 + 1); import time; time.sleep(600)"', true)).ok(UP);
    const key = join(project.home, "crlf-key");
    writeFileSync(key, workers.privateKey.replaceAll("\n", "\r\n"));
    const following = project.start([join(root, "dist/cli/index.js"), "logs", "--follow", "--identity", key], {
        command: process.execPath,
    });
    await until(() => following.stdout === "42\n", following);
});

test("a secret that came with an update that was cut short is not shown, though the state lacks it", async () => {
    const { workers, project } = await openWithWorkers();
    const cli = (...args) => project.start([join(root, "dist/cli/index.js"), ...args], { command: process.execPath });
    const program = (args) =>
        project.program(`const train = ${declare("train")}
            const args = ${JSON.stringify({ ssh: workers.ssh, ...args })};
            new tpu.Command("job", { tpu: train, ...args }, { customTimeouts: { create: "5s", update: "5s" } });`);
    await program({ run: "true" }).ok(UP);
    const run = 'until [ -e go ]; do sleep 0.1; done; echo "with $HF_TOKEN"; touch ended; exit 1';
    expect((await program({ run, env: { HF_TOKEN: SECRET } }).run(UP)).output).toContain("has not ended");
    workers.write(ADDRESSES[0], "go");
    await until(() => workers.read(ADDRESSES[0], "ended") !== undefined);

    const logs = await cli("logs").done;
    const keep = cli("keep");
    await until(() => keep.output.includes("[failed]"), keep);
    process.kill(keep.pid, "SIGTERM");

    expect(logs.output + (await keep.done).output).not.toContain(SECRET);
    expect(logs.output).toContain("the state lacks a secret");
    await project.run(UP);
    expect((await cli("logs", "--attempt", "2").done).stdout).toBe("with [secret]\n");
});

test("a renamed job runs on, and is not removed while its worker is out of reach", async () => {
    const { workers, project } = await openWithWorkers();
    const job = {
        run: "trap 'echo ended >> starts; exit' TERM; echo x >> starts; sleep 600 & wait",
        detach: true,
        ssh: workers.ssh,
    };
    const source = (name) =>
        `const train = ${declare("train")} ${name && `new tpu.Command("${name}", { tpu: train, ...${JSON.stringify(job)} });`}`;
    await project.program(source("job")).ok(UP);
    expect((await project.program(source("renamed")).ok(UP)).output).toContain('takes over the run of "job"');
    expect(workers.read(ADDRESSES[0], "starts")).toBe("x\n");

    workers.refuse(ADDRESSES[0]);
    const removal = await project.program(source("")).run(UP, { env: { PULUMI_TPU_POLL_SCALE: "0.01" } });
    expect([removal.code === 0, removal.output]).toEqual([false, expect.stringContaining("could not be ended")]);
    expect((await project.ok(DESTROY)).output).toContain("may still be going");
});

test("a job that is renamed and edited in one up is started again once the old run has ended", async () => {
    const { workers, project } = await openWithWorkers();
    function source(name) {
        const run = `exec 4>chips; flock -n 4; echo ${name} >> starts; sleep 600`;
        const job = JSON.stringify({ run, detach: true, ssh: workers.ssh });
        return `const train = ${declare("train")} new tpu.Command("${name}", { tpu: train, ...${job} });`;
    }
    await project.program(source("first")).ok(UP);
    expect((await project.program(source("second")).ok(UP)).output).toContain('began beside the run of "first"');
    await until(() => workers.read(ADDRESSES[0], "starts") === "first\nsecond\n");
    await project.ok(NO_CHANGE);
});

test("one up starts a job on each of 50 TPUs from one folder of 500 files", async () => {
    const addresses = Array.from({ length: 50 }, (_, index) => `127.1.0.${index + 2}`);
    const workers = await serve(addresses);
    const { project } = await open({ emulator: { loopbackWorkers: true, hostKey: workers.hostKey } });
    mkdirSync(join(project.dir, "src"));
    for (let index = 0; index < 500; index++) writeFileSync(join(project.dir, "src", `${index}.py`), randomBytes(2000));
    const archives = join(process.env.XDG_CACHE_HOME, "pulumi-tpu/archives");
    mkdirSync(archives, { recursive: true });
    const built = new Set();
    const watcher = watch(archives, (_, name) => name.endsWith(".partial") && built.add(name));
    const job = { copy: { src: "src" }, run: "ls src | wc -l > count", detach: true, ssh: workers.ssh };
    const jobs = addresses.map(
        (_, index) => `new tpu.Command("job${index}", { ...job, tpu: ${declare(`tpu${index}`).slice(0, -2)} });`,
    );

    await project.program(`const job = ${JSON.stringify(job)};\n${jobs.join("\n")}`).ok([...UP, "--parallel=200"]);

    watcher.close();
    await until(() => addresses.every((address) => workers.read(address, "count") === "500\n"));
    expect([built.size, readdirSync(archives).filter((name) => name.endsWith(".tar.gz")).length]).toEqual([1, 1]);
    expect(workers.peak).toBeLessThanOrEqual(64);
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
