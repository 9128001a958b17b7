import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { launch } from "../../src/job/launch";
import { execOnWorkers, outputOfWorkers } from "../../src/job/output";
import { reportsOfWorkers, stopOnWorkers } from "../../src/job/runs";
import { ConnectionPool } from "../../src/ssh/pool";
import { archiveOf, exited, FIRST, folderWith, openSlice, runOf, start, until, waitFor } from "../ssh/support";
import { linesOf, statesOf } from "./support";

describe("a script that is waited for", () => {
    test("runs in each home folder over one connection, and 255 is its own exit code", async () => {
        const { workers, reach, addresses } = await openSlice(3);
        const progress = jest.fn();
        const script = 'echo "$WORKER $PWD" >> ran; echo out; echo err >&2; exit $((WORKER == 1 ? 255 : 0))';

        const results = await start(reach, runOf(script), { onProgress: progress });

        expect(results).toMatchObject([exited(0), { record: { exitCode: 255, tail: "out\nerr\n" } }, exited(0)]);
        expect(addresses.map((at) => workers.read(at, "ran"))).toEqual(
            addresses.map((at, index) => `${index} ${workers.home(at)}\n`),
        );
        expect(workers.connections.sort()).toEqual(addresses);
        expect(progress).toHaveBeenCalledTimes(3);
    });

    test("saved on Windows runs as a clean one does", async () => {
        const { workers, reach, address } = await openSlice();
        const script = "\uFEFFif true; then\r\n  echo a \\\r\n b > out\r\nfi\r\n";
        expect(await start(reach, runOf(script))).toMatchObject([exited(0)]);
        expect(workers.read(address, "out")).toBe("a b\n");
    });

    test("gets values as text, which are in no command line and no file of the worker", async () => {
        const { workers, reach, address } = await openSlice();
        const value = `s3cr3t '"; touch hacked; $(touch hacked) \`touch hacked\` \\ ! é\r\n}\nexit\n`;
        const env = { KEY: value, run: "a", variables: "b", stat: "c", PATH: "/usr/bin:/bin:/x", EMPTY: "" };
        const script = `printf %s "$KEY" > key; echo "$run$variables$stat$PATH\${EMPTY-unset}" > rest; ${waitFor("go")}`;

        const running = start(reach, runOf(script, { env: () => env }));
        await until(() => workers.read(address, "rest"));
        const commandLines = workers.processes(address).map((pid) => {
            try {
                return readFileSync(`/proc/${pid}/cmdline`, "utf8");
            } catch {
                return "";
            }
        });
        workers.write(address, "go");

        expect(await running).toMatchObject([exited(0)]);
        expect(workers.read(address, "key")).toBe(value);
        expect(workers.read(address, "rest")).toBe("abc/usr/bin:/bin:/x\n");
        expect(workers.read(address, "hacked")).toBeUndefined();
        expect(commandLines.join()).toContain("run/script");
        expect([...commandLines, ...workers.commandLines()].join()).not.toContain("s3cr3t");
        const kept = readdirSync(`${workers.home(address)}/.pulumi-tpu`, { recursive: true, withFileTypes: true });
        const texts = kept.filter((file) => file.isFile()).map((file) => readFileSync(`${file.path}/${file.name}`));
        expect(texts.join()).not.toContain("s3cr3t");
    });

    test.each([
        { what: "reads its input", script: "cat; exit 3", code: 3 },
        { what: "signals its own process group", script: "kill 0", code: 143 },
        { what: "is interrupted", script: "kill -INT $$; sleep 5", code: 130 },
        { what: "leaves a process behind", script: "sleep 600 & exit 4", code: 4 },
        { what: "is told to go on", script: "set +e +o pipefail; false; false | true", code: 0 },
    ])("ends with its code when it $what", async ({ script, code }) => {
        const { workers, reach, address } = await openSlice();
        workers.write(address, ".bashrc", "printf 'Welcome, with no newline'");
        expect(await start(reach, runOf(script))).toMatchObject([exited(code)]);
    });

    test.each([
        { what: "a line in the middle", script: "true\nfalse\ntouch after", exitCode: 1, failedLine: 2 },
        {
            what: "a crash before a pipe",
            script: "#!/bin/bash\n\nsh -c 'exit 9' | tee log\ntouch after",
            exitCode: 9,
            failedLine: 3,
        },
        {
            what: "a line of a function",
            script: "set -ux\nf() {\n  false\n}\nf\ntouch after",
            exitCode: 1,
            failedLine: 3,
        },
        {
            what: "a sourced file",
            script: "printf '\\n\\n\\nfalse\\n' > lib\n. ./lib\ntouch after",
            exitCode: 1,
            failedLine: 2,
        },
        { what: "its own exit", script: "false || true\n(false) &\nwait\nexit 4", exitCode: 4, failedLine: undefined },
    ])("ends at $what, and names the line", async ({ script, exitCode, failedLine }) => {
        const { workers, reach, address } = await openSlice();
        expect(await start(reach, runOf(script))).toMatchObject([{ record: { exitCode, failedLine } }]);
        expect(workers.read(address, "after")).toBeUndefined();
    });

    test.each([
        { bootSeconds: 1e9, want: "waits" },
        { bootSeconds: 0, want: "does not wait, long after the boot," },
    ])("$want for the node's startup script", async ({ bootSeconds }) => {
        const { workers, reach, address } = await openSlice();
        mkdirSync(`${workers.home(address)}/bin`);
        const systemctl = "#!/bin/sh\n[ -e booted ] && echo ActiveState=inactive || echo ActiveState=activating\n";
        writeFileSync(`${workers.home(address)}/bin/systemctl`, systemctl, { mode: 0o755 });
        workers.write(address, ".bashrc", "PATH=$HOME/bin:$PATH");
        const onProgress = (event) => event === "booting" && workers.write(address, "booted");

        const results = await start(reach, runOf("test -e booted", { limits: { bootSeconds } }), { onProgress });

        expect(results).toMatchObject([exited(bootSeconds ? 0 : 1)]);
    });

    test("is not started again when the connection drops", async () => {
        const { workers, reach, address } = await openSlice();
        const running = start(reach, runOf(`echo x >> starts; ${waitFor("go")}; exit 7`));
        await until(() => workers.read(address, "starts"));
        workers.drop(address);
        await until(() => workers.connections.length === 2);
        workers.write(address, "go");

        expect(await running).toMatchObject([exited(7)]);
        expect(workers.read(address, "starts")).toBe("x\n");
    });

    test("is lost, and not started again, when the worker reboots", async () => {
        const { workers, reach, address } = await openSlice();
        const running = start(reach, runOf("echo x >> starts; sleep 600"));
        await until(() => workers.read(address, "starts"));
        workers.refuse(address);
        workers.reboot(address);
        await workers.listen([address]);

        expect(await running).toMatchObject([
            { record: { hasRebooted: true, isScriptRunning: false, exitCode: undefined } },
        ]);
        expect(workers.read(address, "starts")).toBe("x\n");
    });

    test("starts on all workers at once, though fewer connections are allowed", async () => {
        const { workers, reach, addresses } = await openSlice(5);
        const running = start({ ...reach, pool: new ConnectionPool(2) }, runOf(`echo x >> starts; ${waitFor("go")}`));
        await until(() => addresses.every((at) => workers.read(at, "starts")));
        for (const at of addresses) workers.write(at, "go");

        expect(await running).toMatchObject(Array(5).fill(exited(0)));
        expect(addresses.map((at) => workers.read(at, "starts"))).toEqual(Array(5).fill("x\n"));
        expect(workers.peak).toBe(2);
    });

    test("gets all of its files when the connection drops in the middle of them", async () => {
        const { workers, reach, address } = await openSlice();
        const data = randomBytes(500_000).toString("hex");
        const archive = await archiveOf({ data: "data" }, folderWith({ data }));
        workers.dropAfter(address, 200_000);

        const results = await start(reach, runOf("wc -c < data >> sizes", { archive }));

        expect(results).toMatchObject([exited(0)]);
        expect(workers.read(address, "sizes")).toBe("1000000\n");
        expect(workers.connections).toHaveLength(2);
    });

    test("does not run when its files cannot be unpacked", async () => {
        const { workers, reach, address } = await openSlice();
        workers.write(address, "src", "a file in the way");
        const archive = await archiveOf({ a: "src/" }, folderWith({ a: "" }));

        const results = await start(reach, runOf("touch ran", { archive }));

        expect(results).toMatchObject([{ state: "refused", reason: expect.stringMatching(/src\/a.*Not a directory/) }]);
        expect(workers.read(address, "ran")).toBeUndefined();
    });
});

