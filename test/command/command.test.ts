import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openCommand as openStored } from "../../src/provider/command/state";
import * as status from "../../src/provider/command/status";
import { openCommand, UNKNOWN } from "./support";
import { folderWith, onPath, until, waitFor } from "../ssh/support";

const COUNT = { run: "echo x >> starts" };
const JOB = { run: "trap 'echo ended >> starts; exit' TERM; echo x >> starts; sleep 600 & wait", detach: true };
const hasStarted = (world, want = "x\n") => until(() => world.read("starts").every((text) => text === want));
const verdictOf = async (world) => (await status.judgeLastRun(world.reader, stateOf(world))).verdict;
const stateOf = ({ stored }) => openStored(stored.outputs, stored.inputs);

function newKey(...flags) {
    const file = join(folderWith(), "key");
    execFileSync("ssh-keygen", ["-q", ...flags, "-f", file]);
    return { privateKey: readFileSync(file, "utf8"), publicKey: readFileSync(`${file}.pub`, "utf8") };
}

describe("at preview", () => {
    test.each([
        { args: { run: undefined }, says: "run: is missing." },
        { args: { run: "e\0c\0" }, says: "run: holds a NUL character, as a file saved in UTF-16 does." },
        { args: { tpu: false }, says: "tpu: must be a `QueuedResource`." },
        { args: { detached: true }, says: "detached: is not an argument. Did you mean `detach`?" },
        { args: { copy: { "./scr": UNKNOWN } }, says: 'copy["./scr"] does not exist' },
        { args: { copy: { "./big": "big" } }, says: 'copy["./big"] takes the copy past its limit of 256 MiB' },
        { args: { copy: ["./big"] }, says: "copy: must be an object" },
        { args: { workers: [4] }, says: "workers: there is no worker 4, as the TPU has 4." },
        { args: { workers: [-1] }, says: 'workers: must be "all", or a list of indexes' },
        { args: { workers: [] }, says: 'workers: must be "all", or a list of indexes' },
        { args: { workers: "0,1" }, says: 'workers: must be "all", or a list of indexes' },
        { args: { env: { "MY-KEY": UNKNOWN } }, says: 'env["MY-KEY"]: is not a variable\'s name.' },
        { args: { env: { "A=$(x)": "" } }, says: "is not a variable's name." },
        { args: { env: { UID: 1 } }, says: "env.UID: is set by bash or by pulumi-tpu." },
        { args: { env: { A: "x".repeat(100_001) } }, says: "env.A: is over 100000 bytes." },
        { args: { env: { GROUPS: "a" } }, says: "env.GROUPS: is set by bash or by pulumi-tpu." },
        { args: { env: { PULUMI_TPU_ATTEMPT: "a" } }, says: "is set by bash or by pulumi-tpu." },
        {
            args: {
                env: Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`A${index}`, "x".repeat(100_000)])),
            },
            says: "env: is over 1000000 bytes in all.",
        },
        { args: { run: 'true\necho "open' }, says: "run: cannot be parsed by bash: line 2: unexpected EOF" },
        { args: { maxRestarts: 1 }, says: "maxRestarts: only a detached job is restarted." },
        { args: { maxRestarts: -1, detach: true }, says: "maxRestarts:" },
        { args: { stallTimeout: 30 }, says: "stallTimeout: 30 has no unit." },
        { args: { stallTimeout: "0s" }, says: "stallTimeout: is under a second." },
        {
            args: { ssh: { user: "a", privateKey: "-----BEGIN OPENSSH PRIVATE KEY-----\ncut" } },
            says: "ssh.privateKey: cannot be read by OpenSSH.",
        },
        { args: { ssh: { user: "-oProxyCommand=x" } }, says: "ssh.user: is not a user's name" },
        {
            args: { ssh: { user: "a", privateKey: "~/.ssh/id_ed25519" } },
            says: "ssh.privateKey: is not a private key.",
        },
        { args: { ssh: { privateKey: UNKNOWN } }, says: "ssh.user: is missing." },
        { args: { ssh: { options: { Port: "22\nHost x" } } }, says: "ssh.options.Port: must be one line" },
        { args: { ssh: { options: ["-p 22"] } }, says: "is not an option of OpenSSH" },
    ])("it says: $says", async ({ args, says }) => {
        const world = await openCommand({ type: "v6e-16", files: { big: "" } });
        truncateSync(join(world.folder, "big"), 2 ** 40);
        expect(await world.faults({ run: "true", ...args })).toEqual([expect.stringContaining(says)]);
    });

    test("it refuses a key with a passphrase, a missing gcloud, and a cache folder that cannot be written", async () => {
        const world = await openCommand({ files: { a: "" } });
        const { privateKey } = newKey("-t", "ed25519", "-N", "a passphrase");
        expect(await world.faults({ ...COUNT, ssh: { user: "a", privateKey } })).toEqual([
            expect.stringContaining("has a passphrase"),
        ]);

        await world.up(COUNT);
        process.env.PATH = `${world.workers.folder}/bin`;
        await expect(world.up({ run: "edited", ssh: undefined })).rejects.toThrow("gcloud is not on PATH");
        world.stored = undefined;
        expect(await world.faults({ ...COUNT, ssh: undefined })).toEqual([
            expect.stringContaining("gcloud is not on PATH"),
        ]);

        process.env.XDG_CACHE_HOME = join(world.folder, "a");
        expect(await world.faults({ copy: { a: "a" } })).toEqual([
            `The cache folder ${world.folder}/a/pulumi-tpu cannot be written (ENOTDIR). Make room there, or set XDG_CACHE_HOME to another folder.`,
        ]);
    });

    test("it names a link that leads out of a copied folder, and the files that make a job start again", async () => {
        const world = await openCommand({ files: { "src/a": "", "src/b": "", "src/same": "", data: "" } });
        symlinkSync("../data", join(world.folder, "src/out"));
        symlinkSync("a", join(world.folder, "src/in"));
        await world.up({ copy: { src: "src" } });
        expect(world.said("warning")).toContain(`targets are not sent: ${world.folder}/src/out.`);

        writeFileSync(join(world.folder, "src/a"), "edited");
        rmSync(join(world.folder, "src/b"));
        await world.up({ copy: { src: "src" } });
        expect(world.said("info")).toContain(": src/a and src/b changed.");
    });

    test("unknown values pass, and an index counts against the largest choice of the TPU", async () => {
        const world = await openCommand({ slices: 2 });
        const all = Object.fromEntries(["tpu", "run", "copy", "env", "workers", "ssh"].map((key) => [key, UNKNOWN]));
        expect(await world.faults(all)).toEqual([]);

        world.tpu = { name: UNKNOWN, createTime: UNKNOWN, nodes: UNKNOWN };
        world.declared.zones = ["us-east1-d", { zone: "us-east5-b", node: { acceleratorType: "v6e-16" } }];
        expect(await world.faults({ ...COUNT, workers: [7] })).toEqual([]);
        expect(await world.faults({ ...COUNT, workers: [8] })).toHaveLength(1);
        world.declared.node = { acceleratorType: "v9z-64" };
        expect(await world.faults({ ...COUNT, workers: [8] })).toEqual([]);
    });
});

