// Python projects that use the plugin. What they need is installed under `.engine/python`, once for all test files.
const { execFile } = require("node:child_process");
const { createHash } = require("node:crypto");
const { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { promisify } = require("node:util");
const { lock } = require("proper-lockfile");
const { version } = require("../../package.json");
const { condaCommand, onPath, root } = require("../../scripts/lib/conda");
const { ensureEngine } = require("../../scripts/lib/engine");

const HOME = join(root, ".engine", "python");
const PLUGIN = join(root, "plugin");
const HOST = "pulumi-language-python";
const REQUIREMENTS = ["pulumi==3.259.0", "parver", "semver", "setuptools"];
const NO_DOWNLOADS = { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true", PULUMI_DISABLE_REGISTRY_RESOLVE: "true" };

const run = promisify(execFile);

/** Gives a folder that `fill` has filled. Its name holds a hash of `key`, so a stale one is never used. */
async function installed(name, key, fill) {
    const folder = join(HOME, `${name}-${createHash("sha256").update(key).digest("hex").slice(0, 10)}`);
    const done = join(folder, ".done");
    if (existsSync(done)) return folder;
    mkdirSync(HOME, { recursive: true });
    const release = await lock(folder, { realpath: false, stale: 60_000, retries: { retries: 600, maxTimeout: 1000 } });
    try {
        if (!existsSync(done)) {
            rmSync(folder, { recursive: true, force: true });
            await fill(folder);
            writeFileSync(done, "");
        }
    } finally {
        await release();
    }
    return folder;
}

/** The folder of the engine's Python host. conda-forge has it in a package of its own. */
async function ensureHost(engineBin) {
    if (existsSync(join(engineBin, HOST))) return engineBin;
    if (onPath(HOST)) return dirname(onPath(HOST));
    if (!condaCommand()) throw new Error(`Installing ${HOST} needs micromamba or conda on PATH.`);
    const args = ["create", "--yes", "--quiet", "--no-deps", "--override-channels", "-c", "conda-forge"];
    const spec = "pulumi-sdk-python";
    return join(await installed("host", spec, (to) => run(condaCommand(), [...args, "--prefix", to, spec])), "bin");
}

const pip = (venv, args) => run(join(venv, "bin", "python"), ["-m", "pip", "install", "--quiet", ...args]);

async function ensureVenv(requirements = REQUIREMENTS) {
    const { stdout: python } = await run("python3", ["-c", "import sys; print(sys.executable, sys.version)"]);
    return installed("venv", [HOME, python, ...requirements].join(), async (venv) => {
        await run("python3", ["-m", "venv", venv]);
        await pip(venv, ["--upgrade", ...requirements]);
    });
}

/** The folder with the Python module that this engine generates for a plugin. */
async function ensureSdk({ engineBin, host, venv, plugin }) {
    const pulumi = join(engineBin, "pulumi");
    const env = { ...process.env, ...NO_DOWNLOADS, PULUMI_HOME: join(HOME, "pulumi"), PULUMI_SKIP_UPDATE_CHECK: "1" };
    const schema = JSON.stringify({ version, ...JSON.parse(readFileSync(join(plugin, "schema.json"), "utf8")) });
    const folder = await installed("sdk", (await run(pulumi, ["version"], { env })).stdout + schema, async (to) => {
        mkdirSync(to);
        writeFileSync(join(to, "schema.json"), schema);
        const args = ["package", "gen-sdk", join(to, "schema.json"), "--language", "python", "--out", to];
        await run(pulumi, args, { cwd: HOME, env: { ...env, PATH: `${host}:${env.PATH}` } });
        await pip(venv, ["--no-deps", "--no-build-isolation", "--target", join(to, "site"), join(to, "python")]);
    });
    return join(folder, "site");
}

/**
 * Options for `Project.create` that make a Python project. Engine 3.125 has no `pulumi package add`, so this does
 * the same by hand. `plugin` is a folder with a `schema.json` and an executable.
 */
async function pythonProject({ name = "tpu", plugin = PLUGIN } = {}) {
    const [engineBin] = await ensureEngine();
    const [host, venv] = await Promise.all([ensureHost(engineBin), ensureVenv()]);
    const settings = {
        runtime: { name: "python", options: { virtualenv: venv } },
        plugins: { providers: [{ name, path: plugin }], languages: [{ name: "python", path: host }] },
    };
    const lines = Object.entries(settings).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
    return {
        env: { ...NO_DOWNLOADS, PYTHONPATH: await ensureSdk({ engineBin, host, venv, plugin }) },
        prepare: (dir) => writeFileSync(join(dir, "Pulumi.yaml"), ["name: app\n", ...lines].join("")),
    };
}

/** Writes a project's `__main__.py`, with `pulumi` and `tpu` in scope. */
const writeProgram = (project, source) =>
    writeFileSync(join(project.dir, "__main__.py"), `import pulumi\nimport pulumi_tpu as tpu\n${source}\n`);

module.exports = { ensureVenv, NO_DOWNLOADS, pythonProject, writeProgram };
