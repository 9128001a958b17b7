// The ways in which people really launch a trainer, each judged and ended on a real sshd.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { launch } from "../../src/job/launch";
import { execOnWorkers } from "../../src/job/output";
import { recordName, stopOnWorkers } from "../../src/job/runs";
import { isFinal } from "../../src/job/verdict";
import { sentenceOf } from "../../src/job/words";
import { ensureTmux } from "../support/sshd";
import { openSlice, runOf, start, until, waitFor } from "../ssh/support";
import { judged, linesOf, statesOf, verdictAtEnd } from "./support";

/** It holds a file that is named as a chip is, until the test writes `go`. On SIGTERM it saves, and exits with 0. */
const TRAINER = `
    trap 'sleep 0.3; touch saved; exit 0' TERM
    mkdir -p dev; exec 3>dev/accel0
    echo $$ > trainer.pid
    ${waitFor("go")}`;
const TENSORBOARD = "sleep 600 & echo $! > board.pid";

async function launched(script, detach = true) {
    const { workers, reach, address } = await openSlice();
    workers.write(address, "train", TRAINER);
    const starting = start(reach, runOf(script, { detach }));
    const pidIn = async (file) => Number(await until(() => workers.read(address, file)));
    const inRecord = (file) =>
        workers.read(address, `.pulumi-tpu/${recordName("train", reach.targets[0])}/run/${file}`);
    const trainer = await pidIn("trainer.pid");
    if (detach) await starting;
    return {
        ...{ workers, reach, address, starting, trainer, pidIn, inRecord },
        isAlive: (pid) => workers.processes(address).includes(pid),
        scriptEnd: () => until(() => inRecord("exit").trim()),
    };
}

const STYLES = [
    { style: "nohup", script: () => "nohup bash train > log 2>&1 &" },
    { style: "setsid", script: () => "setsid -f bash train" },
    { style: "a dead parent", script: () => "(setsid bash -c 'bash train &' &) > /dev/null" },
    { style: "tmux new -d", script: (tmux) => `SHELL=/bin/bash ${tmux} -S socket new -d 'bash train'` },
];

describe.each(STYLES)("a trainer under $style", ({ script }) => {
    test("is the job while it runs, and its end is no success", async () => {
        const { workers, reach, address, scriptEnd } = await launched(script(ensureTmux()));
        await scriptEnd();
        const running = await judged(reach);
        expect([running.verdict, sentenceOf(running.workers)]).toEqual([
            "running",
            expect.stringMatching(/has left .*bash/),
        ]);

        workers.write(address, "go");
        expect(await verdictAtEnd(reach)).toBe("ended");
    });

    test("is ended with its run", async () => {
        const { workers, reach, address, scriptEnd, trainer, isAlive } = await launched(script(ensureTmux()));
        await scriptEnd();
        await stopOnWorkers(reach, runOf(""));
        expect([isAlive(trainer), workers.read(address, "saved")]).toEqual([false, ""]);
        await until(() => workers.processes(address).length === 0);
    });
});

test("a trainer that was typed into a tmux window saves, and the window's shell is ended after the grace", async () => {
    const tmux = `SHELL=/bin/bash ${ensureTmux()} -S socket`;
    const { workers, reach, address, scriptEnd } = await launched(
        `${tmux} new -d 'bash --norc'; ${tmux} send-keys 'bash train' Enter`,
    );
    await scriptEnd();
    expect(await statesOf(reach)).toEqual(["running"]);

    await stopOnWorkers(reach, runOf("", { limits: { stopGraceSeconds: 3 } }));

    expect(workers.read(address, "saved")).toBe("");
    await until(() => workers.processes(address).length === 0);
});

test.each([
    { where: "in the foreground keeps its 0", script: `${TENSORBOARD}; bash train`, want: "succeeded" },
    { where: "in the background has no exit code", script: `${TENSORBOARD}; nohup bash train &`, want: "ended" },
])("beside a TensorBoard that never ends, a trainer $where", async ({ script, want }) => {
    const { workers, reach, address, pidIn, inRecord, isAlive } = await launched(script);
    await until(() => inRecord(want === "ended" ? "chips-after" : "chips") === "");
    expect(await statesOf(reach)).toEqual(["running"]);
    workers.write(address, "go");

    expect(await verdictAtEnd(reach)).toBe(want);
    const board = await pidIn("board.pid");
    expect(isAlive(board)).toBe(true);
    await stopOnWorkers(reach, runOf(""));
    expect(isAlive(board)).toBe(false);
});

