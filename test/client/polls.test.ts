import countBy from "lodash/countBy";
import { errors } from "../../src/emulator";
import {
    apiOver,
    drive,
    failureFrom,
    HOUR,
    idsOf,
    inProcess,
    limitedFor,
    LOCATION,
    MINUTE,
    nameOf,
    SECOND,
    seed,
    sleep,
    useFakeClock,
} from "./support";

useFakeClock();

const ROUND_MS = 24 * SECOND;
const LIST = "ListQueuedResources";

/** The methods that the emulator is called with while `work` runs. */
async function callsOf(emulator, work) {
    const before = emulator.calls().length;
    await drive(work());
    return emulator
        .calls()
        .slice(before)
        .map(({ method }) => method);
}

/** Waiters on a common grid, as the provider's are. Gives the ids that were ever answered. */
async function waitFor(api, ids, forMs) {
    const endMs = Date.now() + forMs;
    const answered = new Set();
    const wait = async (id) => {
        while (Date.now() < endMs) {
            await api.pollRequest(nameOf(id)).then(
                ({ request }) => request && answered.add(id),
                () => {},
            );
            await sleep(ROUND_MS - (Date.now() % ROUND_MS));
        }
    };
    await Promise.all(ids.map(wait));
    return answered;
}

async function zoneOf(count, options = {}) {
    const zone = inProcess(options);
    await seed(zone.emulator, idsOf("q", count));
    return zone;
}

describe("the cheaper of Gets and a listing", () => {
    test("a lone waiter among 2,000 makes one Get a round, with no delay", async () => {
        const { api, emulator } = await zoneOf(2001, { pageSize: 100 });
        const startMs = Date.now();

        const calls = await callsOf(emulator, () => waitFor(api, ["q-7"], 3 * ROUND_MS));

        expect(calls).toEqual(Array(3).fill("GetQueuedResource"));
        expect(
            emulator
                .calls()
                .slice(-3)
                .map(({ timeMs }) => timeMs - startMs),
        ).toEqual([0, 24_000, 48_000]);
    });

    test("three waiters in a crowded zone list it once, and then Get", async () => {
        const { api, emulator } = await zoneOf(50, { pageSize: 10 });

        const calls = await callsOf(emulator, () => waitFor(api, idsOf("q", 3), 3 * ROUND_MS));

        expect(calls).toEqual([...Array(5).fill(LIST), ...Array(6).fill("GetQueuedResource")]);
    });

    test("they learn in time that the zone has emptied", async () => {
        const { api, emulator } = await zoneOf(50, { pageSize: 10 });
        await drive(waitFor(api, idsOf("q", 3), ROUND_MS));
        idsOf("q", 50)
            .slice(3)
            .forEach((id) => emulator.vanish(id));
        await drive(sleep(HOUR));

        expect(await callsOf(emulator, () => waitFor(api, idsOf("q", 3), 2 * ROUND_MS))).toEqual([LIST, LIST]);
    });

    test("50 waiters in a small zone make one call a round", async () => {
        const { api, emulator } = await zoneOf(50);
        await drive(waitFor(api, idsOf("q", 50), ROUND_MS));

        expect(await callsOf(emulator, () => waitFor(api, idsOf("q", 50), 3 * ROUND_MS))).toEqual([LIST, LIST, LIST]);
    });

    test("20 multislices among 1,000 nodes, asked for over two seconds, cost one listing", async () => {
        const { api, emulator } = inProcess({ pageSize: 100 });
        await seed(emulator, idsOf("m", 20), { slices: 2 });
        await seed(emulator, idsOf("other", 4), { slices: 240 });
        [...idsOf("m", 20), ...idsOf("other", 4)].forEach((id) => emulator.grant(id));
        const found = [];
        const diff = async (id, index) => {
            await sleep(index * 100);
            found.push(...(await api.pollNodes(LOCATION, idsOf(id, 2), { maxAgeMs: 5 * SECOND, whole: true })).nodes);
        };

        const calls = await callsOf(emulator, () => Promise.all(idsOf("m", 20).map(diff)));

        expect([calls, found.length]).toEqual([Array(10).fill("ListNodes"), 40]);
    });

    test("a listing that is older than maxAgeMs is not used", async () => {
        const { api, emulator } = inProcess();
        await seed(emulator, ["m"], { slices: 3 });
        emulator.grant("m");
        const poll = (maxAgeMs) => drive(api.pollNodes(LOCATION, ["m-2", "m-0"], { maxAgeMs }));
        await poll(0);
        emulator.setNodeState("m-2", "STOPPED");
        await drive(sleep(2 * SECOND));

        expect(await poll(3 * SECOND)).toMatchObject({ nodes: [{ state: "READY" }, {}], listed: true });
        expect(await poll(SECOND)).toMatchObject({ nodes: [{ state: "STOPPED" }, { state: "READY" }], listed: true });
    });

    test.each([errors.permission(), errors.unavailable()])(
        "a listing that fails with $code leads to Gets",
        async (error) => {
            const { api, emulator } = await zoneOf(2);
            emulator.inject({ method: LIST, error, times: Infinity });

            const polls = await drive(Promise.all(["q-0", "q-1", "gone"].map((id) => api.pollRequest(nameOf(id)))));

            expect(polls.map(({ request, listed }) => [request?.name, listed])).toEqual([
                [nameOf("q-0"), false],
                [nameOf("q-1"), false],
                [undefined, false],
            ]);
        },
    );

    test("one waiter's deadline does not end the listing that another shares", async () => {
        const api = apiOver(() => sleep(5 * SECOND).then(() => ({ queuedResources: [{ name: nameOf("b") }] })));
        const hasty = api.limited({ deadlineMs: Date.now() + SECOND });

        const polls = await drive(
            Promise.all([failureFrom(hasty.pollRequest(nameOf("a"))), api.pollRequest(nameOf("b"))]),
        );

        expect(polls).toMatchObject([{ kind: "unavailable" }, { request: { name: nameOf("b") }, listed: true }]);
    });
});

