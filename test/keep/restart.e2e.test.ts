// `pulumi-tpu restart`, on the real engine.
import { writeFileSync } from "node:fs";
import { until, UP } from "../support/e2e";
import { logged } from "./engine";
import { openJobStack } from "./jobStack";

const AS_APPLIED = "sent 100 ready\n";

test("restart runs the job as it was applied, also beside `keep` and after a final verdict, and refuses what it cannot", async () => {
    const { project, workers, write, cli, path, address, starts, storedJob, preempt } = await openJobStack();
    const restart = (...args) => cli("restart", ...args).done;
    await write().ok(UP);
    write({ steps: "draft" });
    writeFileSync(path("code.txt"), "draft");
    const keep = cli("keep");
    await logged(keep, "is ACTIVE");

    expect(await restart()).toMatchObject({ code: 0, stdout: expect.stringContaining("job has been started again.") });
    await until(() => starts() === AS_APPLIED.repeat(2));
    workers.write(address(), "code", "3");
    await until(() => storedJob().__final, keep);
    workers.write(address(), "code", "0");
    expect(await restart(" job ")).toMatchObject({ code: 0 });
    await logged(keep, "[done]");
    process.kill(keep.pid, "SIGTERM");
    await keep.done;
    writeFileSync(path("code.txt"), "sent");
    await write().ok([...UP, "--expect-no-changes"]);
    expect(starts()).toBe(AS_APPLIED.repeat(3));

    const history = JSON.parse((await cli("history", "--json").done).stdout).filter(({ command }) => command === "job");
    expect(history.map(({ outcome }) => outcome)).toEqual(["superseded", "failed", "succeeded"]);

    const { runId } = storedJob();
    const refusal = (text) => ({ code: 1, output: expect.stringContaining(text) });
    expect(await restart("jbo")).toMatchObject(refusal('no Command named "jbo"'));
    expect(await restart("setup")).toMatchObject(refusal("setup is not detached"));
    workers.refuse(address());
    expect(await restart()).toMatchObject(refusal("job could not be restarted"));
    preempt();
    expect(await restart()).toMatchObject(refusal("was preempted"));
    expect([storedJob().runId, project.tpus().length]).toEqual([runId, 1]);
});
