// Two resources of one stack that know a request by the same name: the one that took the name last owns it.
import { errors } from "../../src/emulator/errors";
import { SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const named = (name, args = {}) => ({
    [name]: tpu({ queuedResourceId: "q", ...args }, { customTimeouts: { create: "1m" } }),
});
const NO_LABELS = { echoLabels: false, nodeShowsLabels: false };

test.each([
    { echoCreateTime: "always", error: /^$/ },
    { echoCreateTime: "granted", error: /"q" .* may or may not be the stack's/ },
    { echoCreateTime: "never", error: /"q" .* may or may not be the stack's/ },
])(
    "a renamed resource's new TPU outlives the old resource, though no label shows and createTime shows $echoCreateTime",
    async ({ echoCreateTime, error }) => {
        const stack = new Stack({ behaviour: { ...NO_LABELS, echoCreateTime, failedCreateLeavesRequest: true } });
        stack.emulator.inject({ method: "CreateQueuedResource", via: "operation", error: errors.stockOut(), times: 1 });
        await stack.up(named("old"));
        stack.emulator.vanish(stack.outputs("old").name);
        jest.advanceTimersByTime(SECOND);

        const run = await stack.up(named("new"));

        expect([run.error, stack.states()]).toEqual([expect.stringMatching(error), ["ACTIVE"]]);
    },
);

test("destroy succeeds when a renamed resource has queued under the name of a request that has vanished", async () => {
    const stack = new Stack({ autoGrant: false, behaviour: NO_LABELS });
    await stack.up(named("old"));
    stack.emulator.vanish(stack.outputs("old").name);
    await stack.up(named("new"));

    const run = await stack.destroy();

    expect([run.error, stack.states()]).toEqual(["", []]);
});
