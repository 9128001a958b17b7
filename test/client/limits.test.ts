import { getEventListeners } from "node:events";
import { failureOf } from "../../src/client/failure";
import { errors } from "../../src/emulator";
import {
    apiOver,
    bodyOf,
    DAY,
    drive,
    failureFrom,
    inProcess,
    limitedFor,
    LOCATION,
    nameOf,
    SECOND,
    seed,
    sleep,
    useFakeClock,
} from "./support";

useFakeClock();

const never = () => new Promise(() => {});
const down = () => Promise.reject(failureOf(errors.unavailable()));
const create = (api) => api.createRequest(nameOf("q"), bodyOf("q"), crypto.randomUUID());

describe.each([
    { service: "never answers", transport: never },
    { service: "asks for a pause", transport: () => Promise.reject(failureOf(limitedFor("60s"))) },
])("when the service $service", ({ transport }) => {
    const calls = [
        { call: "a Get", make: (api) => api.getRequest(nameOf("q")) },
        { call: "a shared listing", make: (api) => api.pollNodes(LOCATION, ["a", "b"]) },
    ];

    test.each(calls)("$call ends at its deadline, and leaves no timer", async ({ make }) => {
        const deadlineMs = Date.now() + 10 * SECOND;

        const failure = await drive(failureFrom(make(apiOver(transport).limited({ deadlineMs }))));

        expect([failure.kind, Date.now(), jest.getTimerCount()]).toEqual(["unavailable", deadlineMs, 0]);
    });

    test.each(calls)("$call ends at a stop, and leaves no timer", async ({ make }) => {
        const [stop, stopMs] = [new AbortController(), Date.now() + 3 * SECOND];
        setTimeout(() => stop.abort(), 3 * SECOND);

        const failure = await drive(failureFrom(make(apiOver(transport).limited({ signal: stop.signal }))));

        expect([failure.kind, Date.now(), jest.getTimerCount()]).toEqual(["unavailable", stopMs, 0]);
    });
});

test("a deadline beyond the longest timer is kept", async () => {
    const deadlineMs = Date.now() + 60 * DAY;

    await drive(failureFrom(apiOver(never).limited({ deadlineMs }).getNode(`${LOCATION}/nodes/q`)));

    expect(Date.now()).toBe(deadlineMs);
});

test("a call that is cut short tells the error before it", async () => {
    const api = apiOver(() => Promise.reject(failureOf(limitedFor("60s"))));

    const failure = await drive(failureFrom(create(api.limited({ deadlineMs: Date.now() + SECOND }))));

    expect(failure).toMatchObject({ message: expect.stringContaining("per minute"), mayHaveApplied: false });
});

test("a view keeps its parent's limits, but for those that it gives", async () => {
    const transport = jest.fn(down);
    const expired = apiOver(transport).limited({ deadlineMs: Date.now(), attempts: 2 });

    expect(await drive(failureFrom(create(expired.limited({ attempts: 3 }))))).toMatchObject({ mayHaveApplied: false });
    expect(transport).toHaveBeenCalledTimes(0);

    await drive(failureFrom(create(expired.limited({ deadlineMs: Infinity }))));
    expect(transport).toHaveBeenCalledTimes(2);
});

test("polls leave no listener and no timer behind, whether they fail or not", async () => {
    const { api, emulator } = inProcess();
    await seed(emulator, ["a", "b"]);
    const { signal } = new AbortController();
    const view = api.limited({ signal, deadlineMs: Date.now() + 8 * DAY });

    for (const error of [undefined, errors.unavailable(), errors.rateLimit(), errors.permission(), undefined]) {
        if (error) emulator.inject({ error, times: 2 });
        await drive(Promise.allSettled([view.pollRequest(nameOf("a")), view.pollRequest(nameOf("b"))]));
        expect([getEventListeners(signal, "abort"), jest.getTimerCount()]).toEqual([[], 0]);
        await drive(sleep(DAY));
    }
});

test.each([
    { replies: [errors.rateLimit(), errors.rateLimit()], want: false },
    { replies: [errors.rateLimit(), errors.alreadyExists("q")], want: false },
    { replies: [{ code: 10, message: "aborted" }, errors.permission()], want: false },
    { replies: [errors.unavailable(), errors.alreadyExists("q")], want: true },
    { replies: [errors.internal(), errors.rateLimit()], want: true },
    { replies: [errors.rateLimit(), undefined], want: true },
])("after $replies.0.code and $replies.1.code, mayHaveApplied is $want", async ({ replies, want }) => {
    const left = [...replies];
    const api = apiOver(() => (left[0] ? Promise.reject(failureOf(left.shift())) : never()));

    const failure = await drive(failureFrom(create(api.limited({ attempts: 2, deadlineMs: Date.now() + DAY }))));

    expect(failure.mayHaveApplied).toBe(want);
});