test("the chosen workers get the files and their variables, and progress shows on the row", async () => {
    const world = await openCommand({ slices: 3, files: { "src/a.txt": "text" } });
    const run =
        'echo "$(cat code/a.txt) $N $PULUMI_TPU_WORKER $PULUMI_TPU_SLICE $PULUMI_TPU_WORKERS $PULUMI_TPU_ZONE $PYTHONUNBUFFERED" > out; ';

    const up = world.up({ copy: { "./src": "code" }, run: run + waitFor("go"), env: { N: 1 }, workers: [2, 0] });
    await until(() => world.said("status").includes("Ended on 0 of 2 workers"));
    world.write("go");
    await up;

    expect(world.said("status")).toMatch(/Ended on 2 of 2 workers \(waited \w+\)$/);
    const all = "127.1.0.2,127.1.0.3,127.1.0.4 us-east5-b 1";
    expect(world.read("out")).toEqual([`text 1 0 0 ${all}\n`, undefined, `text 1 2 2 ${all}\n`]);
    expect(world.stored.outputs).toMatchObject({ state: "succeeded", runId: expect.stringMatching(/^\w{16}$/) });
    await world.destroy();
    expect(world.workers.connections).toHaveLength(2);
});

test("it runs again just when something that it does has changed", async () => {
    const world = await openCommand({ files: { "src/a": "1", "src/.gitignore": "*.log" } });
    const edit = (file) => () => writeFileSync(join(world.folder, file), "2");
    let args = { ...COUNT, copy: { src: "src" }, env: { A: 1, B: "b" } };
    await world.up(args);
    const seen = {};

    for (const [what, change] of Object.entries({
        nothing: {},
        respelled: { env: { B: "b", A: "1" }, workers: "all", detach: false },
        ignoredFile: edit("src/a.log"),
        option: { ssh: { ...world.workers.ssh, options: ["Compression=yes"] } },
        stallTimeout: { stallTimeout: "1h" },
        file: edit("src/a"),
        env: { env: { A: 2 } },
        triggers: { triggers: [1] },
        run: { run: `${COUNT.run} # edited` },
    })) {
        const before = world.read("starts")[0];
        args = { ...args, ...(typeof change === "function" ? change() : change) };
        seen[what] = `${await world.up(args)}${world.read("starts")[0] === before ? "" : " and run"}`;
    }

    expect(seen).toEqual({
        ...{ nothing: "same", respelled: "same", ignoredFile: "same", option: "update", stallTimeout: "update" },
        ...{ file: "update and run", env: "update and run", triggers: "update and run", run: "update and run" },
    });
    expect(world.workers.commandLines().at(-1)).toContain("-oCompression=yes");
});

