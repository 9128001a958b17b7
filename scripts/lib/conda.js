const { execFileSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { delimiter, join } = require("node:path");

const root = join(__dirname, "..", "..");

/** The file that PATH holds under this name, if any. */
const onPath = (name) =>
    process.env.PATH.split(delimiter)
        .map((folder) => join(folder, name))
        .find((file) => existsSync(file));

const condaCommand = () => onPath("micromamba") ?? onPath("conda");

/** Installs a conda-forge package under `.engine/`, unless its program is there. Gives the folder of that program. */
function fromCondaForge({ folder, spec, program }) {
    const prefix = join(root, ".engine", folder);
    const bin = join(prefix, "bin");
    if (existsSync(join(bin, program))) return bin;
    if (!condaCommand()) throw new Error(`Installing ${spec} needs micromamba or conda on PATH.`);
    console.error(`Installing ${spec} from conda-forge into .engine/${folder}`);
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge", spec];
    execFileSync(condaCommand(), args, { stdio: ["ignore", "ignore", "inherit"] });
    return bin;
}

module.exports = { condaCommand, fromCondaForge, onPath, root };