describe("a rate limit", () => {
    test.each([undefined, 1])("makes 30 waiters with %s attempts call less, and they recover", async (attempts) => {
        const zone = await zoneOf(30);
        const [api, { emulator }] = [zone.api.limited({ attempts }), zone];
        const before = await callsOf(emulator, () => waitFor(api, idsOf("q", 30), 20 * MINUTE));

        const lift = emulator.inject({ error: errors.rateLimit(), times: Infinity });
        const during = await callsOf(emulator, () => waitFor(api, idsOf("q", 30), 20 * MINUTE));
        lift();

        expect(before).toHaveLength(50);
        expect(during.length).toBeLessThan(35);
        expect((await drive(waitFor(api, idsOf("q", 30), 2 * MINUTE))).size).toBe(30);
    });

    test("on lists alone hides no request for long", async () => {
        const { api, emulator } = await zoneOf(30);
        emulator.inject({ method: LIST, error: errors.rateLimit(), times: Infinity });

        expect((await drive(waitFor(api, idsOf("q", 30), 7 * MINUTE))).size).toBe(30);
    });

    test("holds back other callers for as long as RetryInfo asks, even with one attempt", async () => {
        const { api, emulator } = await zoneOf(1);
        const [once, startMs] = [api.limited({ attempts: 1 }), Date.now()];
        emulator.inject({ error: limitedFor("42.5s") });

        const failure = await drive(failureFrom(once.getRequest(nameOf("q-0"))));
        await drive(once.getNode(`${LOCATION}/nodes/q-0`));

        expect(failure).toMatchObject({ kind: "rateLimit", retryAfterMs: 42_500 });
        expect(emulator.calls().at(-1).timeMs - startMs).toBe(42_500);
    });

    test("lets one call try before the rest follow", async () => {
        const { api, emulator } = await zoneOf(30);
        emulator.inject({ error: errors.rateLimit(), times: 32 });

        const startMs = Date.now();

        await drive(Promise.all(idsOf("q", 30).map((id) => api.getRequest(nameOf(id)))));

        const gets = emulator.calls().filter(({ method }) => method === "GetQueuedResource");
        expect(countBy(gets, ({ timeMs }) => (timeMs - startMs) / SECOND)).toEqual({ 0: 30, 10: 1, 30: 1, 70: 30 });
    });

    test("that asks for hours fails calls at once, and sends none", async () => {
        const { api, emulator } = await zoneOf(1);
        emulator.inject({ error: limitedFor("7200s") });
        const get = () => failureFrom(api.getRequest(nameOf("q-0")));
        const startMs = Date.now();

        expect(await callsOf(emulator, () => get().then(get))).toHaveLength(1);
        expect(Date.now() - startMs).toBeLessThan(MINUTE);
    });
});

describe("a list", () => {
    const named = (ids) => ids.map((id) => ({ name: nameOf(id) }));

    test.each([
        {
            fault: "a page token repeats",
            page: () => ({ queuedResources: named(["a"]), nextPageToken: "t" }),
            calls: 2,
        },
        { fault: "a page token repeats", page: (n) => ({ nextPageToken: `t${n % 3}` }), calls: 4 },
        { fault: "100 pages held nothing new", page: (n) => ({ nextPageToken: `t${n}` }), calls: 100 },
        {
            fault: "it has over 50000 entries",
            page: (n) => ({ queuedResources: named(idsOf(n, 1000)), nextPageToken: `t${n}` }),
            calls: 51,
        },
    ])("fails after $calls calls when $fault", async ({ fault, page, calls }) => {
        let made = 0;
        const api = apiOver(async () => (made < 200 ? page(made++) : {}));

        await expect(api.listRequests(LOCATION)).rejects.toThrow(`does not end: ${fault}`);
        expect(made).toBe(calls);
    });

    test("of all zones names those that are out of reach, while that of one such zone fails", async () => {
        const { api } = await zoneOf(1, { unreachableZones: ["europe-west4-a"] });
        const listOf = (zone) => drive(api.listRequests(LOCATION.replace("us-east5-b", zone)));

        expect(await listOf("-")).toMatchObject({
            requests: [{ name: nameOf("q-0") }],
            unreachable: [expect.stringContaining("europe-west4-a")],
        });
        await expect(listOf("europe-west4-a")).rejects.toMatchObject({ kind: "unavailable" });
    });
});
