import { formatStatus } from "../../src/client/failure";
import { setImmediate } from "node:timers/promises";
import { destroyTpus } from "../../src/cli/keep/destroy";
import { Keeper } from "../../src/cli/keep/keeper";
import { RunFailure } from "../../src/cli/keep/world";
import { claim, tpu, urn } from "./support";

const DEAD = { text: "It is SUSPENDED.", need: "replace", ran: true };
const ALIVE = { text: "It is ACTIVE.", ran: true };
const failing = (...reasons: string[]) => new RunFailure(reasons);
const INTERNAL = failing("FAILED with code 13 (INTERNAL): an internal error has occurred");

/** A stack in memory. Each `up` takes the next outcome: an error, a function, or else it heals. Idle looks end it. */
function fake(outcomes = [], found: Record<string, object> = { a: DEAD }) {
    const stop = new AbortController();
    const names = Object.keys(found);
    const seen = { ups: [], destroys: [], backOffs: [], log: [] };
    let [idle, running] = [0, false];
    const state = { resources: names.flatMap((name) => [claim(name), tpu(name, { outputs: { createTime: "t0" } })]) };
    const createTimeOf = (name) => state.resources.find((it) => it.urn === tpu(name).urn).outputs.createTime;
    function become(name, finding) {
        found[name] = finding;
        const outputs = { createTime: `t${seen.ups.length}` };
        state.resources = state.resources.map((it) => (it.urn === tpu(name).urn ? { ...it, outputs } : it));
    }
    const world = {
        stack: {
            resources: async () => state.resources,
            preview: async ({ targets }) => targets.map((urn) => ({ urn, op: "same", type: "", old: {}, new: {} })),
            async up(run) {
                const healed = names.filter((name) => run.targets.includes(tpu(name).urn));
                seen.ups.push(healed.join());
                const outcome = outcomes.shift();
                if (outcome instanceof Error) throw outcome;
                running = true;
                try {
                    if (outcome) await outcome({ run, become, found });
                    else for (const name of healed) become(name, ALIVE);
                } finally {
                    running = false;
                }
            },
            destroy: async ({ targets }) => void seen.destroys.push(targets),
        },
        watch: {
            look: async (_, urns) =>
                names
                    .filter((name) => urns.includes(tpu(name).urn))
                    .map((name) => ({ urn: tpu(name).urn, createTime: createTimeOf(name), ...found[name] })),
        },
        async sleep(ms, signal) {
            if (seen.log.at(-1)?.includes("tried again") && !running) seen.backOffs.push(ms);
            else if (signal === stop.signal && ++idle > 5) stop.abort();
            await setImmediate();
        },
        log: (text) => seen.log.push(text),
    };
    return { seen, state, world, stop, run: () => new Keeper(world, stop.signal).run() };
}

beforeEach(() => {
    delete process.env.PULUMI_TPU_POLL_SCALE;
    jest.spyOn(Math, "random").mockReturnValue(1);
});
afterEach(() => jest.restoreAllMocks());

test("an internal error twice is retried with a growing delay, and then heals", async () => {
    const { run, seen } = fake([INTERNAL, INTERNAL]);
    expect(await run()).toEqual([]);
    expect(seen).toMatchObject({ ups: ["a", "a", "a"], backOffs: [30_000, 60_000] });
});

test("the delay stops growing at ten minutes, and follows PULUMI_TPU_POLL_SCALE", async () => {
    process.env.PULUMI_TPU_POLL_SCALE = "0.001";
    const { run, seen } = fake(Array(7).fill(new RunFailure(["the stack is locked"], true)));
    await run();
    expect(seen.backOffs).toEqual([30, 60, 120, 240, 480, 600, 600]);
});

test.each([
    {
        when: "Google calls it invalid",
        error: failing("code 3 (INVALID_ARGUMENT): bad"),
        ups: 1,
        says: /not heal.*bad/,
    },
    { when: "a dependent keeps failing", error: failing("ssh: exit 1"), ups: 5, says: /5 times in a row. ssh: exit 1/ },
])("keep stops after $ups tries when $when", async ({ error, ups, says }) => {
    const { run, seen } = fake(Array(9).fill(error));
    await expect(run()).rejects.toThrow(says);
    expect(seen.ups).toHaveLength(ups);
});

test("a dependent that failed is run again, though its TPU is well", async () => {
    const { run, seen } = fake([({ become }) => (become("a", ALIVE), Promise.reject(failing("ssh: refused")))]);
    await run();
    expect(seen.ups).toEqual(["a", "a"]);
});

