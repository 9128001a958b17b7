import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { credentials, Server, ServerCredentials } from "@grpc/grpc-js";
import { ResourceProviderClient } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { GetSchemaRequest } from "@pulumi/pulumi/proto/provider_pb";
import { root } from "../../scripts/lib/conda";
import { startCli } from "../cli/support";
import { DESTROY, NODE, until, UP } from "../support/e2e";
import { idsOf, openPython } from "./support";

test("bad input is refused at preview, all at once, under names that a Python user finds", async () => {
    const { emulator, program } = await openPython();

    const { code, output } = await program(`
        tpu.QueuedResource("train", zones=["us-east5", {"zone": "us-east1-d", "reservation_nam": "r"}],
            run_duration={"max_run_duration": "soon"},
            node={"acelerator_type": "v6e-8", "labels": {"nodeId": "1"}, "metadata": {"runDuration": ["marker-value"]}})
    `).run(["up", "--yes"]);

    for (const fault of [
        '"us-east5" is a region',
        "zones[1].reservation_nam: is not an argument. Did you mean `reservation_name`?",
        "node.acelerator_type: is not an argument. Did you mean `accelerator_type`?",
        "run_duration.max_run_duration: is not a duration",
        "node.labels.nodeId: is not a label key",
        "node.metadata.runDuration: must be a string. For anything larger, use json.dumps().",
    ]) {
        expect(output).toContain(fault);
    }
    expect([code === 0, output.includes("marker-value"), emulator.calls()]).toEqual([false, false, []]);
});

