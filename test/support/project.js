// A throw-away Pulumi project, driven through the real CLI as a user would drive it.
const { spawn } = require("node:child_process");
const { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { root } = require("../../scripts/lib/conda");
const { isolatedEnv } = require("./stack");

/** Signals a run's process group, if any of it is left. A group can be gone before `exited` says so. */
function signalIfRunning(run, signal) {
    try {
        process.kill(-run.pid, signal);
    } catch (error) {
        if (error.code !== "ESRCH") throw error;
    }
}

class Project {
    /** Its folder is empty but for `Pulumi.yaml` and a link to the repository's packages, which include this one. */
    static async create({ emulatorHost, env = {}, prepare }) {
        const home = mkdtempSync(join(tmpdir(), "pulumi-tpu-"));
        const dir = join(home, "project");
        mkdirSync(dir);
        if (prepare) await prepare(dir);
        else {
            writeFileSync(
                join(dir, "Pulumi.yaml"),
                "name: app\nruntime:\n  name: nodejs\n  options:\n    typescript: false\n",
            );
            writeFileSync(join(dir, "package.json"), "{}");
            symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
        }
        const defaults = { GOOGLE_PROJECT: "demo-project", PULUMI_TPU_POLL_SCALE: "0.1" };
        const project = new Project(home, dir, { ...(await isolatedEnv({ home, emulatorHost })), ...defaults, ...env });
        await project.ok(["stack", "init", "test"]);
        return project;
    }

    constructor(home, dir, env) {
        Object.assign(this, { home, dir, env, running: new Set() });
    }

    /** Writes `index.js`, with `pulumi` in scope, and `tpu` unless `library` is false. */
    program(source, { library = true } = {}) {
        const imports = [
            'const pulumi = require("@pulumi/pulumi");',
            library ? 'const tpu = require("pulumi-tpu");' : "",
        ];
        writeFileSync(join(this.dir, "index.js"), [...imports, source].join("\n"));
        return this;
    }

    /** Starts a command in a process group of its own. `done` gives its exit code and all that it printed. */
    start(args, { command = "pulumi", env = {}, folder = "." } = {}) {
        const child = spawn(command, args, {
            cwd: join(this.dir, folder),
            env: { ...this.env, ...env },
            detached: true,
            stdio: ["ignore", "pipe", "pipe"],
        });
        const run = { output: "", stdout: "", pid: child.pid, exited: false };
        child.stdout.on("data", (data) => ((run.output += data), (run.stdout += data)));
        child.stderr.on("data", (data) => (run.output += data));
        this.running.add(run);
        run.done = new Promise((resolve, reject) => {
            child.on("error", reject).on("close", (code) => {
                run.exited = true;
                this.running.delete(run);
                resolve({ code, output: run.output, stdout: run.stdout });
            });
        });
        return run;
    }

    run(args, options) {
        return this.start(args, options).done;
    }

    /** Runs a command that must succeed. */
    async ok(args, options) {
        const result = await this.run(args, options);
        if (result.code !== 0) throw new Error(`\`${args.join(" ")}\` ended with ${result.code}:\n${result.output}`);
        return result;
    }

    /** `kill -9` of a run's process group, then what the user does next: break the stack's lock. */
    async kill(run) {
        process.kill(-run.pid, "SIGKILL");
        await run.done;
        await this.ok(["cancel", "--yes"]);
    }

    /** The stack's state as it lies on disk, with secrets encrypted. */
    stateText() {
        const name = /^name: (.*)$/m.exec(readFileSync(join(this.dir, "Pulumi.yaml"), "utf8"))[1];
        return readFileSync(join(this.home, "state", ".pulumi", "stacks", name, "test.json"), "utf8");
    }

    resources() {
        return JSON.parse(this.stateText()).checkpoint.latest?.resources ?? [];
    }

    /** The outputs of each queued resource in the state that has a request. */
    tpus() {
        return this.resources()
            .filter(({ type, pendingReplacement }) => type.endsWith(":QueuedResource") && !pendingReplacement)
            .map(({ outputs }) => outputs)
            .filter(({ __notes }) => !__notes?.empty);
    }

    outputs() {
        return this.resources().find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {};
    }

    async dispose() {
        for (const run of this.running) signalIfRunning(run, "SIGKILL");
        await Promise.all([...this.running].map(({ done }) => done));
        rmSync(this.home, { recursive: true, force: true });
    }
}

const UP = ["up", "--yes", "--skip-preview"];
const DESTROY = ["destroy", "--yes", "--skip-preview"];
const REFRESH = ["refresh", "--yes", "--skip-preview"];
const NO_CHANGE = ["preview", "--expect-no-changes"];

/** Waits until `condition` gives something, and gives that. With `run`, fails if the command ends first. */
async function until(condition, run) {
    const deadline = Date.now() + 120_000;
    for (;;) {
        const result = await condition();
        if (result) return result;
        if (run?.exited || Date.now() > deadline)
            throw new Error(`Never came true: ${condition}\n${run?.output ?? ""}`);
        await sleep(20);
    }
}

module.exports = { DESTROY, NO_CHANGE, Project, REFRESH, signalIfRunning, until, UP };
