// `kill -9` of `keep` before or after the calls that a heal makes, on a fake clock. With ALL_KILLS set, it tries every one.
import { drive, eventsOf, eventually, job, kept, MINUTE, pulumi, RACE, setUp, tpu, useFakeClock } from "./support";

useFakeClock();

const QUICK = { timings: { queuedMs: 4000, provisioningMs: 1000 } };

/** It shares no factor with the number of successors. */
const STRIDE = process.env.ALL_KILLS ? 1 : 7;

const SUCCESSORS = {
    async keep(stack) {
        const keep = stack.keep();
        await eventually(
            () => stack.outputs("train").state === "started" && stack.workers.running("train").length > 0,
            10 * MINUTE,
        );
        await drive(keep.signal());
    },
    up: (stack) => pulumi(stack, "up"),
    destroy: (stack) => pulumi(stack, "destroy"),
};

test.each([
    { shape: "one zone", args: {} },
    { shape: "a race", args: RACE },
])(
    "a kill at any moment of a heal in $shape leaks nothing, and starts the job once",
    async ({ args }) => {
        const program = { a: tpu(args), mount: setUp("mount", "a"), train: job("train", ["a", "mount"]) };
        let moment = 0;
        for (let isHealed = false; !isHealed; moment += STRIDE) {
            jest.clearAllTimers();
            const { stack, keep, emulator, workers } = await kept(program, {}, QUICK);
            keep.killAt = keep.moments + moment + 1;
            emulator.preempt(stack.outputs("a").name);
            await eventually(() => keep.isKilled || (isHealed = eventsOf(stack, "a").includes("recovered")));
            keep.kill();
            const successor = Object.keys(SUCCESSORS)[moment % 3];
            await SUCCESSORS[successor](stack);

            const states = emulator.queuedResources().map(({ state }) => state.state);
            const found = { moment, successor, states, running: workers.running("train").length };
            const isDestroyed = successor === "destroy";
            expect(found).toEqual({
                moment,
                successor,
                states: isDestroyed ? [] : ["ACTIVE"],
                running: isDestroyed ? 0 : 1,
            });
            if (!isDestroyed)
                expect(workers.starts.map(({ name }) => name)).toEqual(["mount", "train", "mount", "train"]);
        }
        expect(moment).toBeGreaterThan(50);
    },
    1_800_000,
);
