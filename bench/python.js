// What the plugin adds to a Python program's `up`, on the real engine.
const { copyFileSync, mkdirSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { startEmulator } = require("pulumi-tpu/emulator");
const { root } = require("../scripts/lib/conda");
const { Project, UP } = require("../test/support/project");
const { pythonProject } = require("../test/support/python");

const ROUNDS = 9;
const GOAL = 1.5;

/** The least that a plugin on Pulumi's Node SDK can be. It is started as ours is, with no TypeScript compiler. */
function emptyPlugin() {
    const folder = join(root, ".engine", "empty-plugin");
    const provider = '{ version: "1.0.0", create: async () => ({ id: "1", outs: {} }) }';
    const schema = { name: "empty", version: "1.0.0", resources: { "empty:index:Nothing": {} } };
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "schema.json"), JSON.stringify(schema));
    writeFileSync(
        join(folder, "index.js"),
        `require("@pulumi/pulumi").provider.main(${provider}, process.argv.slice(2));`,
    );
    copyFileSync(join(root, "plugin", "pulumi-resource-tpu"), join(folder, "pulumi-resource-empty"));
    return { name: "empty", plugin: folder };
}

const OURS = `import pulumi_tpu as tpu
tpu.QueuedResource("train", zone="us-east5-b", spot=True, node={"accelerator_type": "v6e-8", "runtime_version": "v2-alpha-tpuv6e"})`;
const EMPTY = 'import pulumi_empty as empty\nempty.Nothing("nothing")';

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

async function python() {
    const emulator = await startEmulator({ recordCalls: false });
    const times = new Map();
    try {
        for (const [program, plugin] of [[OURS], [EMPTY, emptyPlugin()]]) {
            const project = await Project.create({ emulatorHost: emulator.host, ...(await pythonProject(plugin)) });
            times.set(project, []);
            writeFileSync(join(project.dir, "__main__.py"), program);
            await project.ok(UP);
        }
        for (let round = 0; round < ROUNDS; round++) {
            for (const [project, taken] of times) {
                const start = performance.now();
                await project.ok([...UP, "--expect-no-changes"]);
                taken.push((performance.now() - start) / 1000);
            }
        }
    } finally {
        await Promise.all([...times.keys()].map((project) => project.dispose()));
        await emulator.close();
    }
    const [own, base] = [...times.values()].map(median);
    return [
        {
            what: "An `up` from Python with nothing to do",
            ours: `${own.toFixed(2)} s: ${(own / base).toFixed(2)} times`,
            baseline: `${base.toFixed(2)} s for one resource of an empty plugin`,
            goal: `at most ${GOAL} times`,
            met: own <= GOAL * base,
        },
    ];
}

module.exports = { python };
