import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startEmulator } from "../../src/emulator";
import { launch } from "../../src/job/launch";
import { execOnWorkers } from "../../src/job/output";
import { reportsOfWorkers } from "../../src/job/runs";
import { judge } from "../../src/job/verdict";
import { checkCommand } from "../../src/provider/command/check";
import { until } from "../support/project";
import { withLocalWorkers } from "./support";

const local = withLocalWorkers();
const { grant, targetsOf } = local;

async function printed(workers, script) {
    const texts = workers.targets.map(() => "");
    await execOnWorkers(workers, script, ({ index }, data) => void (texts[index] += data));
    return texts.map((text) => text.trim());
}

function isRunning(pid) {
    try {
        return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    } catch {
        return false;
    }
}

/** Starts a job that leaves its session, and gives its process on each worker. */
async function startJob(workers) {
    const script = "echo saved >$PULUMI_TPU_LOCAL_BUCKET/step; setsid sleep 300 & echo $! >pid; wait";
    await launch(workers, { command: "job", id: "run1", script, env: () => ({}), detach: true });
    return printed(workers, "until [ -s pid ]; do sleep 0.05; done; cat pid");
}

test("each worker has a home folder of its own, and none of the user's variables", async () => {
    process.env.PRIVATE_TOKEN = "private";
    const homes = await printed(await grant("a"), 'echo "$PRIVATE_TOKEN$(cd && pwd)"');

    expect(new Set(homes).size).toBe(2);
    for (const home of homes) expect(dirname(dirname(home))).toBe(join(local.cache, "pulumi-tpu/local-workers"));
});

test("a preemption ends and empties the workers of that TPU alone, and spares the bucket", async () => {
    const [lost, other] = [await grant("a"), await grant("b")];
    const [lostPids, otherPids] = [await startJob(lost), await startJob(other)];
    const homes = await printed(lost, "pwd");

    local.emulator.preempt("a");
    await until(() => !homes.some(existsSync) && !lostPids.some(isRunning));

    expect(await reportsOfWorkers(lost, "job")).toMatchObject([{ state: "unreachable" }, { isMisconfigured: false }]);
    expect(judge({ runId: "run1", answers: await reportsOfWorkers(other, "job") }).verdict).toBe("running");
    expect(otherPids.map(isRunning)).toEqual([true, true]);
    expect(await printed(other, "cat $PULUMI_TPU_LOCAL_BUCKET/step")).toEqual(["saved", "saved"]);
});

test("an emulator that ends leaves no process and no folder", async () => {
    const workers = await grant("a");
    const [pids, [home]] = [await startJob(workers), await printed(workers, "pwd")];

    await local.emulator.close();

    await until(() => !pids.some(isRunning));
    expect(existsSync(dirname(home))).toBe(false);
});

test("a node's id cannot name a folder", async () => {
    await grant("a");
    const workers = targetsOf({ ...local.emulator.nodes()[0], id: "/../../.." }, {});

    const results = await execOnWorkers(workers, "true", () => undefined);

    expect(results[0]).toMatchObject({ state: "unreachable", reason: expect.stringContaining("has no folder") });
});

test.each(["/opt/code", "../code", "~/../code", "a/../../code"])("a copy to %s is refused", async (destination) => {
    await expect(grant("a", { copy: { "./src": destination } })).rejects.toThrow("outside the home folder");
});

test("under the emulator, a preview asks for neither ssh nor gcloud", async () => {
    const { PATH } = process.env;
    const check = (config) => checkCommand({ config }, {}, { run: "true" });
    process.env.PATH = local.cache;
    const faults = await Promise.all([check({}), check({ emulatorHost: "127.0.0.1:1" })]).finally(
        () => (process.env.PATH = PATH),
    );

    expect(faults.map((list) => list.filter((fault) => fault.includes("on PATH")).length)).toEqual([2, 0]);
});

test("off Linux, local workers are refused at once", async () => {
    const setPlatform = (value) => Object.defineProperty(process, "platform", { value });
    setPlatform("darwin");

    await expect(startEmulator({ localWorkers: true }).finally(() => setPlatform("linux"))).rejects.toThrow(
        "need Linux",
    );
});
