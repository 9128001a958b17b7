// Nights of the model, each happening left to settle, give the same on the real engine and workers as on their stand-ins.
import fc from "fast-check";
import { until, UP } from "../support/e2e";
import { openJobStack } from "./jobStack";
import { deployed, drive, job, MINUTE, pass, pulumi, setUp, tpu } from "./support";

const FLAGS = ["--until-done", "--destroy"];
const TOLD = ["lost", "failed", "restarted", "gave-up", "done", "destroyed"];
const MAX_RESTARTS = 5;

const NIGHTS = fc.sample(
    fc.shuffledSubarray(["preemption", "vanishing", "reboot", "crash", "edit", "edit", "up", "kill"], { minLength: 6 }),
    { seed: 5, numRuns: Number(process.env.REPLAY_NIGHTS ?? 2) },
);

/** Gives, for each happening, the starts on the TPU's worker, the submissions so far, and the events that it caused. */
async function simulated(night) {
    jest.useFakeTimers({ doNotFake: ["nextTick", "setImmediate"] });
    const trainJob = (edits) =>
        job("job", ["train", "setup"], { maxRestarts: MAX_RESTARTS, env: { STEPS: String(edits) } });
    const stack = await deployed({ train: tpu(), setup: setUp("setup", "train"), job: trainJob(0) });
    const { emulator, workers } = stack;
    const start = () => stack.keep({ untilDone: true, destroy: true });
    let [keep, edits] = [start(), 0];
    const happenings = {
        preemption: () => emulator.preempt("train"),
        vanishing: () => emulator.vanish("train"),
        reboot: () => workers.reboot("train"),
        crash: () => workers.exit("job", 1),
        edit: () => (stack.program.job = trainJob(++edits)),
        up: () => pulumi(stack, "up"),
        kill: () => (keep.kill(), (keep = start())),
        success: () => (workers.exit("job", 0), drive(keep.done)),
    };
    const trace = [];
    for (const what of [...night, "success"]) {
        await pass(MINUTE);
        await happenings[what]();
        await pass(5 * MINUTE);
        const starts = workers.startsOf("job").filter(({ slice }) => slice === emulator.nodes()[0]?.id);
        trace.push({
            what,
            steps: starts.map(({ variables }) =>
                variables.find((it) => it.startsWith("STEPS=")).slice("STEPS=".length),
            ),
            submissions: emulator.submissions().length,
            events: stack.events.splice(0).flatMap(({ event }) => (TOLD.includes(event) ? event : [])),
        });
    }
    jest.useRealTimers();
    return { trace, code: keep.code };
}

test.each(NIGHTS.map((night) => [night.join(", "), night]))("%s", async (_, night) => {
    const { trace, code } = await simulated(night);

    const {
        project,
        emulator,
        workers,
        write,
        cli,
        address,
        starts,
        storedJob,
        isLocked,
        preempt,
        wipeWorkers,
        states,
    } = await openJobStack();
    let edits = 0;
    const program = () => write({ steps: edits, maxRestarts: MAX_RESTARTS });
    await program().ok(UP);
    const keeps = [cli("keep", "--json", ...FLAGS)];
    const events = () =>
        keeps
            .flatMap(({ stdout }) => stdout.split("\n").slice(0, -1))
            .map((line) => JSON.parse(line).event)
            .filter((it) => TOLD.includes(it));
    const steps = () =>
        address()
            ? starts()
                  .split("\n")
                  .slice(0, -1)
                  .map((line) => line.split(" ")[1])
            : [];
    const happenings = {
        preemption: preempt,
        vanishing: () => (emulator.vanish(emulator.queuedResources()[0].name), wipeWorkers()),
        reboot: () => (workers.reboot(address()), workers.listen([address()])),
        crash: () => workers.write(address(), "crash"),
        edit: () => (edits++, program()),
        up: () => project.ok(UP),
        kill: () => (process.kill(-keeps.at(-1).pid, "SIGKILL"), keeps.push(cli("keep", "--json", ...FLAGS))),
        success: () => (workers.write(address(), "code", "0"), keeps.at(-1).done),
    };
    let told = 0;
    for (const expected of trace) {
        await until(
            () => keeps.at(-1).stdout.includes("is ACTIVE") && storedJob().state === "started" && !isLocked(),
            keeps.at(-1),
        );
        await happenings[expected.what]();
        const found = () => ({
            what: expected.what,
            steps: steps(),
            submissions: emulator.submissions().length,
            events: events().slice(told),
        });
        await until(() => JSON.stringify(found()) === JSON.stringify(expected)).catch(() => undefined);
        expect(found()).toStrictEqual(expected);
        told += expected.events.length;
    }
    expect([(await keeps.at(-1).done).code, states()]).toEqual([code, []]);
});
