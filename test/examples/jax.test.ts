import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { root } from "../../scripts/lib/conda";
import { ensureVenv } from "../support/python";

jest.setTimeout(600_000);

const folder = mkdtempSync(join(tmpdir(), "pulumi-tpu-jax-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Runs the job of `init` as two local workers would. Gives what each has printed, and the weights. */
async function train(python, bucket, steps) {
    const cwd = join(folder, bucket);
    mkdirSync(cwd, { recursive: true });
    const shared = { STEPS: steps, PULUMI_TPU_WORKERS: "127.3.255.2,127.3.255.3", PYTHONDONTWRITEBYTECODE: "1" };
    const runs = [0, 1].map((index) => {
        const env = { ...shared, PULUMI_TPU_WORKER: index, PULUMI_TPU_LOCAL_WORKER: cwd, PULUMI_TPU_LOCAL_BUCKET: cwd };
        return promisify(execFile)(python, [join(root, "templates/job/train.py")], { cwd, env, timeout: 120_000 });
    });
    const printed = (await Promise.all(runs)).map(({ stdout }) => stdout);
    return { printed, weights: JSON.parse(readFileSync(join(cwd, "out/weights.json"), "utf8")) };
}

test("the JAX job trains as two processes, and a resumed run ends with the weights of an unbroken one", async () => {
    const python = join(await ensureVenv(["jax"]), "bin/python");

    await train(python, "broken", 30);
    const resumed = await train(python, "broken", 150);
    const unbroken = await train(python, "unbroken", 150);

    for (const text of resumed.printed) expect(text).toContain("Starting at step 30, on 2 cpu devices of 2 hosts.");
    expect(resumed.weights).toEqual(unbroken.weights);
    expect(resumed.weights.map((weight) => Math.abs(Math.round(weight)))).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
});
