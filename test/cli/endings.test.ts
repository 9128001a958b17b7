import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../scripts/lib/project";
import { awaitCommand, awaitTime } from "../../src/cli/keep/endings";

let dir: string;
beforeEach(() => void (dir = mkdtempSync(join(tmpdir(), "pulumi-tpu-"))));
afterEach(() => {
    jest.restoreAllMocks();
    rmSync(dir, { recursive: true });
});

test("--for outlasts the longest timer, and ends on time", async () => {
    let now = 0;
    jest.spyOn(Date, "now").mockImplementation(() => now);
    const world = { sleep: async (ms) => void (now += ms < 2 ** 31 ? ms : NaN) };
    await awaitTime(world, 2_592_000_001, new AbortController().signal);
    expect(now).toBe(2_592_000_001);
});

test("--until runs again until it succeeds, and logs a repeated failure once", async () => {
    const world = { sleep: jest.fn(), log: jest.fn() };
    await awaitCommand(world, `echo >> ${dir}/runs; test $(wc -l < ${dir}/runs) = 3`, new AbortController().signal);
    expect(world.sleep).toHaveBeenCalledTimes(2);
    expect(world.log.mock.calls).toEqual([["The --until command ends with 1."]]);
});

test("a stop ends what --until has started", async () => {
    const stop = new AbortController();
    const waiting = awaitCommand({ sleep, log() {} }, `(touch ${dir}/a; sleep 1; touch ${dir}/b) & wait`, stop.signal);
    await until(() => existsSync(join(dir, "a")));
    stop.abort();
    await waiting;
    await sleep(1300);
    expect(existsSync(join(dir, "b"))).toBe(false);
});
