// Takes a user of Python or YAML from an empty folder to a running job, with the last commit and a current Pulumi.
// It downloads much, so it is outside `npm test`. Arguments choose checks: `npm run test:languages -- yaml-git`.
const { mkdtempSync, realpathSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { buildReleases } = require("./install/releases");
const { run } = require("./install/shell");
const { takePath } = require("./languages/path");
const { takeFirstMinute } = require("./manual/firstMinute");

const OLDEST_MINOR = 220;

/** With `upgrade`, the colleague then installs the next release. With `init`, the README is followed instead. */
const CHECKS = {
    "python-tarball": { language: "python", source: "tarball", upgrade: true },
    "python-git": { language: "python", source: "gitUrl" },
    "python-init-git": { language: "python", source: "gitUrl", init: true },
    "yaml-tarball": { language: "yaml", source: "tarball", upgrade: true },
    "yaml-git": { language: "yaml", source: "gitUrl" },
};

async function main(chosen) {
    const unknown = chosen.filter((name) => !Object.hasOwn(CHECKS, name));
    if (unknown.length > 0) {
        throw new Error(`No such check: ${unknown.join(", ")}. Choose from ${Object.keys(CHECKS).join(", ")}.`);
    }
    const version = await run(".", ["pulumi", "version"], { PULUMI_SKIP_UPDATE_CHECK: "true" }).catch(() => "none");
    if (!(Number(version.split(".")[1]) >= OLDEST_MINOR)) {
        throw new Error(
            `This needs an official Pulumi release, 3.${OLDEST_MINOR} or later, on PATH. Found: ${version}.`,
        );
    }

    const folder = realpathSync(mkdtempSync(join(tmpdir(), "pulumi-tpu-languages-")));
    const releases = await buildReleases(folder);
    console.log(`Checking commit ${releases.commit.slice(0, 7)} with Pulumi ${version} in ${folder}`);
    let failed = false;
    for (const name of chosen.length > 0 ? chosen : Object.keys(CHECKS)) {
        const started = Date.now();
        try {
            const { language, source, init } = CHECKS[name];
            const home = join(folder, name);
            if (init) console.log(await takeFirstMinute({ language, source: releases[source], home }));
            else await takePath(CHECKS[name], { home, releases });
            console.log(`ok     ${name} (${Math.round((Date.now() - started) / 1000)} s)`);
        } catch (error) {
            failed = true;
            console.log(`FAILED ${name}: ${error.message}`);
        }
    }
    if (failed) throw new Error(`The projects are kept in ${folder}.`);
    rmSync(folder, { recursive: true });
}

main(process.argv.slice(2)).catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
});