test.each([
    {
        what: "a trainer that crashes before it opens the chips",
        script: "nohup sh -c 'sleep 1; exit 1' > log &",
        want: "ended",
    },
    { what: "a tee that outlives it for a moment", script: "exec > >(cat; sleep 0.3); echo done", want: "succeeded" },
])("a script that leaves $what is $want", async ({ script, want }) => {
    const { reach } = await openSlice();
    await start(reach, runOf(script, { detach: true }));
    expect(await verdictAtEnd(reach)).toBe(want);
});

describe("a trainer that exits with 0 on SIGTERM", () => {
    test("has no final success until the TPU has outlived it", async () => {
        const { reach, trainer } = await launched("bash train");
        process.kill(trainer, "SIGTERM");
        expect(await verdictAtEnd(reach)).toBe("succeeded");
        expect(isFinal(await judged(reach), { hasAutocheckpoint: false, isInMaintenance: false })).toBe(false);
    });

    test("is stopped, and has not succeeded, when we send the signal", async () => {
        const { reach } = await launched("exec bash train");
        expect(await stopOnWorkers(reach, runOf(""))).toMatchObject([{ record: { exitCode: 0 } }]);
        expect(await statesOf(reach)).toEqual(["stopped"]);
    });

    test("is lost when the signal came from a reboot", async () => {
        const { workers, reach, address, trainer, scriptEnd } = await launched("bash train");
        process.kill(trainer, "SIGTERM");
        await scriptEnd();
        workers.reboot(address);
        expect(await statesOf(reach)).toEqual(["lost"]);
    });
});

test.each([true, false])(
    "a trainer that outlives its killed launcher is ended before the next run (detach: %s)",
    async (detach) => {
        const { reach, pidIn, starting, scriptEnd, trainer } = await launched(
            "echo $$ > launcher.pid; setsid bash train & wait",
            detach,
        );
        process.kill(await pidIn("launcher.pid"), "SIGKILL");
        await Promise.all([starting, scriptEnd()]);

        const { answers } = await launch(
            reach,
            runOf(`test -e saved; ! grep -qs 'S (sleeping)' /proc/${trainer}/status`, { id: "two" }),
        );

        expect(answers).toMatchObject([{ record: { attempt: { runId: "two" }, exitCode: 0 } }]);
    },
);

test("what a set-up has left running stays, as a mount does", async () => {
    const { reach, starting, trainer, isAlive } = await launched("setsid -f bash train > /dev/null 2>&1", false);
    await starting;
    await launch(reach, runOf("true", { id: "two" }));
    expect(isAlive(trainer)).toBe(true);
});

describe("a record of format 1", () => {
    async function startedByFormat1(script) {
        const { workers, reach, address } = await openSlice();
        workers.write(address, "train", TRAINER);
        const program = readFileSync(join(__dirname, "../fixtures/worker-start-1.sh"), "utf8");
        const variables = `name=${recordName("train", reach.targets[0])} id=one script='${script}' variables=(A=a)
            archive_bytes=0 detach=true grace=30 output_bytes=8388608`;
        await execOnWorkers(reach, `reply() { :; }\n${variables}\n${program}`, () => {});
        await until(() => workers.read(address, "trainer.pid"));
        return { workers, reach, address };
    }

    test.each([
        { script: "echo hello; bash train", want: "succeeded" },
        { script: "echo hello; bash train; exit 3", want: "failed" },
    ])("is followed until it has $want, and is not started again", async ({ script, want }) => {
        const { workers, reach, address } = await startedByFormat1(script);
        await launch(reach, runOf("touch again", { detach: true }));
        expect([await statesOf(reach), await linesOf(reach)]).toEqual([["running"], ["hello"]]);
        workers.write(address, "go");
        expect([await verdictAtEnd(reach), workers.read(address, "again")]).toEqual([want, undefined]);
    });

    test.each(["bash train", "nohup bash train &"])("is ended by the next run: %s", async (script) => {
        const { reach } = await startedByFormat1(script);
        expect(await statesOf(reach)).toEqual(["running"]);
        const { answers } = await launch(reach, runOf("test -e saved", { id: "two" }));
        expect(answers).toMatchObject([{ record: { attempt: { runId: "two" }, exitCode: 0 } }]);
    });
});
