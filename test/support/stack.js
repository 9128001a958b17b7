// Throw-away stacks, which share nothing with the developer's own Pulumi login, stacks or Google credentials.
const { mkdirSync, mkdtempSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { delimiter, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { ensureEngine } = require("../../scripts/lib/engine");

/** The whole environment of a `pulumi` that keeps its state in `home` and calls only the emulator. */
async function isolatedEnv({ home, emulatorHost }) {
    mkdirSync(join(home, "state"), { recursive: true });
    const inherited = Object.entries(process.env).filter(([name]) => !/^(PULUMI|GOOGLE|GCLOUD|CLOUDSDK)_/.test(name));
    return {
        ...Object.fromEntries(inherited),
        PATH: [...(await ensureEngine()), process.env.PATH].join(delimiter),
        HOME: home,
        METADATA_SERVER_DETECTION: "none",
        PULUMI_HOME: join(home, ".pulumi"),
        PULUMI_BACKEND_URL: pathToFileURL(join(home, "state")).href,
        PULUMI_CONFIG_PASSPHRASE: "throw-away",
        PULUMI_SKIP_UPDATE_CHECK: "true",
        PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
        PULUMI_DISABLE_REGISTRY_RESOLVE: "true",
        TPU_EMULATOR_HOST: emulatorHost,
    };
}

/**
 * A new Automation API stack for the project in `workDir`. The Automation API adds this process's environment to
 * the one that it is given, so this replaces the process's own.
 */
async function openStack({ workDir, emulatorHost, env = {} }) {
    const { LocalWorkspace } = require("@pulumi/pulumi/automation");
    const home = mkdtempSync(join(tmpdir(), "pulumi-tpu-"));
    const before = { ...process.env };
    const setEnv = (values) => {
        for (const name of Object.keys(process.env)) delete process.env[name];
        Object.assign(process.env, values);
    };
    setEnv({ ...(await isolatedEnv({ home, emulatorHost })), ...env });
    const stackName = `scratch-${home.slice(-6).toLowerCase()}`;
    const stack = await LocalWorkspace.createStack({ stackName, workDir });
    const dispose = () => {
        rmSync(join(workDir, `Pulumi.${stackName}.yaml`), { force: true });
        rmSync(home, { recursive: true, force: true });
        setEnv(before);
    };
    return { stack, dispose };
}

module.exports = { isolatedEnv, openStack };
