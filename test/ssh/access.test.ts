import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readConfig } from "../../src/client/config";
import { Failure } from "../../src/client/failure";
import { gcloudEnvironment } from "../../src/ssh/gcloudIdentity";
import { withKeyFile } from "../../src/ssh/keyFile";
import { reportsOfWorkers } from "../../src/job/runs";
import { targetsOf } from "../../src/ssh/targets";
import { exited, folderWith, onPath, openSlice, runOf, serve, sliceAt, start, until } from "./support";

const TRUE = runOf("true");
const refusedWith = (text) => [{ state: "unreachable", reason: expect.stringContaining(text) }];

describe("a worker that refuses connections", () => {
    test("is tried until it answers", async () => {
        const { workers, reach, address } = await openSlice();
        workers.refuse(address);
        const running = start(reach, TRUE);
        await until(() => workers.commandLines().length >= 3);
        await workers.listen([address]);
        expect(await running).toMatchObject([exited(0)]);
    });

    test("is given up after five minutes, and holds up no other worker", async () => {
        const { workers, reach, addresses } = await openSlice(2);
        workers.refuse(addresses[0]);
        let now = Date.now();
        const clock = jest.spyOn(Date, "now").mockImplementation(() => now);
        const tries = () => workers.commandLines().filter((line) => line.includes(addresses[0])).length;
        const running = start(reach, TRUE);
        await until(() => tries() >= 2);

        now += 299_000;
        const before = tries();
        await until(() => tries() >= before + 3);
        now += 1000;

        expect(await running).toMatchObject([...refusedWith("Connection refused. A firewall rule"), exited(0)]);
        clock.mockRestore();
    });

    test("is given up at once on a signal", async () => {
        const { workers, reach, address } = await openSlice();
        workers.refuse(address);
        const stop = new AbortController();
        const running = reportsOfWorkers({ ...reach, signal: stop.signal }, "train");
        await until(() => workers.commandLines().length);
        stop.abort();
        expect(await running).toMatchObject(refusedWith("No answer came in time"));
    });
});

describe("a refused key", () => {
    test("fails at once, with the fix", async () => {
        const { workers, reach } = await openSlice();
        const access = { user: workers.user, keyFile: workers.newKey("other") };
        const results = await start({ ...reach, access, isNew: () => false }, TRUE);
        expect(results).toMatchObject(
            refusedWith(`Put the line "${workers.user}:PUBLIC_KEY" into the node's metadata`),
        );
        expect(workers.connections).toHaveLength(1);
    });

    test("is tried again while the node is new", async () => {
        const { workers, reach } = await openSlice();
        const access = { user: workers.user, keyFile: workers.newKey("other") };
        const running = start({ ...reach, access, isNew: () => true }, TRUE);
        await until(() => workers.connections.length >= 2);
        workers.authorize(readFileSync(`${access.keyFile}.pub`));
        expect(await running).toMatchObject([exited(0)]);
    });
});

test.each([
    { what: "an unknown option", access: { options: { Prot: "22" } }, want: "Bad configuration option: prot" },
    { what: "no common algorithm", access: { options: { HostKeyAlgorithms: "ssh-rsa" } }, want: "Unable to negotiate" },
    { what: "a broken key", access: { privateKey: "-----BEGIN OPENSSH PRIVATE KEY-----\nx" }, want: "Load key" },
])("$what fails at once", async ({ access, want }) => {
    const { workers, reach } = await openSlice();
    const results = await start({ ...reach, access: { ...workers.ssh, ...access }, isNew: () => true }, TRUE);
    expect(results).toMatchObject(refusedWith(want));
    expect(workers.commandLines()).toHaveLength(1);
});

test.each([
    { said: "Bad owner or permissions on /home/ml/.ssh/config", want: "Bad owner or permissions" },
    { said: "No user exists for uid 1234", want: "No user exists" },
    { said: "ERROR: Error while connecting [4033: 'not authorized'].", want: "roles/iap.tunnelResourceAccessor" },
])("it is final when ssh says: $said", async ({ said, want }) => {
    const { reach } = await openSlice();
    const folder = onPath("ssh", `echo x >> "$(dirname "$0")/calls"; echo "${said}" >&2; exit 255`);
    expect(await start(reach, TRUE)).toMatchObject([{ ...refusedWith(want)[0], isMisconfigured: true }]);
    expect(readFileSync(join(folder, "calls"), "utf8")).toBe("x\n");
});

