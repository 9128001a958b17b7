import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tpuNamed } from "../../src/stack/graph";
import { open, UP } from "../support/e2e";
import { claim, other, tpu, urn } from "./support";

/** Prints what `openStack` gives in a process of its own, since it reads the folder and the environment. */
const probe = (expression, ...args) => [
    "-e",
    `require(${JSON.stringify(join(__dirname, "../../dist/stack"))}).openStack(...${JSON.stringify(args)}.map((arg) => arg ?? undefined))
        .then(async (stack) => ${expression}).catch((error) => error.message)
        .then((result) => console.log(JSON.stringify(result)))`,
];

test("a real stack opens, with or without its secrets, and bad input changes nothing", async () => {
    const { project } = await open();
    const ask = async (env, expression, ...args) =>
        JSON.parse((await project.ok(probe(expression, ...args), { command: process.execPath, env })).stdout);
    const unset = { PULUMI_CONFIG_PASSPHRASE: undefined };
    const wrong = { PULUMI_CONFIG_PASSPHRASE: "wrong" };
    const isWrong = 'The passphrase in PULUMI_CONFIG_PASSPHRASE is wrong for stack "test".';
    const summary = `[stack.name, stack.state.encrypted, stack.state.resources[0].outputs.key, stack.state.mask("a hunter2")]`;

    expect(await ask(wrong, "stack.name")).toBe(isWrong);
    await project.program('exports.key = pulumi.secret("hunter2");', { library: false }).ok(UP);
    await project.ok(["stack", "init", "spare", "--no-select"]);
    const before = project.stateText();

    expect(await ask({}, "stack.name", " spare ")).toBe("spare");
    expect(await ask({}, summary)).toEqual(["test", false, "hunter2", "a [secret]"]);
    expect(await ask(unset, summary, null, { decrypt: false })).toEqual(["test", true, "", "a hunter2"]);
    expect(await ask(wrong, summary, "test")).toBe(isWrong);
    expect(await ask(unset, summary, "test")).toMatch(/needs its passphrase. Export PULUMI_CONFIG_PASSPHRASE/);
    // Pulumi takes a byte order mark as part of the passphrase.
    const file = join(project.home, "passphrase");
    const inFile = { ...unset, PULUMI_CONFIG_PASSPHRASE_FILE: file };
    writeFileSync(file, "\uFEFFsaved in Notepad\r\n");
    await project.ok(["stack", "init", "windows", "--no-select"], { env: inFile });
    await project.ok([...UP, "--stack", "windows"], { env: inFile });
    expect(await ask(inFile, "stack.name", "windows")).toBe("windows");
    await project.ok(["stack", "rm", "windows", "--yes", "--force"], { env: inFile });
    await project.ok(["stack", "select", "test"]);
    expect(await ask({}, summary, "tset")).toBe(
        `There is no stack named "tset". The project's stacks are: spare, test.`,
    );
    expect(await ask({ PATH: project.dir }, summary)).toMatch(/^Could not run `pulumi`/);
    await project.ok(["stack", "unselect"]);
    expect(await ask({}, summary)).toMatch(/^No stack is selected.* spare, test\.$/);
    expect(project.stateText()).toBe(before);
});

