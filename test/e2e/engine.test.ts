// Features of Pulumi that can replace, skip or retry a step behind the provider's back.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { errors } from "../../src/emulator";
import { declare, DESTROY, NODE, open, testFrom, until, UP } from "../support/e2e";

const urn = (name) => `urn:pulumi:test::app::pulumi-nodejs:dynamic/tpu:QueuedResource::${name}`;
const named = (id, opts = "{}", args = {}) => declare(id, { queuedResourceId: id, ...args }, opts);
const ids = (items) => items.map(({ name }) => name.split("/").at(-1)).sort();
const times = (items) => items.map(({ createTime }) => Date.parse(createTime)).sort();

/** A resource that is replaced, deleting first, when its `version` changes. */
const dependency = (version) => `
    const diff = async (_, olds, news) => ({ changes: olds.version !== news.version, replaces: ["version"], deleteBeforeReplace: true });
    const other = new pulumi.dynamic.Resource({ create: async (outs) => ({ id: outs.version, outs }), diff }, "other", { version: "${version}" });`;

const expectAllInState = ({ emulator, project }) =>
    expect(times(emulator.queuedResources())).toEqual(times(project.tpus()));

test("a TPU that is `deletedWith` a resource that is replaced does not leak, nor does its killed create", async () => {
    const world = await open();
    const { project, emulator, states } = world;
    const train = declare("train", {}, "{ deletedWith: other }");
    await project.program(dependency(1) + train).ok(UP);

    await project.program(dependency(2) + train).ok(UP);
    expectAllInState(world);

    emulator.configure({ autoGrant: false });
    const run = project.program(dependency(2) + train + declare("late", {}, "{ deletedWith: other }")).start(UP);
    await until(() => states().includes("WAITING_FOR_RESOURCES"), run);
    await project.kill(run);
    await project.ok(DESTROY);
    expect(states()).toEqual(["ACTIVE"]);
});

test("a create with a large secret script that times out leaves a small state, which keeps the place", async () => {
    const { project, emulator, states } = await open({ emulator: { autoGrant: false } });
    project.program(`new tpu.QueuedResource("train", { zone: "us-east5-b", node: { ...${JSON.stringify(NODE)},
        metadata: { "startup-script": pulumi.secret("echo marker\\n".repeat(20000)) } } }, { customTimeouts: { create: "2s" } });`);

    expect((await project.run(UP)).output).toContain("The request keeps its place");
    expect(JSON.stringify(project.tpus()).length).toBeLessThan(3000);

    emulator.grant(project.tpus()[0].name);
    await project.ok([...UP, "--refresh"]);
    expect([states(), emulator.submissions().length, project.stateText().includes("marker")]).toEqual([
        ["ACTIVE"],
        1,
        false,
    ]);
});

test("an update plan and --continue-on-error leave every request in the state", async () => {
    const world = await open({ env: { PULUMI_EXPERIMENTAL: "true" } });
    const { project, emulator, states } = world;
    await project.program(named("a")).ok(["preview", "--save-plan", "plan.json"]);
    await project.ok([...UP, "--plan", "plan.json"]);
    emulator.inject({ method: "CreateQueuedResource", match: "/b", via: "failedData", error: errors.stockOut() });

    const { code } = await project.program(named("b") + named("c")).run([...UP, "--continue-on-error"]);

    expect([code > 0, ids(emulator.queuedResources()), states().sort()]).toEqual([
        true,
        ["b", "c"],
        ["ACTIVE", "FAILED"],
    ]);
    expectAllInState(world);
});

testFrom("3.181.0", "an inline program of the Automation API gets a TPU, and gives it back", async () => {
    const { project, states, emulator } = await open();
    writeFileSync(
        join(project.dir, "inline.js"),
        `const { LocalWorkspace } = require("@pulumi/pulumi/automation");
        const tpu = require("pulumi-tpu");
        const program = async () => { ${named("a")} };
        LocalWorkspace.createStack({ stackName: "inline", projectName: "app", program }, { workDir: __dirname })
            .then(async (stack) => (await stack.up(), stack.destroy()));`,
    );

    await project.ok(["inline.js"], { command: "node" });

    expect([emulator.transitions().some(({ state }) => state === "ACTIVE"), states()]).toEqual([true, []]);
});

testFrom(
    "3.216.0",
    "taint, replacementTrigger and replaceWith delete first, and --exclude and --run-program leak nothing",
    async () => {
        const world = await open({ emulator: { quota: { requestsPerZone: 4 } } });
        const { project, emulator, states } = world;
        const program = (round) =>
            project.program(
                dependency(round) +
                    named("tainted") +
                    named("triggered", `{ replacementTrigger: ${round} }`) +
                    named("with", "{ replaceWith: [other] }") +
                    named("excluded", "{}", { spot: round === 1 }),
            );
        await program(1).ok(UP);
        await project.ok(["state", "taint", "--yes", urn("tainted")]);

        await program(2).ok([...UP, "--exclude", urn("excluded")]);
        expect(ids(emulator.submissions())).toEqual([
            "excluded",
            "tainted",
            "tainted",
            "triggered",
            "triggered",
            "with",
            "with",
        ]);
        expectAllInState(world);

        await project.ok(["refresh", "--yes", "--skip-preview", "--run-program"]);
        await project.run([...DESTROY, "--run-program", "--exclude", urn("excluded")]);
        expect(ids(emulator.queuedResources())).toEqual(["excluded"]);
        await project.ok(DESTROY);
        expect(states()).toEqual([]);
    },
);

testFrom("3.219.0", "an onError hook that always retries leaves a state that destroy can use", async () => {
    const timings = { creatingMs: 0, queuedMs: 0, deletingMs: 0 };
    const { project, emulator, states } = await open({ emulator: { timings }, env: { PULUMI_TPU_POLL_SCALE: "0.01" } });
    emulator.inject({ method: "CreateQueuedResource", via: "failedData", error: errors.stockOut(), times: Infinity });
    project.program(named("a", '{ hooks: { onError: [new pulumi.ErrorHook("again", () => true)] } }'));

    await project.run(UP);

    expect([emulator.submissions().length > 90, project.tpus().map(({ state }) => state)]).toEqual([true, ["FAILED"]]);
    await project.ok(DESTROY);
    expect(states()).toEqual([]);
});

testFrom("3.229.0", "one Ctrl-C ends a wait in the queue, and the request is in the state", async () => {
    const { project, states } = await open({ emulator: { autoGrant: false } });
    const run = project
        .program(declare("train", { onTimeout: "cancel" }, '{ customTimeouts: { create: "40s" } }'))
        .start(UP);
    await until(() => run.output.includes("WAITING_FOR_RESOURCES"), run);

    process.kill(-run.pid, "SIGINT");
    await run.done;

    expect([states(), project.tpus().map(({ state }) => state)]).toEqual(Array(2).fill(["WAITING_FOR_RESOURCES"]));
});