test("a missing ssh or gcloud is named", async () => {
    const { reach } = await openSlice();
    process.env.PATH = folderWith();
    expect(await start(reach, TRUE)).toMatchObject(refusedWith("ssh is not on PATH"));
    expect(await start({ ...reach, access: {} }, TRUE)).toMatchObject(refusedWith("gcloud is not on PATH"));
});

test("a host key is trusted on first use under the node's id, wherever the cache folder is", async () => {
    const { workers, reach, addresses } = await openSlice();
    process.env.XDG_CACHE_HOME = join(folderWith(), `my "cache" 100%d`);
    expect(await start(reach, TRUE)).toMatchObject([exited(0)]);

    workers.newHostKey();

    const file = join(process.env.XDG_CACHE_HOME, "pulumi-tpu", "host-keys", `tpu.${reach.targets[0].slice.id}`);
    expect(await start(reach, TRUE)).toMatchObject(refusedWith(`delete ${file}.`));
    expect(existsSync(file)).toBe(true);
    const replacement = targetsOf([sliceAt(addresses)]);
    expect(await start({ ...reach, targets: replacement }, TRUE)).toMatchObject([exited(0)]);
});

describe("a worker that publishes its host key", () => {
    const publishing = (reach, key) => ({
        ...reach,
        access: { ...reach.access, guestAttributes: async () => [{ "hostkeys/ssh-ed25519": key() }] },
    });

    test("is sent nothing when another key answers, even at first", async () => {
        const { workers, reach, address } = await openSlice();
        const published = workers.hostKey;
        workers.newHostKey();
        const results = await start(
            publishing(reach, () => published),
            runOf("touch ran"),
        );
        expect(results).toMatchObject(refusedWith("not one that the worker publishes"));
        expect(readdirSync(workers.home(address))).toEqual([]);
    });

    test("is accepted with a new key under the same node id, once it publishes that", async () => {
        const { workers, reach } = await openSlice();
        const own = publishing(reach, () => workers.hostKey);
        expect(await start(own, TRUE)).toMatchObject([exited(0)]);
        workers.newHostKey();
        expect(await reportsOfWorkers(own, "train")).toMatchObject([exited(0)]);
    });

    test("is reached though the cache folder cannot be written", async () => {
        const { workers, reach } = await openSlice();
        process.env.XDG_CACHE_HOME = join(folderWith({ file: "" }), "file");
        expect(
            await start(
                publishing(reach, () => workers.hostKey),
                TRUE,
            ),
        ).toMatchObject([exited(0)]);
    });

    test("is not dialled while Google does not say which key that is", async () => {
        const { workers, reach } = await openSlice();
        const guestAttributes = () => Promise.reject(new Failure("unavailable", "No answer."));
        const results = await start({ ...reach, retryMs: 200, access: { ...reach.access, guestAttributes } }, TRUE);
        expect([results, workers.connections]).toMatchObject([refusedWith("No answer."), []]);
    });
});

test("under the emulator, only loopback is dialled", async () => {
    const { workers, reach } = await openSlice();
    const access = { ...reach.access, emulatorHost: "127.0.0.1:1" };
    const elsewhere = await start({ ...reach, access, targets: targetsOf([sliceAt(["10.128.0.2"])]) }, TRUE);
    const tunnelled = await start({ ...reach, access: { ...access, iap: true } }, TRUE);
    expect([...elsewhere, ...tunnelled]).toMatchObject([...refusedWith("only loopback"), ...refusedWith("ssh.iap")]);
    expect(workers.commandLines()).toEqual([]);
    expect(await start({ ...reach, access }, TRUE)).toMatchObject([exited(0)]);
});

test("the external address comes first, unless the internal one is asked for", async () => {
    const workers = await serve(["127.1.0.2", "127.2.0.2"]);
    const targets = targetsOf([{ ...sliceAt([]), workers: [{ internalIp: "127.1.0.2", externalIp: "127.2.0.2" }] }]);
    await start({ targets, access: workers.ssh }, TRUE);
    await start({ targets, access: { ...workers.ssh, internalIp: true } }, TRUE);
    expect(workers.connections).toEqual(["127.2.0.2", "127.1.0.2"]);
});

test("an address that is not one never reaches ssh", async () => {
    const { workers, reach } = await openSlice();
    const results = await start({ ...reach, targets: targetsOf([sliceAt(["-oProxyCommand=true"])]) }, TRUE);
    expect(results).toMatchObject(refusedWith('"-oProxyCommand=true" in place of an IP address'));
    expect(workers.commandLines()).toEqual([]);
});

