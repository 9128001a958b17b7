import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { saveArchive } from "../../src/ssh/copy/archive";
import { listFiles } from "../../src/ssh/copy/files";
import { execOnWorkers, logsOfWorkers, runOnWorkers, statusOnWorkers, stopOnWorkers } from "../../src/job/runs";
import { folderWith, openSlice, runOf, until, waitFor } from "../ssh/support";

const ONE = { command: "train", id: "one" };

async function linesOf(reach, follow = false, lines = []) {
    await logsOfWorkers(reach, ONE, follow, (_, line) => lines.push(line));
    return lines;
}

describe("a script that is waited for", () => {
    test("runs in each home folder over one connection, and 255 is its own exit code", async () => {
        const { workers, reach, addresses } = await openSlice(3);
        const progress = jest.fn();
        const script = 'echo "$WORKER $PWD" >> ran; echo out; echo err >&2; exit $((WORKER == 1 ? 255 : 0))';

        const results = await runOnWorkers(reach, runOf(script), progress);

        expect(results).toMatchObject([{ code: 0 }, { state: "exited", code: 255, tail: "out\nerr\n" }, { code: 0 }]);
        expect(addresses.map((at) => workers.read(at, "ran"))).toEqual(
            addresses.map((at, index) => `${index} ${workers.home(at)}\n`),
        );
        expect(workers.connections.sort()).toEqual(addresses);
        expect(progress).toHaveBeenLastCalledWith({ started: 3, ended: 3 });
    });

    test("saved on Windows runs as a clean one does", async () => {
        const { workers, reach, address } = await openSlice();
        const script = "\uFEFFif true; then\r\n  echo a \\\r\n b > out\r\nfi\r\n";
        expect(await runOnWorkers(reach, runOf(script))).toMatchObject([{ code: 0 }]);
        expect(workers.read(address, "out")).toBe("a b\n");
    });

    test("gets values as text, which are in no command line and no file of the worker", async () => {
        const { workers, reach, address } = await openSlice();
        const value = `s3cr3t '"; touch hacked; $(touch hacked) \`touch hacked\` \\ ! é\r\n}\nexit\n`;
        const env = { KEY: value, run: "a", variables: "b", stat: "c", IFS: "x", PATH: "/usr/bin:/bin:/x", EMPTY: "" };
        const script = `printf %s "$KEY" > key; echo "$run$variables$stat$PATH\${EMPTY-unset}" > rest; ${waitFor("go")}`;

        const running = runOnWorkers(reach, runOf(script, { env: () => env }));
        await until(() => workers.read(address, "rest"));
        const commandLines = workers.processes(address).map((pid) => {
            try {
                return readFileSync(`/proc/${pid}/cmdline`, "utf8");
            } catch {
                return "";
            }
        });
        workers.write(address, "go");

        expect(await running).toMatchObject([{ code: 0 }]);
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
        { what: "has a syntax error", script: "if } '", code: 2 },
    ])("ends with its code when it $what", async ({ script, code }) => {
        const { workers, reach, address } = await openSlice();
        workers.write(address, ".bashrc", "printf 'Welcome, with no newline'");
        expect(await runOnWorkers(reach, runOf(script))).toMatchObject([{ state: "exited", code }]);
    });

    test("is not started again when the connection drops", async () => {
        const { workers, reach, address } = await openSlice();
        const running = runOnWorkers(reach, runOf(`echo x >> starts; ${waitFor("go")}; exit 7`));
        await until(() => workers.read(address, "starts"));
        workers.drop(address);
        await until(() => workers.connections.length === 2);
        workers.write(address, "go");

        expect(await running).toMatchObject([{ state: "exited", code: 7 }]);
        expect(workers.read(address, "starts")).toBe("x\n");
    });

    test("is lost, and not started again, when the worker reboots", async () => {
        const { workers, reach, address } = await openSlice();
        const running = runOnWorkers(reach, runOf("echo x >> starts; sleep 600"));
        await until(() => workers.read(address, "starts"));
        workers.refuse(address);
        workers.reboot(address);
        await workers.listen([address]);

        expect(await running).toMatchObject([{ state: "lost" }]);
        expect(workers.read(address, "starts")).toBe("x\n");
    });

    test("starts on all workers at once, though fewer connections are allowed", async () => {
        const { workers, reach, addresses } = await openSlice(5);
        const running = runOnWorkers({ ...reach, maxConnections: 2 }, runOf(`echo x >> starts; ${waitFor("go")}`));
        await until(() => addresses.every((at) => workers.read(at, "starts")));
        for (const at of addresses) workers.write(at, "go");

        expect(await running).toMatchObject(Array(5).fill({ code: 0 }));
        expect(addresses.map((at) => workers.read(at, "starts"))).toEqual(Array(5).fill("x\n"));
        expect(workers.peak).toBe(2);
    });

    test("gets all of its files when the connection drops in the middle of them", async () => {
        const { workers, reach, address } = await openSlice();
        const data = randomBytes(500_000).toString("hex");
        const { path } = await saveArchive(listFiles({ data: "data" }, folderWith({ data })));
        workers.dropAfter(address, 200_000);

        const results = await runOnWorkers(reach, runOf("wc -c < data >> sizes", { archive: path }));

        expect(results).toMatchObject([{ code: 0 }]);
        expect(workers.read(address, "sizes")).toBe("1000000\n");
        expect(workers.connections).toHaveLength(2);
    });

    test("does not run when its files cannot be unpacked", async () => {
        const { workers, reach, address } = await openSlice();
        workers.write(address, "src", "a file in the way");
        const { path } = await saveArchive(listFiles({ ".": "src" }, folderWith({ a: "" })));

        const results = await runOnWorkers(reach, runOf("touch ran", { archive: path }));

        expect(results).toMatchObject([{ state: "failed", reason: expect.stringMatching(/src\/a.*Not a directory/) }]);
        expect(workers.read(address, "ran")).toBeUndefined();
    });
});