describe("a detached script", () => {
    test("starts once, however often and however simultaneously it is asked to", async () => {
        const { workers, reach, address } = await openSlice();
        const run = runOf(`echo x >> starts; ${waitFor("go")}`, { detach: true });

        const launches = await Promise.all([1, 2, 3].map(() => launch(reach, run)));
        workers.write(address, "go");
        await linesOf(reach, true);
        await launch(reach, run);

        expect(launches).toMatchObject(
            Array(3).fill({ step: "start", answers: [{ record: { isScriptRunning: true } }] }),
        );
        expect(await statesOf(reach)).toEqual(["succeeded"]);
        expect(workers.read(address, "starts")).toBe("x\n");
    });

    test("has a state on each worker", async () => {
        const { workers, reach, addresses } = await openSlice(5);
        const run = runOf("touch began; [ $WORKER = 1 ] && echo oops && exit 9; sleep 600", { detach: true });
        await start({ ...reach, targets: reach.targets.slice(0, 4) }, run);
        await linesOf({ ...reach, targets: [reach.targets[1]] }, true);
        await until(() => workers.read(addresses[2], "began") === "");
        workers.reboot(addresses[2]);
        workers.refuse(addresses[3]);

        expect(await statesOf({ ...reach, retryMs: 0 })).toEqual([
            "running",
            "failed",
            "lost",
            "unknown",
            "not-started",
        ]);
    });

    test("is ended before the next run, with children in other groups and children that ignore SIGTERM", async () => {
        const { workers, reach, address } = await openSlice();
        const first = `
            timeout 600 sleep 600 & echo $! >> pids
            setsid env -i sh -c 'trap "" TERM; sleep 600' & echo $! >> pids
            (trap '' TERM; echo $BASHPID >> pids; exec sleep 600) &
            trap 'echo checkpoint >> order; exit' TERM
            echo $$ >> pids; wait`;
        await start(reach, runOf(first, { detach: true }));
        await until(() => workers.read(address, "pids")?.split("\n").length === 5);
        const pids = workers.read(address, "pids").trim().split("\n").map(Number);
        expect(workers.processes(address)).toEqual(expect.arrayContaining(pids));

        await launch(reach, runOf("echo second >> order", { id: "two", limits: { stopGraceSeconds: 1 } }));

        expect(workers.read(address, "order")).toBe("checkpoint\nsecond\n");
        expect(workers.processes(address).filter((pid) => pids.includes(pid))).toEqual([]);
    });

    test.each([
        { what: "bash cannot parse its script", next: async () => ({ script: 'echo "open' }), says: "unexpected EOF" },
        {
            what: "one worker lacks its files",
            next: async () => ({ archive: { name: "gone" } }),
            says: "neither on this worker",
        },
    ])("is not ended for a run that cannot start, as $what", async ({ next, says }) => {
        const { reach } = await openSlice(2);
        await start(reach, runOf("sleep 600", { detach: true }));

        const { step, answers } = await launch(reach, runOf("true", { id: "two", ...(await next()) }));

        expect([step, answers[0].reason]).toEqual(["prepare", expect.stringContaining(says)]);
        expect(await statesOf(reach)).toEqual(["running", "running"]);
    });

    test("leaves a record when it is stopped, and is not stopped with another command", async () => {
        const { workers, reach, address } = await openSlice();
        await start(reach, runOf("sleep 600", { detach: true }));

        expect(await stopOnWorkers(reach, { command: "other", id: "never" })).toMatchObject([{ record: { stop: {} } }]);
        expect(await statesOf(reach)).toEqual(["running"]);

        expect(await stopOnWorkers(reach, runOf(""))).toMatchObject([
            { record: { stop: { next: undefined }, exitCode: 143 } },
        ]);
        expect(await statesOf(reach)).toEqual(["stopped"]);
        await until(() => workers.processes(address).length === 0);
    });

    test("starts as a new attempt of the same run once it has been stopped, with one name on all workers", async () => {
        const { workers, reach, addresses } = await openSlice(2);
        const run = runOf("echo $PULUMI_TPU_ATTEMPT >> attempts; sleep 600", { detach: true });
        await launch({ ...reach, targets: reach.targets.slice(0, 1) }, run);
        await until(() => workers.read(addresses[0], "attempts"));
        await stopOnWorkers(reach, run);

        await launch(reach, run);

        await until(() => addresses.map((at) => workers.read(at, "attempts")).join() === "one-1\none-2\n,one-2\n");
    });

    test("is not started again by someone who has not seen that it was stopped", async () => {
        const { reach } = await openSlice(2);
        const run = runOf("exit 1", { detach: true });
        const seen = await start(reach, run);
        await stopOnWorkers(reach, run);

        expect(await launch(reach, run, { attempt: { ...FIRST, number: 2 }, seen })).toMatchObject({ step: "makeWay" });
        expect(await statesOf(reach)).toEqual(["stopped", "stopped"]);
    });

    test("keeps the end of its output, within the limit, and gives it from any place on", async () => {
        const { reach } = await openSlice();
        const [{ record }] = await start(
            reach,
            runOf("seq 10000 29999; exit 1", { limits: { outputFileBytes: 18_000 } }),
        );
        const pieces = [];
        const from = () => ({ runId: "one", attempt: 1, offset: 119_988 });
        await outputOfWorkers(reach, "train", {
            from,
            onData: (_, data, at) => void pieces.push([`${data}`, at.offset]),
        });

        expect(await linesOf(reach)).toEqual(Array.from({ length: 5000 }, (_, index) => String(25_000 + index)));
        expect(record.tail).toMatch(/^\n28635\n[^]*\n29999\n$/);
        expect(pieces).toEqual([["29998\n29999\n", 119_988]]);
    });

    test("goes on with its output after a write has failed, and marks the gap", async () => {
        const { workers, reach, address } = await openSlice();
        const script = `echo before; ${waitFor("full")}; echo lost; ${waitFor("free")}; echo after`;
        await start(reach, runOf(script, { detach: true }));
        const isWriter = (pid) =>
            existsSync(`/proc/${pid}/comm`) && readFileSync(`/proc/${pid}/comm`, "utf8") === "head\n";
        const [record] = readdirSync(`${workers.home(address)}/.pulumi-tpu`);
        const output = () => workers.read(address, `.pulumi-tpu/${record}/run/output`);
        await until(output);
        const writer = await until(() => workers.processes(address).find(isWriter));
        execFileSync("prlimit", [`--pid=${writer}`, "--fsize=1"], {
            uid: statSync(`/proc/${writer}`).uid,
            gid: statSync(`/proc/${writer}`).gid,
        });
        workers.write(address, "full");
        await until(() => output().includes("missing"));
        workers.write(address, "free");

        expect(await linesOf(reach, true)).toEqual([
            "before",
            "",
            expect.stringContaining("output is missing here"),
            "after",
        ]);
    });

    test("is followed line by line until it ends", async () => {
        const { workers, reach, address } = await openSlice();
        await start(reach, runOf(`echo one; ${waitFor("go")}; echo; printf two`, { detach: true }));
        const chunks = [];

        const following = linesOf(reach, true, chunks);
        await until(() => chunks.length === 1);
        workers.write(address, "go");

        expect(await following).toEqual(["one", "", "two"]);
    });
});

