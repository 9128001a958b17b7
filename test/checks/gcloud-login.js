// A Command with no key, for which the real gcloud logs in: first through the node's metadata, then through OS Login.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");
const { startEmulator } = require("../../dist/emulator");
const { openWithWorkers } = require("../support/commandProject");
const { DESTROY, NO_CHANGE, UP } = require("../support/project");

const program = (metadata) => `
    const node = { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e", metadata: ${JSON.stringify(metadata)} };
    const train = new tpu.QueuedResource("train", { zone: "us-east5-b", spot: true, node });
    new tpu.Command("who", { tpu: train, run: 'echo "$USER" >> who' });`;

/** As much of the OS Login API as gcloud uses. A key that is imported lets the workers' user in. */
async function startOsLogin(workers) {
    const posixAccounts = [{ primary: true, username: workers.user }];
    const server = createServer(async (request, response) => {
        const isImport = request.url.includes(":importSshPublicKey");
        if (isImport) workers.authorize((await json(request)).key);
        response.setHeader("content-type", "application/json");
        response.end(JSON.stringify(isImport ? { loginProfile: { posixAccounts } } : { posixAccounts }));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    return server;
}

async function checkLogin(withOsLogin) {
    console.log(`pulumi up of a Command with no key, ${withOsLogin ? "with" : "without"} OS Login`);
    const emulator = await startEmulator({ loopbackWorkers: true });
    const { project, workers, addresses, cli, dispose } = await openWithWorkers(emulator, { gcloud: true });
    const osLogin = await startOsLogin(workers);
    try {
        if (withOsLogin) {
            Object.assign(project.env, {
                CLOUDSDK_API_ENDPOINT_OVERRIDES_OSLOGIN: `http://127.0.0.1:${osLogin.address().port}/`,
                CLOUDSDK_CORE_ACCOUNT: "someone@example.com",
                ...{ USER: "someone", LOGNAME: "someone" },
            });
        }
        project.program(program(withOsLogin ? { "enable-oslogin": "TRUE" } : {}));
        // gcloud runs `ssh -G` once for each login.
        const logins = () => workers.commandLines().filter((line) => / -G /.test(line)).length;
        const whoRan = () => addresses().map((address) => workers.read(address, "who"));

        await project.ok(UP);
        assert.deepEqual(whoRan(), Array(4).fill(`${workers.user}\n`));
        assert.equal(logins(), 1);
        await project.ok([...NO_CHANGE, "--refresh"]);

        emulator.preempt(emulator.queuedResources()[0].name);
        await project.ok(UP);
        assert.deepEqual(whoRan(), Array(4).fill(`${workers.user}\n`));
        assert.equal(logins(), 2);

        assert.equal((await cli("ssh", "--worker", "3", "--", "cat who")).stdout, `${workers.user}\n`);
        await project.ok(DESTROY);
    } finally {
        osLogin.close();
        await dispose();
        await emulator.close();
    }
}

module.exports = { checkLogin };