test("a repaired slice makes it start again on all slices, after the old run has ended", async () => {
    const world = await openCommand({ slices: 2 });
    await world.up(JOB);
    await hasStarted(world);

    world.workers.preempt(world.addresses()[1]);
    world.emulator.preempt("tpu", { slice: 1 });
    await until(() => world.emulator.nodes().filter(({ state }) => state === "READY").length === 2);
    await world.workers.listen(world.addresses());
    expect(status.hasRunOn(stateOf(world), { ...world.tpu, nodes: world.emulator.nodes() })).toBe(false);

    expect(await world.up(JOB)).toBe("update");
    await until(() => world.read("starts").join() === "x\nended\nx\n,x\n");
    expect(status.hasRunOn(stateOf(world), { ...world.tpu, nodes: world.emulator.nodes() })).toBe(true);
});

describe("a failure", () => {
    test("names each worker with its code and last lines, hides values, and the next up runs it again", async () => {
        const world = await openCommand({ type: "v6e-16" });
        const run =
            '[ -e go ] || [ $PULUMI_TPU_WORKER = 0 ] || { echo "bad $KEY"; exit $((PULUMI_TPU_WORKER < 3 ? 255 : 2)); }';
        const args = { run: `${COUNT.run}; ${run}`, env: { KEY: "hunter22" } };

        await expect(world.up(args)).rejects.toMatchObject({
            kind: "other",
            message:
                "The command failed on 3 of 4 workers.\nworkers 1-2: exited with 255\nworker 3: exited with 2\n" +
                "The next `pulumi up` runs the command again.",
        });
        expect(world.said("warning")).toMatch(/worker 3: exited with 2\n {4}bad \[secret\]/);
        expect(JSON.stringify([world.stored.outputs, world.logs])).not.toContain("hunter22");

        await world.refresh();
        world.write("go");
        await world.up(args);
        expect(world.read("starts")).toEqual(Array(4).fill("x\nx\n"));
    });

    test("shows a worker's last lines while the others still wait for it, as text, and without any secret of the stack", async () => {
        const world = await openCommand({ type: "v6e-16" });
        world.secrets = ["of-another-command"];
        const fails = `printf '\\e[31m%s\\e[0m of-another-command \\e[2J\\n' $DTYPE; false`;
        const up = world.up({
            run: `true\nif [ $PULUMI_TPU_WORKER = 2 ]; then ${fails}; fi\n${waitFor("go")}`,
            env: { DTYPE: "bfloat16" },
        });

        await until(() =>
            world.said("status").includes("Ended on 1 of 4 workers; worker 2 exited with 1 at line 2: bfloat16"),
        );
        expect(world.said("warning")).toBe("worker 2: exited with 1 at line 2\n    bfloat16 [secret] \\u001b[2J");
        world.write("go");
        await expect(up).rejects.toThrow("failed on 1 of 4");
    });

    test("comes when no worker has printed for stallTimeout, and the script is ended", async () => {
        const world = await openCommand();
        await expect(world.up({ run: `echo loading; ${JOB.run}`, stallTimeout: "1s" })).rejects.toThrow(
            "No worker has printed for 1s",
        );
        expect([world.read("starts"), world.said("warning")]).toEqual([
            ["x\nended\n"],
            "worker 0: running\n    loading",
        ]);
    });

    test("comes at once under the emulator, for addresses that are not loopback", async () => {
        const world = await openCommand();
        world.emulator.editNode("tpu", (node) => void (node.networkEndpoints[0].ipAddress = "10.128.0.2"));
        await expect(world.up(COUNT, { emulatorHost: "127.0.0.1:1" })).rejects.toThrow("--local-workers");
        expect(world.workers.commandLines()).toEqual([]);
    });

    test("comes before a secret is sent to a host whose key is not the published one", async () => {
        const world = await openCommand();
        world.workers.newHostKey();
        await expect(world.up(COUNT)).rejects.toThrow("not one that the worker publishes");
        world.emulator.setGuestAttribute("tpu", "hostkeys/ssh-ed25519", world.workers.hostKey);
        await world.up(COUNT);
        expect(world.read("starts")).toEqual(["x\n"]);
    });

    test("leaves a state of under 3 kB whatever the arguments and the output are, which can still be deleted", async () => {
        const names = Array.from({ length: 100 }, (_, index) => `a-file-with-a-long-name-${index}`);
        const world = await openCommand({ type: "v6e-16", files: Object.fromEntries(names.map((name) => [name, ""])) });
        const copy = Object.fromEntries(names.map((name) => [name, name]));
        const run = `# ${"x".repeat(50_000)}\nseq -f "$PULUMI_TPU_WORKER 日本 %0200g" 100; exit 1`;

        await expect(world.up({ copy, run, env: { A: "a".repeat(50_000) } })).rejects.toThrow(
            "workers 0-3: exited with 1",
        );

        expect(Buffer.byteLength(JSON.stringify([world.stored.outputs, world.stored.failed]))).toBeLessThan(3000);
        expect(world.said("warning")).toMatch(/worker 3: exited with 1\n[^]*3 日本 0+100$/);
        expect(stateOf(world).copy).toEqual(copy);
        world.logs = [];
        await world.destroy();
        expect(world.said("warning")).toBe("");
    });

    test("comes at once for a refused key, unless the node is new", async () => {
        const world = await openCommand();
        const args = { ...COUNT, ssh: { ...world.workers.ssh, user: "stranger" } };
        await expect(world.up(args)).rejects.toMatchObject({
            kind: "other",
            message: expect.stringContaining('The key of user "stranger" was refused. Put the line'),
        });
        expect(world.workers.connections).toHaveLength(1);

        world.emulator.editNode("tpu", (node) => void (node.createTime = new Date().toISOString()));
        const stop = new AbortController();
        const up = world.up(args, { stop: stop.signal });
        await until(() => world.workers.connections.length > 4);
        stop.abort();
        await expect(up).rejects.toThrow("The wait was stopped.");
    });

    test("comes without the five minutes when the TPU is lost during the run", async () => {
        const world = await openCommand();
        const up = world.up({ run: JOB.run });
        await hasStarted(world);
        world.workers.preempt(world.addresses()[0]);
        world.emulator.preempt("tpu");
        await expect(up).rejects.toMatchObject({
            kind: "unavailable",
            message: expect.stringContaining("TPU was lost"),
        });
    });
});

