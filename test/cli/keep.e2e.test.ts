import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errors } from "../../src/emulator";
import { declare, NODE, open, until, UP } from "../support/e2e";
import { startCli } from "./support";

/** Like a remote command: it runs again when its trigger changes, and notes each run in a file. */
const SETUP = `
class Setup extends pulumi.dynamic.Resource {
    constructor(name, trigger) {
        super({
            diff: async (id, olds, news) => ({ changes: olds.trigger !== news.trigger, replaces: olds.trigger === news.trigger ? [] : ["trigger"] }),
            create: async (inputs) => {
                require("fs").appendFileSync("runs.txt", name + " " + inputs.trigger + "\\n");
                return { id: name, outs: inputs };
            },
        }, name, { trigger });
    }
}
`;

const program = (args = {}, more = "", opts = "{}") =>
    `${SETUP}const train = ${declare("train", { queuedResourceId: "train", ...args }, opts)}
    new Setup("setup", train.createTime);
    exports.createTime = train.createTime;
    ${more}`;

const runsIn = ({ dir }) =>
    existsSync(join(dir, "runs.txt")) ? readFileSync(join(dir, "runs.txt"), "utf8").trim().split("\n") : [];
const keep = (project, ...args: string[]) => startCli(project, "keep", "--stack", "test", ...args);
const logged = (run, text: string, times = 1) => until(() => run.output.split(text).length > times, run);
const FAST = { env: { PULUMI_TPU_POLL_SCALE: "0.05" } };

test("heals two preemptions in a row, applies no other edit, and destroys when --until succeeds", async () => {
    const { project, emulator, states } = await open(FAST);
    const secret = `new Setup("bystander", pulumi.secret("hunter2-hunter2"));`;
    await project.program(program({}, secret)).ok(UP);
    project.program(program({}, `${secret} new Setup("unrelated", "new"); new Setup("added", train.createTime);`));
    const run = keep(project, "--until", "test -e done", "--destroy");
    await logged(run, "is ACTIVE");
    const createTimes = [emulator.queuedResources()[0].createTime];

    emulator.preempt("train");
    await logged(run, "Healed train");
    createTimes.push(emulator.queuedResources()[0].createTime);
    emulator.inject({ via: "failedData", error: { code: 13, message: "no luck with hunter2-hunter2" } });
    emulator.preempt("train");
    await logged(run, "Healed train", 2);
    createTimes.push(emulator.queuedResources()[0].createTime);

    expect(states()).toEqual(["ACTIVE"]);
    expect(emulator.submissions()).toHaveLength(4);
    const runs = runsIn(project).filter((line) => !line.startsWith("bystander"));
    expect(runs.map((line) => line.split(" ")[0])).toEqual(["setup", "setup", "setup"]);
    expect(runs.map((line) => Date.parse(line.split(" ")[1]))).toEqual(createTimes.map(Date.parse));
    expect(Date.parse(project.outputs().createTime)).toBe(Date.parse(createTimes[2]));

    writeFileSync(join(project.dir, "done"), "");
    const { code, output } = await run.done;
    expect(output).toMatch(/tried again in .*code 13 \(INTERNAL\): no luck with \[secret\]/);
    expect(output).not.toContain("hunter2");
    expect(code).toBe(0);
    expect(states()).toEqual([]);
    const left = project.resources().filter(({ type }) => type.includes("dynamic"));
    expect(left.map(({ id }) => id)).toEqual(["bystander"]);
});

test("resumes a first wait, keeps the place through Ctrl-C and SIGTERM, then runs the dependents", async () => {
    const { project, emulator, states } = await open({ ...FAST, emulator: { autoGrant: false } });
    await project.program(program({}, "", '{ customTimeouts: { create: "1s" } }')).run(UP);
    project.program(program({}, 'new Setup("unrelated", "new");'));
    const isLocked = () => existsSync(join(project.home, "state/.pulumi/locks/organization/app/test"));
    const lists = () => emulator.calls().filter(({ method }) => method === "ListQueuedResources").length;
    async function startWaiting() {
        const run = keep(project);
        await logged(run, "Healing train");
        await until(isLocked, run);
        const before = lists();
        await until(() => lists() > before + 8, run);
        return run;
    }

    for (const send of [(pid) => process.kill(-pid, "SIGINT"), (pid) => process.kill(pid, "SIGTERM")]) {
        const run = await startWaiting();
        send(run.pid);
        expect(await run.done).toMatchObject({ code: 0, output: expect.stringContaining("keeps its place") });
        expect(states()).toEqual(["WAITING_FOR_RESOURCES"]);
        expect(JSON.parse(project.stateText()).checkpoint.latest.pending_operations ?? []).toEqual([]);
    }

    emulator.grant("train");
    const run = keep(project);
    await logged(run, "Healed train");
    process.kill(run.pid, "SIGTERM");
    expect((await run.done).code).toBe(0);
    expect(emulator.submissions()).toHaveLength(1);
    expect(runsIn(project)).toEqual([expect.stringMatching(/^setup /)]);
});

test("stops at an edit of the dead TPU, then at a refusal, and --until ends the heal that follows", async () => {
    const { project, emulator, states } = await open(FAST);
    const secret = 'new Setup("bystander", pulumi.secret("hunter2-hunter2"));';
    await project.program(program({}, secret)).ok(UP);
    emulator.preempt("train");

    project.program(program({ node: { ...NODE, acceleratorType: "v6e-16" } }));
    expect(await keep(project).done).toMatchObject({
        code: 1,
        output: expect.stringContaining("train has been edited: node.acceleratorType."),
    });
    expect(states()).toEqual(["SUSPENDED"]);

    project.program(program());
    emulator.inject({ method: "CreateQueuedResource", error: errors.badRequest("No such image.") });
    expect(await keep(project).done).toMatchObject({
        code: 1,
        output: expect.stringMatching(/Stopped: This will not heal.*code 3 .*No such image/),
    });
    expect(states()).toEqual([]);

    emulator.configure({ autoGrant: false });
    const run = keep(project, "--until", "test -e done", "--destroy");
    await until(() => states()[0] === "WAITING_FOR_RESOURCES", run);
    expect(project.stateText()).toContain("ciphertext");
    expect(project.stateText()).not.toContain("hunter2");
    writeFileSync(join(project.dir, "done"), "");
    expect(await run.done).toMatchObject({ code: 0, output: expect.stringContaining("Destroyed.") });
    expect(states()).toEqual([]);
});
