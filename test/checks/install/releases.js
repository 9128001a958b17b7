// What a user would install, made from the last commit, so that a file that was never committed shows as missing.
const assert = require("node:assert/strict");
const { appendFileSync, readFileSync, symlinkSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { root } = require("../../../scripts/lib/conda");
const { run } = require("./shell");

/** Names the file that the next release's provider writes when it is loaded. */
const TRACE_VARIABLE = "INSTALL_CHECK_TRACE";

async function pack(clone, folder) {
    const printed = await run(clone, ["npm", "pack", "--silent", "--pack-destination", folder]);
    return join(folder, printed.split("\n").at(-1));
}

/** A later release, which leaves a trace when it runs and whose stub has another text. */
async function editIntoNext(clone) {
    await run(clone, ["npm", "version", "minor", "--no-git-tag-version"]);
    appendFileSync(
        join(clone, "src/provider/index.ts"),
        `require("node:fs").writeFileSync(process.env.${TRACE_VARIABLE}, "");\n`,
    );
    const stub = join(clone, "src/resources/base.ts");
    const before = readFileSync(stub, "utf8");
    const after = before.replace("exports.handler =", "module.exports.handler =");
    assert.notEqual(after, before, "The stub no longer has the text that this check changes.");
    writeFileSync(stub, after);
}

async function buildReleases(folder) {
    const clone = join(folder, "clone");
    await run(folder, ["git", "clone", "--quiet", root, clone]);
    symlinkSync(join(root, "node_modules"), join(clone, "node_modules"));
    const commit = await run(clone, ["git", "rev-parse", "HEAD"]);
    const tarball = await pack(clone, folder);
    await editIntoNext(clone);
    return { commit, tarball, gitUrl: `git+${pathToFileURL(clone)}#${commit}`, next: await pack(clone, folder) };
}

module.exports = { buildReleases, TRACE_VARIABLE };