test("a first dependent that failed to be created is still a target of the retry", async () => {
    const granted = ({ become }) => (become("a", ALIVE), Promise.reject(failing("ssh: refused")));
    const retry = jest.fn();
    const { run, world } = fake([granted, retry], { a: { text: "It is queued.", need: "resume" } });
    const { preview } = world.stack;
    world.stack.preview = async (run) => (run.withDependents ? [{ urn: urn("setup"), op: "create" }] : preview(run));
    await run();
    expect(retry.mock.calls[0][0].run.targets).toContain(urn("setup"));
});

test("a dependent that fails because its TPU is preempted again never counts against it", async () => {
    const preempted = ({ become }) => (become("a", DEAD), Promise.reject(failing("ssh: closed")));
    const { run, seen } = fake(Array(6).fill(preempted));
    await run();
    expect(seen.ups).toHaveLength(7);
});

test("a preemption straight after a heal is healed without delay", async () => {
    const { run, seen } = fake([({ become }) => become("a", DEAD)]);
    await run();
    expect(seen).toMatchObject({ ups: ["a", "a"], backOffs: [] });
});

test("a request that fails after its `up` has succeeded is judged by its own error", async () => {
    const failsWith = (code) => (it) =>
        it.become("a", { ...DEAD, failure: new Error(`a FAILED with ${formatStatus({ code, message: "no" })}`) });
    const { run, seen } = fake([failsWith(13), failsWith(3)]);
    await expect(run()).rejects.toThrow("a FAILED with code 3 (INVALID_ARGUMENT): no");
    expect(seen.backOffs).toEqual([30_000]);
});

test("an `up` that achieves nothing is not repeated for ever", async () => {
    await expect(fake(Array(9).fill(() => {})).run()).rejects.toThrow("left the same to do");
});

test("a heal that waits in the queue makes way for a TPU that dies meanwhile", async () => {
    async function waits({ run, found }) {
        found.b = DEAD;
        while (!run.endWaits.aborted) await setImmediate();
        expect(run.stop.aborted).toBe(false);
        throw failing("It is still WAITING_FOR_RESOURCES after 1h.");
    }
    const { run, seen } = fake([waits], { a: DEAD, b: ALIVE });
    await run();
    expect(seen).toMatchObject({ ups: ["a", "a,b"], backOffs: [] });
});

test("an outage heals nothing, and is logged once", async () => {
    const { run, seen } = fake([], { a: { text: "Could not read it.", unread: "outage" } });
    await run();
    expect(seen).toMatchObject({ ups: [], log: ["Keeping a.", "a: Could not read it."] });
});

test.each([
    { when: "reads are denied", finding: { text: "Denied.", unread: "refused" }, says: "Denied." },
    {
        when: "the queueing window has closed",
        finding: { ...DEAD, hopeless: "It has passed." },
        says: "It has passed.",
    },
])("keep stops without an `up` when $when", async ({ finding, says }) => {
    const { run, seen } = fake([], { a: finding });
    await expect(run()).rejects.toThrow(says);
    expect(seen.ups).toEqual([]);
});

test.each([
    { what: "everything", left: [] },
    { what: "all but the claim", left: [claim("a")] },
])("a TPU is not brought back when someone destroys $what during the preview", async ({ left }) => {
    const { run, seen, state, world } = fake();
    const { preview } = world.stack;
    world.stack.preview = (run) => ((state.resources = left), preview(run));
    await run();
    expect(seen.ups).toEqual([]);
    expect(seen.log.at(-1)).toBe("Ending: the stack has no TPU any more.");
});

test("a TPU that a failed `up` has dropped from the state is still healed", async () => {
    const { run, seen, state, world, stop } = fake([
        () => ((state.resources = [claim("a")]), Promise.reject(INTERNAL)),
        () => stop.abort(),
    ]);
    world.watch.look = async () => [{ urn: tpu("a").urn, createTime: state.resources[1]?.outputs.createTime, ...DEAD }];
    await run();
    expect(seen.ups).toEqual(["a", "a"]);
});

test("a read that hangs does not delay the end", async () => {
    const { run, world, stop } = fake();
    world.watch.look = () => new Promise(() => stop.abort());
    expect(await run()).toEqual([]);
});

test.each([
    { after: "--for or --until", unfinished: undefined, want: [[claim("a"), tpu("a"), claim("b"), tpu("b")]] },
    { after: "a signal while idle", unfinished: [], want: [] },
    { after: "a signal in the queue", unfinished: [tpu("a").urn], want: [[claim("a"), tpu("a")]] },
    { after: "a signal once granted", unfinished: [tpu("b").urn], want: [] },
])("what --destroy takes after $after", async ({ unfinished, want }) => {
    const { world, seen, stop, state } = fake([], { a: { text: "", need: "resume" }, b: ALIVE });
    state.resources.push({ urn: urn("bucket"), type: "other" });
    await destroyTpus(world, stop.signal, unfinished);
    expect(seen.destroys).toEqual(want.map((resources) => resources.map(({ urn }) => urn)));
});
