import { rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as status from "../../src/provider/command/status";
import { openCommand, UNKNOWN } from "./support";
import { onPath, until, waitFor } from "../ssh/support";

const COUNT = { run: "echo x >> starts" };
const JOB = { run: "trap 'echo ended >> starts; exit' TERM; echo x >> starts; sleep 600 & wait", detach: true };
const hasStarted = (world, want = "x\n") => until(() => world.read("starts").every((text) => text === want));
const stateOf = ({ stored }) => status.openCommand(stored.outputs, stored.inputs);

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
    const run = 'echo "$(cat code/a.txt) $N $PULUMI_TPU_WORKER $PULUMI_TPU_SLICE $PULUMI_TPU_WORKERS" > out; ';

    const up = world.up({ copy: { "./src": "code" }, run: run + waitFor("go"), env: { N: 1 }, workers: [2, 0] });
    await until(() => world.said("status").includes("Ended on 0 of 2 workers"));
    world.write("go");
    await up;

    expect(world.said("status")).toMatch(/Ended on 2 of 2 workers \(waited \w+\)$/);
    const all = "127.1.0.2,127.1.0.3,127.1.0.4";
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
        ...{ nothing: "same", respelled: "same", ignoredFile: "same", option: "update" },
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

        await expect(world.up(args)).rejects.toThrow(
            "The command failed on 3 of 4 workers.\n" +
                "workers 1-2: exited with 255\n    bad [secret]\nworker 3: exited with 2\n    bad [secret]\n" +
                "The next `pulumi up` runs the command again.",
        );
        expect(JSON.stringify([world.stored.outputs, world.logs])).not.toContain("hunter22");

        await world.refresh();
        world.write("go");
        await world.up(args);
        expect(world.read("starts")).toEqual(Array(4).fill("x\nx\n"));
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
        await expect(world.up(args)).rejects.toThrow('The key of user "stranger" was refused. Put the line');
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

        expect(await status.statusOfLastRun(world.reader, stateOf(world))).toMatchObject([{ state: "running" }]);
        expect(world.read("starts")).toEqual(["x\n"]);
        expect(status.lastTpuOf(stateOf(world))).toMatchObject(world.tpu);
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
            act: (world) => world.emulator.inject({ method: "GetQueuedResource", error: { code: 7, message: "No." } }),
            warns: "may still be going",
        },
    ])("is deleted when $when", async ({ act, warns }) => {
        const world = await openCommand();
        await world.up(JOB);
        await act(world);
        await world.destroy();
        expect(world.said("warning")).toMatch(warns);
        expect(world.workers.connections).toHaveLength(1);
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

    test("is not taken for lost by a colleague whom OS Login lets in as another user", async () => {
        const world = await openCommand();
        onPath("gcloud", `printf 'user %s\\nidentityfile %s\\n' ${world.workers.user} ${world.workers.keyFile}`);
        await world.up({ ...JOB, ssh: undefined });
        Object.assign(world.stored.outputs.__run, { user: "colleague", id: "theirs" });

        const [result] = await status.statusOfLastRun(world.reader, stateOf(world));

        expect(result).toMatchObject({ state: "unreachable", reason: expect.stringContaining('"colleague"') });
    });
});

test("IAP gets each worker's host name from Google, and a name that is more than a name is refused", async () => {
    const world = await openCommand({ type: "v6e-16" });
    onPath("gcloud", 'echo "Unable to negotiate with $3" >&2');
    world.emulator.setGuestAttribute("tpu", "deviceInfo/hostname", "$(touch hacked)", { worker: 2 });
    const up = world.up({ ...COUNT, workers: [1, 2], ssh: { ...world.workers.ssh, iap: true } });
    await expect(up).rejects.toThrow(/worker 1: .*\n.*t1v-n-\w+-w-1\b[^]*worker 2: .*\n.*no usable host name/);
    expect(world.workers.commandLines().join()).not.toContain("hacked");
});

describe("a TPU with no workers", () => {
    test("that is in the queue makes the command wait for the first up after the grant", async () => {
        const world = await openCommand({ autoGrant: false, files: { a: "sent" } });
        const args = { run: "cat a >> starts", copy: { a: "a" } };
        await world.up(args);
        expect(world.stored.outputs).toMatchObject({ state: "waiting", runId: "" });
        expect(await world.up(args)).toBe("same");

        writeFileSync(join(world.folder, "a"), "edited");
        world.emulator.grant("tpu");
        expect(await world.up(args, { underKeep: true })).toBe("update");
        expect(world.read("starts")).toEqual(["sent"]);

        await world.newTpu();
        await world.up(args);
        expect(world.stored.outputs.state).toBe("waiting");
    });

    test("that has ended and is kept runs nothing and fails nothing, but one that was lost fails", async () => {
        const world = await openCommand();
        await world.up(COUNT);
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
        expect(world.workers.connections).toHaveLength(1);
    });
});

test("under keep it runs on the files that up sent, or says that it cannot", async () => {
    const world = await openCommand({ files: { a: "sent" } });
    const args = { run: "cat a >> starts", copy: { a: "a" } };
    const rerun = async () => (await world.newTpu(), world.up(args, { underKeep: true }));
    const clearCache = () => rmSync(join(process.env.XDG_CACHE_HOME, "pulumi-tpu", "archives"), { recursive: true });
    const isLost = () => status.isArchiveLost(stateOf(world), world.folder);
    await world.up(args);

    clearCache();
    expect(await isLost()).toBe(false);
    await rerun();
    expect(world.read("starts")).toEqual(["sent"]);

    rmSync(join(world.folder, "a"));
    expect(await isLost()).toBe(false);
    expect(await world.up(args, { underKeep: true })).toBe("same");
    await rerun();
    expect(world.read("starts")).toEqual(["sent"]);

    writeFileSync(join(world.folder, "a"), "edited");
    clearCache();
    expect(await isLost()).toBe(true);
    await expect(rerun()).rejects.toThrow("is not in this machine's cache folder, and the files have changed since");
    await world.up(args);
    expect(world.read("starts")).toEqual(["edited"]);
});
