// Follows the README and the guides as a reader would, and compiles each of their programs. An argument picks checks by name.
const assert = require("node:assert/strict");
const { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } = require("node:fs");
const { homedir, tmpdir } = require("node:os");
const { basename, join } = require("node:path");
const { startEmulator } = require("pulumi-tpu/emulator");
const { bin, scripts } = require("../../package.json");
const { run, writeFiles } = require("./install/shell");
const { root } = require("../../scripts/lib/conda");
const { engineVersion } = require("../../scripts/lib/engine");
const { Project, until } = require("../support/project");
const { pythonProject } = require("../support/python");
const { isolatedEnv } = require("../support/stack");
const { blocksOf, scriptOf } = require("./manual/blocks");

const guides = readdirSync(join(root, "docs/guides")).map((file) => `docs/guides/${file}`);
const blocks = ["README.md", ...guides].flatMap(blocksOf);
const inLanguage = (wanted) => blocks.filter(({ language }) => language === wanted);
const folder = mkdtempSync(join(tmpdir(), "pulumi-tpu-manual-"));
const JOB = { "src/train.py": "print('training')\n" };

/** Runs the blocks in one shell, and then ends what they have left in the background. */
async function follow(project, steps) {
    const script = `set -eux\ntrap 'trap "" TERM; kill 0' EXIT\n${scriptOf(steps)}`;
    return (await project.ok(["-c", script], { command: "bash", env: { PULUMI_SKIP_CONFIRMATIONS: "true" } })).output;
}

async function readme(language) {
    const home = join(folder, language);
    const dir = join(home, "empty");
    mkdirSync(dir, { recursive: true });
    const packed = await run(root, ["npm", "pack", "--silent", "--ignore-scripts", "--pack-destination", home]);
    copyFileSync(join(home, packed), join(dir, packed));
    // npm and pip keep the user's own settings. Until the README sets the emulator's address, nothing answers there.
    const env = { ...(await isolatedEnv({ home, emulatorHost: "127.0.0.1:1" })), HOME: homedir() };
    for (const name of Object.keys(env)) if (/^npm_(package_|config_local_prefix)/.test(name)) delete env[name];
    const steps = blocksOf("README.md").filter(({ section }) => [language, "Run it"].includes(section));
    assert.match(await follow(new Project(home, dir, env), steps), /10\.128\.0\.5/);
}

/** Each guide starts in the project that the first one leaves, beside a request that someone else has made. */
async function guide(page) {
    const emulator = await startEmulator();
    const parent = "projects/demo-project/locations/us-east5-b";
    const node = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
    const body = { tpu: { nodeSpec: [{ parent, nodeId: "my-request", node }] } };
    await emulator.request({
        method: "POST",
        path: `/v2/${parent}/queuedResources`,
        query: { queuedResourceId: "my-request" },
        body,
    });
    await until(() => emulator.nodes()[0]?.state === "READY");
    const prepare = (dir) => {
        const { code } = blocksOf("docs/guides/first-tpu.md").find(({ file }) => file);
        writeFiles(dir, {
            ...JOB,
            "index.ts": code,
            "package.json": {},
            "Pulumi.yaml": "name: first-tpu\nruntime: nodejs\nmain: index.ts\n",
        });
        symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
    };
    const project = await Project.create({
        emulatorHost: emulator.host,
        prepare,
        env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true", npm_config_offline: "true" },
    });
    try {
        await follow(project, blocksOf(page));
        assert.deepEqual(
            emulator.queuedResources().map(({ name }) => basename(name)),
            ["my-request"],
        );
    } finally {
        await project.dispose();
        await emulator.close();
    }
}

async function typescript() {
    const dir = join(folder, "types");
    const programs = Object.fromEntries(
        inLanguage("ts").map(({ code, page }, index) => [`${basename(page, ".md")}-${index}.ts`, code]),
    );
    writeFiles(dir, programs);
    symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
    const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "node16", "--types", "node"];
    await run(dir, [join(root, "node_modules/.bin/tsc"), ...flags, ...Object.keys(programs)]);
}

async function python() {
    const emulator = await startEmulator();
    const project = await Project.create({ emulatorHost: emulator.host, ...(await pythonProject()) });
    try {
        await project.ok(["config", "set", "--secret", "wandb", "key"]);
        for (const { code } of inLanguage("python")) {
            writeFiles(project.dir, { ...JOB, "__main__.py": code });
            assert.match((await project.ok(["preview"])).output, /QueuedResource/);
        }
    } finally {
        await project.dispose();
        await emulator.close();
    }
}

/** The blocks that are not run here are at least well formed. Those for a clone name scripts that `.ci/run` runs. */
async function shell() {
    assert.deepEqual(
        blocks.filter(({ language }) => !["sh", "ts", "python"].includes(language)),
        [],
    );
    for (const { code, note } of inLanguage("sh")) {
        await run(root, ["bash", "-n", "-c", code]);
        if (note === "in a clone")
            for (const [, name] of code.matchAll(/npm run (\S+)/g)) assert.ok(scripts[name], name);
    }
}

const hasPackageAdd = engineVersion().localeCompare("3.220.0", "en", { numeric: true }) >= 0;

const CHECKS = {
    shell,
    typescript,
    python,
    "README.md in TypeScript": () => readme("TypeScript"),
    "README.md in Python": hasPackageAdd && (() => readme("Python")),
    ...Object.fromEntries(guides.filter((page) => scriptOf(blocksOf(page))).map((page) => [page, () => guide(page)])),
};

async function main() {
    // An install of the package does this.
    chmodSync(join(root, bin["pulumi-tpu"]), 0o755);
    const tally = { passed: 0, failed: 0 };
    for (const [name, check] of Object.entries(CHECKS).filter(([name]) => name.includes(process.argv[2] ?? ""))) {
        if (!check) {
            console.log(`Passed over on Pulumi ${engineVersion()}, as it needs 3.220.0: ${name}`);
            continue;
        }
        const startMs = Date.now();
        const error = await check().catch((error) => error);
        tally[error ? "failed" : "passed"]++;
        console.log(
            `${error ? "FAIL" : "ok  "}  ${name} (${Math.round((Date.now() - startMs) / 1000)} s)${error ? `\n${error.message}` : ""}`,
        );
    }
    rmSync(folder, { recursive: true, force: true });
    console.log(`${tally.passed} passed, ${tally.failed} failed`);
    process.exitCode = tally.failed > 0 || tally.passed === 0 ? 1 : 0;
}

void main();
