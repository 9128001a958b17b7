// The main path against a real project, which is billed. With TPU_EMULATOR_HOST set it runs against the emulator.
// It has only ever been run against the emulator.
const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { Command } = require("commander");
const { CLAIM_TYPE } = require("../../dist/schema/resourceTypes");
const { STOP_FILE_VARIABLE } = require("../../dist/schema/stopFiles");
const { readConfig } = require("../../dist/client/config");
const { Inspector } = require("../../dist/provider/request/report/inspect");
const { root } = require("../../scripts/lib/conda");
const { DESTROY, NO_CHANGE, Project, UP } = require("../support/project");
const { isolatedEnv } = require("../support/stack");

function parseOptions() {
    const command = new Command("npm run test:live --")
        .description("create, update and delete one TPU in a real project, with your own Google credentials")
        .requiredOption("--project <id>", "the project to bill; no default is taken from the environment")
        .requiredOption("--zone <zone>", "a zone where it has quota")
        .option("--accelerator-type <type>", "what to ask for", "v6e-1")
        .option("--runtime-version <version>", "a runtime that suits it", "v2-alpha-tpuv6e")
        .option("--spot", "cheaper, but a preemption fails the check")
        .option("--wait <duration>", "how long to stay in the queue", "30m")
        .option("--accept-cost", "agree to pay for the TPU, from its grant until it is deleted")
        .parse();
    const options = command.opts();
    const { project, zone, acceleratorType, acceptCost } = options;
    // An empty one, as from an unset shell variable, would mean the environment's default.
    if (!project.trim() || !zone.trim()) command.error("error: --project and --zone must not be empty");
    if (!acceptCost) {
        command.error(
            `error: this rents a ${acceleratorType} in ${zone}, billed to ${project}. To agree, add --accept-cost`,
        );
    }
    return options;
}

const pick = (env, keep) => Object.fromEntries(Object.entries(env).filter(([name]) => keep(name)));

/** The backend is a throw-away one, but HOME and Google's variables stay the user's: they hold the credentials. */
async function createProject() {
    const home = mkdtempSync(join(tmpdir(), "pulumi-tpu-live-"));
    const dir = join(home, "project");
    mkdirSync(dir);
    writeFileSync(
        join(dir, "Pulumi.yaml"),
        "name: live\nruntime:\n  name: nodejs\n  options:\n    typescript: false\n",
    );
    writeFileSync(join(dir, "package.json"), "{}");
    symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
    const own = {
        ...pick(await isolatedEnv({ home }), (name) => /^(PATH$|PULUMI_)/.test(name)),
        // The stack is ours alone, so whatever its claim finds outside the state is ours too.
        PULUMI_TPU_DELETE_UNTRACKED: "true",
        // A clean-up by hand must reach the same service.
        TPU_EMULATOR_HOST: process.env.TPU_EMULATOR_HOST ?? "",
    };
    const exports = Object.entries(own).map(([name, value]) => `export ${name}='${value.replaceAll("'", "'\\''")}'\n`);
    writeFileSync(join(dir, "env.sh"), exports.join(""));
    const inherited = pick(process.env, (name) => !name.startsWith("PULUMI_") || name === "PULUMI_TPU_POLL_SCALE");
    return new Project(home, dir, { ...inherited, ...own });
}

async function mainPath(project, where, options, stopFile) {
    const { acceleratorType, runtimeVersion, spot, wait } = options;
    const declare = (step) => {
        const node = { acceleratorType, runtimeVersion, labels: { "live-check": step } };
        // Google ends the wait too, should this process be killed.
        const args = { ...where, spot, node, onTimeout: "cancel", queueingPolicy: { validUntilDuration: wait } };
        project.program(`exports.workers = new tpu.QueuedResource("live", ${JSON.stringify(args)}).workers;`);
    };
    const step = async (text, args) => {
        assert(!existsSync(stopFile), "Interrupted.");
        console.log(text);
        await project.ok(args, { env: { [STOP_FILE_VARIABLE]: stopFile } });
    };

    declare("created");
    await step(`up: waiting up to ${wait} in the queue`, UP);
    const created = await new Inspector(readConfig()).lookUp(where, {});
    const addresses = created.nodes.flatMap((node) => node.networkEndpoints.map(({ ipAddress }) => ipAddress));
    assert.equal(created.request.state.state, "ACTIVE");
    assert.notEqual(addresses.length, 0);
    assert.deepEqual(
        project.outputs().workers.map(({ internalIp }) => internalIp),
        addresses,
    );
    console.log(`ACTIVE at ${addresses.join(", ")}`);

    await step("preview: expecting no change", NO_CHANGE);

    declare("updated");
    await step("up: changing a label in place", UP);
    const { nodes } = await new Inspector(readConfig()).lookUp(where, {});
    assert.deepEqual(
        nodes.map(({ id, labels }) => [id, labels["live-check"]]),
        created.nodes.map(({ id }) => [id, "updated"]),
    );
}

async function cleanUp(project, where) {
    // Nothing is submitted before the claim is in the state. Without one, the API may not even be readable.
    if (!project.resources().some(({ type }) => type === CLAIM_TYPE)) return;
    console.log("destroy");
    await project.ok(DESTROY);
    await assert.rejects(
        new Inspector(readConfig()).lookUp(where, {}),
        /does not exist/,
        "The request was not confirmed to be gone.",
    );
    console.log("The request is gone.");
}

function fail(message) {
    console.error(message);
    process.exitCode = 1;
}

async function main() {
    const options = parseOptions();
    const queuedResourceId = `pulumi-tpu-live-${randomBytes(4).toString("hex")}`;
    const where = { project: options.project, zone: options.zone, queuedResourceId };
    const project = await createProject();
    const byHand = `cd '${project.dir}' && . ./env.sh && pulumi cancel --yes && pulumi destroy --yes`;

    // Pulumi runs in a process group of its own and gets no signal. The file ends its wait with the state intact.
    const stopFile = join(project.home, "stop");
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
        process.on(signal, () => {
            writeFileSync(stopFile, "");
            fail("Stopping. Please wait for the clean-up, which can take minutes.");
        });
    }
    // A closed terminal or pipe must not end the clean-up.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

    await project.ok(["stack", "init", "test"]);
    const service = process.env.TPU_EMULATOR_HOST?.trim() ? "the emulator" : "Google";
    console.log(`Asking ${service} for ${queuedResourceId} in ${where.zone} of ${where.project}.`);
    console.log(`If this process is killed, clean up with:\n  (${byHand})`);

    await mainPath(project, where, options, stopFile).catch((error) => fail(error.message));
    try {
        await cleanUp(project, where);
    } catch (error) {
        return fail(
            `${error.message}\nThe clean-up failed: ${queuedResourceId} may still exist and be billed. ` +
                `The state is kept in ${project.home}. Run:\n  (${byHand})`,
        );
    }
    rmSync(project.home, { recursive: true });
    if (!process.exitCode) console.log(`The live check passed against ${service}.`);
}

main().catch((error) => fail(error.message));
