// What the tests of `keep` on the real engine share.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "../cli/support";
import { declare, open, until } from "../support/e2e";

jest.setTimeout(600_000);

/** Like a remote command. It notes each step in a file, and its create waits while a file `hold-NAME` exists. */
const PROVIDER = `
const fs = require("fs");
const note = (text) => fs.appendFileSync("runs.txt", text + "\\n");
module.exports = {
    diff: async (id, olds, news) => ({ changes: olds.trigger !== news.trigger, replaces: olds.trigger !== news.trigger && news.replaces ? ["trigger"] : [] }),
    async create(inputs) {
        fs.writeFileSync("began-" + inputs.name, "");
        while (fs.existsSync("hold-" + inputs.name)) await new Promise((resolve) => setTimeout(resolve, 50));
        if (fs.existsSync("fail-" + inputs.name)) throw new Error("exit status 1");
        note(inputs.name);
        return { id: inputs.name, outs: { ...inputs, out: inputs.trigger } };
    },
    update: (id, olds, news) => module.exports.create(news),
    delete: async (id) => note("-" + id),
};`;

const SETUP = `
const __provider = 'exports.handler = () => require(process.cwd() + "/setup.js")';
const setup = (name, trigger, more, opts) =>
    new pulumi.CustomResource("pulumi-nodejs:dynamic:Resource", name, { name, trigger, ...more, out: undefined, __provider }, opts);
`;

export const tpuNamed = (id: string, args = {}, opts = "{}") =>
    `const ${id} = ${declare(id, { queuedResourceId: id, ...args }, opts)}`;

export async function openForKeep(emulatorOptions = {}) {
    const opened = await open({ env: { PULUMI_TPU_POLL_SCALE: "0.05" }, emulator: emulatorOptions });
    const { project } = opened;
    const [path, temporary] = [(name) => join(project.dir, name), join(project.home, "tmp")];
    const locks = join(project.home, "state/.pulumi/locks/organization/app/test");
    mkdirSync(temporary);
    writeFileSync(path("setup.js"), PROVIDER);
    const start = (command, args, env = {}) => project.start(args, { command, env: { TMPDIR: temporary, ...env } });
    return {
        ...opened,
        path,
        start,
        program: (source) => project.program(SETUP + source),
        keep: (...args) => start(process.execPath, [CLI, "keep", "--stack", "test", ...args]),
        touch: (name) => writeFileSync(path(name), ""),
        runs: () => (existsSync(path("runs.txt")) ? readFileSync(path("runs.txt"), "utf8").trim().split("\n") : []),
        isLocked: () => existsSync(locks) && readdirSync(locks).length > 0,
        leftovers: () => readdirSync(temporary).filter((name) => /^(automation|pulumi-tpu)/.test(name)),
    };
}

export const logged = (run, text: string, times = 1) => until(() => run.output.split(text).length > times, run);
