// MODEL_RUNS=10000 plays more histories, and MODEL_SEED others. A failure lists each way in which a promise broke, with
// the numbers of the histories. MODEL_HISTORY=N then shrinks one of them, and tells it step by step.
import fc from "fast-check";
import { startEmulator } from "../../src/emulator";
import { DEFAULTS } from "../../src/emulator/state/settings";
import { useFakeClock } from "../support/simulation";
import { BEHAVIOUR, history } from "./histories";
import { shrink } from "./shrink";
import { emulatorOptions, World } from "./world";

const numRuns = Number(process.env.MODEL_RUNS ?? 300);
const grpcRuns = Number(process.env.MODEL_GRPC_RUNS ?? 15);
const seed = Number(process.env.MODEL_SEED ?? 1);
const chosen = process.env.MODEL_HISTORY?.split(",");
const random = Math.random;

useFakeClock();
afterEach(() => (Math.random = random));

async function play(drawn, { overGrpc = false } = {}) {
    // Back-off draws its jitter here, and a history must play the same way twice.
    let draws = 0;
    Math.random = () => (draws++ * 0.618034 + 0.3) % 1;
    jest.clearAllTimers();
    jest.setSystemTime(Date.parse("2030-01-01T00:00:00Z"));
    const served = overGrpc ? await startEmulator(emulatorOptions(drawn)) : undefined;
    const world = new World(drawn, served);
    await world.play(drawn).catch((error) => world.violate("Crash", error.message, error.stack));
    await served?.close();
    return world;
}

/** The shortest form of a history that breaks the same promise in the same way, told step by step. */
async function tell(number) {
    const [drawn] = fc.sample(history, { seed, path: number, numRuns: 1 });
    const [violation] = (await play(drawn)).violations;
    if (!violation) return [];
    const shortest = await shrink(drawn, async (each) => (await play(each)).violations[0] === violation);
    const unusual = Object.entries(shortest.behaviour).filter(([name, value]) => value !== DEFAULTS.behaviour[name]);
    const setup = JSON.stringify({ ...Object.fromEntries(unusual), autoGrant: shortest.autoGrant });
    return [`History ${number}: ${setup}`, ...(await play(shortest)).trace];
}

test("every switch of the emulator is drawn, with its default and another value", () => {
    const drawn = fc.sample(fc.record(BEHAVIOUR), { seed: 1, numRuns: 100 });

    const varied = Object.entries(DEFAULTS.behaviour).filter(([name, usual]) => {
        const values = new Set(drawn.map((behaviour) => behaviour[name]));
        return values.has(usual) && values.size > 1;
    });

    expect(varied.map(([name]) => name)).toEqual(Object.keys(DEFAULTS.behaviour));
});

test(`P1 to P6 hold through ${numRuns} random histories of two stacks, strangers, faults and kills`, async () => {
    if (chosen) {
        const told = [];
        for (const number of chosen) told.push(...(await tell(number)));
        if (told.length > 0) throw new Error(told.join("\n"));
        return;
    }
    const seen = new Set();
    const broken = {};

    for (const [number, drawn] of fc.sample(history, { seed, numRuns }).entries()) {
        const world = await play(drawn);
        world.seen.forEach((what) => seen.add(what));
        const [violation] = world.violations;
        if (violation) (broken[violation] ??= []).push(number);
    }

    expect(Object.entries(broken).map(([violation, numbers]) => `${violation}: ${numbers}`)).toEqual([]);
    expect([...seen]).toEqual(
        expect.arrayContaining([
            ...["granted", "accepted", "fallback granted", "killed", "recovered", "adopted", "moved", "request named"],
            ...["race loser deleted", "timeout cancelled", "unwanted request deleted"],
        ]),
    );
}, 7_200_000);

test(`they hold through ${grpcRuns} histories in which the calls go through Google's client, over gRPC`, async () => {
    jest.useFakeTimers({ doNotFake: ["nextTick", "queueMicrotask", "setImmediate"] });
    const broken = [];
    const overGrpc = new Set();

    for (const [number, drawn] of fc.sample(history, { seed: seed + 1, numRuns: grpcRuns }).entries()) {
        const { violations, emulator } = await play(drawn, { overGrpc: true });
        broken.push(...violations.map((violation) => `${violation}: ${number}`));
        for (const { method, transport } of emulator.calls()) if (transport === "grpc") overGrpc.add(method);
    }

    expect(broken).toEqual([]);
    expect([...overGrpc]).toEqual(
        expect.arrayContaining(["CreateQueuedResource", "GetQueuedResource", "GetNode", "DeleteQueuedResource"]),
    );
}, 7_200_000);
