import { chmodSync, copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { load } from "js-yaml";
import { root } from "../../scripts/lib/conda";
import { folderWith, serve } from "../ssh/support";
import { NODE, until } from "../support/e2e";
import { openExample } from "./example";

jest.setTimeout(600_000);

/** The calls that `roles/tpu.viewer` allows, of those that the library has. */
const VIEWER_CALLS = [
    ...["GetQueuedResource", "ListQueuedResources", "GetNode", "ListNodes", "GetOperation"],
    ...["ListAcceleratorTypes", "ListRuntimeVersions"],
];

async function openRepo(stack, emulatorOptions = {}) {
    const opened = await openExample("infra-repo", emulatorOptions);
    const { project, emulator } = opened;
    const file = (name) => join(project.dir, name);
    // The test's stack has its salt in its file, and takes the rest from one of the example's.
    const salt = readFileSync(file("Pulumi.test.yaml"), "utf8");
    copyFileSync(file(`Pulumi.${stack}.yaml`), file("Pulumi.test.yaml"));
    writeFileSync(file("Pulumi.test.yaml"), salt, { flag: "a" });

    const logging = '#!/bin/sh\necho "$0" >> "${0%/*}/used"\nPATH=${PATH#*:} exec ssh "$@"\n';
    const tools = folderWith({ ssh: logging, gcloud: '#!/bin/sh\necho "$0" >> "${0%/*}/used"\nexit 1\n' });
    for (const tool of ["ssh", "gcloud"]) chmodSync(join(tools, tool), 0o755);
    project.env.PATH = tools + delimiter + project.env.PATH;
    const hasUsedTools = () => existsSync(join(tools, "used"));

    /** Runs a workflow's last step as it is written, and holds it to the read-only role. */
    async function workflow(name) {
        const [{ steps }] = Object.values(load(readFileSync(file(`workflows/${name}.yml`), "utf8")).jobs);
        const env = { STACK: "test", GITHUB_STEP_SUMMARY: join(project.home, "summary") };
        const earlierCalls = emulator.calls().length;
        rmSync(join(tools, "used"), { force: true });

        const result = await project.run(["-eo", "pipefail", "-c", steps.at(-1).run], { command: "bash", env });

        const methods = emulator
            .calls()
            .slice(earlierCalls)
            .map(({ method }) => method);
        expect(methods.length).toBeGreaterThan(0);
        expect([methods.filter((method) => !VIEWER_CALLS.includes(method)), hasUsedTools()]).toEqual([[], false]);
        return result;
    }
    async function preview() {
        const { code, output } = await workflow("preview");
        if (code !== 0) throw new Error(output);
        return output;
    }
    function edit(name, from, to) {
        const text = readFileSync(file(name), "utf8");
        expect(text).toMatch(from);
        writeFileSync(file(name), text.replace(from, to));
        return () => writeFileSync(file(name), text);
    }
    return { ...opened, workflow, preview, edit, hasUsedTools };
}

test("the previews of a create, a resize, a job's rerun and a rename, and the check for drift", async () => {
    const workers = await serve(["127.1.0.2"]);
    const repo = await openRepo("dev", { loopbackWorkers: true, hostKey: workers.hostKey });
    const { project, emulator, preview, edit } = repo;
    await project.ok([
        "config",
        "set-all",
        "--plaintext",
        `sshUser=${workers.user}`,
        "--secret",
        `sshKey=${workers.privateKey}`,
    ]);

    const create = await preview();
    expect(create).toContain("Requests 1 × v6e-8 (8 chips), spot, in us-east5-b.");
    expect(create).toContain("On the TPU's workers: copies files and starts a job.");
    await repo.up();
    expect([project.outputs().chips, repo.hasUsedTools()]).toEqual([8, true]);
    const labels = { environment: "dev", team: "research", role: "trainer", "pulumi-project": "infra-repo" };
    expect(emulator.nodes()).toMatchObject([{ name: expect.stringContaining("my-dev-project"), labels }]);

    const undoResize = edit("Pulumi.test.yaml", "v6e-8", "v6e-32");
    const resize = await preview();
    const guide = readFileSync(join(root, "docs/guides/infra-repo.md"), "utf8");
    for (const line of [
        "Deletes a running TPU of 8 chips, and queues for 32 chips, as node.acceleratorType changed.",
        "Ends the running job, and starts it again if the TPU is replaced",
    ])
        expect([resize, guide]).toEqual([expect.stringContaining(line), expect.stringContaining(line)]);
    undoResize();

    const undoRerun = [edit("Pulumi.test.yaml", "0.001", "0.002"), edit("src/train.py", "range(60)", "range(90)")];
    const rerun = await preview();
    expect(rerun).toContain("Ends the running job, and starts it again: env.LEARNING_RATE and src/train.py changed.");
    expect(rerun).not.toMatch(/0\.00[12]/);
    for (const undo of undoRerun) undo();

    const undoRename = edit("index.ts", /"trainer",/, '"pretrain",');
    const withoutAlias = await preview();
    expect(withoutAlias).toContain("Requests 1 × v6e-8 (8 chips)");
    expect(withoutAlias).toMatch(/QueuedResource +trainer-tpu +delete/);
    edit("index.ts", "{ protect:", '{ aliases: [{ name: "trainer" }], protect:');
    expect(await preview()).not.toMatch(/Requests|Deletes|Ends the|to (create|replace|delete)/);
    undoRename();

    expect(await repo.workflow("drift")).toMatchObject({ code: 0 });
    const [{ name }] = emulator.nodes();
    emulator.editNode(name, (node) => (node.labels.team = "other"));
    await emulator.request({
        method: "PATCH",
        path: `/v2/${name}`,
        query: { updateMask: "networkConfig.enableExternalIps" },
        body: { networkConfig: { enableExternalIps: true } },
    });
    await until(() => emulator.nodes()[0].networkEndpoints[0].accessConfig?.externalIp);
    const drift = await repo.workflow("drift");
    expect(drift.code).not.toBe(0);
    expect(drift.output).toContain("Updates node.labels in place. The TPU loses its external addresses.");
    await project.ok(["up", "--refresh", "--yes", "--skip-preview"]);
    expect(emulator.nodes()).toMatchObject([{ labels }]);
    expect(emulator.nodes()[0].networkConfig.enableExternalIps).toBeFalsy();
    expect(emulator.submissions()).toHaveLength(1);
});

test("the previews of prod's create, and of an adoption", async () => {
    const { emulator, preview, edit } = await openRepo("prod");
    expect(await preview()).toContain("Requests 2 × v6e-64 (128 chips), reserved, in us-east5-b.");

    const parent = "projects/my-prod-project/locations/us-east5-b";
    const node = { ...NODE, networkConfig: { enableExternalIps: true }, metadata: { "startup-script": "hunter2" } };
    await emulator.request({
        method: "POST",
        path: `/v2/${parent}/queuedResources`,
        query: { queuedResourceId: "a" },
        body: { tpu: { nodeSpec: [{ parent, nodeId: "a", node }] } },
    });
    await until(() => emulator.nodes()[0]?.state === "READY");
    edit("Pulumi.test.yaml", /v6e-64[^]*training/, "v6e-8\n    adopt: a");

    const adoption = await preview();
    expect(adoption).toContain(
        'Adopts the running TPU "a". It gets the declared labels. It loses its external addresses. A replacement would lack its startup-script.',
    );
    expect(adoption).not.toMatch(/Requests|hunter2/);
});

test("the example's unit tests pass", async () => {
    const { project } = await openExample("infra-repo");

    expect((await project.ok(["test"], { command: "npm" })).output).toMatch(/pass 4\n/);
});
