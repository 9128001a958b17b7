// What earlier releases wrote, and what was written for them, on the real engine.
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { errors } from "../../src/emulator";
import { DESTROY, NO_CHANGE, open, until, UP } from "../support/e2e";

const FIXTURES = join(__dirname, "..", "fixtures");

/** The emulator's node ids hold its time. Those that an earlier emulator gave a fixture only count up from 2^62. */
const withNodeIdsAt = (nowMs, text) =>
    text.replace(/461168601842738790\d/g, (id) => String(BigInt(id) + BigInt(nowMs) * 1000n));

/** A project with a fixture's state and program, and an emulator that holds the fixture's requests, all queued. */
async function reopen(file) {
    const { nowMs, program, submissions, labels, state } = JSON.parse(readFileSync(join(FIXTURES, file), "utf8"));
    const timings = { creatingMs: 0, suspendingMs: 0, deletingMs: 0, queuedMs: 0, provisioningMs: 0 };
    const opened = await open({ emulator: { now: () => nowMs, autoGrant: false, timings } });
    const { project, emulator } = opened;
    for (const { name, body } of submissions) {
        const [parent, queuedResourceId] = name.split("/queuedResources/");
        const path = `/v2alpha1/${parent}/queuedResources`;
        await emulator.request({ method: "POST", path, query: { queuedResourceId }, body });
    }
    // `pulumi stack import` would drop the pending creates.
    const stored = JSON.parse(project.stateText());
    stored.checkpoint.latest = JSON.parse(withNodeIdsAt(nowMs, JSON.stringify(state.deployment)));
    writeFileSync(join(project.home, "state", ".pulumi", "stacks", "app", "test.json"), JSON.stringify(stored));
    project.program(program);
    const named = (pattern) => submissions.find(({ name }) => pattern.test(name)).name;
    return { ...opened, named, labels };
}

test("state-1.json opens: the ACTIVE request is untouched, the queued one resumed, and only the failed one replaced", async () => {
    const { project, emulator, states, named } = await reopen("state-1.json");
    emulator.grant(named(/active-/));
    emulator.fail("failed", errors.stockOut());

    const run = project.start(UP);
    await until(() => /queued updating/.test(run.output), run);
    emulator.configure({ autoGrant: true });
    const { code, output } = await run.done;

    expect([code, states()]).toEqual([0, ["ACTIVE", "ACTIVE", "ACTIVE"]]);
    expect(output).toMatch(/~ 1 updated\s+\+-1 replaced\s+2 changes\. 5 unchanged/);
    expect(emulator.submissions().slice(3)).toMatchObject([{ name: expect.stringMatching(/failed$/) }]);
    // A new state format needs fixtures of its own, from `test/checks/save-state.js`.
    expect(
        project
            .tpus()
            .map(({ __version }) => __version)
            .sort(),
    ).toEqual([1, 3, 3]);

    await project.ok(DESTROY);
    expect(states()).toEqual([]);
});

describe.each(["state-1-interrupted.json", "state-3-interrupted.json"])(
    "%s, with a running TPU, and requests and races that timed out or were killed in the queue,",
    (file) => {
        test("carries on with no replace, no submission and no patch", async () => {
            const { project, emulator, states, named } = await reopen(file);
            emulator.grant(named(/running-/));
            const winners = {
                late: named(/late-[0-9a-f]+$/),
                "late-race": named(/europe.*late-race-/),
                killed: named(/killed$/),
                "killed-race": named(/us-east5-b.*killed-race-/),
            };

            const run = project.start([...UP, "--parallel", "16"]);
            const grants = Object.entries(winners).map(async ([name, request]) => {
                await until(() => new RegExp(` ${name} .*WAITING_FOR_RESOURCES`).test(run.output), run);
                emulator.grant(request);
            });
            await Promise.all(grants);
            const { code, output } = await run.done;

            expect({ code, output }).toEqual({ code: 0, output: expect.not.stringMatching(/replac|running updat/) });
            expect(states()).toEqual(Array(5).fill("ACTIVE"));
            expect(project.tpus().map(({ name }) => name)).toEqual(expect.arrayContaining(Object.values(winners)));
            const writes = emulator.calls().filter(({ method }) => /^(Create|Update|Delete)/.test(method));
            expect(
                writes
                    .slice(7)
                    .map(({ method, name }) => `${method} ${name}`)
                    .sort(),
            ).toEqual([
                `DeleteQueuedResource ${named(/europe.*killed-race-/)}`,
                `DeleteQueuedResource ${named(/us-east5-b.*late-race-/)}`,
            ]);
            await project.ok([...NO_CHANGE, "--refresh"]);
        });

        test("is destroyed with nothing left", async () => {
            const { project, emulator, states, named } = await reopen(file);
            emulator.grant(named(/running-/));

            await project.ok(DESTROY);

            expect(states()).toEqual([]);
        });
    },
);