describe("a private key", () => {
    test("works as people paste it", async () => {
        const { workers, reach } = await openSlice();
        const privateKey = `\uFEFF\r\n    ${workers.privateKey.trim().replaceAll("\n", "\r\n    ")}`;
        expect(await start({ ...reach, access: { ...workers.ssh, privateKey } }, TRUE)).toMatchObject([exited(0)]);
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
        const source = `require("./dist/ssh/keyFile").withKeyFile("key", (file) => new Promise(() => (console.log(file), setInterval(() => {}, 1000))))`;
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

        const results = await start({ targets, access: { user: "asked" } }, TRUE);
        await reportsOfWorkers({ targets, access: { user: workers.user } }, "train");

        expect(results).toMatchObject(Array(3).fill({ ...exited(0), user: workers.user }));
        const flags = "--project=demo-project --zone=us-east5-b --worker=0 --command=true --ssh-flag=-G --quiet";
        expect(calls()).toEqual([
            `compute tpus tpu-vm ssh asked@a ${flags}`,
            `compute tpus tpu-vm ssh asked@b ${flags}`,
        ]);
    });

    test("a refused key runs gcloud again, which may have lost its update to another writer", async () => {
        const { workers, reach } = await openSlice(2);
        const key = workers.newKey("gcloud-key");
        const calls = fakeGcloud(`printf 'user %s\\nidentityfile %s\\n' ${workers.user} ${key}`);
        const running = start({ ...reach, access: {} }, TRUE);
        await until(() => workers.connections.length > 0 && calls().length === 2);
        workers.authorize(readFileSync(`${key}.pub`));
        expect(await running).toMatchObject([exited(0), exited(0)]);
    });

    test("a caller that gives up fails no other's login", async () => {
        const { workers, reach } = await openSlice();
        const go = join(folderWith(), "go");
        fakeGcloud(
            `touch ${go}.asked; until [ -e ${go} ]; do sleep 0.05; done; printf 'user %s\\nidentityfile %s\\n' ${workers.user} ${workers.keyFile}`,
        );
        const impatient = new AbortController();
        const first = start({ ...reach, access: {}, signal: impatient.signal }, TRUE);
        const second = start({ ...reach, access: {} }, TRUE);
        await until(() => existsSync(`${go}.asked`));
        impatient.abort();
        expect(await first).toMatchObject(refusedWith("No answer came in time"));
        writeFileSync(go, "");
        expect(await second).toMatchObject([exited(0)]);
    });

    test.each([
        { env: { GOOGLE_OAUTH_ACCESS_TOKEN: "ya29.x" }, identity: {}, want: "ya29.x||||" },
        {
            env: { GOOGLE_CREDENTIALS: '{"client_email":"a@p.iam"}' },
            identity: {},
            want: '|{"client_email":"a@p.iam"}|a@p.iam||',
        },
        {
            env: {},
            identity: { impersonate: "c@p", delegates: ["projects/-/serviceAccounts/b@p"], billingProject: "pay" },
            want: "|||b@p,c@p|pay",
        },
        { env: {}, identity: {}, want: "||||" },
    ])("gcloud acts as the provider does with $env and $identity", async ({ env, identity, want }) => {
        const { reach } = await openSlice();
        fakeGcloud(`key=$(cat "$CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE" 2>/dev/null)
            echo "$CLOUDSDK_AUTH_ACCESS_TOKEN|$key|$CLOUDSDK_CORE_ACCOUNT|$CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT|$CLOUDSDK_BILLING_QUOTA_PROJECT" >&2; exit 1`);
        const gcloudEnv = () => gcloudEnvironment(identity, readConfig(env));
        expect(await start({ ...reach, access: { gcloudEnv } }, TRUE)).toMatchObject(refusedWith(`:\n${want}\n`));
    });

    test("a failed login quotes gcloud, and is tried anew by the next run", async () => {
        const { reach } = await openSlice(2);
        const calls = fakeGcloud("echo 'ERROR: no active account' >&2; exit 1");
        const [first] = await start({ ...reach, access: {} }, TRUE);
        await start({ ...reach, access: {} }, TRUE);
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
        const access = {
            ...workers.ssh,
            iap: true,
            guestAttributes: async () => ["t1v-n-0a-w-0", "w-1; true"].map((name) => ({ "deviceInfo/hostname": name })),
        };

        const results = await start({ ...reach, access }, TRUE);

        expect(results).toMatchObject([exited(0), ...refusedWith("no usable host name")]);
        expect(workers.connections).toEqual(["127.1.0.3"]);
        expect(calls()).toEqual([
            `compute start-iap-tunnel t1v-n-0a-w-0 ${workers.port} --listen-on-stdin --project=demo-project --zone=us-east5-b --verbosity=error`,
        ]);
    });
});
