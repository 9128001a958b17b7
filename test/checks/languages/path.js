// One user's way, as docs/python.md gives it: install, add, up. Then a colleague's: clone, install, preview, destroy.
const assert = require("node:assert/strict");
const { copyFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } = require("node:fs");
const { basename, join } = require("node:path");
const { startEmulator } = require("../../../dist/emulator");
const { run, writeFiles } = require("../install/shell");
const { root } = require("../../../scripts/lib/conda");
const { DESTROY, NO_CHANGE, Project, until, UP } = require("../../support/project");
const { NO_DOWNLOADS } = require("../../support/python");
const { startWorkers } = require("../../support/sshd");
const { isolatedEnv } = require("../../support/stack");

const ADD = ["package", "add", "./node_modules/pulumi-tpu/plugin"];
const NPM_INSTALL = ["npm", "install", "--no-audit", "--no-fund"];
/** The external addresses that the emulator gives the first workers. */
const ADDRESSES = [2, 3, 4, 5].map((last) => `127.2.0.${last}`);
const MYPY = "mypy==2.5.0";

/** `adapt` makes a copy of the example work with local workers, and gives its configuration. */
const LANGUAGES = {
    python: {
        example: "python-training",
        adapt: ({ user, privateKey }) => ({ checkpoint: "done", steps: "1", sshUser: user, sshKey: privateKey }),
        async checkTypes(dir) {
            const python = join(dir, "venv", "bin", "python");
            const mypy = (file) => run(dir, [python, "-m", "mypy", "--strict", file]);
            await run(dir, [python, "-m", "pip", "install", "--quiet", MYPY]);
            await mypy("__main__.py");
            const misspelt = join(dir, "..", "misspelt.py");
            writeFileSync(
                misspelt,
                readFileSync(join(dir, "__main__.py"), "utf8").replace("runtime_version", "runtime"),
            );
            await assert.rejects(mypy(misspelt), /misspelt.py:\d+: error/, "The type checker accepts a misspelt key.");
        },
    },
    yaml: {
        example: "yaml-spot",
        adapt(ssh, dir) {
            // The example leaves the login to gcloud, and races two zones, of which only one has workers here.
            const file = join(dir, "Pulumi.yaml");
            const text = readFileSync(file, "utf8").replace(", europe-west4-a", "");
            writeFileSync(
                file,
                text.replace(/( +)run: .*\n/, (line, indent) => `${line}${indent}ssh: ${JSON.stringify(ssh)}\n`),
            );
            return { setup: "touch done" };
        },
    },
};

/** A tarball is kept in the project, so that a clone has it too. */
function install(dir, source) {
    if (source.startsWith("git+")) return run(dir, [...NPM_INSTALL, source]);
    copyFileSync(source, join(dir, basename(source)));
    return run(dir, [...NPM_INSTALL, `./${basename(source)}`]);
}

async function cloned(dir, to) {
    writeFiles(dir, { ".gitignore": "node_modules/\nvenv/\nsdks/\n.mypy_cache/\n" });
    const git = (...args) => run(dir, ["git", "-c", "user.name=user", "-c", "user.email=user@example.com", ...args]);
    await git("init", "--quiet");
    await git("add", "--all");
    await git("commit", "--quiet", "--no-gpg-sign", "--message", "Train");
    await git("clone", "--quiet", ".", to);
    return to;
}

async function takePath({ language, source, upgrade }, { home, releases }) {
    const { example, adapt, checkTypes } = LANGUAGES[language];
    const dir = join(home, "mine");
    mkdirSync(dir, { recursive: true });
    await run(dir, ["npm", "init", "--yes"]);
    await install(dir, releases[source]);
    cpSync(join(root, "examples", example), dir, { recursive: true });

    const workers = await startWorkers(ADDRESSES);
    const emulator = await startEmulator({ loopbackWorkers: true, hostKey: workers.hostKey });
    try {
        const isolated = await isolatedEnv({ home, emulatorHost: emulator.host });
        const defaults = { GOOGLE_PROJECT: "demo-project", PULUMI_TPU_POLL_SCALE: "0.1" };
        const project = new Project(home, dir, {
            ...isolated,
            ...workers.envFor(isolated),
            ...NO_DOWNLOADS,
            ...defaults,
        });
        const config = adapt(workers.ssh, dir);
        await project.ok(ADD);
        await checkTypes?.(dir);
        await project.ok(["stack", "init", "test"]);
        for (const [key, value] of Object.entries(config)) {
            await project.ok(["config", "set", key === "sshKey" ? "--secret" : "--plaintext", key, "--", value]);
        }
        assert.doesNotMatch((await project.ok(["up", "--yes"])).output, /warning/i);
        await until(() => workers.read(ADDRESSES[0], "done") !== undefined);
        const status = await project.ok(["--no", "--", "pulumi-tpu", "status", "--json"], { command: "npx" });
        assert.equal(JSON.parse(status.stdout)[0].state, "ACTIVE");

        project.dir = await cloned(dir, join(home, "a colleague's"));
        const early = await project.run(["install"]);
        assert.notEqual(early.code, 0, "docs/python.md says that `pulumi install` fails before `npm install`.");
        await run(project.dir, NPM_INSTALL);
        await project.ok(["install"]);
        await project.ok(["stack", "select", "test"]);
        await project.ok(NO_CHANGE);

        if (upgrade) {
            await install(project.dir, releases.next);
            await project.ok(NO_CHANGE);
            await project.ok(ADD);
            await project.ok(UP);
        }
        await project.ok(DESTROY);
        assert.deepEqual([emulator.submissions().length, emulator.queuedResources()], [1, []]);
    } finally {
        workers.close();
        await emulator.close();
    }
}

module.exports = { takePath };
