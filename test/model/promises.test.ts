// MODEL_RUNS=10000 plays more histories, and MODEL_SEED others.
import fc from "fast-check";
import { useFakeClock } from "../support/simulation";
import { history } from "./histories";
import { World } from "./world";

const numRuns = Number(process.env.MODEL_RUNS ?? 300);
const seed = Number(process.env.MODEL_SEED ?? 1);

useFakeClock();

test(`P1 to P6 hold through ${numRuns} random histories of edits, faults, kills and service events`, async () => {
    const seen = new Set();
    const random = Math.random;
    const play = async ({ steps, ...setup }) => {
        // Back-off draws its jitter here, and a history must play the same way twice.
        let draws = 0;
        Math.random = () => (draws++ * 0.618034 + 0.3) % 1;
        jest.clearAllTimers();
        jest.setSystemTime(Date.parse("2030-01-01T00:00:00Z"));
        const world = new World(setup);
        for (const step of steps) {
            await world.play(step);
            expect(world.violations).toEqual([]);
        }
        await world.finish();
        expect(world.violations).toEqual([]);
        world.seen.forEach((what) => seen.add(what));
    };

    await fc
        .assert(fc.asyncProperty(history, play), { numRuns, seed, includeErrorInReport: true })
        .finally(() => (Math.random = random));

    expect([...seen].sort()).toEqual([
        "granted",
        "killed",
        "live request deleted",
        "race loser deleted",
        "stray named",
        "timeout cancelled",
    ]);
}, 3_600_000);
