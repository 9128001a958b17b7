import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/lib/conda";
import { serve } from "../ssh/support";
import { until } from "../support/e2e";
import { openExample } from "./example";

jest.setTimeout(300_000);

test("training-job resumes from its checkpoint on the TPU that replaces a preempted one, and ends with 0", async () => {
    // Each TPU gets the next four addresses.
    const addresses = Array.from({ length: 8 }, (_, index) => `127.2.0.${index + 2}`);
    const workers = await serve(addresses);
    const { project, emulator, up } = await openExample("training-job", {
        loopbackWorkers: true,
        hostKey: workers.hostKey,
    });
    const checkpoint = join(workers.bucket, "run.json");
    const savedStep = () => existsSync(checkpoint) && JSON.parse(readFileSync(checkpoint, "utf8")).step;
    await project.ok(["config", "set", "--secret", "sshKey", "--", workers.privateKey]);

    await up({ checkpoint, sshUser: workers.user });
    await until(savedStep);
    for (const address of project.outputs().ips) workers.preempt(address);
    emulator.preempt(emulator.queuedResources()[0].name);
    await workers.listen(addresses);
    const step = savedStep();
    await up({ steps: step + 5 });

    const args = [join(root, "dist/cli/index.js"), "logs", "--follow", "--worker", "all"];
    const { output } = await project.ok(args, { command: process.execPath });
    expect(output).toContain(`[0] Worker 0 starts at step ${step}.\n`);
    expect(output).toContain("[3] Worker 3 is done.\n");
    expect(output).toContain("workers 0-3: exited with 0\n");
    expect(savedStep()).toBe(step + 5);
});
