import { spawn } from "node:child_process";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { withKeyFile } from "../../src/ssh/keyFile";
import { runOnWorkers, statusOnWorkers } from "../../src/job/runs";
import { targetsOf } from "../../src/ssh/targets";
import { folderWith, onPath, openSlice, runOf, serve, sliceAt, until } from "./support";

const TRUE = runOf("true");
const refusedWith = (text) => [{ state: "unreachable", reason: expect.stringContaining(text) }];

describe("a worker that refuses connections", () => {
    test("is tried until it answers", async () => {
        const { workers, reach, address } = await openSlice();
        workers.refuse(address);
        const running = runOnWorkers(reach, TRUE);
        await until(() => workers.commandLines().length >= 3);
        await workers.listen([address]);
        expect(await running).toMatchObject([{ code: 0 }]);
    });

    test("is given up after five minutes, and holds up no other worker", async () => {
        const { workers, reach, addresses } = await openSlice(2);
        workers.refuse(addresses[0]);
        let now = Date.now();
        const clock = jest.spyOn(Date, "now").mockImplementation(() => now);
        const tries = () => workers.commandLines().filter((line) => line.includes(addresses[0])).length;
        const running = runOnWorkers(reach, TRUE);
        await until(() => tries() >= 2);

        now += 299_000;
        const before = tries();
        await until(() => tries() >= before + 3);
        now += 1000;

        expect(await running).toMatchObject([...refusedWith("Connection refused. A firewall rule"), { code: 0 }]);
        clock.mockRestore();
    });

    test("is given up at once on a signal", async () => {
        const { workers, reach, address } = await openSlice();
        workers.refuse(address);
        const stop = new AbortController();
        const running = statusOnWorkers({ ...reach, signal: stop.signal }, { command: "train" });
        await until(() => workers.commandLines().length);
        stop.abort();
        expect(await running).toMatchObject(refusedWith("No answer came in time"));
    });
});

describe("a refused key", () => {
    test("fails at once, with the fix", async () => {
        const { workers, reach } = await openSlice();
        const access = { user: workers.user, keyFile: workers.newKey("other") };
        const results = await runOnWorkers({ ...reach, access, isNew: () => false }, TRUE);
        expect(results).toMatchObject(
            refusedWith(`Put the line "${workers.user}:PUBLIC_KEY" into the node's metadata`),
        );
        expect(workers.connections).toHaveLength(1);
    });

    test("is tried again while the node is new", async () => {
        const { workers, reach } = await openSlice();
        const access = { user: workers.user, keyFile: workers.newKey("other") };
        const running = runOnWorkers({ ...reach, access, isNew: () => true }, TRUE);
        await until(() => workers.connections.length >= 2);
        workers.authorize(readFileSync(`${access.keyFile}.pub`));
        expect(await running).toMatchObject([{ code: 0 }]);
    });
});

test.each([
    { what: "an unknown option", access: { options: { Prot: "22" } }, want: "Bad configuration option: prot" },
    { what: "a broken key", access: { privateKey: "-----BEGIN OPENSSH PRIVATE KEY-----\nx" }, want: "Load key" },
])("$what fails at once", async ({ access, want }) => {
    const { workers, reach } = await openSlice();
    const results = await runOnWorkers({ ...reach, access: { ...workers.ssh, ...access }, isNew: () => true }, TRUE);
    expect(results).toMatchObject(refusedWith(want));
    expect(workers.commandLines()).toHaveLength(1);
});

test("a missing ssh or gcloud is named", async () => {
    const { reach } = await openSlice();
    process.env.PATH = folderWith();
    expect(await runOnWorkers(reach, TRUE)).toMatchObject(refusedWith("ssh is not on PATH"));
    expect(await runOnWorkers({ ...reach, access: {} }, TRUE)).toMatchObject(refusedWith("gcloud is not on PATH"));
});

test("a host key is trusted on first use under the node's id, wherever the cache folder is", async () => {
    const { workers, reach, addresses } = await openSlice();
    process.env.XDG_CACHE_HOME = join(folderWith(), `my "cache" 100%d`);
    expect(await runOnWorkers(reach, TRUE)).toMatchObject([{ code: 0 }]);

    workers.newHostKey();

    const file = join(process.env.XDG_CACHE_HOME, "pulumi-tpu", "host-keys", `tpu.${reach.targets[0].slice.id}`);
    expect(await runOnWorkers(reach, TRUE)).toMatchObject(refusedWith(`delete ${file}.`));
    expect(existsSync(file)).toBe(true);
    const replacement = targetsOf([sliceAt(addresses)]);
    expect(await runOnWorkers({ ...reach, targets: replacement }, TRUE)).toMatchObject([{ code: 0 }]);
});

test("the external address comes first, unless the internal one is asked for", async () => {
    const workers = await serve(["127.1.0.2", "127.2.0.2"]);
    const targets = targetsOf([{ ...sliceAt([]), workers: [{ internalIp: "127.1.0.2", externalIp: "127.2.0.2" }] }]);
    await runOnWorkers({ targets, access: workers.ssh }, TRUE);
    await runOnWorkers({ targets, access: { ...workers.ssh, internalIp: true } }, TRUE);
    expect(workers.connections).toEqual(["127.2.0.2", "127.1.0.2"]);
});