test("a run that outlasts its time limit goes on, and the next up waits for the same run", async () => {
    const world = await openCommand();
    const args = { run: `${COUNT.run}; ${waitFor("go")}` };
    await expect(world.up(args, { program: { customTimeouts: { create: "3s" } } })).rejects.toThrow(
        "has not ended after 3s",
    );
    world.write("go");
    await world.up(args);
    expect(world.read("starts")).toEqual(["x\n"]);
});

test("a run that timed out is ended by a delete, though its key is a large RSA key", async () => {
    const world = await openCommand();
    const { privateKey, publicKey } = newKey("-t", "rsa", "-b", "4096", "-N", "");
    world.workers.authorize(publicKey);
    const stop = new AbortController();
    const up = world.up({ run: JOB.run, ssh: { ...world.workers.ssh, privateKey } }, { stop: stop.signal });
    await hasStarted(world);
    stop.abort();
    await expect(up).rejects.toThrow("The wait was stopped.");
    await world.remove();
    expect(world.read("starts")).toEqual(["x\nended\n"]);
});

test("a TPU that was accepted with fewer workers than its type has runs the command on those", async () => {
    const world = await openCommand({ type: "v6e-16" });
    const shorten = (createTime) => (node) =>
        void Object.assign(node, { createTime, networkEndpoints: node.networkEndpoints.slice(0, 3) });
    world.emulator.editNode("tpu", shorten(new Date(Date.now() + 60_000).toISOString()));
    await world.up(COUNT);
    expect(world.stored.outputs.state).toBe("waiting");

    world.emulator.editNode("tpu", shorten(new Date(Date.now() - 600_000).toISOString()));
    await world.up(COUNT);
    expect(world.read("starts")).toEqual(["x\n", "x\n", "x\n"]);
});

