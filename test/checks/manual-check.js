// Follows the README and the guides as a reader would, and compiles each of their programs. An argument picks checks by name.
const assert = require("node:assert/strict");
const { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { basename, join } = require("node:path");
const { startEmulator } = require("pulumi-tpu/emulator");
const { bin, scripts } = require("../../package.json");
const { run, writeFiles } = require("./install/shell");
const { root } = require("../../scripts/lib/conda");
const { engineVersion } = require("../../scripts/lib/engine");
const { openFirstProject } = require("../support/firstProject");
const { Project, until } = require("../support/project");
const { pythonProject } = require("../support/python");
const { blocksOf, scriptOf } = require("./manual/blocks");
const { takeFirstMinute } = require("./manual/firstMinute");

const guides = readdirSync(join(root, "docs/guides")).map((file) => `docs/guides/${file}`);
const blocks = ["README.md", ...guides].flatMap(blocksOf);
const inLanguage = (wanted) => blocks.filter(({ language }) => language === wanted);
const folder = mkdtempSync(join(tmpdir(), "pulumi-tpu-manual-"));
const JOB = { "job/train.py": "print('training')\n", "job/requirements.txt": "" };

/** Runs the blocks in one shell, and then ends what they have left in the background. */
async function follow(project, steps) {
    const script = `set -eux\ntrap 'trap "" TERM; kill 0' EXIT\n${scriptOf(steps)}`;
    return (await project.ok(["-c", script], { command: "bash", env: { PULUMI_SKIP_CONFIRMATIONS: "true" } })).output;
}

async function readme(language) {
    const home = join(folder, language);
    mkdirSync(home);
    const packed = await run(root, ["npm", "pack", "--silent", "--ignore-scripts", "--pack-destination", home]);
    console.log(await takeFirstMinute({ language, source: join(home, packed), home }));
}

/** Each guide starts in the TypeScript project that `init` writes, beside a request that someone else has made. */
async function guide(page) {
    process.env.XDG_CACHE_HOME = join(folder, "cache");
    const emulator = await startEmulator({ localWorkers: true });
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
    const env = { npm_config_offline: "true" };
    const { project } = await openFirstProject({ emulatorHost: emulator.host, cache: process.env.XDG_CACHE_HOME, env });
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
    "README.md in TypeScript": () => readme("typescript"),
    "README.md in Python": hasPackageAdd && (() => readme("python")),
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