test("a timeout and the first Ctrl-C keep the place, one failure stops no other TPU, and a fallback wins a race", async () => {
    const { project, emulator, states, program } = await openPython({ emulator: { autoGrant: false } });
    const withLimit = (limit) =>
        program(`
        late = tpu.QueuedResource("late", zone="us-east5-b", queued_resource_id="late",
            node={**NODE, "metadata": {"token": pulumi.Output.secret("hunter2")}},
            opts=pulumi.ResourceOptions(custom_timeouts=pulumi.CustomTimeouts(create="${limit}")))
        skipped = tpu.QueuedResource("skipped", zone="us-east5-b", queued_resource_id="skipped", wait_for="accepted",
            node={**NODE, "description": late.name})
        race = tpu.QueuedResource("race", queued_resource_id="race", node=NODE, fallbacks=[{"node": {"accelerator_type": "v6e-4"}}],
            zones=["us-east5-b", {"zone": "us-east1-d", "node": {"network_config": {"enable_external_ips": True}}}])
        pulumi.export("granted", race.accelerator_type)
        for name, each in dict(late=late, skipped=skipped, race=race).items():
            pulumi.export(name, each.workers.apply(lambda workers: [worker.external_ip for worker in workers]))`);

    const first = withLimit("1s").start([...UP, "--continue-on-error"]);
    await until(() => first.output.includes("late **creating failed**") && emulator.submissions().length === 5, first);
    const isSmall = ({ name, body }) =>
        name.includes("us-east1-d") && body.tpu.nodeSpec[0].node.acceleratorType === "v6e-4";
    emulator.grant(emulator.submissions().find(isSmall).name);
    const { output } = await first.done;
    expect(output).toContain('"late" in us-east5-b is still WAITING_FOR_RESOURCES after 1s.');
    expect(output).not.toContain("TypeError");
    expect([idsOf(emulator.queuedResources()), project.stateText().includes("hunter2")]).toEqual([
        ["late", expect.stringMatching(/^race/)],
        false,
    ]);

    const second = withLimit("1h").start(UP);
    await until(() => /QueuedResource late updating.*WAITING_FOR_RESOURCES \(waited/.test(second.output), second);
    process.kill(-second.pid, "SIGINT");
    expect((await second.done).output).toContain("The request keeps its place in the queue");
    expect([states().sort(), project.stateText().includes("pending_operations")]).toEqual([
        ["ACTIVE", "WAITING_FOR_RESOURCES"],
        false,
    ]);

    emulator.grant("late");
    await project.ok(UP);
    expect(idsOf(emulator.submissions().slice(5))).toEqual(["skipped"]);
    expect(project.outputs()).toMatchObject({ race: [expect.stringMatching(/^\d+\./)], skipped: [], granted: "v6e-4" });
});

test("`import --language python` adopts a request, in the project and zone of the gcp: configuration", async () => {
    const { project, emulator } = await openPython({ env: { GOOGLE_PROJECT: "" } });
    const parent = "projects/configured/locations/us-east5-b";
    const node = { ...NODE, networkConfig: { enableExternalIps: true }, labels: { run_id: "7" } };
    const body = { spot: {}, tpu: { nodeSpec: [{ parent, nodeId: "theirs", node }] } };
    await emulator.request({
        method: "POST",
        path: `/v2/${parent}/queuedResources`,
        query: { queuedResourceId: "job" },
        body,
    });
    emulator.grant("job");

    const { stdout } = await startCli(project, "import", `${parent}/queuedResources/job`, "--language", "python").done;
    expect(stdout).toContain('    project="configured",\n    zone="us-east5-b",\n');
    writeFileSync(join(project.dir, "__main__.py"), stdout.replace(/ +(project|zone)=.*\n/g, ""));
    await project.ok([...UP, "--config", "gcp:project=configured", "--config", "gcp:zone=us-east5-b"]);

    expect(emulator.submissions()).toHaveLength(1);
    expect(emulator.nodes()[0].labels).toMatchObject({ run_id: "7", "pulumi-claim": expect.any(String) });
    const imported = await project.run(["import", "--yes", "tpu:index:QueuedResource", "other", "job"]);
    expect(imported.output).toContain("Declare it with `queued_resource_id` and `adopt=True`");
    await project.ok(DESTROY);
    expect(emulator.queuedResources()).toEqual([]);
});

test("a missing or old Node is named", () => {
    const plugin = join(root, "plugin");
    const old = `Object.defineProperty(process, "versions", { value: { node: "18.0.0" } }); require(${JSON.stringify(plugin)})`;

    expect([
        spawnSync(join(plugin, "pulumi-resource-tpu"), { env: { PATH: plugin }, encoding: "utf8" }),
        spawnSync(process.execPath, ["-e", old], { encoding: "utf8" }),
    ]).toMatchObject([
        { status: 1, stderr: expect.stringContaining("needs Node.js 20 or later, and there is no `node` on PATH") },
        { status: 1, stderr: expect.stringContaining("needs Node.js 20 or later, and found") },
    ]);
});

test("`pulumi package add` is refused by an engine that cannot be asked for its version", async () => {
    const engine = new Server();
    const port = await promisify(engine.bindAsync.bind(engine))("127.0.0.1:0", ServerCredentials.createInsecure());
    const runner = require.resolve("@pulumi/pulumi/cmd/run-plugin");
    const plugin = spawn(process.execPath, [runner, join(root, "plugin"), `127.0.0.1:${port}`], { cwd: tmpdir() });
    const [printed] = await once(plugin.stdout, "data");
    const client = new ResourceProviderClient(`127.0.0.1:${parseInt(printed)}`, credentials.createInsecure());

    const answer = await promisify(client.getSchema.bind(client))(new GetSchemaRequest()).catch(String);
    client.close();
    plugin.kill();
    engine.forceShutdown();

    expect(answer).toContain("This Pulumi is too old for the pulumi-tpu plugin, which needs 3.220.0 or later.");
});

test("the Python example passes a preview, and trains what the TypeScript one trains", async () => {
    const { project } = await openPython();
    const example = join(root, "examples", "python-training");
    for (const name of ["__main__.py", "src"])
        cpSync(join(example, name), join(project.dir, name), { recursive: true });
    const script = (folder) => readFileSync(join(root, "examples", folder, "src", "train.py"), "utf8");

    const { output } = await project.ok(["preview", "--config", "checkpoint=gs://bucket/run.json"]);

    expect(output).toMatch(/tpu:index:QueuedResource slice create[^]*tpu:index:Command train create/);
    expect(script("python-training")).toBe(script("training-job"));
});