describe("a detached job", () => {
    test("starts once on a TPU, though the create and then an update are never recorded", async () => {
        const world = await openCommand();
        await world.up(JOB);
        world.stored = undefined;
        await world.up(JOB);
        await hasStarted(world);

        await world.newTpu();
        const before = world.stored;
        await world.up(JOB);
        await hasStarted(world);
        world.stored = before;
        await world.up(JOB);

        expect(await verdictOf(world)).toBe("running");
        expect(world.read("starts")).toEqual(["x\n"]);
        expect(stateOf(world).__run.tpu).toMatchObject(world.tpu);
    });

    test("is ended on a worker that the next run leaves out, and everywhere by a delete", async () => {
        const world = await openCommand({ slices: 2 });
        await world.up(JOB);
        await hasStarted(world);
        await world.up({ ...JOB, workers: [1] });
        await until(() => world.read("starts").join() === "x\nended\n,x\nended\nx\n");
        await world.destroy();
        expect(world.read("starts")[1]).toBe("x\nended\nx\nended\n");
    });

    test.each([
        {
            when: "a worker is out of reach",
            act: (world) => world.workers.refuse("127.1.0.2"),
            warns: "worker 0: could",
        },
        { when: "the TPU is gone", act: (world) => world.emulator.vanish("tpu"), warns: /^$/ },
        { when: "another TPU has its name", act: (world) => world.newTpu(), warns: /^$/ },
        {
            when: "Google refuses",
            act: (world) =>
                world.emulator.inject({
                    method: "GetQueuedResource",
                    error: { code: 7, message: "No." },
                    times: Infinity,
                }),
            warns: "may still be going",
        },
    ])("is deleted with its TPU when $when", async ({ act, warns }) => {
        const world = await openCommand();
        await world.up(JOB);
        await act(world);
        world.workers.connections = [];
        await world.destroy();
        expect(world.said("warning")).toMatch(warns);
        expect(world.workers.connections).toEqual([]);
    });

    test("is not removed from a TPU that stays until its worker has answered", async () => {
        const world = await openCommand();
        await world.up(JOB);
        await hasStarted(world);
        world.workers.refuse("127.1.0.2");
        await expect(world.remove()).rejects.toThrow(/could not be ended[^]*worker 0: could not be reached/);

        await world.workers.listen(["127.1.0.2"]);
        await world.remove();
        expect(world.read("starts")).toEqual(["x\nended\n"]);

        await world.up(JOB);
        await hasStarted(world, "x\nended\nx\n");
    });

    test("goes on when the next run cannot reach one of its workers, and the state stays as it was", async () => {
        const world = await openCommand({ slices: 2 });
        await world.up(JOB);
        await hasStarted(world);
        const stored = world.stored;
        world.workers.refuse("127.1.0.3");

        await expect(
            world.up({ ...JOB, triggers: 1 }, { program: { customTimeouts: { create: "1s" } } }),
        ).rejects.toThrow("No earlier run was ended.");

        expect([world.read("starts"), world.stored]).toEqual([["x\n", "x\n"], stored]);
    });

    test("is taken over when its Command is renamed, and a new Command of the old name leaves it alone", async () => {
        const world = await openCommand();
        const urnOf = (name) => `urn:pulumi:test::app::command::${name}`;
        async function create(name, args) {
            world.stored = undefined;
            await world.up(args, { program: { urn: urnOf(name) } });
            world.resources.push({ urn: urnOf(name), type: "tpu:index:Command", ...world.stored });
            return world.stored;
        }
        const old = await create("job", JOB);
        const renamed = await create("train", JOB);
        world.stored = old;
        await world.remove();
        world.resources.shift();
        await create("job", { run: "true" });

        world.stored = renamed;
        expect([await verdictOf(world), world.read("starts"), renamed.outputs.runId]).toEqual([
            "running",
            ["x\n"],
            old.outputs.runId,
        ]);
        await world.remove();
        expect(world.read("starts")).toEqual(["x\nended\n"]);
    });

    describe("that starts in the up that removes another", () => {
        const USES_CHIPS = "mkdir -p dev; exec 3>dev/accel0";
        const TRAINER = `exec 4>lock; flock -n 4 || { echo busy; exit 1; }; ${USES_CHIPS}; sleep 600`;
        const hasChips = async (world) =>
            (await status.judgeLastRun(world.reader, stateOf(world))).workers.every((it) => it.answer.record.chips);

        /** Runs the scripts of `removed`. One provider then starts `run`, and deletes them all at once when `isReady` holds. */
        async function swap({ removed, run, isReady, args = {}, type = "v6e-8" }) {
            const world = await openCommand({ type });
            const olds = [];
            for (const [index, { verdict = "running", ...old }] of removed.entries()) {
                world.stored = undefined;
                await world.up(
                    { ...old, detach: true },
                    { program: { urn: `urn:pulumi:test::app::command::${index}` } },
                );
                await until(async () => (await verdictOf(world)) === verdict);
                if (old.run.includes(USES_CHIPS)) await until(() => hasChips(world));
                olds.push(world.stored.outputs);
            }
            const [provider, inputs] = [world.provider(), world.inputs({ run, detach: true, ...args })];
            world.stored = { inputs, outputs: (await provider.create(inputs)).outs };
            await until(() => isReady(world));
            await Promise.all(olds.map((old) => provider.delete("id", old)));
            const { workers } = await status.judgeLastRun(world.reader, stateOf(world));
            return { world, attempts: workers.map(({ answer }) => answer.record?.attempt) };
        }
        const is = (verdict) => async (world) => (await verdictOf(world)) === verdict;

        test.each([
            { when: "has failed beside it", removed: [{ run: TRAINER }], run: `${TRAINER}0`, isReady: is("failed") },
            {
                when: "has failed on the one worker that they shared",
                type: "v6e-16",
                removed: [{ run: TRAINER, workers: [2] }],
                run: `${TRAINER}0`,
                isReady: is("failed"),
            },
            {
                when: "has gone on without the chips",
                removed: [{ run: TRAINER }],
                run: `flock -n lock true || { echo x > tried; sleep 600; }; ${TRAINER}`,
                isReady: (world) => world.read("tried").every(Boolean),
            },
            {
                when: "has failed beside the slower of two",
                removed: [{ run: "sleep 600" }, { run: `trap 'sleep 2' TERM; ${TRAINER} & wait` }],
                run: `${TRAINER}0`,
                isReady: is("failed"),
            },
        ])("is started again if it $when", async (plan) => {
            const { world, attempts } = await swap(plan);
            await until(() => hasChips(world));
            expect([await verdictOf(world), world.said("warning")]).toEqual(["running", ""]);
            expect(world.said("info")).toContain('The job is started again, as it began beside the run of "');
            const attempt = { runId: world.stored.outputs.runId, number: attempts[0].number, restarts: 0 };
            expect(attempts).toEqual(world.addresses().map(() => attempt));
        });

        test.each([
            { when: "has the chips", removed: [{ run: "sleep 600" }], run: TRAINER, isReady: hasChips },
            { when: "has succeeded", removed: [{ run: TRAINER }], run: "true", isReady: is("succeeded") },
            {
                when: "began after the other's end",
                removed: [{ run: "true", verdict: "succeeded" }],
                run: "false",
                isReady: is("failed"),
            },
            {
                when: "is on other workers",
                type: "v6e-16",
                removed: [{ run: TRAINER, workers: [0] }],
                run: "false",
                args: { workers: [1, 2] },
                isReady: is("failed"),
            },
        ])("is left alone if it $when", async (plan) => {
            const { attempts } = await swap(plan);
            expect(new Set(attempts.map(({ number }) => number))).toEqual(new Set([1]));
        });

        test("is ended nowhere while a worker is out of reach, and the delete says how to start it again", async () => {
            async function isReady(world) {
                if ((await verdictOf(world)) !== "failed") return false;
                world.workers.refuse(world.addresses()[3]);
                return true;
            }
            const removed = [{ run: TRAINER, workers: [0] }];
            const { world, attempts } = await swap({ type: "v6e-16", removed, run: `${TRAINER}0`, isReady });
            expect(attempts.map((attempt) => attempt?.number)).toEqual([1, 1, 1, undefined]);
            expect(world.said("warning")).toMatch(/could not be started again[^]*`pulumi-tpu restart`/);
        });
    });

    test("runs beside a Command of the same arguments that the program still declares", async () => {
        const world = await openCommand();
        await world.up(JOB);
        world.resources.push({ urn: world.stored.inputs.__program.urn, type: "tpu:index:Command", ...world.stored });
        const provider = world.provider();
        await provider.check(world.stored.inputs, world.stored.inputs);
        await provider.create(world.inputs(JOB, { urn: "urn:pulumi:test::app::command::twin" }));
        await hasStarted(world, "x\nx\n");
    });

    test("starts again after a refresh that finds a reboot, and not after one that finds no answer", async () => {
        const world = await openCommand();
        await world.up(JOB);
        await hasStarted(world);
        world.workers.refuse("127.1.0.2");
        world.workers.reboot("127.1.0.2");
        await world.refresh();
        expect(await world.up(JOB)).toBe("same");

        await world.workers.listen(["127.1.0.2"]);
        await world.refresh();
        await world.up(JOB);
        await hasStarted(world, "x\nx\n");
    });

    test("is followed and ended as the user who started it, by a colleague whom OS Login lets in as another", async () => {
        const world = await openCommand();
        const { workers } = world;
        onPath("gcloud", `printf 'user %s\\nidentityfile %s\\n' ${workers.user} ${workers.keyFile}`);
        await world.up({ ...JOB, ssh: undefined });
        await hasStarted(world);
        world.stored.outputs.__run.user = "colleague";
        const sudo = (body) => workers.write("127.1.0.2", ".bashrc", `sudo() { ${body}; }; export -f sudo`);

        sudo("echo 'sudo: a password is required' >&2; return 1");
        const { workers: standings } = await status.judgeLastRun(world.reader, stateOf(world));
        expect(standings).toMatchObject([
            { state: "unknown", answer: { reason: expect.stringContaining('by the user "colleague"') } },
        ]);

        sudo('echo "$4" > became; "${@:5}"');
        await world.destroy();
        expect([world.read("became"), world.read("starts")]).toEqual([["colleague\n"], ["x\nended\n"]]);
    });
});