describe("a detached script", () => {
    test("starts once, however often and however simultaneously it is asked to", async () => {
        const { workers, reach, address } = await openSlice();
        const run = runOf(`echo x >> starts; ${waitFor("go")}`, { detach: true });

        const results = await Promise.all([1, 2, 3].map(() => runOnWorkers(reach, run)));
        workers.write(address, "go");
        await linesOf(reach, true);
        await runOnWorkers(reach, run);

        expect(results.flat()).toMatchObject(Array(3).fill({ state: "running" }));
        expect(await statusOnWorkers(reach, ONE)).toMatchObject([{ state: "exited", code: 0 }]);
        expect(workers.read(address, "starts")).toBe("x\n");
    });

    test("has a status on each worker", async () => {
        const { workers, reach, addresses } = await openSlice(5);
        const run = runOf("touch began; [ $WORKER = 1 ] && echo oops && exit 9; sleep 600", { detach: true });
        await runOnWorkers({ ...reach, targets: reach.targets.slice(0, 4) }, run);
        await linesOf({ ...reach, targets: [reach.targets[1]] }, true);
        await until(() => workers.read(addresses[2], "began") === "");
        workers.reboot(addresses[2]);
        workers.refuse(addresses[3]);

        expect(await statusOnWorkers({ ...reach, retryMs: 0 }, ONE)).toMatchObject([
            { state: "running" },
            { state: "exited", code: 9, tail: "oops\n" },
            { state: "lost" },
            { state: "unreachable", reason: expect.stringContaining("Connection refused") },
            { state: "not-started" },
        ]);
    });

    test("is ended before the next run, with children in other groups and children that ignore SIGTERM", async () => {
        const { workers, reach, address } = await openSlice();
        const first = `
            timeout 600 sleep 600 & echo $! >> pids
            setsid sleep 600 & echo $! >> pids
            (trap '' TERM; echo $BASHPID >> pids; exec sleep 600) &
            trap 'echo checkpoint >> order; exit' TERM
            echo $$ >> pids; wait`;
        await runOnWorkers(reach, runOf(first, { detach: true }));
        await until(() => workers.read(address, "pids")?.split("\n").length === 5);
        const pids = workers.read(address, "pids").trim().split("\n").map(Number);
        expect(workers.processes(address)).toEqual(expect.arrayContaining(pids));

        await runOnWorkers(reach, runOf("echo second >> order", { id: "two", stopGraceSeconds: 2 }));

        expect(workers.read(address, "order")).toBe("checkpoint\nsecond\n");
        expect(workers.processes(address).filter((pid) => pids.includes(pid))).toEqual([]);
    });

    test("is stopped by its own id or by none, and not by another run's or another command's", async () => {
        const { workers, reach, address } = await openSlice();
        await runOnWorkers(reach, runOf("sleep 600", { detach: true }));

        await stopOnWorkers(reach, { command: "train", id: "other" });
        await stopOnWorkers(reach, { command: "other" });
        expect(await statusOnWorkers(reach, ONE)).toMatchObject([{ state: "running" }]);

        expect(await stopOnWorkers(reach, { command: "train" })).toMatchObject([{ state: "stopped" }]);
        expect(await statusOnWorkers(reach, ONE)).toMatchObject([{ state: "not-started" }]);
        await until(() => workers.processes(address).length === 0);
    });

    test("keeps the end of its output, within the limit", async () => {
        const { reach } = await openSlice();
        const [{ tail }] = await runOnWorkers(reach, runOf("seq 10000 29999; exit 1", { outputFileBytes: 18_000 }));

        const lines = await linesOf(reach);

        expect(lines).toEqual(Array.from({ length: 5000 }, (_, index) => String(25_000 + index)));
        expect(tail).toMatch(/^\n28635\n[^]*\n29999\n$/);
    });

    test("is followed line by line until it ends", async () => {
        const { workers, reach, address } = await openSlice();
        await runOnWorkers(reach, runOf(`echo one; ${waitFor("go")}; echo; printf two`, { detach: true }));
        const lines = [];

        const following = linesOf(reach, true, lines);
        await until(() => lines.length === 1);
        workers.write(address, "go");

        expect(await following).toEqual(["one", "", "two"]);
    });
});

test("a plain command runs on all workers at once, gives their lines and codes, and leaves no record", async () => {
    const { workers, reach, addresses } = await openSlice(3);
    const lines = [];
    const script = `basename $PWD; ${waitFor("go")}; printf last >&2; exit 255`;

    const running = execOnWorkers({ ...reach, maxConnections: 1 }, script, ({ index }, line) =>
        lines.push(`${index} ${line}`),
    );
    await until(() => lines.length === 3);
    for (const at of addresses) workers.write(at, "go");

    expect(await running).toMatchObject(Array(3).fill({ state: "exited", code: 255 }));
    expect(lines.sort()).toEqual(["0 127.1.0.2", "0 last", "1 127.1.0.3", "1 last", "2 127.1.0.4", "2 last"]);
    expect(existsSync(`${workers.home(addresses[0])}/.pulumi-tpu`)).toBe(false);
});
