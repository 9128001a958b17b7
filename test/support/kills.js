// The kill matrix: `kill -9` of a real `pulumi` at a chosen moment, then one more command, then ask the emulator.
const assert = require("node:assert/strict");
const { startEmulator } = require("pulumi-tpu/emulator");
const { DESTROY, Project, until, UP } = require("./project");

const RACE = { zone: undefined, zones: ["us-east5-b", "us-east1-d", "europe-west4-a"] };

const FALLBACKS = { fallbacks: [{ node: { acceleratorType: "v6e-4" } }, { spot: false }] };

const source = (name, { node, ...args }) => {
    const all = {
        zone: "us-east5-b",
        spot: true,
        ...args,
        node: { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e", ...node },
    };
    return `new tpu.QueuedResource("${name}", ${JSON.stringify(all)});`;
};

const queued = (emulator) => emulator.queuedResources().filter(({ state }) => state.state === "WAITING_FOR_RESOURCES");
const inState = (emulator, wanted) => emulator.queuedResources().some(({ state }) => state.state === wanted);
const called = (emulator, method) => emulator.calls().some((call) => call.method === method);

/** For a race of three candidates. */
const raceMoments = (name, args) => ({
    [`${name}-queued`]: {
        args,
        reach: ({ emulator, run }) => until(() => queued(emulator).length === 3, run),
        submissions: 3,
    },
    [`${name}-cancelling`]: {
        args,
        async reach({ emulator, run }) {
            const [loser, winner] = await until(() => queued(emulator).length === 3 && queued(emulator), run);
            emulator.provision(loser.name);
            emulator.grant(winner.name);
            await until(() => emulator.queuedResources().length === 2, run);
        },
        running: true,
        submissions: 3,
    },
});

/**
 * `before`: a TPU is brought up first. `args`: the program of the run that is killed. `reach` waits for the moment.
 * `running`: the kill leaves a TPU outside the state. `submissions`: how many there have been after a plain `up`.
 */
const MOMENTS = {
    submitting: {
        hang: { method: "CreateQueuedResource", applied: true },
        reach: ({ emulator, run }) => until(() => queued(emulator).length === 1, run),
        submissions: 1,
    },
    queued: {
        reach: ({ run }) => until(() => run.output.includes("WAITING_FOR_RESOURCES"), run),
        submissions: 1,
    },
    provisioning: {
        async reach({ emulator, run }) {
            emulator.provision((await until(() => queued(emulator)[0], run)).name);
            await until(() => run.output.includes("PROVISIONING"), run);
        },
        running: true,
        submissions: 1,
    },
    "active-unrecorded": {
        hang: { method: ["GetNode", "ListNodes"] },
        async reach({ emulator, run }) {
            emulator.grant((await until(() => queued(emulator)[0], run)).name);
            await until(() => called(emulator, "GetNode"), run);
        },
        running: true,
        submissions: 1,
    },
    updating: {
        before: true,
        args: { node: { labels: { round: "2" } } },
        hang: { method: "UpdateNode", applied: true },
        reach: ({ emulator, run }) => until(() => called(emulator, "UpdateNode"), run),
        submissions: 1,
    },
    "replacing-delete": {
        before: true,
        args: { node: { acceleratorType: "v6e-4" } },
        reach: ({ emulator, run }) => until(() => inState(emulator, "DELETING"), run),
        holdDeletes: true,
        submissions: 2,
    },
    "replacing-create": {
        before: true,
        args: { node: { acceleratorType: "v6e-4" } },
        reach: ({ emulator, run }) => until(() => queued(emulator).length === 1, run),
        submissions: 2,
    },
    deleting: {
        before: true,
        command: DESTROY,
        reach: ({ emulator, run }) => until(() => inState(emulator, "DELETING"), run),
        holdDeletes: true,
        submissions: 2,
    },
    ...raceMoments("race", RACE),
    ...raceMoments("fallbacks", FALLBACKS),
};

/** What comes after the kill, and how many TPUs it leaves. */
const SEQUELS = {
    up: { program: (args) => source("train", args), left: 1 },
    destroy: { command: DESTROY, left: 0 },
    edited: {
        program: (args) => source("train", { ...args, node: { acceleratorType: "v6e-16" }, fallbacks: undefined }),
        left: 1,
    },
    renamed: { program: (args) => source("renamed", args), left: 1 },
    removed: { program: () => "", left: 0 },
};

/** Runs a command while granting the requests that `due` picks. */
async function granting({ emulator, project }, command, due, env) {
    const run = project.start(command, { env });
    const timer = setInterval(() => {
        const waiting = emulator.queuedResources().filter(({ state }) => /^(WAITING|PROVISIONING)/.test(state.state));
        for (const request of waiting.filter((request) => due(request, run))) emulator.grant(request.name);
    }, 100);
    return run.done.finally(() => clearInterval(timer));
}

async function play(world, moment, sequelName) {
    const { emulator, project } = world;
    const { args = {} } = moment;
    const sequel = SEQUELS[sequelName];
    if (moment.before) {
        project.program(source("train", {}));
        assert.equal((await granting(world, UP, () => true)).code, 0);
    }

    const release = moment.hang && emulator.inject({ ...moment.hang, hang: true, times: Infinity });
    if (moment.holdDeletes) emulator.configure({ timings: { deletingMs: Infinity } });
    const run = project.program(source("train", args)).start(moment.command ?? UP);
    await moment.reach({ emulator, run });
    await project.kill(run);
    release?.();
    emulator.configure({ timings: { deletingMs: 50 } });

    const left = emulator.queuedResources();
    const isNew = ({ createTime }) => !left.some((old) => old.createTime === createTime);
    if (sequel.program) project.program(sequel.program(args));
    const command = sequel.command ?? UP;
    let result = await granting(
        world,
        command,
        (request, { output }) => isNew(request) || (sequelName === "up" && output.includes("(waited")),
    );

    if (moment.running && sequelName !== "up") {
        assert.notEqual(result.code, 0, result.output);
        const running = left.filter(({ state }) => /^(ACTIVE|PROVISIONING)/.test(state.state));
        for (const { name, createTime } of running) {
            assert.match(
                result.output,
                new RegExp(`"${name.split("/")[5]}" in ${name.split("/")[3]} is \\w+ and may be billed`),
            );
            assert.ok(
                emulator.queuedResources().some((request) => request.createTime === createTime),
                `${name} was deleted unasked`,
            );
        }
        result = await granting(world, command, () => true, { PULUMI_TPU_DELETE_UNTRACKED: "true" });
    }

    assert.equal(result.code, 0, result.output);
    const exists = emulator
        .queuedResources()
        .map(({ name, createTime, state }) => ({ name, createTime: Date.parse(createTime), state: state.state }));
    assert.deepEqual(
        exists,
        project.tpus().map(({ name, createTime, state }) => ({ name, createTime: Date.parse(createTime), state })),
    );
    assert.deepEqual(
        exists.map(({ state }) => state),
        Array(sequel.left).fill("ACTIVE"),
    );
    if (sequelName === "edited") assert.equal(emulator.nodes()[0].acceleratorType, "v6e-16");
    if (sequelName !== "up") return;
    assert.equal(emulator.submissions().length, moment.submissions);
    assert.equal(emulator.nodes()[0].labels.round, args.node?.labels?.round);
}

/** Rejects if a promise is broken. */
async function killAndCarryOn(momentName, sequelName) {
    const emulator = await startEmulator({ autoGrant: false, timings: { provisioningMs: Infinity } });
    const project = await Project.create({ emulatorHost: emulator.host });
    try {
        await play({ emulator, project }, MOMENTS[momentName], sequelName);
    } finally {
        await project.dispose();
        await emulator.close();
    }
}

module.exports = { killAndCarryOn, moments: Object.keys(MOMENTS), sequels: Object.keys(SEQUELS) };
