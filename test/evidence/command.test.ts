// What `up` and a delete save of a Command.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attemptsOfStack } from "../../src/job/saved/attempts";
import { dataFolderOf } from "../../src/job/saved/folder";
import { listFiles } from "../../src/ssh/copy/list";
import { openCommand } from "../command/support";
import { folderWith, until } from "../ssh/support";
import { SECRET, textOf } from "./support";

const attempts = () => attemptsOfStack(dataFolderOf("/"), "app", "test").flat();
const logs = () => Promise.all(attempts().map(({ folder }) => textOf({ folder, worker: 0 })));
const job = (name) => ({
    run: `trap 'echo bye; exit 1' TERM; echo ${name} $HF_TOKEN; echo 1 > ${name}; sleep 600 & wait`,
    env: { HF_TOKEN: SECRET },
    detach: true,
});

test("a rerun, a new TPU and a destroy each keep the attempt that they end", async () => {
    const world = await openCommand();
    await world.up(job("a"));
    await until(() => world.read("a")[0]);
    await world.up(job("b"));
    await world.newTpu();
    await world.up(job("c"));
    await until(() => world.read("c")[0]);
    world.secrets = [SECRET];
    await world.destroy();

    expect(attempts().map(({ outcome }) => outcome)).toEqual(["superseded", "preempted", "superseded"]);
    expect(await logs()).toEqual(["a [secret]\nbye\n", "", "c [secret]\nbye\n"]);
    expect(attempts()[0]).toMatchObject({ zone: "us-east5-b", acceleratorType: "v6e-8", tier: "spot", chips: 8 });
    expect(readFileSync(join(attempts()[2].folder, "files/0/c"), "utf8")).toBe("1\n");
});

test("a run that up waits for keeps its log through a preemption", async () => {
    const world = await openCommand();
    const up = world.up({ run: "while true; do echo step; sleep 0.1; done", stallTimeout: "2s" });
    up.catch(() => undefined);
    await until(() => attempts()[0]?.outcome === "running");
    world.emulator.preempt("tpu");
    world.workers.preempt("127.1.0.2");
    await expect(up).rejects.toThrow("The TPU was lost.");
    expect([attempts()[0].outcome, ...(await logs())]).toEqual(["preempted", expect.stringMatching(/^(step\n)+$/)]);
});

test("no log is written where the stack's secrets cannot be read", async () => {
    const world = await openCommand();
    await world.up(job("a"));
    await until(() => world.read("a")[0]);
    world.secrets = undefined;
    await world.destroy();
    expect(await logs()).toEqual([""]);
    expect(world.said("warning")).toContain("PULUMI_CONFIG_PASSPHRASE");
});

test("up fetches a success into the user's folder and a failure into the data folder, and a fetch causes no rerun", async () => {
    const world = await openCommand({ files: { "train.py": "" } });
    const args = (code) => ({
        run: `mkdir -p out; echo ${code} > out/loss; echo done; exit ${code}`,
        copy: { ".": "src" },
        fetch: { out: "./results" },
    });
    await world.up(args(0));
    expect(await world.up(args(0))).toBe("same");
    await expect(world.up(args(3))).rejects.toThrow();

    expect(readFileSync(join(world.folder, "results/0/loss"), "utf8")).toBe("0\n");
    expect(readFileSync(join(attempts()[1].folder, "files/0/out/loss"), "utf8")).toBe("3\n");
    expect(attempts().map(({ outcome }) => outcome)).toEqual(["succeeded", "failed"]);
    expect(await logs()).toEqual(["done\n", "done\n"]);
});

test("a fetch that fails is made again by the next up, with no rerun", async () => {
    const world = await openCommand();
    const args = { run: "echo x >> runs; mkdir out; echo 1 > out/loss; chmod 0 out/loss", fetch: { out: "results" } };
    await expect(world.up(args)).rejects.toThrow(/not all saved.*Permission denied/);
    execFileSync("chmod", ["644", join(world.workers.home(world.addresses()[0]), "out/loss")]);
    await world.up(args);
    expect([world.read("runs"), existsSync(join(world.folder, "results/0/loss"))]).toEqual([["x\n"], true]);
});

test("a preview refuses a fetch into a file, or into another Command's folder", async () => {
    const marker = `${JSON.stringify({ urn: "urn:pulumi:prod::app::command::old", command: "k" })}\n`;
    const world = await openCommand({ files: { "a.json": "", "old/.pulumi-tpu-fetch": marker } });
    const provider = world.provider();
    const faults = async (name, fetch) => {
        const inputs = world.inputs({ run: "true", fetch }, { urn: `urn:pulumi:test::app::command::${name}` });
        return (await provider.check({}, inputs)).failures.map(({ reason }) => reason).join("\n");
    };
    expect(await faults("a", { out: "results", logs: "./results/" })).toBe("");
    expect(await faults("b", { out: "results" })).toMatch(/fetch\["out"\]: .* the Command "a" of stack "test"/);
    expect(await faults("c", { out: "old" })).toContain('the Command "old" of stack "prod"');
    expect(await faults("d", { out: "a.json" })).toContain("is a file");
});

test("the results of a trial on the emulator's stack neither block nor replace those of another stack", async () => {
    const world = await openCommand({ type: "v6e-16", files: { "results/2024/notes": "mine" } });
    const read = (path) => readFileSync(join(world.folder, "results", path), "utf8");
    function runOn(stack, text, workers) {
        world.stored = undefined;
        const args = { run: `mkdir -p out; echo ${text} > out/loss`, fetch: { out: "./results" }, workers };
        return world.up(args, { program: { urn: `urn:pulumi:${stack}::app::command::job` } });
    }

    await runOn("emulator", "trial", [0, 1]);
    await runOn("test", "real", [0]);
    await runOn("emulator", "later", [0]);

    const names = readdirSync(join(world.folder, "results")).sort();
    expect(names).toEqual([".pulumi-tpu-fetch", "0", "2024", expect.stringMatching(/^emulator-/)]);
    expect(["0/loss", `${names[3]}/0/loss`, `${names[3]}/1/loss`].map(read)).toEqual(["real\n", "trial\n", "trial\n"]);
    const { folder } = attemptsOfStack(dataFolderOf("/"), "app", "emulator").flat().at(-1);
    expect(readFileSync(join(folder, "files/0/out/loss"), "utf8")).toBe("later\n");
    const copied = (await listFiles({ ".": "." }, world.folder)).filter(({ type }) => type === "file");
    expect(copied.map(({ remote }) => remote).filter((path) => path.endsWith("loss"))).toEqual([]);
});

test.each(["a repository", "a plain folder"])("copy leaves fetched files out of %s, and only those", async (kind) => {
    const folder = folderWith({ "results/0/loss": "", "results/plot.py": "", "data/0/a": "" });
    writeFileSync(join(folder, "results/.pulumi-tpu-fetch"), "");
    if (kind === "a repository") execFileSync("git", ["init", "-q"], { cwd: folder });
    const files = (await listFiles({ ".": "." }, folder)).filter(({ type }) => type === "file");
    expect(files.map(({ remote }) => remote)).toEqual(["data/0/a", "results/plot.py"]);
});
