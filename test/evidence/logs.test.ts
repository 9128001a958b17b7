// The saved logs: what a look writes, and what kills, other processes and a full disk do to it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { root } from "../../scripts/lib/conda";
import { maskableBytes } from "../../src/job/lines";
import { execOnWorkers } from "../../src/job/output";
import { recordName } from "../../src/job/runs";
import { attemptFolder, noteFinalOutcome } from "../../src/job/saved/attempts";
import { limitFiles, limitLogs } from "../../src/job/saved/limit";
import { endOf, LogWriter, partFile } from "../../src/job/saved/log";
import { startOfLastLines } from "../../src/job/saved/read";
import { folderWith, runOf, start, until, waitFor } from "../ssh/support";
import { jobIn, mask, openJob, SECRET, textOf } from "./support";

const newLog = () => ({ folder: folderWith(), worker: 0 });
const add = (writer, text, offset) => writer.add(Buffer.from(text), offset);

afterEach(() => jest.restoreAllMocks());

test("a secret that is printed across two looks is masked, and a last line is saved once the script has ended", async () => {
    const { workers, reach, address, job, look, saved, attempts } = await openJob();
    const script = `printf 'one\\nkey hunt'; touch half; ${waitFor("go")}; printf 'er22\\nlast'`;
    await start(reach, runOf(script, { detach: true }));
    while ((await look()).unsaved.get(0) !== "key hunt");
    expect([await saved(), attempts()[0].outcome]).toEqual(["one\n", "running"]);

    workers.write(address, "go");
    await look({ follow: true });
    const before = workers.connections.length;
    await look();
    expect([await saved(), attempts()[0].outcome]).toEqual(["one\nkey [secret]\nlast", "succeeded"]);
    expect(workers.connections).toHaveLength(before + 1);
    execFileSync("git", ["init", "-q"], { cwd: job.dataFolder });
    expect(execFileSync("git", ["status", "--short"], { cwd: job.dataFolder }).toString()).toBe("");

    // The end was not final yet.
    await noteFinalOutcome(job);
    await look();
    expect(attempts()[0].outcome).toBe("preempted");
});

test("the worker that failed first is noted", async () => {
    const { reach, look, attempts } = await openJob(2);
    await start(reach, runOf("[ $WORKER = 1 ] || sleep 1; exit 1"));
    await look();
    expect(attempts()).toMatchObject([{ outcome: "failed", firstFailedWorker: 1 }]);
});

test("a record of format 1 is saved as its files rotate, with a note for what the worker has dropped", async () => {
    const { workers, reach, address, look, saved } = await openJob();
    const program = fs.readFileSync(join(root, "test/fixtures/worker-start-1.sh"), "utf8");
    const bursts = ["10 13", "14 17", "18 21", "22 25", "26 50"];
    const script = bursts.map((range, at) => `seq ${range}; sleep 0.2; touch at${at}; ${waitFor(`go${at}`)}`).join(";");
    const variables = `name=${recordName("train", reach.targets[0])} id=one script='${script}' variables=(A=a)
        archive_bytes=0 detach=true grace=30 output_bytes=16`;
    await execOnWorkers(reach, `reply() { :; }\n${variables}\n${program}`, () => {});
    for (const at of bursts.keys()) {
        await until(() => workers.read(address, `at${at}`) !== undefined);
        await look();
        workers.write(address, `go${at}`);
    }
    expect((await saved()).replaceAll("\n", " ")).toMatch(
        /^10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 \[pulumi-tpu: output is missing[^\]]*\] 43 44 45 46 47 48 49 50 $/,
    );
});