test.each(["state-2-packed.json", "state-3-packed.json"])(
    "%s, a wide race that timed out, carries on with no submission, and ends with its winner",
    async (file) => {
        const { project, emulator, named } = await reopen(file);
        const winner = named(/europe-west4-b.*-f1$/);

        const run = project.start(UP);
        await until(() => / wide .*WAITING_FOR_RESOURCES/.test(run.output), run);
        emulator.grant(winner);
        const { code, output } = await run.done;

        expect({ code, output }).toEqual({ code: 0, output: expect.not.stringMatching(/replac/) });
        expect([emulator.queuedResources().map(({ name }) => name), emulator.submissions().length]).toEqual([
            [winner],
            20,
        ]);
        expect(project.tpus()).toMatchObject([
            { name: winner, node: { metadata: { "startup-script": "echo ready" } } },
        ]);
    },
);

test.each(["state-1-handed-over.json", "state-3-handed-over.json"])(
    "%s opens: adopted and moved requests, running or queued, are neither replaced nor lost",
    async (file) => {
        const { project, emulator, states, named, labels } = await reopen(file);
        for (const pattern of [/\/adopted$/, /moved-[0-9a-f]+$/]) emulator.grant(named(pattern));
        for (const [name, held] of Object.entries(labels)) emulator.editNode(name, (node) => (node.labels = held));

        await project.ok([...NO_CHANGE, "--refresh"]);
        await project.ok(DESTROY);

        expect([states(), emulator.submissions().length]).toEqual([[], 4]);
    },
);

test("a TypeScript program that uses all of release 0.1 compiles and runs", async () => {
    const { project, states } = await open();
    const tsc = [require.resolve("typescript/bin/tsc"), "--project", join(FIXTURES, "program-0.1")];
    const compiled = await promisify(execFile)(process.execPath, [...tsc, "--outDir", project.dir]).catch((e) => e);
    expect(compiled.stdout).toBe("");

    await project.ok([...UP, "--parallel", "16"]);

    expect(states().sort()).toEqual(["ACTIVE", "ACTIVE", "ACTIVE", "ACTIVE", "WAITING_FOR_RESOURCES"]);
    const { status, echoes, found, foundByOutput } = project.outputs();
    const location = "projects/demo-project/locations/us-east5-b";
    const address = expect.stringMatching(/^\d+(\.\d+){3}$/);
    const workers = Array(4).fill({ nodeId: "full-node", internalIp: address, externalIp: address });
    const node = { name: `${location}/nodes/full-node`, nodeId: "full-node", state: "READY", health: "HEALTHY" };
    expect(status).toEqual({
        name: `${location}/queuedResources/full`,
        queuedResourceId: "full",
        project: "demo-project",
        zone: "us-east5-b",
        state: "ACTIVE",
        error: "none",
        createTime: expect.stringMatching(/^20.*Z$/),
        nodes: [{ ...node, id: expect.stringMatching(/^\d+$/), workers }],
        workers,
    });
    expect([found, foundByOutput]).toEqual([status, status]);
    expect(echoes).toEqual({
        zones: 2,
        tpu: location,
        node: "v6e-8",
        nodeId: "full-node",
        multiNodeParams: "none",
        multisliceParams: 2,
        spot: true,
        bestEffort: {},
        guaranteed: { minDuration: { seconds: "3600", nanos: 0 }, reserved: true },
        reservationName: `${location}/reservations/ours`,
        provisioningModel: "FLEX_START",
        runDuration: { maxRunDuration: "4h" },
        queueingPolicy: { validUntilDuration: "1d" },
        waitFor: "active",
        onTimeout: "keep",
        onEnded: "replace",
        adopt: true,
        impersonateServiceAccount: "deployer@demo-project.iam.gserviceaccount.com",
        skipPreflight: true,
    });

    const { stdout } = await project.ok(["tools.js"], { command: process.execPath });
    expect(JSON.parse(stdout)).toEqual({
        host: "127.0.0.1",
        steered: {
            statuses: [503, 200],
            operation: "string",
            workers: 1,
            state: "FAILED",
            calls: ["CreateQueuedResource", "CreateQueuedResource"],
            submissions: [`${location}/queuedResources/q`],
            last: "GONE",
        },
        errors: expect.arrayContaining([
            ...["quota", "regionQuota", "addressQuota", "stockOut", "insufficientCapacity", "rateLimit"],
            ...["reservation", "internal", "unavailable", "unauthenticated", "permission", "zoneBarred"],
            ...["queueBarred", "badRequest", "badType", "noFlexStart", "alreadyExists", "notFound"],
            ...["deleteRefused", "updateRefused"],
        ]),
        queuedResourceType: "pulumi-nodejs:dynamic/tpu:QueuedResource",
        mockedWorkers: 4,
    });
});
