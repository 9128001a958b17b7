// A throw-away project whose TPUs have real workers, and whose gcloud can reach only the emulator.
const { symlinkSync } = require("node:fs");
const { delimiter, dirname, join } = require("node:path");
const { root } = require("../../scripts/lib/conda");
const { ensureGcloud, gcloudEnv } = require("./gcloud");
const { Project } = require("./project");
const { startWorkers } = require("./sshd");

const addressesOf = (emulator) =>
    emulator
        .nodes()
        .flatMap(({ networkEndpoints = [] }) => networkEndpoints)
        .map(({ ipAddress, accessConfig }) => accessConfig?.externalIp || ipAddress);

/** `emulator` needs `loopbackWorkers`. Its nodes get workers as they appear, which take the keys in their metadata. */
async function openWithWorkers(emulator, { gcloud = false, env = {}, prepare } = {}) {
    const workers = await startWorkers(["127.1.0.2"]);
    emulator.configure({ hostKey: workers.hostKey });
    const offline = { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" };
    const project = await Project.create({ emulatorHost: emulator.host, prepare, env: offline });
    if (gcloud) {
        const PATH = project.env.PATH + delimiter + dirname(ensureGcloud());
        Object.assign(project.env, gcloudEnv(emulator.host), { PATH, USER: workers.user, LOGNAME: workers.user });
        // Another gcloud may come earlier on PATH.
        symlinkSync(ensureGcloud(), join(workers.folder, "bin", "gcloud"));
    }
    Object.assign(project.env, workers.envFor(project.env), env);

    const seen = new Set();
    const isNew = (item) => !seen.has(item) && seen.add(item);
    const guestAgent = setInterval(() => {
        const lines = emulator.nodes().flatMap(({ metadata }) => metadata?.["ssh-keys"]?.split("\n") ?? []);
        for (const line of lines.filter(isNew)) workers.authorize(line.slice(line.indexOf(":") + 1));
        const addresses = addressesOf(emulator).filter(isNew);
        if (addresses.length > 0) void workers.listen(addresses);
    }, 250);

    return {
        project,
        workers,
        addresses: () => addressesOf(emulator),
        cli: (...args) => project.ok([join(root, "dist/cli/index.js"), ...args], { command: process.execPath }),
        async dispose() {
            clearInterval(guestAgent);
            await project.dispose();
            workers.close();
        },
    };
}

module.exports = { openWithWorkers };
