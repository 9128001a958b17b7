import crypto from "node:crypto";
import { Simulation } from "../support/keep/simulation";
import { HOUR, MINUTE } from "../support/simulation";

export { job, NODE, other, setUp, tpu } from "../support/keep/simulation";
export { HOUR, MINUTE, SECOND, useFakeClock } from "../support/simulation";

for (const [path, standIns] of Object.entries(jest.requireActual("../support/keep/workers").STAND_INS))
    jest.doMock(`../../src/${path}`, () => ({
        __esModule: true,
        ...jest.requireActual(`../../src/${path}`),
        ...standIns,
    }));

// A Command's digest is slow on purpose.
const quickHash = (text, salt) => crypto.createHash("md5").update(`${salt}${text}`).digest();
jest.doMock("node:crypto", () => ({ ...jest.requireActual("node:crypto"), scryptSync: quickHash }));
jest.resetModules();

export const simulate = (program, options = {}) =>
    new Simulation((path) => jest.requireActual(`../../src/${path}`), program, options);

export const pass = (ms: number) => jest.advanceTimersByTimeAsync(ms);

export async function eventually(condition: () => unknown, limitMs = 2 * HOUR) {
    for (const endMs = Date.now() + limitMs; !condition(); await pass(500))
        if (Date.now() > endMs) throw new Error(`Never came true: ${condition}`);
}

/** `keep` always has a timer, so a wait for its end needs a limit. */
export async function drive(promise) {
    let isSettled = false;
    const settle = () => (isSettled = true);
    promise.then(settle, settle);
    await eventually(() => isSettled);
    return promise;
}

/** A user's command, once the lock is free. */
export async function pulumi(stack, command, options = {}) {
    await eventually(() => !stack.isLocked);
    return drive(stack.pulumi({ command, ...options }));
}

/** A stack after a user's `pulumi up`. */
export async function deployed(program, options = {}) {
    const stack = simulate(program, options);
    await pulumi(stack, "up");
    await pass(2000);
    return stack;
}

/** The same, a minute after `keep` has started. */
export async function kept(program, settings = {}, options = {}) {
    const stack = await deployed(program, options);
    const keep = stack.keep(settings);
    await pass(MINUTE);
    return { stack, keep, emulator: stack.emulator, workers: stack.workers };
}

export const eventsOf = (stack, name: string) =>
    stack.events.filter(({ tpu }) => tpu === name).map(({ event }) => event);

export const messagesOf = (stack, name: string) =>
    stack.events.filter(({ event }) => event === name).map(({ message }) => message);

export const said = (stack, name, event, times = 1) =>
    eventually(() => eventsOf(stack, name).filter((it) => it === event).length >= times).catch((error) => {
        throw new Error(`${name} never had "${event}". ${JSON.stringify(stack.events, null, 1)}`, { cause: error });
    });

/** How often `keep` has run this command of Pulumi's. */
export const runsOf = (stack, command) => stack.commands.filter((it) => it.command === command && it.byKeep).length;

export const RACE = { zone: undefined, zones: ["us-east5-b", "europe-west4-a"] };
