import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { testFrom, until } from "../support/e2e";
import { CLI, openFirstProject } from "../support/firstProject";
import { withLocalWorkers } from "./support";

jest.setTimeout(400_000);

let opened;
afterEach(() => opened.project.dispose());
const local = withLocalWorkers();

async function open() {
    opened = await openFirstProject({ emulatorHost: local.emulator.host, cache: local.cache, type: "v4-16" });
    const read = (file) => readFileSync(join(opened.project.dir, file), "utf8");
    const edit = (file, from, to) => writeFileSync(join(opened.project.dir, file), read(file).replace(from, to));
    edit("index.ts", "?? 200", "?? 20");
    return { ...opened, read, edit };
}

test("the daily loop: a typo shows its traceback, Ctrl-C leaves the TPU, and the mended job runs on it", async () => {
    const { start, cli, read, edit } = await open();
    edit("job/train.py", "model.train_step", "modle.train_step");

    const first = start("launch", "--yes", "--hold-failed", "15m");
    await until(() => first.output.includes("[failed]") && /^NameError: name 'modle'/m.test(first.output), first);
    process.kill(-first.pid, "SIGINT");

    expect((await first.done).code).toBe(130);
    expect(first.output).toContain('"train": failed');
    expect(first.output).toContain('"tpu" (v4-16 in us-east5-b) is running, and is billed.');
    expect(first.output).toMatch(/To go on: npx pulumi-tpu launch --yes.*\nTo stop: +pulumi destroy --stack test/);
    expect(await cli("cp", "--worker", "1", "tpu:job/train.py", "sent.py")).toMatchObject({ code: 0 });
    expect(read("sent.py")).toContain("modle");
    expect(await cli("ssh", "--", "ls job/t*; exit 3")).toMatchObject({ code: 3, stdout: "job/train.py\n" });

    edit("job/train.py", "modle", "model");
    const second = await cli("launch", "--yes");

    expect(second).toMatchObject({ code: 0, output: expect.stringMatching(/step 20: loss[^]*"train": succeeded/) });
    expect(second.output).toContain("Results: results");
    expect(JSON.parse(read("results/0/weights.json"))).toHaveLength(1);
    expect([local.emulator.submissions().length, local.emulator.queuedResources()]).toEqual([1, []]);
});

test("a trial with --emulator works before and after a launch of the project's own stack", async () => {
    const { cli, read, edit } = await open();
    edit("index.ts", "v4-16", "v6e-1");
    expect(await cli("launch", "--yes", "--emulator")).toMatchObject({ code: 0 });

    edit("job/train.py", /json\.dumps\(.*\)\)/, '"real")');
    expect(await cli("launch", "--yes")).toMatchObject({
        code: 0,
        output: expect.stringMatching(/Results: results$/m),
    });

    edit("job/train.py", '"real"', '"trial"');
    const trial = await cli("launch", "--yes", "--emulator");
    expect(trial).toMatchObject({ code: 0, output: expect.stringMatching(/Results: \S*jobs\/\S+\/emulator\/\S+$/m) });
    expect(read("results/0/weights.json")).toBe("real");
});

test("from a subfolder, the commands and the provider find the project's own state and its selected stack", async () => {
    const { project, read, edit } = await open();
    edit("index.ts", "v4-16", "v6e-1");
    mkdirSync(join(project.dir, ".pulumi"));
    writeFileSync(join(project.dir, ".pulumi/passphrase"), project.env.PULUMI_CONFIG_PASSPHRASE);
    await project.ok(["stack", "init", "dev"], { env: { PULUMI_BACKEND_URL: "file://." } });

    const { output } = await project.ok([CLI, "launch", "--yes"], { command: process.execPath, folder: "job" });

    expect(output).toContain("logs train --stack dev");
    expect(output).not.toContain("warning");
    expect(JSON.parse(read("results/0/weights.json"))).toHaveLength(1);
});

test("a TPU whose set-up fails is given back", async () => {
    const { cli, edit } = await open();
    edit("index.ts", /'\[ -n .*'/, '"echo no such package; false"');

    const { code, output } = await cli("launch", "--yes");

    expect({ code, output }).toEqual({ code: 1, output: expect.stringContaining("no such package") });
    expect(output).toContain("The stack holds no TPU");
    expect([local.emulator.submissions().length, local.emulator.queuedResources()]).toEqual([1, []]);
});

test("TPUs and jobs of one name are told apart by their parents, in events, outcomes, history and logs", async () => {
    const { project, cli } = await open();
    const program = `
        import * as pulumi from "@pulumi/pulumi";
        import * as tpu from "pulumi-tpu";
        for (const [name, code] of [["trainer", 0], ["server", 3]]) {
            const parent = new pulumi.ComponentResource("app:index:" + name, String(name));
            const args = { zone: "us-east5-b", node: { acceleratorType: "v6e-8" } };
            const machine = new tpu.QueuedResource("tpu", args, { parent });
            new tpu.Command("job", { tpu: machine, run: \`echo I am \${name}; exit \${code}\`, detach: true }, { parent });
        }`;
    writeFileSync(join(project.dir, "index.ts"), program);

    const { code, output } = await cli("launch", "--yes");

    expect({ code, output }).toEqual({ code: 1, output: expect.stringContaining("[done] trainer/tpu: trainer/job: ") });
    for (const line of ["[failed] server/tpu: ", '"trainer/job": succeeded', '"server/job": failed'])
        expect(output).toContain(line);
    expect(output).toContain("To watch one: npx pulumi-tpu logs NAME --follow --stack test");
    const rows = JSON.parse((await cli("history", "--json")).stdout);
    expect(rows.map(({ command, outcome }) => `${command} ${outcome}`).sort()).toEqual([
        "server/job failed",
        "trainer/job succeeded",
    ]);
    expect((await cli("logs", "server/job")).stdout).toBe("I am server\n");
    expect((await cli("logs", "job")).output).toMatch(/Name one of them: \w+\/job, \w+\/job/);
});

test("bad flags are refused before anything is bought", async () => {
    const { cli } = await open();

    expect((await cli("launch")).output).toContain("Add --yes");
    expect((await cli("launch", "--yes", "--for", "soon")).output).toMatch(/^error: --for/);
    expect(local.emulator.submissions()).toEqual([]);
});

testFrom("3.229.0", "Ctrl-C in the queue keeps the request's place", async () => {
    const { start } = await open();
    local.emulator.configure({ autoGrant: false });

    const run = start("launch", "--yes");
    await until(() => run.output.includes("WAITING_FOR_RESOURCES"), run);
    process.kill(-run.pid, "SIGINT");

    expect((await run.done).code).toBe(130);
    expect(run.output).toContain("is WAITING_FOR_RESOURCES, and is billed once it runs.");
    expect(local.emulator.queuedResources()).toHaveLength(1);
});
