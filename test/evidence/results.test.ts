// The files that come back from workers.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pack } from "tar-stream";
import { saveResults } from "../../src/job/results/save";
import { folderWith, runOf, start } from "../ssh/support";
import { openJob } from "./support";

const filesIn = (folder) =>
    Object.fromEntries(
        fs
            .readdirSync(folder, { recursive: true })
            .filter((path) => fs.lstatSync(join(folder, path)).isFile() && path !== ".pulumi-tpu-fetch")
            .map((path) => [path, fs.readFileSync(join(folder, path), "utf8")]),
    );

async function openResults(count = 1) {
    const opened = await openJob(count);
    const { job, reach, look, attempts } = opened;
    /** Runs a script as a new run, and saves its files. */
    async function runAndSave(script, options = {}) {
        job.runId += "x";
        await start(reach, runOf(script, { id: job.runId }));
        await look();
        return saveResults(job, reach, options);
    }
    return { ...opened, runAndSave, ownFiles: () => filesIn(join(attempts().at(-1).folder, "files")) };
}

test("each worker's files go to its own subfolder, with progress, and a worker without the path is passed over", async () => {
    const { runAndSave } = await openResults(2);
    const [results, progress] = [folderWith(), []];
    const script = `echo $WORKER > '-m \\t.json'; [ $WORKER = 0 ] || { mkdir -p out/é; echo a > out/é/a; ln out/é/a out/b; ln -s b out/link; }`;
    const fetch = { "~/out/": results, "-m \\t.json": results, typo: results };
    const { summary, fault } = await runAndSave(script, { fetch, onProgress: (text) => progress.push(text) });

    expect(filesIn(results)).toEqual({ "0/-m \\t.json": "0\n", "1/-m \\t.json": "1\n", "1/é/a": "a\n", "1/b": "a\n" });
    expect([summary, fault]).toEqual([
        expect.stringMatching(/^Saved 4 files.*: 1\/link\. On no worker: typo\.$/),
        undefined,
    ]);
    expect(progress[0]).toBe("Saving the run's files: 1 kB so far");
});

test("a later fetch replaces what an earlier one wrote, and nothing that the user made or edited", async () => {
    const { runAndSave, ownFiles } = await openResults();
    const [results, elsewhere] = [folderWith({ "0/made": "mine" }), folderWith()];
    fs.symlinkSync(elsewhere, join(results, "0/linked"));
    const script = (text) =>
        `mkdir -p out/linked; for name in made edited plain linked/a; do printf ${text} > out/$name; done`;
    await runAndSave(script("old"), { fetch: { out: results } });
    fs.writeFileSync(join(results, "0/edited"), "mine");
    const { summary } = await runAndSave(script("new"), { fetch: { out: results } });

    expect([filesIn(results), filesIn(elsewhere)]).toEqual([
        { "0/made": "mine", "0/edited": "mine", "0/plain": "new" },
        {},
    ]);
    expect(ownFiles()).toEqual({ "0/out/made": "new", "0/out/edited": "new", "0/out/linked/a": "new" });
    expect(summary).toContain("another file has their place");

    fs.writeFileSync(
        join(results, ".pulumi-tpu-fetch"),
        JSON.stringify({ urn: "urn:pulumi:a::b::c::other", command: "k" }),
    );
    expect((await runAndSave(script("third"), { fetch: { out: results } })).summary).toContain('the Command "other"');
    expect([filesIn(results)["0/plain"], ownFiles()["0/out/plain"]]).toEqual(["new", "third"]);
});

test("no path or link in an archive leads out of the target", async () => {
    const { workers, address, runAndSave } = await openResults();
    const top = folderWith({ victim: "mine" });
    const archive = pack();
    archive.entry({ name: "link", type: "symlink", linkname: top });
    archive.entry({ name: "hard", type: "link", linkname: join(top, "victim") });
    for (const name of ["../../victim", join(top, "victim"), "a/../../../new", ".git/config", "link/victim", "good"])
        archive.entry({ name, mode: 0o6777 }, "theirs");
    archive.finalize();
    workers.write(address, "archive", await buffer(archive));
    workers.write(address, ".bashrc", "tar() { cat ~/archive; }; export -f tar");
    await runAndSave("mkdir out", { fetch: { out: join(top, "results") } });

    expect(filesIn(top)).toMatchObject({
        victim: "mine",
        "results/0/link/victim": "theirs",
        "results/0/good": "theirs",
    });
    expect(Object.keys(filesIn(top))).toHaveLength(4);
    expect(fs.statSync(join(top, "results/0/good")).mode & 0o7022).toBe(0);
});

test("a fetch whose connection drops ends with whole files", async () => {
    const { workers, address, runAndSave } = await openResults();
    const [results, data] = [folderWith(), randomBytes(10_000_000).toString("hex")];
    workers.write(address, "model", data);
    let drops = 0;
    const onProgress = () => drops++ === 0 && workers.drop(address);
    const { fault } = await runAndSave("true", { fetch: { model: results }, onProgress });
    expect([fault, workers.connections.length, fs.readdirSync(join(results, "0"))]).toEqual([undefined, 4, ["model"]]);
    expect(filesIn(results)["0/model"] === data).toBe(true);
});

test("with no fetch, the small files that the run made are saved once, and the others are named", async () => {
    const { workers, reach, job, addresses, runAndSave, ownFiles } = await openResults(2);
    workers.write(addresses[0], "earlier", "x");
    const script = `echo $WORKER > metrics.json; mkdir -p .cache venv/site-packages; touch .netrc .cache/a venv/site-packages/b
        [ $WORKER = 0 ] || truncate -s 101M model`;
    const { summary } = await runAndSave(script);
    expect(ownFiles()).toEqual({ "0/metrics.json": "0\n", "1/metrics.json": "1\n" });
    expect(summary).toMatch(/^Saved 2 files .* Left on the workers.*: 1\/model\.$/);
    expect(await saveResults(job, reach)).toEqual({ summary: "" });
});
