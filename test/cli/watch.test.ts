import { setTimeout as sleep } from "node:timers/promises";
import { Watch } from "../../src/cli/keep/watch";
import { readConfig } from "../../src/client/config";
import { connect } from "../../src/client/connect";
import { endpointFor } from "../../src/client/endpoint";
import { errors, startEmulator } from "../../src/emulator";
import { Inspector } from "../../src/provider/operations/inspect";
import { createProviders } from "../../src/provider/pulumi/dynamic";
import { other, tpu } from "./support";

const toEmulator = (identity) => connect(endpointFor(identity, readConfig()));
let emulator;

beforeEach(async () => {
    emulator = await startEmulator({ timings: { queuedMs: 0, provisioningMs: 0, repairMs: Infinity } });
    Object.assign(process.env, { TPU_EMULATOR_HOST: emulator.host, PULUMI_TPU_POLL_SCALE: "0.01" });
});
afterEach(() => emulator.close());

/** A resource as the provider leaves it in the state. */
async function created(id: string, args = {}) {
    const host = {
        config: readConfig(),
        connect: toEmulator,
        log() {},
        flush: async () => {},
        stop: new AbortController().signal,
    };
    const { outs } = await createProviders(host).queuedResource.create({
        queuedResourceId: id,
        node: { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" },
        ...args,
        __program: { urn: id },
        __claim: {
            id: `${id}-${id}0`,
            project: "p",
            zone: "us-east5-b",
            locations: ["projects/p/locations/us-east5-b"],
        },
    });
    return tpu(id, { outputs: outs });
}

const slices = { multiNodeParams: { nodeCount: 2 } };
const outage = () => emulator.inject({ error: errors.unavailable(), times: Infinity });

test.each([
    { when: "nothing happens", act: () => {}, want: {} },
    { when: "it is preempted", act: () => emulator.preempt("a"), want: { need: "replace" } },
    { when: "its node alone dies", act: () => emulator.setNodeState("a", "PREEMPTED"), want: { need: "replace" } },
    { when: "it vanishes", act: () => emulator.vanish("a"), want: { need: "replace" } },
    { when: "onEnded keeps it", args: { onEnded: "keep" }, act: () => emulator.preempt("a"), want: {} },
    { when: "a job ends", args: { runDuration: { maxRunDuration: "1h" } }, act: () => emulator.vanish("a"), want: {} },
    { when: "a slice is under repair", args: slices, act: () => emulator.preempt("a", { slice: 1 }), want: {} },
    {
        when: "a slice has been repaired",
        args: slices,
        act: () => (emulator.configure({ timings: { repairMs: 0 } }), emulator.preempt("a", { slice: 1 })),
        want: { need: "resume" },
    },
    { when: "Google is down", act: outage, want: { unread: "outage" } },
    {
        when: "reads are denied",
        act: () => emulator.inject({ error: errors.permission(), times: Infinity }),
        want: { unread: "refused" },
    },
])("the watch finds $want when $when", async ({ args, act, want }) => {
    const [watch, resource] = [new Watch(new Inspector(readConfig())), await created("a", args)];
    await watch.look([resource], [resource.urn]);
    act();
    await sleep(10);
    const [{ need, unread }] = await watch.look([resource], [resource.urn]);
    expect({ need, unread }).toEqual(want);
});

test("a live TPU whose dependent was left deleted is resumed", async () => {
    const resource = await created("a");
    const dependent = other("setup", { dependencies: [resource.urn], pendingReplacement: true });
    expect(await new Watch(new Inspector(readConfig())).look([resource, dependent], [resource.urn])).toMatchObject([
        { need: "resume" },
    ]);
});

test("a quiet look at a zone costs two lists, however many TPUs it has", async () => {
    const resources = await Promise.all(["a", "b", "c"].map((id) => created(id)));
    const watch = new Watch(new Inspector(readConfig()));
    const urns = resources.map(({ urn }) => urn);
    await watch.look(resources, urns);
    const before = emulator.calls().length;
    await watch.look(resources, urns);
    const calls = emulator.calls().slice(before);
    expect(calls.map(({ method }) => method)).toEqual(["ListQueuedResources", "ListNodes"]);
});
