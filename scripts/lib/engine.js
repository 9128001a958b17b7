// Finds or installs a Pulumi engine for the demo and the tests.
const { execFileSync } = require("node:child_process");
const { existsSync, realpathSync, writeFileSync } = require("node:fs");
const { dirname, join, relative } = require("node:path");
const { condaCommand, fromCondaForge, onPath, root } = require("./conda");

const SHIMS = join(root, "scripts", "engine");
const HOST = "pulumi-language-nodejs";

/** The CLI warns of every plugin that does not lie beside it. */
function completed(bin) {
    for (const name of [HOST, "pulumi-resource-pulumi-nodejs"].filter((name) => !existsSync(join(bin, name)))) {
        const shim = JSON.stringify(relative(bin, join(SHIMS, name)));
        writeFileSync(join(bin, name), `#!/usr/bin/env node\nrequire(${shim});\n`, { mode: 0o755 });
    }
    return bin;
}

async function findCli() {
    const installed = onPath("pulumi");
    if (installed) return dirname(installed);
    if (condaCommand()) return completed(fromCondaForge({ folder: "pulumi", spec: "pulumi-core", program: "pulumi" }));
    const { PulumiCommand } = require("@pulumi/pulumi/automation");
    return dirname((await PulumiCommand.install({ root: join(root, ".engine", "official") })).command);
}

/** The folders to put first on PATH for a `pulumi` that runs Node programs. */
async function ensureEngine() {
    const bin = await findCli();
    const whole = onPath(HOST) ?? existsSync(join(dirname(realpathSync(join(bin, "pulumi"))), HOST));
    return whole ? [bin] : [bin, SHIMS];
}

/** The version of the engine that `ensureEngine` has found or installed, such as "3.125.0". */
function engineVersion() {
    const installed = ["pulumi", "official"].map((folder) => join(root, ".engine", folder, "bin", "pulumi"));
    const cli = onPath("pulumi") ?? installed.find(existsSync);
    const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
    return /\d+\.\d+\.\d+/.exec(execFileSync(cli, ["version"], { env, encoding: "utf8" }))[0];
}

module.exports = { engineVersion, ensureEngine };
