// `keep` as a process, on the real engine.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onPath } from "../../scripts/lib/conda";
import { CLI } from "../cli/support";
import { NODE, REFRESH, until, UP } from "../support/e2e";
import { logged, openForKeep, tpuNamed } from "./engine";

const ACTIVE = "is ACTIVE";

test("a queued heal leaves the stack to a colleague, and the hook hears of all with no secret", async () => {
    const { project, emulator, program, keep, runs, states, path, touch, isLocked } = await openForKeep();
    const source = `${tpuNamed("train")} const one = setup("one", train.createTime, { replaces: true });
        setup("two", one.out, { replaces: true }); exports.workers = train.workers;`;
    await program(`${source} setup("other", pulumi.secret("hunter2-hunter2"));`).ok(UP);
    program(`${source} setup("other", pulumi.secret("hunter2-hunter2-edited")); setup("added", train.createTime);`);
    const run = keep("--json", "--on-event", "cat >> heard; exit 1", "--until", "test -e done", "--destroy");
    await logged(run, ACTIVE);
    emulator.configure({ autoGrant: false });
    emulator.inject({ via: "failedData", error: { code: 13, message: "no luck with hunter2-hunter2" } });
    emulator.preempt("train");
    await until(() => emulator.submissions().length === 3 && !isLocked(), run);

    await project.ok([...UP, "--target", "**::other"]);
    emulator.grant("train");
    await logged(run, '"recovered"');
    expect(runs().slice(3)).toEqual(["other", "one", "two", "-two", "-one"]);

    touch("done");
    const { code, stdout, output } = await run.done;
    expect([code, states()]).toEqual([0, []]);
    expect(readFileSync(path("heard"), "utf8")).toBe(stdout);
    const events = stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    expect(events.map(({ event }) => event).join(" ")).toMatch(
        /^started started started lost .*retrying .*recovered destroyed ended$/,
    );
    expect(events[3]).toEqual({ time: expect.any(String), event: "lost", tpu: "train", message: expect.any(String) });
    expect(output).toContain("no luck with [secret]");
    expect(output).not.toContain("hunter2");
    expect(project.resources().flatMap(({ type, id }) => (type.includes("dynamic") ? id : []))).toEqual(["other"]);
});

test("a signal to the process group ends a heal cleanly, and the next `keep` runs the dependent that was left", async () => {
    const { emulator, program, keep, runs, path, touch, isLocked, leftovers } = await openForKeep();
    await program(`${tpuNamed("train")} setup("two", setup("one", train.createTime).out);`).ok(UP);
    rmSync(path("began-one"));
    touch("hold-one");
    emulator.preempt("train");
    const first = keep();
    await until(() => existsSync(path("began-one")), first);
    process.kill(-first.pid, "SIGTERM");
    await logged(first, "Ending");
    // Nothing shows that the engine has taken the interrupt.
    await sleep(1500);
    rmSync(path("hold-one"));
    const { code } = await first.done;
    expect([code, isLocked(), leftovers(), runs().slice(2)]).toEqual([0, false, [], ["one"]]);

    await until(() => runs().length === 4, keep());
    expect(runs().slice(2)).toEqual(["one", "two"]);
});

test("an edit of an input from another provider's dependent is left out, also once that one has been renewed", async () => {
    const { emulator, program, keep, runs, path, touch } = await openForKeep();
    const source = (port) => `${tpuNamed("train")} const one = setup("one", train.createTime);
        setup("two", pulumi.interpolate\`http://\${one.out}:${port}\`);`;
    await program(source(80)).ok(UP);
    touch("fail-two");
    emulator.preempt("train");
    const run = keep();
    await logged(run, "exit status 1");

    program(source(81));
    rmSync(path("fail-two"));

    await until(() => run.output.includes("[gave-up]") || runs().length > 3, run);
    expect([runs(), run.output]).toEqual([["one", "two", "one"], expect.stringContaining("two may have been edited")]);
});

