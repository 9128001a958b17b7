// The TypeScript project that `init` writes, with this repository's packages in place of an install.
const { symlinkSync } = require("node:fs");
const { join } = require("node:path");
const { projectFiles } = require("../../dist/cli/init/files");
const { root } = require("../../scripts/lib/conda");
const { writeFiles } = require("../checks/install/shell");
const { Project } = require("./project");

const CLI = join(root, "dist/cli/index.js");

/** Without `emulatorHost`, run only `launch --emulator` in it. `cache` is the XDG_CACHE_HOME of an emulator with local workers. */
async function openFirstProject({ emulatorHost = "", cache, type = "v6e-16", env } = {}) {
    function prepare(dir) {
        writeFiles(dir, projectFiles(dir, { language: "typescript", zone: "us-east5-b", type }));
        symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
    }
    const settings = { PULUMI_NODEJS_TRANSPILE_ONLY: "true", PULUMI_TPU_POLL_SCALE: "0.05", XDG_CACHE_HOME: cache };
    const project = await Project.create({ emulatorHost, prepare, env: { ...settings, ...env } });
    const start = (...args) => project.start([CLI, ...args], { command: process.execPath });
    return { project, start, cli: (...args) => start(...args).done };
}

module.exports = { CLI, openFirstProject };
