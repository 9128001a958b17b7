const { execFile } = require("node:child_process");
const { mkdirSync, writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { promisify } = require("node:util");

/** Under `npm run` these describe this repository, and would steer a package manager that runs elsewhere. */
const RUN_SCRIPT_VARIABLE = /^npm_(package_|lifecycle_|config_local_prefix$|execpath$|node_execpath$|command$)/;

/** Runs a program that must succeed, with the user's own registry settings and cache. Gives what it printed. */
async function run(cwd, [program, ...args], env = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !RUN_SCRIPT_VARIABLE.test(name));
    const options = { cwd, env: { ...Object.fromEntries(inherited), ...env }, maxBuffer: Infinity };
    const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
        throw new Error(error.message + (error.stdout ?? ""));
    });
    return stdout.trim();
}

/** A value that is not a string is written as JSON, which is YAML too. */
function writeFiles(folder, files) {
    for (const [name, content] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, name)), { recursive: true });
        writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
    }
}

module.exports = { run, writeFiles };
