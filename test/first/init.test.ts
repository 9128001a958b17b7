import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkChoices } from "../../src/cli/init/choices";
import { writeFiles } from "../checks/install/shell";
import { CLI } from "../support/firstProject";
import { isolatedEnv } from "../support/stack";

let home, dir, env;

/** `npm run test:manual` has the real install. */
const stubNpm = (script) => writeFileSync(join(home, "bin/npm"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
const cli = (...args) => spawnSync(process.execPath, [CLI, ...args], { cwd: dir, env, encoding: "utf8" });
const init = (...args) => cli("init", "--language", "typescript", ...args);

beforeEach(async () => {
    home = mkdtempSync(join(tmpdir(), "pulumi-tpu-init-"));
    dir = join(home, "My Job");
    for (const folder of [dir, join(home, "bin")]) mkdirSync(folder);
    env = await isolatedEnv({ home, emulatorHost: "127.0.0.1:1" });
    env.PATH = `${home}/bin:${env.PATH}`;
    stubNpm("mkdir node_modules");
});

afterEach(() => rmSync(home, { recursive: true }));

const CHOICES = { language: "python", zone: "us-east5-b", type: "v6e-16" };

test.each([
    [{ zone: "us-east5" }, '--zone "us-east5" is a region'],
    [{ zone: "east-b" }, "--zone is not a zone"],
    [{ type: "v6e-17" }, "v6e-16"],
    [{ type: 'a100"' }, "is not a TPU type"],
    [{ project: "my project" }, "--project"],
])("%j is refused", (flags, message) => {
    expect(() => checkChoices({ ...CHOICES, ...flags })).toThrow(message);
});

test("the project needs no variable, whatever the shell holds, and git gets neither its passphrase nor its state", () => {
    const { status, stdout } = init("--zone", " Europe-West4-A", "--type", "V5E-16", "--project", "my-project");

    expect(status).toBe(0);
    expect(stdout).toContain(`export PULUMI_CONFIG_PASSPHRASE_FILE='${dir}/.pulumi/passphrase'`);
    expect(readFileSync(join(dir, "index.ts"), "utf8")).toMatch(/"europe-west4-a"[^]*"v5litepod-16"/);
    expect(readFileSync(join(dir, "Pulumi.dev.yaml"), "utf8")).toContain("gcp:project: my-project");
    expect(statSync(join(dir, ".pulumi/passphrase")).mode & 0o777).toBe(0o600);
    const listed = execFileSync("sh", ["-c", "git init -q && git ls-files -o --exclude-standard"], { cwd: dir });
    expect(String(listed)).toContain("job/train.py");
    expect(String(listed)).not.toContain(".pulumi/");
    // `ssh` opens the stack with its passphrase.
    expect(cli("ssh").stderr).toContain("The stack has no TPU");
});

test("a folder with files of the same names is left as it is, and a subfolder is advised", () => {
    writeFiles(dir, { "requirements.txt": "torch\n" });

    const { status, stderr } = cli("init");

    expect([status, readdirSync(dir)]).toEqual([1, ["requirements.txt"]]);
    expect(stderr).toMatch(/already has requirements.txt.*subfolder/);
});

test.each([
    ["fails", ".", "mkdir node_modules; echo no registry; exit 1", "no registry"],
    ["is interrupted", "new/deep", "mkdir node_modules; kill -INT $PPID; exec sleep 20", "interrupted"],
])("an install that %s leaves nothing behind", (_, folder, script, message) => {
    writeFiles(dir, { "notes.txt": "mine" });
    stubNpm(script);

    const { status, stderr } = init(folder);

    expect([status, readdirSync(dir)]).toEqual([1, ["notes.txt"]]);
    expect(stderr).toContain(message);
});

test("a file in the folder's place is named", () => {
    writeFiles(dir, { "notes.txt": "mine" });

    expect(init("notes.txt/tpu").stderr).toContain("cannot hold the project (ENOTDIR)");
});

test("each missing program is named, with the way to get it", () => {
    env.PATH = dir;

    const { stderr } = cli("init", "new");

    expect(stderr).toMatch(/npm is not on PATH.*nodejs.org.*\nPulumi is not on PATH.*pulumi.com.*\npython3 is not/);
    expect(readdirSync(dir)).toEqual([]);
});