test("IAP gets each worker's host name from Google, and a name that is more than a name is refused", async () => {
    const world = await openCommand({ type: "v6e-16" });
    onPath("gcloud", 'echo "Unable to negotiate with $3" >&2');
    world.emulator.setGuestAttribute("tpu", "deviceInfo/hostname", "$(touch hacked)", { worker: 2 });
    const up = world.up({ ...COUNT, workers: [1, 2], ssh: { ...world.workers.ssh, iap: true } });
    await expect(up).rejects.toThrow(/workers 1-2: .*\n.*t1v-n-\w+-w-1\b.*\n.*no usable host name/);
    expect(world.workers.commandLines().join()).not.toContain("hacked");
});

describe("a TPU with no workers", () => {
    test("whose own step has failed, as with --continue-on-error, is named as the cause", async () => {
        const world = await openCommand();
        world.tpu = {};
        expect(await world.faults(COUNT)).toEqual(["tpu: its own step has failed, so the command is not run."]);
    });

    test("that is in the queue makes the command wait for the first up after the grant", async () => {
        const world = await openCommand({ autoGrant: false, files: { a: "sent" } });
        const args = { run: "cat a >> starts", copy: { a: "a" } };
        await world.up(args);
        expect(world.stored.outputs).toMatchObject({ state: "waiting", runId: "" });
        expect(await world.up(args)).toBe("same");

        writeFileSync(join(world.folder, "a"), "edited");
        world.emulator.grant("tpu");
        expect(await world.up(args, { keepRun: "up" })).toBe("update");
        expect(world.read("starts")).toEqual(["sent"]);

        await world.newTpu();
        await world.up(args);
        expect(world.stored.outputs.state).toBe("waiting");
    });

    test("that has ended and is kept runs nothing and fails nothing, but one that was lost fails", async () => {
        const world = await openCommand();
        await world.up(COUNT);
        world.workers.connections = [];
        world.logs = [];
        world.emulator.preempt("tpu");
        world.declared.runDuration = { maxRunDuration: "1h" };
        expect(await world.up(COUNT)).toBe("same");
        expect(await world.up({ run: "edited" })).toBe("same");
        expect(world.said("info")).toBe("The TPU has ended, so the command is not run.");

        world.stored = undefined;
        expect(await world.up(COUNT)).toBe("create");
        world.stored = undefined;
        world.declared.onEnded = "replace";
        await expect(world.up(COUNT)).rejects.toThrow("The TPU was lost.");
        expect(world.workers.connections).toEqual([]);
    });
});

test("under keep it runs on the files that up sent, or says that it cannot", async () => {
    const world = await openCommand({ files: { a: "sent" } });
    const args = { run: "cat a >> starts", copy: { a: "a" } };
    const rerun = async () => (await world.newTpu(), world.up(args, { keepRun: "up" }));
    const clearCache = () => rmSync(join(process.env.XDG_CACHE_HOME, "pulumi-tpu", "archives"), { recursive: true });
    await world.up(args);

    clearCache();
    await rerun();
    expect(world.read("starts")).toEqual(["sent"]);

    rmSync(join(world.folder, "a"));
    expect(await world.up(args, { keepRun: "up" })).toBe("same");
    await rerun();
    expect(world.read("starts")).toEqual(["sent"]);

    writeFileSync(join(world.folder, "a"), "edited");
    clearCache();
    await expect(rerun()).rejects.toThrow("is not in this machine's cache folder, and the files have changed since");
    await world.up(args);
    expect(world.read("starts")).toEqual(["edited"]);
});
