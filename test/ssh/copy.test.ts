// Which files a `copy` sends.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join, relative } from "node:path";
import fc from "fast-check";
import { readArchive } from "../../src/ssh/copy/archive";
import { changedPaths, contentsOf } from "../../src/ssh/copy/contents";
import { listFiles } from "../../src/ssh/copy/list";
import { folderWith } from "./support";

const HASH_OF_FORMAT_1 = "cd03a37cbc323ebb353f0def86ae553be619e3806fbeda40250c46ee6776aac7";
const KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nabc\n";
const ACCOUNT = '{ "type": "service_account", "private_key": "-----BEGIN PRIVATE KEY-----\\nabc" }';

const remotes = async (copy, folder) =>
    (await listFiles(copy, folder)).filter(({ isParent }) => !isParent).map(({ remote }) => remote);
const hashOf = async (folder, copy = { ".": "src" }) => (await contentsOf(copy, folder)).hash;

const git = (cwd, ...args) =>
    execFileSync("git", args, {
        cwd,
        env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" },
        encoding: "utf8",
        stdio: "pipe",
    });

function repositoryWith(files, tracked = []) {
    const folder = folderWith(files);
    git(folder, "init", "--quiet");
    if (tracked.length > 0) git(folder, "add", "--force", "--", ...tracked);
    return folder;
}

test.each([
    { copy: { "./src": "code" }, want: ["code/a.py"] },
    { copy: { "src/": "~/code/" }, want: ["code/a.py"] },
    { copy: { src: "~" }, want: ["a.py"] },
    { copy: { src: "/opt/code" }, want: ["/opt/code/a.py"] },
    { copy: { "src/a.py": "b.py" }, want: ["b.py"] },
    { copy: { "src/a.py": "code/" }, want: ["code/a.py"] },
    { copy: { "src/a.py": "." }, want: ["a.py"] },
    { copy: { src: "code", "src/a.py": "code/" }, want: ["code/a.py"] },
])("$copy sends $want", async ({ copy, want }) => {
    expect(await remotes(copy, folderWith({ "src/a.py": "" }))).toEqual(want);
});

describe.each([
    { where: "in a repository", make: (files) => repositoryWith(files) },
    { where: "outside a repository", make: folderWith },
])("$where", ({ make }) => {
    test("a folder goes without state, litter, and what a .gitignore saved on Windows names", async () => {
        const litter = [
            ".pulumi/stacks/a.json",
            ".pulumi-tpu/log",
            "lib/__pycache__/a.pyc",
            ".DS_Store",
            ".a.py.swp",
            "a.py~",
        ];
        const folder = make({
            ...Object.fromEntries(
                [...litter, ".ipynb_checkpoints/a", "a.ckpt", "a.CKPT", "build/a", "lib/build/a"].map((it) => [it, ""]),
            ),
            ".gitignore": "\uFEFF*.ckpt\r\nbuild/\r\n",
            "lib/.gitignore": "!build/",
            "lib/build/a.ckpt": "",
        });
        expect(await remotes({ ".": "." }, folder)).toEqual([".gitignore", "a.CKPT", "lib/.gitignore", "lib/build/a"]);
    });

    test.each([
        { name: ".env", text: "A=1", says: "a file of secret variables" },
        { name: "lib/.env.local", text: "A=1", says: "a file of secret variables" },
        { name: "deploy", text: KEY.replaceAll("\n", "\r\n"), says: "a private key" },
        { name: "sa.json", text: ACCOUNT, says: "a key of a Google account" },
    ])("$name is refused, unless copy names it", async ({ name, text, says }) => {
        const folder = make({ [name]: text, ".env.example": "", "keys.py": 'HEAD = "-----BEGIN PRIVATE KEY-----"' });
        await expect(listFiles({ ".": "code" }, folder)).rejects.toThrow(
            `copy["."] cannot be sent. ${folder}/${name} looks like ${says}.`,
        );
        expect(await remotes({ ".": "code", [name]: `code/${name}` }, folder)).toContain(`code/${name}`);
    });

    test("a .gitignore in UTF-16, and a name in Latin-1, are refused by name", async () => {
        const folder = make({ "lib/.gitignore": Buffer.from("\uFEFFdata\r\n", "utf16le") });
        await expect(listFiles({ ".": "." }, folder)).rejects.toThrow(`${folder}/lib/.gitignore is saved in UTF-16`);
        const other = make({});
        fs.writeFileSync(Buffer.concat([Buffer.from(`${other}/caf`), Buffer.from([0xe9])]), "");
        await expect(listFiles({ ".": "." }, other)).rejects.toThrow(`The name of ${other}/caf\uFFFD is not UTF-8.`);
    });
});

test("the repository's own rules count, a tracked file is sent whatever they say, and an ignored folder is read whole", async () => {
    const files = {
        ".gitignore": ".env\nlog*\n/build",
        "src/.env": "",
        "src/logging.py": "",
        "src/log.txt": "",
        "src/own": "",
    };
    const folder = repositoryWith({ ...files, "src/test.pem": KEY, "build/log": "" }, [
        "src/logging.py",
        "src/test.pem",
    ]);
    fs.writeFileSync(join(folder, ".git/info/exclude"), "own\n");
    expect(await remotes({ src: ".", build: "build" }, folder)).toEqual(["build/log", "logging.py", "test.pem"]);
});

