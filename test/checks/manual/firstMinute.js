// Follows the README from an empty folder: `init`, then `launch --emulator`, with no variable of Pulumi's or ours.
const assert = require("node:assert/strict");
const { copyFileSync, mkdirSync, readFileSync } = require("node:fs");
const { homedir } = require("node:os");
const { basename, join } = require("node:path");
const { Project } = require("../../support/project");
const { isolatedEnv } = require("../../support/stack");
const { blocksOf, scriptOf } = require("./blocks");

const UNSET = /^(npm_(package_|config_local_prefix)|PULUMI_(BACKEND_URL|CONFIG_PASSPHRASE)|TPU_EMULATOR_HOST)/;

/** `source` is a tarball's path or a git URL. Gives how long `launch` took. */
async function takeFirstMinute({ language, source, home }) {
    const dir = join(home, "empty");
    mkdirSync(dir, { recursive: true });
    const isGit = source.startsWith("git+");
    if (!isGit) copyFileSync(source, join(dir, basename(source)));
    // npm and pip keep the user's own settings.
    const all = { ...(await isolatedEnv({ home })), HOME: homedir() };
    const project = new Project(
        home,
        dir,
        Object.fromEntries(Object.entries(all).filter(([name]) => !UNSET.test(name))),
    );
    const [init, launch, ...others] = scriptOf(blocksOf("README.md")).trim().split("\n");
    assert.deepEqual([launch.includes("--emulator"), others], [true, []], "The README has other commands.");
    const run = (line) => project.ok(["-c", line], { command: "bash" });

    // npx asks before it installs a package, and npm's settings may forbid that. So this installs it, also outside the folder.
    const [, tarball, command] = /^npx --package (\S+) (.*)$/.exec(init);
    await run(`npm install --prefix ../tool --no-audit --no-fund '${isGit ? source : tarball}'`);
    await run(`../tool/node_modules/.bin/${command.replace("python", language)}`);
    const startMs = Date.now();
    const { output } = await run(launch);

    assert.match(output, /Starting at step 0[^]*Starting at step [1-9][^]*"train": succeeded/);
    assert.ok(JSON.parse(readFileSync(join(dir, "results/0/weights.json"), "utf8")).length > 0);
    return `launch took ${Math.round((Date.now() - startMs) / 1000)} s`;
}

module.exports = { takeFirstMinute };
