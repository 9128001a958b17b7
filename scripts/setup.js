// Takes a fresh clone to one that can run: dependencies, build, engine. Each step is skipped when it is up to date.
const { execSync } = require("node:child_process");
const { statSync } = require("node:fs");
const { join } = require("node:path");
const { root } = require("./lib/conda");

const run = (command) => execSync(command, { cwd: root, stdio: "inherit" });
const modified = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

// Installing builds too, through the `prepare` script.
if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) run("npm ci --include=dev");
else run("npm run --silent build");

// Test files run side by side, and would each install it.
const { canHaveSshd, ensureSshd } = require("../test/support/sshd");
if (canHaveSshd() && !process.argv.includes("--no-sshd")) ensureSshd();

require("./lib/engine")
    .ensureEngine()
    .catch((error) => {
        console.error(`No Pulumi engine: ${error.message}\nPut \`pulumi\`, \`micromamba\` or \`conda\` on PATH.`);
        process.exitCode = 1;
    });
