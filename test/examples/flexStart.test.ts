import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { until, UP } from "../support/e2e";
import { configFlags, expectNoWarning, openExample } from "./example";

const HOUR_MS = 3_600_000;

/** Runs the workflow's last step as it is written, with its variable, in a checkout that lacks the stack's file. */
function cleanUp(project) {
    rmSync(join(project.dir, "Pulumi.test.yaml"));
    const step = readFileSync(join(project.dir, "workflow.yml"), "utf8").split("if: always()")[1];
    const [, name, value] = /^ +(PULUMI_\w+): "(.*)"$/m.exec(step);
    return project.ok(["-ec", step.split("run: |")[1]], { command: "bash", env: { STACK: "test", [name]: value } });
}

test("Google ends the TPU of a runner that died after the grant", async () => {
    const { project, emulator, states, up } = await openExample("flex-start-ci");

    await up();

    expect(emulator.queuedResources()).toMatchObject([{ provisioningModel: "FLEX_START", state: { state: "ACTIVE" } }]);
    const { project: id, zone, nodeId } = project.outputs();
    expect(emulator.nodes()).toMatchObject([{ name: `projects/${id}/locations/${zone}/nodes/${nodeId}` }]);
    emulator.advance(HOUR_MS + 1000);
    expect(states()).toEqual(["SUSPENDED"]);
    expect(emulator.nodes()).toEqual([]);
});

test("a request that is not granted in time is cancelled", async () => {
    const { project, emulator } = await openExample("flex-start-ci", { autoGrant: false });

    const result = await project.run([...UP, ...configFlags({ queueLimit: "1s" })]);

    expect(result.code).not.toBe(0);
    expectNoWarning(result);
    expect(emulator.submissions()).toMatchObject([{ body: { queueingPolicy: { validUntilDuration: "3600s" } } }]);
    expect(emulator.queuedResources()).toEqual([]);
});

test("the workflow's last step deletes a TPU that was granted after `up` was killed", async () => {
    const { project, emulator, states } = await openExample("flex-start-ci", { autoGrant: false });
    const run = project.start(UP);
    await until(() => states().includes("WAITING_FOR_RESOURCES"), run);
    process.kill(-run.pid, "SIGKILL");
    await run.done;
    emulator.grant(emulator.queuedResources()[0].name);

    await cleanUp(project);

    expect(emulator.queuedResources()).toEqual([]);
});