describe("with a stand-in for pulumi", () => {
    let dir;
    beforeEach(() => (dir = mkdtempSync(join(tmpdir(), "pulumi-tpu-"))));
    afterEach(() => rmSync(dir, { recursive: true }));

    function ask(files, expression, ...args) {
        const section = (values) => ({ value: values });
        const answers = {
            "stack export": { deployment: {} },
            config: {},
            "env open acme/gcp/base": section({
                environmentVariables: section({ A: { value: "base" }, B: { value: 2 }, LIST: { value: [] } }),
                files: section({ KEY_FILE: { value: "the key", secret: true } }),
            }),
            "env open acme/gcp/login@stable": section({
                environmentVariables: section({ A: { value: "ya29.token", secret: true } }),
            }),
        };
        const script = `#!${process.execPath}
            const answer = ${JSON.stringify(answers)}[process.argv.slice(2).filter((arg) => arg[0] !== "-").join(" ")];
            if (answer) console.log(JSON.stringify(answer));
            else console.error("error: not found"), process.exit(1);`;
        mkdirSync(join(dir, "sub"));
        for (const [name, text] of Object.entries({ ...files, pulumi: script }))
            writeFileSync(join(dir, name), text, { mode: 0o755 });
        const options = { cwd: join(dir, "sub"), env: { PATH: dir, A: "shell", C: "shell" }, encoding: "utf8" };
        return JSON.parse(execFileSync(process.execPath, probe(expression, ...args), options));
    }

    test("a folder with no project is refused", () => {
        expect(ask({}, "stack.name", "dev")).toMatch(/^There is no Pulumi project in .*sub or above it/);
    });

    test.each([
        { yaml: "config: {}", want: ["shell", null, "shell", null, "ya29.token"] },
        {
            yaml: "environment: [gcp/base, gcp/login@stable]",
            want: ["ya29.token", "2", "shell", "the key", "[secret]"],
        },
        {
            yaml: "environment: { imports: [gcp/base, { x: { merge: false } }], values: { environmentVariables: { B: own, C: '${x}' } } }",
            want: ["base", "own", "shell", "the key", "ya29.token"],
        },
        {
            yaml: "environment: { values: { environmentVariables: { GOOGLE_CREDENTIALS: '${x}' } } }",
            want: expect.stringContaining("computes GOOGLE_CREDENTIALS"),
        },
        { yaml: "environment: [gone]", want: "`pulumi env open acme/gone` failed: not found" },
    ])("the environment of $yaml", ({ yaml, want }) => {
        const files = { "Pulumi.yaml": "\uFEFFname: app\r\nstackConfigDir: sub\r\n", "sub/Pulumi.dev.yaml": yaml };
        const expression = `stack.environment().then(({ env, mask }) =>
            [env.A, env.B, env.C, env.KEY_FILE && fs.readFileSync(env.KEY_FILE, "utf8"), mask("ya29.token")])`;
        expect(ask(files, expression, "acme/app/dev")).toEqual(want);
    });

    test.each(["stackConfigDir: sub\n---\n", "config: sub\n"])("a project with %j has its environment", (text) => {
        const files = { "Pulumi.yaml": `name: app\n${text}`, "sub/Pulumi.dev.yaml": "environment: [gcp/base]" };
        expect(ask(files, "stack.environment().then(({ env }) => env.A)", "acme/app/dev")).toBe("base");
    });
});

describe("a TPU is found by its name", () => {
    const twin = { ...tpu("a"), urn: tpu("a").urn.replace("app::", "app::my:Group$") };
    const resources = [claim("a"), tpu("a"), claim("b"), other("c")];

    test("also if its claim alone is there, or by its URN, or as the only one", () => {
        expect(tpuNamed(resources, "b")).toBe(tpu("b").urn);
        expect(tpuNamed([...resources, twin], twin.urn)).toBe(twin.urn);
        expect(tpuNamed([claim("a"), tpu("a")])).toBe(tpu("a").urn);
        const ofPlugin = (type) => ({ type, urn: urn("py", type) });
        expect(tpuNamed([ofPlugin("tpu:index:Claim")], "py")).toBe(urn("py", "tpu:index:QueuedResource"));
    });

    test.each([
        { all: resources, name: "c", says: 'no TPU named "c". Its TPUs are: a, b.' },
        { all: resources, name: undefined, says: "Name one of them: a, b." },
        { all: [...resources, twin], name: "a", says: `${tpu("a").urn}, ${twin.urn}` },
        { all: [other("c")], name: "c", says: "The stack has no TPU." },
    ])("or the error says: $says", ({ all, name, says }) => {
        expect(() => tpuNamed(all, name)).toThrow(says);
    });
});
