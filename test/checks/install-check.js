// Installs the last commit outside the checkout in each way that a user might, and runs it against the emulator.
// It downloads much, so it is outside `npm test`. Arguments choose checks: `npm run test:install -- lint pnpm`.
const { mkdtempSync, realpathSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { FORMS } = require("./install/forms");
const { takeJourney } = require("./install/journey");
const { buildReleases } = require("./install/releases");
const { takeFirstMinute } = require("./manual/firstMinute");
const { run, writeFiles } = require("./install/shell");

/** Fetched here, so that `npm ci` stays small. pnpm 10 is the last for Node 20. */
const TOOLS = { pnpm: "10.34.10", publint: "0.3.25", "@arethetypeswrong/cli": "0.18.5" };
const CHECKS = ["lint", "init-git", ...Object.keys(FORMS)];

async function installTools(folder) {
    writeFiles(folder, { "package.json": { dependencies: TOOLS } });
    await run(folder, ["npm", "install", "--no-audit", "--no-fund"]);
    return join(folder, "node_modules", ".bin");
}

async function lint({ releases, tools }) {
    await run(tools, [join(tools, "publint"), "run", "--strict", releases.tarball]);
    await run(tools, [join(tools, "attw"), releases.tarball]);
    return "publint and are-the-types-wrong find nothing";
}

const initFromGit = ({ home, releases }) => takeFirstMinute({ language: "typescript", source: releases.gitUrl, home });
const OTHER_CHECKS = { lint, "init-git": initFromGit };

async function main(chosen) {
    const unknown = chosen.filter((name) => !CHECKS.includes(name));
    if (unknown.length > 0) throw new Error(`No such check: ${unknown.join(", ")}. Choose from ${CHECKS.join(", ")}.`);

    const folder = realpathSync(mkdtempSync(join(tmpdir(), "pulumi-tpu-install-")));
    const [releases, tools] = await Promise.all([buildReleases(folder), installTools(join(folder, "tools"))]);
    console.log(`Checking commit ${releases.commit.slice(0, 7)} in ${folder}`);
    let failed = false;
    for (const name of chosen.length > 0 ? chosen : CHECKS) {
        const started = Date.now();
        const setting = { home: join(folder, name), releases, tools };
        try {
            const result = await (OTHER_CHECKS[name]?.(setting) ?? takeJourney(FORMS[name], setting));
            console.log(`ok     ${name}: ${result} (${Math.round((Date.now() - started) / 1000)} s)`);
        } catch (error) {
            failed = true;
            console.log(`FAILED ${name}: ${error.message}`);
        }
    }
    if (failed) throw new Error(`The installs are kept in ${folder}.`);
    rmSync(folder, { recursive: true });
}

main(process.argv.slice(2)).catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
});
