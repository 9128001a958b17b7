import { Simulation } from "../support/keepSimulation";
import { HOUR } from "../support/simulation";

export { NODE, setup, tpu } from "../support/keepSimulation";
export { HOUR, MINUTE, SECOND, useFakeClock } from "../support/simulation";

export const simulate = (program, options = {}) =>
    new Simulation((path) => jest.requireActual(`../../src/${path}`), program, options);

export const pass = (ms: number) => jest.advanceTimersByTimeAsync(ms);

/** A stack after a user's `pulumi up`. */
export async function deployed(program, options = {}) {
    const stack = simulate(program, options);
    expect((await drive(stack.pulumi({ command: "up" }))).errors).toEqual([]);
    await pass(2000);
    return stack;
}

export async function eventually(condition: () => unknown, limitMs = 2 * HOUR) {
    for (const endMs = Date.now() + limitMs; !condition(); await pass(500))
        if (Date.now() > endMs) throw new Error(`Never came true: ${condition}`);
}

/** `keep` always has a timer, so a wait for its end needs a limit. */
export async function drive(promise) {
    let isSettled = false;
    const settled = promise.finally(() => (isSettled = true));
    await eventually(() => isSettled);
    return settled;
}

export const eventsOf = (stack, name: string) =>
    stack.events.filter(({ tpu }) => tpu === name).map(({ event }) => event);

export const messagesOf = (stack, name: string) =>
    stack.events.filter(({ event }) => event === name).map(({ message }) => message);
