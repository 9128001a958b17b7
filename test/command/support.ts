// The provider of a Command on the real clock, with real workers and the emulator in this process.
import { toHttp } from "../../src/client/calls";
import { TpuApi } from "../../src/client/api";
import { readConfig } from "../../src/client/config";
import { fromHttp } from "../../src/client/http";
import { createEmulator } from "../../src/emulator/core";
import { createProviders } from "../../src/provider/pulumi/dynamic";
import { folderWith, serve, testSignal } from "../ssh/support";

export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const LOCATION = "projects/demo-project/locations/us-east5-b";
const NAME = `${LOCATION}/queuedResources/tpu`;
const TIMINGS = { creatingMs: 0, queuedMs: 0, provisioningMs: 0, suspendingMs: 0, deletingMs: 0, repairMs: 0 };

const wire = (value) => JSON.parse(JSON.stringify(value));

/** One Command on one TPU of `type`, which was made an hour ago. `up` makes the calls that the engine makes. */
export async function openCommand({ type = "v6e-8", slices = 1, files = {}, autoGrant = true } = {}) {
    const now = () => Date.now() - 3_600_000;
    const workers = await serve(["127.1.0.2"]);
    const emulator = createEmulator({
        loopbackWorkers: true,
        hostKey: workers.hostKey,
        timings: TIMINGS,
        autoGrant,
        now,
    });
    const transport = async (call) => fromHttp(wire(await emulator.request(wire(toHttp(call)))));
    const config = readConfig({ PULUMI_TPU_POLL_SCALE: "0.003" });
    const addresses = () => emulator.nodes().flatMap((node) => node.networkEndpoints.map((it) => it.ipAddress));
    const node = { acceleratorType: type, runtimeVersion: "v2-alpha-tpuv6e" };
    const size = slices > 1 ? { multiNodeParams: { nodeCount: slices } } : { nodeId: "tpu" };

    process.env.PULUMI_TPU_DATA_DIR = folderWith();

    const world = {
        emulator,
        workers,
        addresses,
        folder: folderWith(files),
        reader: { api: new TpuApi(transport, config), config, program: {}, readResources: async () => world.resources },
        declared: { node, ...size },
        logs: [],
        /** What `pulumi stack export` would list, and the texts that decrypting it would give. */
        resources: [],
        secrets: [],
        stored: undefined,
        tpu: undefined,

        /** What each worker has in this file. */
        read: (file) => addresses().map((address) => workers.read(address, file)),
        write: (file) => addresses().forEach((address) => workers.write(address, file)),
        said: (level) => world.logs.flatMap((log) => (log.level === level ? log.text : [])).join("\n"),

        async newTpu() {
            for (const address of addresses()) workers.preempt(address);
            await emulator.request({ method: "DELETE", path: `/v2alpha1/${NAME}`, query: { force: "true" } });
            const body = { spot: {}, tpu: { nodeSpec: [{ parent: LOCATION, node, ...size }] } };
            const path = `/v2alpha1/${LOCATION}/queuedResources`;
            await emulator.request({ method: "POST", path, query: { queuedResourceId: "tpu" }, body });
            world.tpu = { name: NAME, createTime: emulator.queuedResources()[0].createTime };
            await workers.listen(addresses());
        },

        providers: ({ keepRun = undefined, emulatorHost = undefined, stop = testSignal() } = {}) =>
            createProviders({
                config: { ...config, keepRun, emulatorHost },
                stop,
                connect: () => transport,
                log: (_, level, text) => world.logs.push({ level, text }),
                flush: async () => {},
                readStack: async () => ({ resources: world.resources }),
                readSecrets: async () => world.secrets,
            }),
        provider: (options?) => world.providers(options).command,

        inputs: (args, program = {}) =>
            wire({
                tpu: { ...world.tpu, declared: world.declared },
                ssh: workers.ssh,
                ...args,
                __provider: 'exports.handler = require("pulumi-tpu/provider").command;\n',
                __program: { urn: "urn:pulumi:test::app::command::job", folder: world.folder, ...program },
            }),

        async faults(args, options) {
            const { failures } = await world.provider(options).check(world.stored?.inputs ?? {}, world.inputs(args));
            return failures.map(({ reason }) => reason);
        },

        /** Gives "create", "update" or "same". It rejects as the step does, once any partial state is stored. */
        async up(args, { program, ...options } = {}) {
            const [provider, inputs, old] = [world.provider(options), world.inputs(args, program), world.stored];
            expect((await provider.check(old?.inputs ?? {}, inputs)).failures).toEqual([]);
            if (old && !(await provider.diff("id", old.outputs, inputs)).changes && !old.failed) return "same";
            try {
                const { outs } = await (old ? provider.update("id", old.outputs, inputs) : provider.create(inputs));
                world.stored = { inputs, outputs: outs };
                return old ? "update" : "create";
            } catch (error) {
                const { properties, reasons } = error;
                if (properties) world.stored = { inputs, outputs: wire(properties), failed: reasons };
                throw error;
            }
        },

        async refresh() {
            const { props } = await world.provider().read("id", world.stored.outputs);
            world.stored = { inputs: world.stored.inputs, outputs: props };
        },

        /** An `up` of a program that still has the TPU, and no longer the Command. */
        async remove() {
            const urn = "urn:pulumi:test::app::tpu::tpu";
            world.resources.push({ urn, type: "tpu:index:QueuedResource", outputs: { name: NAME } });
            const { queuedResource, command } = world.providers();
            await queuedResource.check({}, { __program: { urn } });
            await command.delete("id", world.stored.outputs);
            world.stored = undefined;
        },

        async destroy() {
            await world.provider().delete("id", world.stored.outputs);
            world.stored = undefined;
        },
    };
    await world.newTpu();
    return world;
}
