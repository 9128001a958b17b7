// One user's way through a form: install, up, upgrade, move, preview, refresh, destroy.
const assert = require("node:assert/strict");
const { existsSync, renameSync, rmSync } = require("node:fs");
const { delimiter, dirname, join } = require("node:path");
const { startEmulator } = require("../../../dist/emulator");
const { fromCondaForge } = require("../../../scripts/lib/conda");
const { DESTROY, NO_CHANGE, Project, REFRESH, UP } = require("../../support/project");
const { isolatedEnv } = require("../../support/stack");
const { TRACE_VARIABLE } = require("./releases");
const { run, writeFiles } = require("./shell");
const { programFolder, userFiles } = require("./userFiles");

const INSTALL = {
    npm: () => ["npm", "install", "--no-audit", "--no-fund"],
    pnpm: (store) => ["pnpm", "install", "--no-frozen-lockfile", "--store-dir", store],
};

const nodeFolder = (major) =>
    process.version.startsWith(`v${major}.`)
        ? dirname(process.execPath)
        : fromCondaForge({ folder: `node${major}`, spec: `nodejs=${major}`, program: "node" });

async function checkedVersions(form, dir, env) {
    const print = (expression) => run(dir, ["node", "--print", expression], env);
    const node = await print("process.versions.node");
    assert.equal(parseInt(node), form.node);
    const hasCompiler = await print('try { Boolean(require.resolve("typescript")) } catch { false }');
    assert.equal(hasCompiler, String(Boolean(form.compiler)), "Pulumi would use another compiler than the form's.");
    return `Node ${node}, SDK ${await print('require("@pulumi/pulumi/package.json").version')}`;
}

/** `home` is an empty folder for this form. `tools` holds pnpm. Gives the versions that were used. */
async function takeJourney(form, { home, releases, tools }) {
    let repository = join(home, "repository");
    const dir = () => join(repository, programFolder(form));
    const withNode = (path) => [nodeFolder(form.node), tools, path].join(delimiter);
    const shellEnv = { PATH: withNode(process.env.PATH) };
    const trace = join(home, "trace");
    const versions = [];

    async function install(library, sdk) {
        writeFiles(repository, userFiles(form, { library, sdk }));
        await run(repository, INSTALL[form.manager](join(dirname(home), "pnpm-store")), shellEnv);
        versions.push(await checkedVersions(form, dir(), shellEnv));
    }

    await install(releases[form.source], form.sdk);
    await run(
        dir(),
        [...(form.manager === "npm" ? ["npx", "--no", "--"] : ["pnpm", "exec"]), "pulumi-tpu", "--help"],
        shellEnv,
    );
    if (form.language === "typescript") {
        const check = ["node", join(__dirname, "declarations.js"), form.compiler ? "own" : "vendored"];
        versions[0] += `, TypeScript ${await run(dir(), check, shellEnv)}`;
    }

    const emulator = await startEmulator();
    const env = await isolatedEnv({ home, emulatorHost: emulator.host });
    const project = new Project(home, dir(), {
        ...env,
        PATH: withNode(env.PATH),
        GOOGLE_PROJECT: "demo-project",
        PULUMI_TPU_POLL_SCALE: "0.1",
        [TRACE_VARIABLE]: trace,
    });

    async function runInstalledCode(command) {
        rmSync(trace, { force: true });
        await project.ok(command);
        assert.equal(existsSync(trace), Boolean(form.upgradeSdkTo), `\`${command[0]}\` ran another release's code.`);
    }

    try {
        await project.ok(["stack", "init", "test"]);
        await project.ok(UP);
        const addresses = emulator.nodes().flatMap((node) => node.networkEndpoints.map(({ ipAddress }) => ipAddress));
        assert.equal(addresses.length, 4);
        assert.deepEqual(project.outputs(), { ips: addresses, found: "ACTIVE" });
        // The engine notes a `sourcePosition` for every resource of any library, and never loads it.
        const state = JSON.stringify(project.resources().map(({ inputs, outputs }) => [inputs, outputs]));
        for (const path of ["node_modules", repository]) assert(!state.includes(path), `The state holds "${path}".`);

        if (form.upgradeSdkTo) {
            // A refresh needs the most from the SDK, so the older one has its turn too.
            await project.ok([...REFRESH, "--expect-no-changes"]);
            await install(releases.next, form.upgradeSdkTo);
        }
        renameSync(repository, (repository = join(home, "moved elsewhere")));
        project.dir = dir();
        // Pulumi remembers the selected stack by the path of the project.
        await project.ok(["stack", "select", "test"]);

        await runInstalledCode(NO_CHANGE);
        await runInstalledCode([...REFRESH, "--expect-no-changes"]);
        await runInstalledCode(DESTROY);
        assert.equal(emulator.submissions().length, 1);
        assert.deepEqual(emulator.queuedResources(), []);
        return versions.join(" -> ");
    } finally {
        await emulator.close();
    }
}

module.exports = { takeJourney };
