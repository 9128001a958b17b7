// Archives in the cache folder, and their way onto a worker.
import * as fs from "node:fs";
import { join } from "node:path";
import { launch } from "../../src/job/launch";
import { saveArchive } from "../../src/provider/command/files";
import { ensureArchive, findArchive, pinArchive } from "../../src/ssh/copy/archiveCache";
import { contentsOf } from "../../src/ssh/copy/contents";
import { archiveOf, exited, folderWith, openSlice, runOf, start } from "./support";

beforeEach(() => void (process.env.XDG_CACHE_HOME = folderWith()));

const save = (text) => archiveOf({ ".": "src" }, folderWith({ a: text }));
const age = ({ path }, days) => fs.utimesSync(path, 0, Date.now() / 1000 - days * 86_400);

test("an archive is written once, is never replaced, and has the same bytes whenever it is built", async () => {
    const write = jest.fn((path) => fs.promises.writeFile(path, "first"));
    const [path] = await Promise.all(Array.from({ length: 8 }, () => ensureArchive("a-b", write)));
    await ensureArchive("a-b", write);
    expect([write.mock.calls.length, fs.readFileSync(path, "utf8")]).toEqual([1, "first"]);

    const early = fs.readFileSync((await save("1")).path);
    process.env.XDG_CACHE_HOME = folderWith();
    await new Promise((resolve) => setTimeout(resolve, 1100));
    expect(fs.readFileSync((await save("1")).path)).toEqual(early);
});

test.each(["2", ""])("a file that becomes %j after it was hashed makes no archive", async (text) => {
    const folder = folderWith({ a: "1" });
    const contents = await contentsOf({ ".": "src" }, folder);
    fs.writeFileSync(join(folder, "a"), text);
    await expect(saveArchive(contents)).rejects.toThrow(`${folder}/a changed while it was being copied`);
    expect(fs.readdirSync(join(process.env.XDG_CACHE_HOME, "pulumi-tpu/archives"))).toEqual([]);
});

test("the cache drops what is long unused, and the oldest past its size, but never a Command's latest archive", async () => {
    const [used, unused, pinned, large, young] = [
        await save("1"),
        await save("2"),
        await save("3"),
        await save("4"),
        await save("5"),
    ];
    pinArchive("a stack", pinned.name);
    fs.truncateSync(large.path, 3 * 2 ** 30);
    for (const archive of [used, unused, pinned]) age(archive, 91);
    age(large, 1);

    findArchive(used.name);
    await save("6");

    expect([used, unused, pinned, large, young].map(({ name }) => !!findArchive(name))).toEqual([
        true,
        false,
        true,
        false,
        true,
    ]);
});

test("files arrive whatever their names, with modes, links and empty folders, beside what the worker has", async () => {
    const { workers, reach, address } = await openSlice();
    const home = workers.home(address);
    const names = [
        "$(touch hacked)",
        "--help",
        'it\'s a "file"',
        "new\nline",
        "back\\slash",
        "é日本",
        "x".repeat(200),
        "*]@",
    ];
    const folder = folderWith({
        ...Object.fromEntries(names.map((name) => [`src/${name}`, name])),
        key: "",
        run: "",
        "src/own/a": "",
    });
    fs.mkdirSync(join(folder, "src/empty"));
    fs.symlinkSync("../--help", join(folder, "src/link"));
    fs.chmodSync(join(folder, "key"), 0o600);
    fs.chmodSync(join(folder, "run"), 0o755);
    for (const name of ["src", "src/own"]) fs.chmodSync(join(folder, name), 0o700);
    const place = "-my $HOME; `src`";
    await start(reach, runOf(`mkdir disk; touch disk/checkpoint; ln -s -- disk '${place}'`));

    const archive = await archiveOf({ src: place, key: `${home}/abs/key`, run: "bin/" }, folder);
    expect(await start(reach, runOf("bin/run", { id: "two", archive }))).toMatchObject([exited(0)]);

    expect(fs.readdirSync(join(home, "disk")).sort()).toEqual([...names, "checkpoint", "empty", "link", "own"].sort());
    expect(names.map((name) => workers.read(address, `disk/${name}`))).toEqual(names);
    expect(fs.readlinkSync(join(home, "disk/link"))).toBe("../--help");
    expect(["abs/key", "disk/own", "disk"].map((path) => fs.statSync(join(home, path)).mode & 0o777)).toEqual([
        0o600, 0o700, 0o755,
    ]);
    expect(fs.readdirSync(home).sort()).toEqual([place, ".pulumi-tpu", "abs", "bin", "disk"]);

    await start(reach, runOf("true", { id: "three", archive: await archiveOf({ run: "bin/" }, folder) }));
    expect(fs.readdirSync(join(home, "disk"))).toEqual(["checkpoint"]);
});

test("what an earlier copy sent and this one lacks is removed, unless the worker has changed it or another command sends it", async () => {
    const { workers, reach, address } = await openSlice();
    const first = folderWith({ "model/__init__.py": "", conf: "", edited: "1", shared: "", "old/a": "old" });
    fs.symlinkSync("old", join(first, "data"));
    const made = "cd src; mkdir model/__pycache__; touch model/__pycache__/a.pyc result; echo 2 > edited";
    await start(reach, runOf(made, { archive: await archiveOf({ ".": "src" }, first) }));
    await start(reach, runOf("true", { command: "other", archive: await archiveOf({ shared: "src/" }, first) }));

    const second = folderWith({ "model.py": "", "conf/a": "", "data/a": "new", "old/a": "old" });
    expect(
        await start(reach, runOf("true", { id: "two", archive: await archiveOf({ ".": "src" }, second) })),
    ).toMatchObject([exited(0)]);

    const left = fs.readdirSync(join(workers.home(address), "src"), { recursive: true }).sort();
    expect(left).toEqual([
        "conf",
        "conf/a",
        "data",
        "data/a",
        "edited",
        "model.py",
        "old",
        "old/a",
        "result",
        "shared",
    ]);
    expect(["data/a", "old/a"].map((path) => workers.read(address, `src/${path}`))).toEqual(["new", "old"]);
});

test("a rerun with the same files needs no archive on this machine, and an archive of format 1 unpacks", async () => {
    const { workers, reach, address } = await openSlice();
    const path = join(__dirname, "../fixtures/archive-1.tar.gz");
    await launch(reach, runOf("echo edited > src/a.py", { archive: { name: "format1", path } }));

    const { answers } = await launch(reach, runOf("cat src/link > seen", { id: "two", archive: { name: "format1" } }));

    expect([answers, workers.read(address, "seen")]).toMatchObject([[exited(0)], "print(1)\n"]);
});
