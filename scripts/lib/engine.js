// Finds or installs a Pulumi engine for the demo and the tests.
const { existsSync, realpathSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { condaCommand, fromCondaForge, onPath, root } = require("./conda");

async function findCli() {
    const installed = onPath("pulumi");
    if (installed) return dirname(installed);
    if (condaCommand()) return fromCondaForge({ folder: "pulumi", spec: "pulumi-core", program: "pulumi" });
    const { PulumiCommand } = require("@pulumi/pulumi/automation");
    return dirname((await PulumiCommand.install({ root: join(root, ".engine", "official") })).command);
}

/** The folders to put first on PATH for a `pulumi` that runs Node programs. */
async function ensureEngine() {
    const bin = await findCli();
    const host = "pulumi-language-nodejs";
    const whole = onPath(host) ?? existsSync(join(dirname(realpathSync(join(bin, "pulumi"))), host));
    return whole ? [bin] : [bin, join(root, "scripts", "engine")];
}

module.exports = { ensureEngine };
