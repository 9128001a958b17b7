// What a submission's first replies prove, when they come late or contradict each other.
import { errors } from "../../src/emulator/errors";
import { NODE, SECOND, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

test.each([
    { kind: "a lone request", args: {} },
    { kind: "a race", args: { zone: undefined, zones: ["us-east5-b", "us-east1-d"] } },
])("$kind holds what a lost reply made, though the retry finds the name taken before it shows", async ({ args }) => {
    const stack = new Stack({ behaviour: { getLagMs: 700, requestIdTtlMs: 0 } });
    stack.emulator.inject({ method: "CreateQueuedResource", match: "us-east5-b", applied: true });

    const run = await stack.up({ train: tpu(args) });

    expect([run.error, run.said("warning"), stack.states()]).toEqual(["", [], ["ACTIVE"]]);
});

test("a stranger's request is not taken for ours by being the first to show after a long pause", async () => {
    const stack = new Stack();
    const swap = () => {
        stack.emulator.vanish("q");
        return stack.createElsewhere("q", { spot: {}, node: { ...NODE, labels: { by: "ada" } } });
    };
    stack.onCall = ({ method }) => {
        if (method !== "createQueuedResource") return;
        stack.emulator.inject({ method: "GetQueuedResource", error: errors.rateLimit() });
    };

    const run = await stack.up({ train: tpu({ queuedResourceId: "q" }) }, { during: [[8 * SECOND, swap]] });
    await stack.destroy();

    expect([run.error, stack.emulator.queuedResources().length]).toEqual([expect.stringContaining('"q"'), 1]);
});
