// Runs the checks that the arguments name, or else all, in a folder that is kept only if one of them fails.
const { mkdtempSync, realpathSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");

async function runChosen(checks, prepare) {
    const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(checks);
    const unknown = names.filter((name) => !Object.hasOwn(checks, name));
    if (unknown.length > 0)
        throw new Error(`No such check: ${unknown.join(", ")}. Choose from ${Object.keys(checks).join(", ")}.`);

    const folder = realpathSync(mkdtempSync(join(tmpdir(), "pulumi-tpu-check-")));
    const setting = await prepare(folder);
    console.log(`Checking commit ${setting.releases.commit.slice(0, 7)} in ${folder}`);
    let failed = false;
    for (const name of names) {
        const started = Date.now();
        try {
            const result = await checks[name]({ ...setting, home: join(folder, name) });
            console.log(
                `ok     ${name}${result ? `: ${result}` : ""} (${Math.round((Date.now() - started) / 1000)} s)`,
            );
        } catch (error) {
            failed = true;
            console.log(`FAILED ${name}: ${error.message}`);
        }
    }
    if (failed) throw new Error(`The projects are kept in ${folder}.`);
    rmSync(folder, { recursive: true });
}

/** `prepare` gives what every check gets, with `releases`. Each check also gets a `home` of its own, and may give a text. */
function runChecks(checks, prepare) {
    runChosen(checks, prepare).catch((error) => {
        console.error(error.message);
        process.exitCode = 1;
    });
}

module.exports = { runChecks };
