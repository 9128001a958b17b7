// The files of a user's repository.
const RESOURCE = `new tpu.QueuedResource("train", {
    zone: "us-east5-b",
    spot: true,
    node: { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" },
})`;

const PROGRAMS = {
    typescript: {
        "index.ts": `import * as tpu from "pulumi-tpu";
const train = ${RESOURCE};
export const ips = train.workers.apply((workers) => workers.map((worker) => worker.internalIp));
export const found = tpu.getQueuedResourceOutput({ zone: train.zone, queuedResourceId: train.queuedResourceId }).state;
`,
    },
    javascript: {
        "index.js": `const tpu = require("pulumi-tpu");
const train = ${RESOURCE};
exports.ips = train.workers.apply((workers) => workers.map((worker) => worker.internalIp));
exports.found = tpu.getQueuedResourceOutput({ zone: train.zone, queuedResourceId: train.queuedResourceId }).state;
`,
    },
};

/** The options of Pulumi's own template for a new TypeScript project. */
const TSCONFIG = {
    compilerOptions: { strict: true, target: "es2020", module: "commonjs", moduleResolution: "node" },
    files: ["index.ts"],
};

const WORKSPACE_ROOTS = {
    npm: { "package.json": { private: true, workspaces: ["packages/*"] } },
    pnpm: { "package.json": { private: true }, "pnpm-workspace.yaml": { packages: ["packages/*"] } },
};

const programFolder = ({ workspace }) => (workspace ? "packages/infra" : ".");

function userFiles(form, { library, sdk }) {
    const { language, compiler, manager, workspace } = form;
    const dependencies = { "@pulumi/pulumi": sdk, "pulumi-tpu": library };
    const own = {
        ...PROGRAMS[language],
        ...(compiler && { "tsconfig.json": TSCONFIG }),
        "package.json": {
            name: "infra",
            private: true,
            dependencies,
            devDependencies: compiler && { typescript: compiler, "@types/node": `^${form.node}` },
        },
        "Pulumi.yaml": `name: infra\nruntime:\n  name: nodejs\n  options:\n    typescript: ${language === "typescript"}\n`,
    };
    return {
        ...(workspace && WORKSPACE_ROOTS[manager]),
        ...Object.fromEntries(
            Object.entries(own).map(([name, content]) => [`${programFolder(form)}/${name}`, content]),
        ),
    };
}

module.exports = { programFolder, userFiles };