test("a repository inside another is asked itself, and files that the index still holds are left out", async () => {
    const folder = repositoryWith({ "lib/.gitignore": "*.log", "lib/a.log": "", "lib/a": "", gone: "", "was/a": "" }, [
        "gone",
        "was/a",
    ]);
    git(join(folder, "lib"), "init", "--quiet");
    for (const name of ["gone", "was"]) fs.rmSync(join(folder, name), { recursive: true });
    fs.symlinkSync("lib", join(folder, "was"));
    expect(await remotes({ ".": "." }, folder)).toEqual(["lib/.gitignore", "lib/a", "was"]);
});

describe("on random rules", () => {
    const paths = [
        "a.txt",
        "b.log",
        "x/a.txt",
        "x/b.log",
        "x/y/a.txt",
        "x/y/b.log",
        "y/a.txt",
        "x/y/x/b.log",
        "x/é ü.txt",
    ];
    const pattern = fc.constantFrom("*.log", "/a.txt", "a.txt", "x", "y/", "/y", "x/y", "**/b.log", "y/*", "*", "*/");
    const rules = fc
        .array(fc.tuple(fc.constantFrom("", "!"), pattern), { maxLength: 3 })
        .map((all) => all.map((rule) => rule.join("")).join("\n"));
    const filesWith = ([top, x, y]) => ({
        ...Object.fromEntries(paths.map((path) => [path, ""])),
        ...{ ".gitignore": top, "x/.gitignore": x, "x/y/.gitignore": y },
    });

    test("a folder of a repository sends just what `git add --all` would commit from it", async () => {
        const agrees = async (ignored, excluded, tracked, deleted, source) => {
            const folder = repositoryWith(filesWith(ignored), [...tracked, `${source}/a.txt`]);
            fs.writeFileSync(join(folder, ".git/info/exclude"), excluded);
            for (const path of deleted.filter((it) => dirname(it) !== source)) fs.rmSync(join(folder, path));
            const sent = await remotes({ [source]: "." }, folder);

            git(folder, "add", "--all");
            const committed = git(
                folder,
                "ls-tree",
                "-rz",
                "--name-only",
                git(folder, "write-tree").trim(),
                "--",
                source,
            );
            expect(sent).toEqual(
                committed
                    .split("\0")
                    .filter(Boolean)
                    .map((path) => relative(source, path))
                    .sort(),
            );
        };
        const some = fc.subarray(paths);
        const property = fc.asyncProperty(
            fc.tuple(rules, rules, rules),
            rules,
            some,
            some,
            fc.constantFrom(".", "x", "x/y"),
            agrees,
        );
        await fc.assert(property, { seed: 1, numRuns: 100 });
    });

    test("a folder outside a repository leaves out just what git would", async () => {
        const gitFolder = join(repositoryWith({}), ".git");
        const agrees = async (ignored) => {
            const folder = folderWith(filesWith(ignored));
            const kept = git(
                folder,
                `--git-dir=${gitFolder}`,
                "--work-tree=.",
                "ls-files",
                "-z",
                "--others",
                "--exclude-standard",
            );
            expect(await remotes({ ".": "." }, folder)).toEqual(kept.split("\0").filter(Boolean).sort());
        };
        await fc.assert(fc.asyncProperty(fc.tuple(rules, rules, rules), agrees), { seed: 1, numRuns: 200 });
    });
});

test("a missing path, a clash and a copy past the limit are refused", async () => {
    const folder = folderWith({ "src/data.bin": "", a: "", b: "" });
    fs.truncateSync(join(folder, "src/data.bin"), 2 ** 40);
    await expect(listFiles({ "./scr": "src" }, folder)).rejects.toThrow(
        `copy["./scr"] does not exist: there is no ${folder}/scr.`,
    );
    await expect(listFiles({ a: "c", b: "c" }, folder)).rejects.toThrow(`to "c", where ${folder}/a goes too`);
    await expect(listFiles({ src: "src" }, folder)).rejects.toThrow(
        `past its limit of 256 MiB, at ${folder}/src/data.bin`,
    );
});

test("the hash follows contents, names and the executable bit, and not times, the umask or the local place", async () => {
    const [one, two] = [folderWith({ a: "1", b: "2" }), folderWith({ b: "2", a: "1" })];
    fs.utimesSync(join(two, "a"), 0, 0);
    fs.chmodSync(join(two, "b"), 0o660);
    fs.chmodSync(two, 0o755);
    const hash = await hashOf(one);
    expect(await hashOf(two)).toBe(hash);

    fs.chmodSync(join(two, "b"), 0o700);
    const others = [two, folderWith({ a: "12", b: "" }), folderWith({ a: "1", c: "2" })].map((at) => hashOf(at));
    expect(new Set([hash, await hashOf(one, { ".": "lib" }), ...(await Promise.all(others))]).size).toBe(5);
});

test("the same files have the hash that format 1 gave them, and its archive tells which files differ", async () => {
    const folder = folderWith({ "a.py": "print(1)\n", "lib/run": "", ".DS_Store": "x" });
    fs.mkdirSync(join(folder, "lib/empty"));
    fs.chmodSync(join(folder, "lib/run"), 0o755);
    fs.symlinkSync("a.py", join(folder, "link"));

    const { hash, entries } = await contentsOf({ ".": "src" }, folder);

    expect(hash).toBe(HASH_OF_FORMAT_1);
    expect(changedPaths(await readArchive(join(__dirname, "../fixtures/archive-1.tar.gz")), entries)).toEqual([
        "src/.DS_Store",
    ]);
});
