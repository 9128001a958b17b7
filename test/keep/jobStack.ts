// A stack with a set-up and a job on one TPU, on the real engine and real workers.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startCli } from "../cli/support";
import { openPython } from "../plugin/support";
import { serve } from "../ssh/support";
import { NODE, open } from "../support/e2e";

jest.setTimeout(900_000);

export const SECRET = "hunter2-hunter2";
export const ZONES = ["us-east5-b", "europe-west4-a"];
/** Each TPU gets the next one. */
const ADDRESSES = Array.from({ length: 120 }, (_, index) => `127.1.0.${index + 2}`);
const RUN = `echo "$(cat code.txt) $STEPS $(xargs < ready)" >> starts; echo "the token is $TOKEN"
until test -e code; do if rm crash 2>/dev/null; then exit 1; fi; sleep 0.1; done; exit $(cat code)`;

const inJavaScript = ({ where, steps, ssh, hasJob, maxRestarts }) => `
    const ssh = ${JSON.stringify(ssh)};
    const train = new tpu.QueuedResource("train", { ...${JSON.stringify(where)}, spot: true,
        node: { ...${JSON.stringify(NODE)}, metadata: { token: pulumi.secret("${SECRET}") } } });
    const setup = new tpu.Command("setup", { tpu: train, run: "echo ready >> ready", ssh });
    if (${hasJob})
        new tpu.Command("job", { tpu: train, copy: { "./code.txt": "code.txt" }, run: ${JSON.stringify(RUN)}, detach: true,
            env: { STEPS: "${steps}", TOKEN: pulumi.secret("${SECRET}") }, triggers: [setup.runId], maxRestarts: ${maxRestarts}, ssh });`;

const inPython = ({ where, steps, ssh, hasJob, maxRestarts }) => `
    ssh = {"user": "${ssh.user}", "private_key": ${JSON.stringify(ssh.privateKey)}}
    train = tpu.QueuedResource("train", **${JSON.stringify(where)}, spot=True,
        node={**NODE, "metadata": {"token": pulumi.Output.secret("${SECRET}")}})
    setup = tpu.Command("setup", tpu=train, run="echo ready >> ready", ssh=ssh)
    if ${hasJob ? "True" : "False"}:
        tpu.Command("job", tpu=train, copy={"./code.txt": "code.txt"}, run=${JSON.stringify(RUN)}, detach=True,
            env={"STEPS": "${steps}", "TOKEN": pulumi.Output.secret("${SECRET}")}, triggers=[setup.run_id], max_restarts=${maxRestarts}, ssh=ssh)`;

export async function openJobStack({ language = "JavaScript", isRace = false } = {}) {
    const workers = await serve(ADDRESSES);
    const options = {
        env: { PULUMI_TPU_POLL_SCALE: "0.05" },
        emulator: { loopbackWorkers: true, hostKey: workers.hostKey },
    };
    const isPython = language === "Python";
    const { project, emulator, states, program } = await (isPython ? openPython(options) : open(options));
    const path = (name) => join(project.dir, name);
    const locks = join(project.home, "state/.pulumi/locks");
    const addresses = () =>
        emulator.nodes().flatMap(({ networkEndpoints = [] }) => networkEndpoints.map((it) => it.ipAddress));
    const wiped = new Set();
    const used = () => [...new Set(workers.connections)].filter((address) => !wiped.has(address));
    writeFileSync(path("code.txt"), "sent");

    /** The workers' disks go with their TPU. */
    function wipeWorkers() {
        for (const address of used()) {
            workers.preempt(address);
            wiped.add(address);
        }
    }
    return {
        ...{ project, emulator, states, workers, path, wipeWorkers },
        programFile: path(isPython ? "__main__.py" : "index.js"),
        write(edits = {}) {
            const where = isRace ? { zones: ZONES } : { zone: ZONES[0] };
            const args = { where, steps: "100", ssh: workers.ssh, hasJob: true, maxRestarts: 0, ...edits };
            return isPython ? program(inPython(args)) : project.program(inJavaScript(args));
        },
        cli: (...args) => startCli(project, ...args),
        address: () => addresses()[0],
        /** A line for each start of the job, on any worker that still has its disk. */
        starts: () =>
            used()
                .map((address) => workers.read(address, "starts") ?? "")
                .join(""),
        isLocked: () => existsSync(locks) && readdirSync(locks, { recursive: true }).some((it) => it.endsWith(".json")),
        storedJob: () => project.resources().find(({ urn }) => urn.endsWith("::job"))?.outputs,
        preempt() {
            const { name } = emulator.queuedResources().find(({ state }) => state.state === "ACTIVE");
            emulator.preempt(name);
            wipeWorkers();
        },
    };
}
