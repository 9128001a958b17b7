// Two resources of one stack that know a request by the same name: the one that took the name last owns it.
import { errors } from "../../src/emulator/errors";
import { SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

const named = (name, args = {}) => ({
    [name]: tpu({ queuedResourceId: "q", ...args }, { customTimeouts: { create: "1m" } }),
});
const NO_LABELS = { echoLabels: false, nodeShowsLabels: false };

test.each(["granted", "never"])(
    "a renamed resource keeps its new TPU when the old one is deleted, though no label shows and createTime shows %s",
    async (echoCreateTime) => {
        const stack = new Stack({ behaviour: { ...NO_LABELS, echoCreateTime, failedCreateLeavesRequest: true } });
        const error = errors.stockOut("us-east5-b");
        stack.emulator.inject({ method: "CreateQueuedResource", via: "operation", error, times: 1 });
        await stack.up(named("old"));
        stack.emulator.vanish(stack.outputs("old").name);
        jest.advanceTimersByTime(SECOND);

        const run = await stack.up(named("new"));

        expect([run.error, run.steps.old, stack.states()]).toEqual(["", "delete", ["ACTIVE"]]);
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
