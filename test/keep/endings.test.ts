import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/project";
import { awaitCommand, awaitTime, onSignal } from "../../src/cli/keep/endings";
import { Log } from "../../src/cli/keep/log";
import { checkCommand } from "../../src/cli/keep/shell";

let dir: string;
beforeEach(() => void (dir = mkdtempSync(join(tmpdir(), "pulumi-tpu-"))));
afterEach(() => {
    jest.useRealTimers();
    jest.restoreAllMocks();
    rmSync(dir, { recursive: true });
});

const fastWorld = () => ({ emit: jest.fn(), note: jest.fn(), pollScale: 0.01 });

test("--for outlasts the longest timer, and ends on time", async () => {
    jest.useFakeTimers({ now: 0 });
    const ended = awaitTime(2_592_000_001, new AbortController().signal).then(() => Date.now());
    jest.setSystemTime(2_591_000_000);
    await jest.runAllTimersAsync();
    expect(await ended).toBe(2_592_000_001);
});

test("a signal that arrives twice counts once, and one that comes a second later counts again", () => {
    jest.useFakeTimers();
    const [listeners, handle] = [{}, jest.fn()];
    jest.spyOn(process, "on").mockImplementation((name, listener) => (listeners[name] = listener));
    onSignal(handle);

    listeners.SIGINT();
    jest.advanceTimersByTime(999);
    listeners.SIGINT();
    jest.advanceTimersByTime(1000);
    listeners.SIGTERM();

    expect(handle.mock.calls).toEqual([["SIGINT"], ["SIGTERM"]]);
});

test("--until runs again until it succeeds, after a hang too, and logs a repeated failure once", async () => {
    const world = fastWorld();
    const command = `echo >> ${dir}/runs; case $(wc -l < ${dir}/runs) in *3) sleep 600;; *4) true;; *) false;; esac`;
    await awaitCommand(world, command, new AbortController().signal);
    expect(world.note.mock.calls).toEqual([["The --until command ends with 1."]]);
    expect(world.emit.mock.calls).toEqual([["retrying", "The --until command was ended after 1.2s, and runs again."]]);
});

test("a stop ends what --until has started", async () => {
    const stop = new AbortController();
    const waiting = awaitCommand(fastWorld(), `(touch ${dir}/a; sleep 1; touch ${dir}/b) & wait`, stop.signal);
    await until(() => existsSync(join(dir, "a")));
    stop.abort();
    await waiting;
    await sleep(1300);
    expect(existsSync(join(dir, "b"))).toBe(false);
});

test("a command with an open quote is refused, and a valid one is not run", async () => {
    await expect(checkCommand("--until", "test -e 'done")).rejects.toThrow("--until is not a valid command");
    await checkCommand("--on-event", `touch ${dir}/a`);
    expect(existsSync(join(dir, "a"))).toBe(false);
});

test("a hook that hangs holds up no later event, and an event's text stays text", async () => {
    jest.spyOn(console, "log").mockImplementation();
    const log = new Log({ onEvent: `cat >> ${dir}/heard; until test -e ${dir}/go; do sleep 0.1; done` });
    const heard = () => (existsSync(join(dir, "heard")) ? readFileSync(join(dir, "heard"), "utf8").split("\n") : []);
    log.emit("lost", "one\ntwo", "$(false)");
    log.emit("ended", "`x`");
    await until(() => heard().length === 3);
    expect(
        heard()
            .slice(0, 2)
            .map((line) => JSON.parse(line)),
    ).toMatchObject([
        { event: "lost", tpu: "$(false)", message: "one two" },
        { event: "ended", message: "`x`" },
    ]);
    writeFileSync(join(dir, "go"), "");
    await log.flush();
});
