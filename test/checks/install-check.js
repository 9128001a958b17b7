// Installs the last commit outside the checkout in each way that a user might, and runs it against the emulator.
// It downloads much, so it is outside `npm test`. Arguments choose checks: `npm run test:install -- lint pnpm`.
const { join } = require("node:path");
const mapValues = require("lodash/mapValues");
const { FORMS } = require("./install/forms");
const { takeJourney } = require("./install/journey");
const { buildReleases } = require("./install/releases");
const { runChecks } = require("./install/runner");
const { takeFirstMinute } = require("./manual/firstMinute");
const { run, writeFiles } = require("./install/shell");

/** Fetched here, so that `npm ci` stays small. pnpm 10 is the last for Node 20. */
const TOOLS = { pnpm: "10.34.10", publint: "0.3.25", "@arethetypeswrong/cli": "0.18.5" };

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

const CHECKS = {
    lint,
    "init-git": ({ home, releases }) => takeFirstMinute({ language: "typescript", source: releases.gitUrl, home }),
    ...mapValues(FORMS, (form) => (setting) => takeJourney(form, setting)),
};

runChecks(CHECKS, async (folder) => {
    const [releases, tools] = await Promise.all([buildReleases(folder), installTools(join(folder, "tools"))]);
    return { releases, tools };
});