test("a lock that a killed Pulumi leaves is removed, a hang-up ends nothing, and a Ctrl-C destroys nothing", async () => {
    const { emulator, program, keep, states, touch, isLocked } = await openForKeep();
    await program(tpuNamed("train")).ok(UP);
    emulator.configure({ autoGrant: false });
    const release = emulator.inject({ method: "DeleteQueuedResource", hang: true });
    emulator.preempt("train");
    // `keep` waits for its hook, so it is still there for the second Ctrl-C, however soon it has ended its work.
    const holdEnd = `! grep -q '"event":"ended"' || until test -e signalled; do sleep 0.1; done`;
    const run = keep("--for", "1h", "--destroy", "--on-event", holdEnd);
    await until(() => emulator.calls().some(({ method }) => method === "DeleteQueuedResource"), run);
    // As systemd does by default, which signals every process of a service.
    const children = execFileSync("ps", ["-A", "-o", "pid=,ppid=,args="], { encoding: "utf8" });
    process.kill(Number(new RegExp(`(\\d+) +${run.pid} .*pulumi refresh`).exec(children)[1]), "SIGKILL");
    release();
    await logged(run, "was killed");
    process.kill(run.pid, "SIGHUP");
    await until(() => states()[0] === "WAITING_FOR_RESOURCES" && !isLocked(), run);

    process.kill(run.pid, "SIGINT");
    await logged(run, "Ending");
    process.kill(run.pid, "SIGINT");
    touch("signalled");
    expect([(await run.done).code, states(), isLocked()]).toEqual([0, ["WAITING_FOR_RESOURCES"], false]);
    expect(run.output).toMatch(/Ended, as SIGINT was received. In the queue, and billed once granted: train/);
});

test("the grant of a request that nothing waited for is recorded, and runs the dependent", async () => {
    const { project, emulator, program, keep, runs } = await openForKeep({ autoGrant: false });
    await program(`${tpuNamed("train", { waitFor: "accepted" })} exports.workers = train.workers;
        setup("one", train.workers.apply(JSON.stringify));`).ok(UP);
    const run = keep();
    await logged(run, "WAITING_FOR_RESOURCES");
    emulator.grant("train");
    await logged(run, "[recovered]");
    expect([runs(), project.outputs().workers.length]).toEqual([["one", "one"], 1]);
});

test("bad input is refused, what needs the program is named at the start, and a SIGTERM to npx ends `keep`", async () => {
    const { project, program, keep, start, states, path, touch } = await openForKeep();
    const source = (script) => `${tpuNamed("train")} setup("one", train.createTime, { script: "${script}" });`;
    await program(`${source("old")} exports.workers = train.workers;`).ok(UP);
    const before = project.stateText();
    for (const [args, says] of [
        [["--stack", "tset"], 'There is no stack named "tset"'],
        [["--only", "trian"], 'no TPU named "trian". Its TPUs are: train.'],
        [["--until", "no-such-command"], "cannot find or execute the --until command"],
        [["--until-done"], "train has none"],
    ]) {
        const refusal = await keep("--destroy", "--for", "1s", ...args).done;
        expect(refusal).toEqual({ code: 1, stdout: "", output: expect.stringContaining(says) });
    }

    program(source("new"));
    // As npx starts it. The `exit` keeps any shell between the two, as dash always stays.
    const script = `"${process.execPath}" "${CLI}" keep; exit`;
    const run = start("/bin/sh", ["-c", script], { npm_lifecycle_script: "pulumi-tpu" });
    await logged(run, "A heal needs the program for one");
    process.kill(run.pid, "SIGTERM");
    expect((await run.done).output).toContain("[ended]");
    expect(project.stateText()).toBe(before);

    touch("hang");
    const last = await keep("--until", "! rm hang || sleep 600", "--destroy").done;
    expect([last.code, states(), existsSync(path("hang"))]).toEqual([0, [], false]);
    expect(last.output).toMatch(/--until command was ended after[^]*outputs are stale/);
});

test("a new configuration value and a token that ESC mints anew are no edit, and a delete hook runs", async () => {
    const { project, emulator, program, start, states, runs, path, touch } = await openForKeep();
    const { stdout: version } = await project.ok(["version"]);
    const hasHooks = Number(version.split(".")[1]) >= 182;
    if (!hasHooks)
        process.stderr.write(`Pulumi ${version.trim()} has no resource hooks, so the delete hook is not tested.\n`);
    const hook = `new pulumi.ResourceHook("bye", () => require("fs").appendFileSync("runs.txt", "hook\\n"))`;
    const options = hasHooks ? `{ hooks: { beforeDelete: [${hook}] } }` : "{}";
    await program(`${tpuNamed("train")} setup("one", train.createTime, {}, ${options});`).ok(UP);
    await project.ok(["config", "set", "--secret", "other:accessToken", "minted"]);

    // ESC needs Pulumi Cloud. This `pulumi` plays it: it opens the environment, and applies it to every other command.
    const [bin, settings] = [join(project.home, "bin"), path("Pulumi.test.yaml")];
    const real = onPath("pulumi") ?? join(project.env.PATH.split(delimiter)[0], "pulumi");
    const opened = { value: { environmentVariables: { value: { TPU_EMULATOR_HOST: { value: emulator.host } } } } };
    mkdirSync(bin);
    writeFileSync(join(project.home, "plain.yaml"), readFileSync(settings));
    writeFileSync(settings, `${readFileSync(settings, "utf8")}environment: [gcp/login]\n`);
    const script = `#!/bin/sh
        case $1 in
            env) echo '${JSON.stringify(opened)}'; exit;;
            config) [ "$2" = set ] || set -- "$@" --config-file "${project.home}/plain.yaml";;
            up | preview | refresh | destroy) set -- "$@" --config-file "${project.home}/plain.yaml";;
        esac
        TPU_EMULATOR_HOST=${emulator.host} exec "${real}" "$@"`;
    writeFileSync(join(bin, "pulumi"), script, { mode: 0o755 });
    // Without the environment's variable, `keep` meets a closed port.
    const env = { PATH: bin + delimiter + project.env.PATH, TPU_EMULATOR_HOST: "127.0.0.1:1" };
    const run = start(process.execPath, [CLI, "keep", "-s", "test", "--until", "test -e done", "--destroy"], env);
    await logged(run, ACTIVE);
    emulator.preempt("train");
    await logged(run, "[recovered]");
    touch("done");
    expect([(await run.done).code, states()]).toEqual([0, []]);
    expect(runs()).toEqual(["one", "one", ...(hasHooks ? ["hook"] : []), "-one"]);
});