test("writers that overlap in any way save each line once", async () => {
    const text = Array.from({ length: 12 }, (_, line) => `é${line} ${SECRET}\n`).join("");
    const bytes = Buffer.from(text);
    const turns = fc.array(fc.record({ who: fc.nat(2), length: fc.integer({ min: 1, max: 40 }), isNew: fc.boolean() }));
    const property = fc.asyncProperty(turns, async (steps) => {
        const log = newLog();
        const looks = [];
        for (const { who, length, isNew } of [...steps, { who: 0, length: bytes.length, isNew: false }]) {
            if (isNew || !looks[who]) looks[who] = { writer: new LogWriter(log, mask), at: endOf(log).offset };
            const data = bytes.subarray(looks[who].at, looks[who].at + length);
            await looks[who].writer.add(data, looks[who].at);
            looks[who].at += data.length;
        }
        expect(await textOf(log)).toBe(text.replaceAll(SECRET, "[secret]"));
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("two processes that save at once, and are killed again and again, lose no line and repeat none", async () => {
    const log = newLog();
    const line = (index) => `${String(index).padStart(8, "0")} hunter22\n`;
    const source = `const { endOf, LogWriter } = require(${JSON.stringify(join(root, "dist/job/saved/log"))});
        const [log, line] = [${JSON.stringify(log)}, ${line}];
        const writer = new LogWriter(log, (text) => text.replaceAll("hunter22", "x"));
        (async () => {
            for (let index = endOf(log).offset / 18; ; index++) await writer.add(Buffer.from(line(index)), index * 18);
        })();`;
    for (let round = 0; round < 3; round++) {
        const before = endOf(log).offset;
        const savers = [0, 1].map(() => spawn(process.execPath, ["-e", source], { stdio: "inherit" }));
        await until(() => endOf(log).offset > before + 10_000);
        const saved = await textOf(log);
        await Promise.all(savers.map((saver) => (saver.kill("SIGKILL"), once(saver, "close"))));
        expect((await textOf(log)).startsWith(saved)).toBe(true);
        // This saves the wait until a lock that was left behind counts as stale.
        const lock = join(log.folder, "worker-0.json.lock");
        if (fs.existsSync(lock)) fs.utimesSync(lock, 0, 0);
    }
    const lines = Array.from({ length: endOf(log).offset / 18 }, (_, index) => line(index));
    expect(await textOf(log)).toBe(lines.join("").replaceAll(SECRET, "x"));
});

test("a full disk is named and loses no earlier line, and the next look saves the rest", async () => {
    const { workers, reach, address, job, look, saved } = await openJob();
    await start(reach, runOf(`echo one; ${waitFor("go")}; echo two; echo three`, { detach: true }));
    while ((await saved()) === "") await look();
    workers.write(address, "go");
    const { appendFileSync } = fs;
    const full = jest.spyOn(fs, "appendFileSync").mockImplementation((file, text) => {
        appendFileSync(file, text.slice(0, 2));
        if (text) throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
    });
    expect((await look({ follow: true })).fault).toBe(`The disk of ${job.dataFolder} is full. Make room there.`);
    expect((await look()).answers).toMatchObject([{ state: "reported" }]);
    expect(await saved()).toBe("one\n");

    full.mockRestore();
    await look({ follow: true });
    expect(await saved()).toBe("one\ntwo\nthree\n");
});

test("a data folder of a later format is left alone", async () => {
    const { reach, job, look } = await openJob();
    fs.writeFileSync(join(job.dataFolder, "format"), "2\n");
    await start(reach, runOf("echo one"));
    expect((await look()).fault).toContain("a later release");
    expect(fs.readdirSync(job.dataFolder)).toEqual(["format"]);
});

test("after a gap, the end of a secret is not saved", async () => {
    const log = newLog();
    const writer = new LogWriter(log, mask);
    await add(writer, "one\ntw", 0);
    await add(writer, "ter22\nnine\n", 100);
    expect(await textOf(log)).toMatch(/^one\n\[pulumi-tpu: output is missing.*\]\nnine\n$/);
});

test.each([0, 1, 4, 7, 8])(
    "a line that is too long is not cut in a secret that starts %i bytes before the cut",
    (before) => {
        const bytes = Buffer.alloc(2 ** 20, ".");
        bytes.write(SECRET, 2 ** 20 - 2 ** 17 - before);
        const cut = maskableBytes(bytes, mask);
        expect(cut).toBeGreaterThan(2 ** 19);
        expect(mask(bytes.toString("utf8", 0, cut)) + mask(bytes.toString("utf8", cut))).not.toMatch(/hun|22/);
    },
);

test.each([
    [0, ""],
    [1, "c\n"],
    [2, "b\nc\n"],
    [9, "a\nb\nc\n"],
])("the last %i lines are %j", async (count, want) => {
    const log = newLog();
    await add(new LogWriter(log, mask), "a\nb\nc\n", 0);
    expect(await textOf(log, await startOfLastLines(log, count))).toBe(want);
});

test("at its limit the data folder loses its oldest log, which can still grow, and its oldest files", async () => {
    const job = jobIn(folderWith());
    const [old, recent] = [1, 2].map((attempt) => ({ folder: attemptFolder(job, attempt), worker: 0 }));
    for (const log of [old, recent]) {
        await add(new LogWriter(log, mask), "one\n", 0);
        fs.mkdirSync(join(log.folder, "files"));
        fs.writeFileSync(join(log.folder, "files/model"), "");
        // These files are sparse.
        fs.truncateSync(join(log.folder, "files/model"), 21 * 2 ** 30);
        fs.truncateSync(partFile(log, 1), 1.5 * 2 ** 30);
    }
    for (const path of [partFile(old, 1), join(old.folder, "files")]) fs.utimesSync(path, 0, 0);
    limitLogs(job.dataFolder, 0);
    limitFiles(job.dataFolder);
    await add(new LogWriter(old, mask), "two\n", 4);

    expect([await textOf(old), await textOf(recent)]).toEqual([expect.stringMatching(/^\[.*limit\]\ntwo\n$/), "one\n"]);
    expect([old, recent].map(({ folder }) => fs.existsSync(join(folder, "files")))).toEqual([false, true]);
});
