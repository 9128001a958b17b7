// P10 on the real engine, with real workers.
import { chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startCli } from "../cli/support";
import { serve, waitFor } from "../ssh/support";
import { declare, open, until, UP } from "../support/e2e";

jest.setTimeout(600_000);

const ADDRESSES = ["127.1.0.2", "127.1.0.3"];

async function openJob(args) {
    const workers = await serve(ADDRESSES);
    const { project, emulator } = await open({
        env: { PULUMI_TPU_POLL_SCALE: "0.03" },
        emulator: { loopbackWorkers: true, hostKey: workers.hostKey },
    });
    const given = JSON.stringify({ ...args, detach: true, ssh: workers.ssh });
    const env = `{ BUCKET: "${workers.bucket}", WORD: pulumi.secret("hunter22") }`;
    await project
        .program(`new tpu.Command("job", { ...${given}, env: ${env}, tpu: ${declare("train").slice(0, -2)} });`)
        .ok(UP);

    const data = join(project.dir, ".pulumi-tpu");
    const saved = (ending) =>
        readdirSync(data, { recursive: true })
            .filter((path) => path.endsWith(ending) && statSync(join(data, path), { throwIfNoEntry: false })?.isFile())
            .map((path) => readFileSync(join(data, path), "utf8"));
    const cli = (...words) => startCli(project, ...words);
    return { workers, project, emulator, saved, cli, tell: (name) => writeFileSync(join(workers.bucket, name), "") };
}

test("P10: a job is preempted, resumes, fails and is destroyed, and both attempts can then be read", async () => {
    const run = `if [ -e $BUCKET/resume ]; then
            echo resumed; echo 0.5 > metrics.json; ${waitFor("$BUCKET/fail")}; echo "loss is NaN"; exit 3
        fi
        printf 'started\\nword: %s' \${WORD::4}; ${waitFor("$BUCKET/rest")}; echo \${WORD:4}; sleep 600`;
    const { workers, emulator, saved, cli, tell } = await openJob({ run });
    const keep = cli("keep", "--until-done", "--destroy");
    await until(() => saved(".log").join() === "started\n", keep);
    tell("rest");
    await until(() => saved(".log").join() === "started\nword: [secret]\n", keep);
    const following = cli("logs", "--follow");
    expect((await cli("status").done).stdout).toMatch(/LAST OUTPUT\n.*job: running +\d+\w.* ago\n/);
    await until(() => following.stdout.includes("word"), following);

    tell("resume");
    emulator.preempt(emulator.queuedResources()[0].name);
    for (const address of ADDRESSES) workers.preempt(address);
    await workers.listen(ADDRESSES);
    await until(() => following.stdout.includes("resumed"), following);
    tell("fail");
    expect((await following.done).stdout).toBe("started\nword: [secret]\nresumed\nloss is NaN\n");
    expect(await keep.done).toMatchObject({ code: 1, output: expect.stringContaining("job: Saved 1 file") });
    expect(emulator.queuedResources()).toEqual([]);

    const [first, last, tail, json, table] = await Promise.all(
        [
            ["logs", "--attempt", "1"],
            ["logs"],
            ["logs", "job", "--tail", "1"],
            ["history", "--json"],
            ["history", "--stack", "test"],
        ].map((words) => cli(...words).done),
    );
    expect(first).toMatchObject({ code: 0, output: "started\nword: [secret]\nattempt 1 of 2: preempted\n" });
    expect([last.stdout, tail.stdout]).toEqual(["resumed\nloss is NaN\n", "loss is NaN\n"]);
    const row = {
        ...{ command: "job", tpu: expect.stringMatching(/^train-/), zone: "us-east5-b", acceleratorType: "v6e-8" },
        ...{ tier: "spot", startTime: expect.any(String), endTime: expect.any(String), chipHours: expect.any(Number) },
    };
    const rows = JSON.parse(json.stdout);
    expect(rows).toEqual([
        { ...row, attempt: 1, outcome: "preempted" },
        { ...row, attempt: 2, outcome: "failed" },
    ]);
    expect(rows[0].chipHours).toBeCloseTo(
        (8 * (Date.parse(rows[0].endTime) - Date.parse(rows[0].startTime))) / 3.6e6,
        3,
    );
    expect(table.stdout).toMatch(/^COMMAND .*\njob +1 .* preempted\njob +2 .* failed\n$/);
    expect(saved("metrics.json")).toEqual(["0.5\n"]);
    expect(saved("").join()).not.toMatch(/hunt|er22/);
});

test("keep holds a TPU while its fetch fails, and destroys it once the results are here", async () => {
    const run = "mkdir out; echo 0.5 > out/loss; chmod 0 out/loss";
    const { workers, project, emulator, cli } = await openJob({ run, fetch: { out: "results" } });
    const keep = cli("keep", "--until-done", "--destroy");
    await until(() => keep.output.includes("are not all saved yet"), keep);
    expect(emulator.queuedResources()).toHaveLength(1);
    chmodSync(join(workers.home(ADDRESSES[0]), "out/loss"), 0o644);

    expect(await keep.done).toMatchObject({ code: 0 });
    expect(readFileSync(join(project.dir, "results/0/loss"), "utf8")).toBe("0.5\n");
    expect(emulator.queuedResources()).toEqual([]);
});

test("keep gives a TPU back though the data folder cannot be written, and exits with 1", async () => {
    const { project, emulator, cli } = await openJob({ run: "echo done" });
    const data = join(project.dir, ".pulumi-tpu");
    rmSync(data, { recursive: true });
    writeFileSync(data, "");
    expect(await cli("logs").done).toMatchObject({ code: 0, stdout: "done\n" });

    project.env.PULUMI_TPU_POLL_SCALE = "0.003";
    const { code, output } = await cli("keep", "--until-done", "--destroy").done;
    expect([code, output]).toEqual([1, expect.stringMatching(/gave-up.*were not all saved.*cannot be written/)]);
    expect(emulator.queuedResources()).toEqual([]);
});
