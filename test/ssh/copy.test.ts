import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { findArchive, hashFiles, saveArchive } from "../../src/ssh/copy/archive";
import { listFiles } from "../../src/ssh/copy/files";
import { runOnWorkers } from "../../src/job/runs";
import { folderWith, openSlice, runOf } from "./support";

beforeEach(() => void (process.env.XDG_CACHE_HOME = folderWith()));

const remotes = (copy, folder) => listFiles(copy, folder).map(({ remote }) => remote);
const hashOf = (folder, copy = { ".": "src" }) => hashFiles(listFiles(copy, folder));

test.each([
    { copy: { "./src": "code" }, want: ["code/a.py"] },
    { copy: { "src/": "~/code/" }, want: ["code/a.py"] },
    { copy: { src: "~" }, want: ["a.py"] },
    { copy: { src: "/opt/code" }, want: ["/opt/code/a.py"] },
    { copy: { "src/a.py": "b.py" }, want: ["b.py"] },
    { copy: { "src/a.py": "code/" }, want: ["code/a.py"] },
    { copy: { "src/a.py": "." }, want: ["a.py"] },
    { copy: { src: "code", "src/a.py": "code/" }, want: ["code/a.py"] },
])("$copy sends $want", ({ copy, want }) => {
    expect(remotes(copy, folderWith({ "src/a.py": "" }))).toEqual(want);
});

test("a folder goes without .git, __pycache__ and what a .gitignore saved on Windows names", () => {
    const folder = folderWith({
        ".git/HEAD": "",
        ".gitignore": "\uFEFF*.ckpt\r\nbuild/\r\n",
        "a.ckpt": "",
        "a.CKPT": "",
        "build/a": "",
        "lib/__pycache__/a.pyc": "",
        "lib/.gitignore": "!build/",
        "lib/build/a": "",
        "lib/build/a.ckpt": "",
    });
    expect(remotes({ ".": "." }, folder)).toEqual([".gitignore", "a.CKPT", "lib/.gitignore", "lib/build/a"]);
});

test("it leaves out just what git does", () => {
    const paths = ["a.txt", "b.log", "x/a.txt", "x/b.log", "x/y/a.txt", "x/y/b.log", "y/a.txt", "x/y/x/b.log"];
    const pattern = fc.constantFrom("*.log", "/a.txt", "a.txt", "x", "y/", "/y", "x/y", "**/b.log", "y/*", "*", "*/");
    const rules = fc.array(fc.tuple(fc.constantFrom("", "!"), pattern), { maxLength: 3 });
    const folder = folderWith(Object.fromEntries(paths.map((path) => [path, ""])));
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
    const git = (...args) => execFileSync("git", args, { cwd: folder, env, encoding: "utf8" });
    git("init", "--quiet");
    const agrees = (...files) => {
        [".", "x", "x/y"].forEach((at, index) =>
            fs.writeFileSync(join(folder, at, ".gitignore"), files[index].map((rule) => rule.join("")).join("\n")),
        );
        const kept = git("ls-files", "--others", "--exclude-standard").split("\n").filter(Boolean);
        expect(remotes({ ".": "." }, folder)).toEqual(kept.sort());
    };
    fc.assert(fc.property(rules, rules, rules, agrees), { seed: 1, numRuns: 200 });
});

test("a missing path, a clash and a copy past the limit are refused", () => {
    const folder = folderWith({ "src/data.bin": "", a: "", b: "" });
    fs.truncateSync(join(folder, "src/data.bin"), 2 ** 40);
    expect(() => listFiles({ "./scr": "src" }, folder)).toThrow(
        `copy["./scr"] does not exist: there is no ${folder}/scr.`,
    );
    expect(() => listFiles({ a: "c", b: "c" }, folder)).toThrow(`to "c", where ${folder}/a goes too`);
    expect(() => listFiles({ src: "src" }, folder)).toThrow(`past its limit of 256 MiB, at ${folder}/src/data.bin`);
});

test("the hash follows contents, names and the executable bit, and not times, the umask or the local place", async () => {
    const [one, two] = [folderWith({ a: "1", b: "2" }), folderWith({ b: "2", a: "1" })];
    fs.utimesSync(join(two, "a"), 0, 0);
    fs.chmodSync(join(two, "b"), 0o660);
    const hash = await hashOf(one);
    expect(await hashOf(two)).toBe(hash);

    fs.chmodSync(join(two, "b"), 0o700);
    const others = [two, folderWith({ a: "12", b: "" }), folderWith({ a: "1", c: "2" })].map((at) => hashOf(at));
    expect(new Set([hash, await hashOf(one, { ".": "lib" }), ...(await Promise.all(others))]).size).toBe(5);
});

test("an archive is kept under its hash, until it has been unused for 90 days", async () => {
    const save = (text) => saveArchive(listFiles({ ".": "src" }, folderWith({ a: text })));
    const [used, unused] = [await save("1"), await save("2")];
    expect(used.hash).toBe(await hashOf(folderWith({ a: "1" })));
    expect(used.path).toBe(join(process.env.XDG_CACHE_HOME, "pulumi-tpu", "archives", `${used.hash}.tar.gz`));
    for (const { path } of [used, unused]) fs.utimesSync(path, 0, Date.now() / 1000 - 91 * 86_400);

    findArchive(used.hash);
    await save("3");

    expect([findArchive(used.hash), findArchive(unused.hash)]).toEqual([used.path, undefined]);
});

test("files arrive whatever their names, with modes, links and empty folders, beside what the worker has", async () => {
    const { workers, reach, address } = await openSlice();
    const home = workers.home(address);
    const names = ["$(touch hacked)", "--help", 'it\'s a "file"', "new\nline", "back\\slash", "é日本", "x".repeat(200)];
    const folder = folderWith({ ...Object.fromEntries(names.map((name) => [`src/${name}`, name])), key: "", run: "" });
    fs.mkdirSync(join(folder, "src/empty"));
    fs.symlinkSync("../--help", join(folder, "src/link"));
    fs.chmodSync(join(folder, "key"), 0o600);
    fs.chmodSync(join(folder, "run"), 0o755);
    const place = "-my $HOME; `src`";
    await runOnWorkers(reach, runOf(`mkdir disk; touch disk/checkpoint; ln -s -- disk '${place}'`));

    const { path } = await saveArchive(listFiles({ src: place, key: `${home}/abs/key`, run: "bin/" }, folder));
    expect(await runOnWorkers(reach, runOf("bin/run", { id: "two", archive: path }))).toMatchObject([{ code: 0 }]);

    expect(fs.readdirSync(join(home, "disk")).sort()).toEqual([...names, "checkpoint", "empty", "link"].sort());
    expect(names.map((name) => workers.read(address, `disk/${name}`))).toEqual(names);
    expect(fs.readlinkSync(join(home, "disk/link"))).toBe("../--help");
    expect(fs.statSync(join(home, "abs/key")).mode & 0o777).toBe(0o600);
    expect(fs.readdirSync(home).sort()).toEqual([place, ".pulumi-tpu", "abs", "bin", "disk"]);
});
