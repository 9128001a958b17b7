// Takes a user of Python or YAML from an empty folder to a running job, with the last commit and a current Pulumi.
// It downloads much, so it is outside `npm test`. Arguments choose checks: `npm run test:languages -- yaml-git`.
const { buildReleases } = require("./install/releases");
const { runChecks } = require("./install/runner");
const { run } = require("./install/shell");
const { takePath } = require("./languages/path");
const { takeFirstMinute } = require("./manual/firstMinute");

const OLDEST_MINOR = 220;

/** With `upgrade`, the colleague then installs the next release. */
const CHECKS = {
    "python-tarball": (setting) => takePath({ language: "python", source: "tarball", upgrade: true }, setting),
    "python-git": (setting) => takePath({ language: "python", source: "gitUrl" }, setting),
    "python-init-git": ({ home, releases }) => takeFirstMinute({ language: "python", source: releases.gitUrl, home }),
    "yaml-tarball": (setting) => takePath({ language: "yaml", source: "tarball", upgrade: true }, setting),
    "yaml-git": (setting) => takePath({ language: "yaml", source: "gitUrl" }, setting),
};

runChecks(CHECKS, async (folder) => {
    const version = await run(".", ["pulumi", "version"], { PULUMI_SKIP_UPDATE_CHECK: "true" }).catch(() => "none");
    if (!(Number(version.split(".")[1]) >= OLDEST_MINOR))
        throw new Error(
            `This needs an official Pulumi release, 3.${OLDEST_MINOR} or later, on PATH. Found: ${version}.`,
        );
    return { releases: await buildReleases(folder) };
});
