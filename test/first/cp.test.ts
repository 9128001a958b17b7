import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pack } from "tar-stream";
import { download } from "../../src/cli/cp/download";
import { remoteSide } from "../../src/cli/cp/run";
import { upload } from "../../src/cli/cp/upload";
import { localRouteTo } from "../../src/ssh/localWorker";
import { writeFiles } from "../checks/install/shell";
import { withLocalWorkers } from "./support";

const local = withLocalWorkers();
const read = (...path) => readFileSync(join(...path), "utf8");

async function open() {
    const all = await local.grant("a");
    const here = join(local.cache, "here");
    writeFiles(here, { "a b.txt": "one", "code/x.py": "x", "code/deep/-y.py": "y" });
    const homes = all.targets.map((target) => localRouteTo(target, local.emulator.host).home);
    return { all, first: { ...all, targets: all.targets.slice(0, 1) }, here, homes };
}

test.each([
    ["train:out/a:b", { name: "train", path: "out/a:b" }],
    [":", { name: undefined, path: "." }],
    ["trainer/tpu:~/out", { name: "trainer/tpu", path: "./out" }],
    ["urn:pulumi:dev::app::a:b:C::tpu:out", { name: "urn:pulumi:dev::app::a:b:C::tpu", path: "out" }],
    ["./a:b", undefined],
    ["/a:b", undefined],
    ["out", undefined],
])("the side %s is read as %j", (side, want) => {
    expect(remoteSide(side)).toEqual(want);
});

test.each([
    ["new/$(name).txt", "new/$(name).txt"],
    ["new/", "new/a b.txt"],
    [".", "a b.txt"],
    ["-rf", "-rf"],
])("a file sent to %s becomes %s on each worker", async (path, want) => {
    const { all, here, homes } = await open();

    expect(await upload(all, join(here, "a b.txt"), path)).toMatchObject([{ files: 1 }, { files: 1 }]);

    expect(homes.map((home) => read(home, want))).toEqual(["one", "one"]);
});

test("a folder's contents go there and back, into a folder for each worker", async () => {
    const { all, here, homes } = await open();
    writeFileSync(join(here, "code/run.sh"), "", { mode: 0o755 });

    await upload(all, join(here, "code"), "src");
    const results = await download(all, "src", join(here, "back"), true);

    expect(readdirSync(join(homes[1], "src")).sort()).toEqual(["deep", "run.sh", "x.py"]);
    expect(results).toMatchObject([{ files: 3, skipped: [] }, { files: 3 }]);
    expect(read(here, "back/1/deep/-y.py")).toBe("y");
    expect(statSync(join(here, "back/0/run.sh")).mode & 0o100).toBe(0o100);
});

test.each([
    ["renamed", "renamed"],
    ["a b.txt", "a b.txt"],
    ["code", "code/log"],
    ["new/", "new/log"],
])("a file fetched to %s becomes %s", async (destination, want) => {
    const { first, here, homes } = await open();
    writeFiles(homes[0], { "out/log": "printed" });

    await download(first, "out/log", `${here}/${destination}`, false);

    expect(read(here, want)).toBe("printed");
});

test("a missing path, and a path outside a local worker's home, are refused", async () => {
    const { first, here } = await open();

    expect(await download(first, "nothing", here, false)).toMatchObject([{ reason: expect.stringMatching(/no file/) }]);
    await expect(upload(first, join(here, "a b.txt"), join(here, "copy"))).rejects.toThrow("outside the home folder");
});

test("no path and no link that a worker sends writes outside the destination", async () => {
    const { first, here, homes } = await open();
    const tar = pack();
    tar.entry({ name: "./", type: "directory" });
    tar.entry({ name: "./link", type: "symlink", linkname: here });
    for (const name of ["../escaped", join(here, "escaped"), "./mine/escaped", "./good"]) tar.entry({ name }, "text");
    tar.finalize();
    writeFileSync(join(here, "sent.tar"), await buffer(tar));
    mkdirSync(join(here, "bin"));
    writeFileSync(join(here, "bin/tar"), `#!/bin/sh\ncat '${here}/sent.tar'\n`, { mode: 0o755 });
    for (const folder of [join(homes[0], "out"), join(here, "into")]) mkdirSync(folder);
    symlinkSync(here, join(here, "into/mine"));
    const { PATH } = process.env;
    process.env.PATH = `${here}/bin:${PATH}`;

    const [result] = await download(first, "out", join(here, "into"), false).finally(() => (process.env.PATH = PATH));

    expect([result.files, result.skipped.length]).toEqual([1, 4]);
    expect(readdirSync(join(here, "into")).sort()).toEqual(["good", "mine"]);
    expect(existsSync(join(here, "escaped"))).toBe(false);
});