test("runs that start at once share one limit on connections", async () => {
    const { workers, reach, addresses } = await openSlice(3);
    const limited = { ...reach, pool: new ConnectionPool(2) };
    const running = ["a", "b"].map((command) =>
        start(limited, runOf(`touch ${command}; ${waitFor("go")}`, { command })),
    );
    await until(() => addresses.every((at) => workers.read(at, "a") === "" && workers.read(at, "b") === ""));
    for (const at of addresses) workers.write(at, "go");

    expect((await Promise.all(running)).flat()).toMatchObject(Array(6).fill(exited(0)));
    expect(workers.peak).toBe(2);
});

describe("a plain command", () => {
    test("runs on all workers at once, gives their output and codes, and leaves no record", async () => {
        const { workers, reach, addresses } = await openSlice(3);
        const printed = ["", "", ""];
        const script = `basename $PWD; ${waitFor("go")}; printf last >&2; exit 255`;

        const limited = { ...reach, pool: new ConnectionPool(1) };
        const running = execOnWorkers(limited, script, ({ index }, data) => void (printed[index] += data));
        await until(() => printed.every(Boolean));
        for (const at of addresses) workers.write(at, "go");

        expect(await running).toMatchObject(Array(3).fill({ state: "exited", exitCode: 255 }));
        expect(printed).toEqual(addresses.map((at) => `${at}\nlast`));
        expect(existsSync(`${workers.home(addresses[0])}/.pulumi-tpu`)).toBe(false);
    });

    test("is held back by a reader that is slow", async () => {
        const { workers, reach, address } = await openSlice();
        let [bytes, resume] = [0, undefined];
        const running = execOnWorkers(reach, "head -c 50M /dev/zero; touch printed", (_, data) => {
            bytes += data.length;
            if (!resume) return new Promise((resolve) => (resume = resolve));
        });
        await until(() => resume);
        await reportsOfWorkers(reach, "train");
        expect([bytes < 2 ** 20, workers.read(address, "printed")]).toEqual([true, undefined]);
        resume();
        await running;
        expect(bytes).toBe(50 * 2 ** 20);
    });
});