test("a backend that is out of reach at the start is waited for, and a crash has an exit code of its own", async () => {
    const { project, program, start, path, touch, states } = await openForKeep();
    await program(tpuNamed("train")).ok(UP);
    const bin = join(project.home, "bin");
    const real = onPath("pulumi") ?? join(project.env.PATH.split(delimiter)[0], "pulumi");
    const script = `#!/bin/sh
        if [ -e offline ]; then echo "error: dial tcp: no such host" >&2; exit 1; fi
        exec "${real}" "$@"`;
    mkdirSync(bin);
    writeFileSync(join(bin, "pulumi"), script, { mode: 0o755 });
    writeFileSync(path("fault.js"), 'process.on("SIGUSR2", () => { throw new Error("A fault."); });');
    touch("offline");

    const args = ["--require", path("fault.js"), CLI, "keep", "-s", "test", "--for", "1h", "--destroy"];
    const run = start(process.execPath, args, { PATH: bin + delimiter + project.env.PATH });
    await logged(run, "[retrying] Could not read the stack's state.");
    rmSync(path("offline"));
    await logged(run, ACTIVE);
    process.kill(run.pid, "SIGUSR2");
    expect([(await run.done).code, states()]).toEqual([70, ["ACTIVE"]]);
    expect(run.output).toContain("[gave-up] `keep` itself has failed, and TPUs may still be billed.");
});

test.each([
    { what: "a heal", lose: (emulator) => emulator.vanish("train") },
    { what: "the repair of a slice", lose: (emulator) => emulator.preempt("train", { slice: 0 }) },
])(
    "$what leaves out what a refresh has recorded of changes by hand, and the applied secret stays one",
    async ({ lose }) => {
        const { project, emulator, program, keep } = await openForKeep();
        const node = `{ ...${JSON.stringify(NODE)}, metadata: { token: pulumi.secret("hunter2-hunter2") } }`;
        const where = 'queuedResourceId: "train", zone: "us-east5-b", spot: true, multiNodeParams: { nodeCount: 2 }';
        await program(`new tpu.QueuedResource("train", { ${where}, node: ${node} });`).ok(UP);
        const byHand = [
            ["networkConfig.enableExternalIps", { networkConfig: { enableExternalIps: true } }],
            ["metadata", { metadata: { token: "by hand" } }],
        ];
        for (const [updateMask, body] of byHand) {
            await emulator.request({
                method: "PATCH",
                path: `/v2/${emulator.nodes()[0].name}`,
                query: { updateMask },
                body,
            });
            await project.ok(REFRESH);
        }
        expect(project.tpus()).toMatchObject([{ __applied: { ciphertext: expect.any(String) } }]);

        const run = keep();
        await logged(run, ACTIVE);
        const [lost] = emulator.nodes();
        lose(emulator);
        const storedNodes = () => project.tpus()[0]?.nodes ?? [];
        await until(() => storedNodes().length === 2 && storedNodes().every(({ id }) => id !== lost.id), run);
        expect(
            emulator.nodes().map(({ metadata, networkConfig }) => [metadata.token, !!networkConfig.enableExternalIps]),
        ).toEqual([
            ["hunter2-hunter2", false],
            ["hunter2-hunter2", false],
        ]);
        expect(project.stateText()).not.toContain("hunter2");
    },
);
