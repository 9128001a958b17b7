import { setTimeout as sleep } from "node:timers/promises";
import { killAndCarryOn } from "../support/kills";
import { declare, DESTROY, open, signalIfRunning, until, UP } from "../support/e2e";

// `npm run test:kills` runs every moment with every sequel.
test.each([
    ["submitting", "up"],
    ["queued", "renamed"],
    ["active-unrecorded", "destroy"],
    ["replacing-create", "removed"],
    ["race-cancelling", "up"],
    ["fallbacks-queued", "destroy"],
])("killed while %s, then %s: nothing leaks and no place is lost", async (moment, sequel) => {
    await expect(killAndCarryOn(moment, sequel)).resolves.toBeUndefined();
});

test("a provider that outlives its engine stops, and cancels nothing when its time limit comes", async () => {
    const { project, emulator, states } = await open({ emulator: { autoGrant: false } });
    const run = project
        .program(declare("train", { onTimeout: "cancel" }, '{ customTimeouts: { create: "4s" } }'))
        .start(UP);
    await until(() => states().includes("WAITING_FOR_RESOURCES"), run);

    process.kill(run.pid, "SIGKILL");
    await sleep(3000);
    const calls = emulator.calls().length;
    await sleep(2500);

    expect([states(), emulator.calls().length]).toEqual([["WAITING_FOR_RESOURCES"], calls]);
});

test("after two Ctrl-Cs in the queue, destroy cancels the request", async () => {
    const { project, states } = await open({ emulator: { autoGrant: false } });
    const run = project.program(declare("train")).start(UP);
    await until(() => states().includes("WAITING_FOR_RESOURCES"), run);

    process.kill(-run.pid, "SIGINT");
    await sleep(1000);
    // A current engine has ended by now.
    signalIfRunning(run, "SIGINT");
    await run.done;
    expect(states()).toEqual(["WAITING_FOR_RESOURCES"]);

    await project.ok(DESTROY);
    expect(states()).toEqual([]);
});