test("an address that is not one never reaches ssh", async () => {
    const { workers, reach } = await openSlice();
    const results = await runOnWorkers({ ...reach, targets: targetsOf([sliceAt(["-oProxyCommand=true"])]) }, TRUE);
    expect(results).toMatchObject(refusedWith('"-oProxyCommand=true" in place of an IP address'));
    expect(workers.commandLines()).toEqual([]);
});

describe("a private key", () => {
    test("works as people paste it", async () => {
        const { workers, reach } = await openSlice();
        const privateKey = `\uFEFF\r\n    ${workers.privateKey.trim().replaceAll("\n", "\r\n    ")}`;
        expect(await runOnWorkers({ ...reach, access: { ...workers.ssh, privateKey } }, TRUE)).toMatchObject([
            { code: 0 },
        ]);
    });

    test("is on disk with mode 600, and is removed after a failure too", async () => {
        let seen;
        const using = withKeyFile("key", async (file) => {
            seen = { file, modes: [file, dirname(file)].map((path) => statSync(path).mode & 0o777) };
            throw new Error("failed");
        });
        await expect(using).rejects.toThrow("failed");
        expect(seen.modes).toEqual([0o600, 0o700]);
        expect(existsSync(dirname(seen.file))).toBe(false);
    });

    test("is removed when the process group is killed", async () => {
        const source = `require("./dist/ssh/keyFile").withKeyFile("key", (file) => new Promise(() => console.log(file)))`;
        const child = spawn(process.execPath, ["-e", source], { detached: true });
        const file = await new Promise((resolve) => child.stdout.once("data", (data) => resolve(`${data}`.trim())));
        expect(existsSync(file)).toBe(true);
        process.kill(-child.pid, "SIGKILL");
        await until(() => !existsSync(dirname(file)));
    });
});

describe("with no key", () => {
    /** Stands in for gcloud, which `npm run test:gcloud` runs for real. */
    function fakeGcloud(script) {
        const folder = onPath("gcloud", `echo "$*" >> "$(dirname "$0")/calls"\n${script}`);
        return () => readFileSync(join(folder, "calls"), "utf8").trim().split("\n");
    }

    test("gcloud logs in once for each slice, and its user is taken, as OS Login needs", async () => {
        const workers = await serve(["127.1.0.2", "127.1.0.3", "127.1.0.4"]);
        const calls = fakeGcloud(`exec ssh -T -i ${workers.keyFile} -G ${workers.user}@127.1.0.2 -- true`);
        const targets = targetsOf([sliceAt(["127.1.0.2", "127.1.0.3"], "a"), sliceAt(["127.1.0.4"], "b")]);

        const results = await runOnWorkers({ targets, access: { user: "asked" } }, TRUE);
        await statusOnWorkers({ targets, access: { user: workers.user } }, TRUE);

        expect(results).toMatchObject(Array(3).fill({ code: 0, user: workers.user }));
        const flags = "--project=demo-project --zone=us-east5-b --worker=0 --command=true --ssh-flag=-G --quiet";
        expect(calls()).toEqual([
            `compute tpus tpu-vm ssh asked@a ${flags}`,
            `compute tpus tpu-vm ssh asked@b ${flags}`,
        ]);
    });

    test("a failed login quotes gcloud, and is tried anew by the next run", async () => {
        const { reach } = await openSlice(2);
        const calls = fakeGcloud("echo 'ERROR: no active account' >&2; exit 1");
        const [first] = await runOnWorkers({ ...reach, access: {} }, TRUE);
        await runOnWorkers({ ...reach, access: {} }, TRUE);
        expect([first]).toMatchObject(refusedWith('could not log in to "train":\nERROR: no active account\n'));
        expect(calls()).toHaveLength(2);
    });

    test("IAP tunnels to the worker's host name, and refuses a name that is more than a name", async () => {
        const { workers, reach } = await openSlice(2);
        const tunnel = join(folderWith(), "tunnel.js");
        writeFileSync(
            tunnel,
            `process.stdin.pipe(require("net").connect(process.argv[2], "127.1.0.3")).pipe(process.stdout)`,
        );
        const calls = fakeGcloud(`exec '${process.execPath}' ${tunnel} $4`);
        const access = { ...workers.ssh, iapHostnames: async () => ["t1v-n-0a-w-0", "w-1; true"] };

        const results = await runOnWorkers({ ...reach, access }, TRUE);

        expect(results).toMatchObject([{ code: 0 }, ...refusedWith("no usable host name")]);
        expect(workers.connections).toEqual(["127.1.0.3"]);
        expect(calls()).toEqual([
            `compute start-iap-tunnel t1v-n-0a-w-0 ${workers.port} --listen-on-stdin --project=demo-project --zone=us-east5-b --verbosity=error`,
        ]);
    });
});
