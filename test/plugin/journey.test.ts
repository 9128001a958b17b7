// One user's days with a training job, in each adapter: the dynamic provider of a Node program, and the plugin.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startCli } from "../cli/support";
import { serve } from "../ssh/support";
import { DESTROY, open, until, UP } from "../support/e2e";
import { openPython } from "./support";

jest.setTimeout(600_000);

const SECRET = "hunter22";
const RUN = 'echo "$nodeId $(cat src/job.txt)" >> starts; echo "nodeId is $nodeId"; sleep 600';
const ADDRESSES = [2, 3, 4, 5, 6, 7].map((last) => `127.1.0.${last}`);

const ADAPTERS = [
    {
        language: "JavaScript",
        prefix: "pulumi-nodejs:dynamic/tpu:",
        async open(options) {
            const opened = await open(options);
            const write = ({ team, type, ssh }) =>
                opened.project.program(`
                    const secret = pulumi.secret("${SECRET}");
                    const train = new tpu.QueuedResource("train", { zone: "us-east5-b", spot: true, node: {
                        acceleratorType: "${type}", runtimeVersion: "v2-alpha-tpuv6e",
                        labels: { team_name: "${team}" }, metadata: { runDuration: secret } } });
                    new tpu.Command("job", { tpu: train, copy: { "./src": "src" }, run: ${JSON.stringify(RUN)}, detach: true,
                        env: { nodeId: secret }, ssh: { user: "${ssh.user}", privateKey: ${JSON.stringify(ssh.privateKey)} } });
                    exports.ips = train.workers.apply((workers) => workers.map((worker) => worker.internalIp));`);
            return { ...opened, write };
        },
    },
    {
        language: "Python",
        prefix: "tpu:index:",
        async open(options) {
            const opened = await openPython(options);
            const write = ({ team, type, ssh }) =>
                opened.program(`
                    secret = pulumi.Output.secret("${SECRET}")
                    train = tpu.QueuedResource("train", zone="us-east5-b", spot=True, node={
                        "accelerator_type": "${type}", "runtime_version": "v2-alpha-tpuv6e",
                        "labels": {"team_name": "${team}"}, "metadata": {"runDuration": secret}})
                    tpu.Command("job", tpu=train, copy={"./src": "src"}, run=${JSON.stringify(RUN)}, detach=True,
                        env={"nodeId": secret}, ssh={"user": "${ssh.user}", "private_key": ${JSON.stringify(ssh.privateKey)}})
                    pulumi.export("ips", train.workers.apply(lambda workers: [worker.internal_ip for worker in workers]))`);
            return { ...opened, write };
        },
    },
];

test.each(ADAPTERS)(
    "from $language: create, no change, edit, keep, and kills before up and destroy",
    async (adapter) => {
        const workers = await serve(ADDRESSES);
        const { project, emulator, states, write } = await adapter.open({
            emulator: { loopbackWorkers: true, hostKey: workers.hostKey },
        });
        const program = (edits) => write({ team: "a", type: "v6e-8", ssh: workers.ssh, ...edits });
        const cli = async (...args) => (await startCli(project, ...args).done).stdout;
        const address = () => emulator.nodes()[0].networkEndpoints[0].ipAddress;
        const starts = () => workers.read(address(), "starts");
        mkdirSync(join(project.dir, "src"));
        writeFileSync(join(project.dir, "src", "job.txt"), "copied");

        // A killed create is carried on, and not submitted again.
        emulator.configure({ autoGrant: false });
        const killed = program().start(UP);
        await until(() => /QueuedResource train creating.* WAITING_FOR_RESOURCES \(waited/.test(killed.output), killed);
        await project.kill(killed);
        emulator.configure({ autoGrant: true });
        emulator.grant(emulator.queuedResources()[0].name);
        const created = await project.ok(["up", "--yes"]);
        await until(starts);
        expect([emulator.submissions().length, project.outputs().ips]).toEqual([1, [address()]]);
        expect(emulator.nodes()[0]).toMatchObject({ labels: { team_name: "a" }, metadata: { runDuration: SECRET } });

        const [stack, ...ours] = project.resources().filter(({ type }) => !type.startsWith("pulumi:providers"));
        const shapeOf = ({ type, custom, parent, dependencies = [], inputs }) => ({
            type,
            isSibling: custom && parent === stack.urn,
            needs: dependencies.map((urn) => urn.split("::")[2]),
            secretPaths: inputs.__program.secretPaths,
        });
        const [claim, queuedResource, command] = ["Claim", "QueuedResource", "Command"].map(
            (name) => adapter.prefix + name,
        );
        expect(ours.map(shapeOf)).toMatchObject([
            { type: claim, isSibling: true, needs: [] },
            {
                type: queuedResource,
                isSibling: true,
                needs: [claim],
                secretPaths: [["node", "metadata", "runDuration"]],
            },
            { type: command, isSibling: true, needs: [queuedResource] },
        ]);

        await project.ok([...UP, "--refresh", "--expect-no-changes"]);
        const edited = await program({ team: "b" }).ok([...UP, "--diff"]);
        expect([emulator.nodes()[0].labels.team_name, emulator.submissions().length]).toEqual(["b", 1]);

        const [status, logs, shell] = await Promise.all([
            cli("status", "--json"),
            cli("logs"),
            cli("ssh", "--", "cat starts"),
        ]);
        expect(JSON.parse(status)).toMatchObject([{ name: "train", state: "ACTIVE", commands: [{ name: "job" }] }]);
        expect([logs, shell]).toEqual(["nodeId is [secret]\n", `${SECRET} copied\n`]);

        const keep = startCli(project, "keep", "--json");
        await until(() => keep.output.includes("is ACTIVE"), keep);
        emulator.configure({ autoGrant: false });
        workers.preempt(address());
        emulator.preempt(emulator.queuedResources()[0].name);
        const isQueued = () => project.tpus()[0]?.state === "WAITING_FOR_RESOURCES" && keep.output.includes('"queued"');
        await until(isQueued, keep);
        emulator.grant(emulator.queuedResources()[0].name);
        await until(() => keep.output.includes('"recovered"'), keep);
        process.kill(keep.pid, "SIGTERM");
        const events = (await keep.done).stdout
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line).event);
        // Whether "unhealthy" is among them depends on when a look falls.
        expect(events.filter((event) => event !== "unhealthy")).toEqual([
            "started",
            "started",
            "lost",
            "queued",
            "recovered",
            "ended",
        ]);
        expect([states(), emulator.submissions().length, await until(starts)]).toEqual([
            ["ACTIVE"],
            2,
            `${SECRET} copied\n`,
        ]);

        for (const secret of [SECRET, workers.privateKey.split("\n")[2]]) {
            expect(created.output + edited.output + keep.output + project.stateText()).not.toContain(secret);
        }

        // `destroy` finds the request of a replace that was killed.
        const replacing = program({ team: "b", type: "v6e-4" }).start(UP);
        await until(() => emulator.submissions().length === 3, replacing);
        await project.kill(replacing);
        await project.ok(DESTROY);
        expect([states(), project.resources()]).toEqual([[], []]);
    },
);
