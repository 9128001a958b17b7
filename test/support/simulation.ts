// The provider against the emulator, on a fake clock and as a rule with no socket. The engine is played by `Stack` below,
// which makes the calls that the real one makes; `e2e/replay.test.ts` holds it to that.
import { setMaxListeners } from "node:events";
// The fake clock replaces only the global one.
import { setImmediate } from "node:timers";
import { isDeepStrictEqual } from "node:util";
import { toHttp } from "../../src/client/calls";
import { readConfig } from "../../src/client/config";
import { transportTo } from "../../src/client/transport";
import { endpointFor } from "../../src/client/endpoint";
import { fromHttp } from "../../src/client/http";
import { createEmulator } from "../../src/emulator/core";
import { contextsFor } from "../../src/provider/context";
import { createProviders } from "../../src/provider/pulumi/dynamic";

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
export const NODE = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
export const LOCATION = "projects/demo-project/locations/us-east5-b";
export const TIMINGS = {
    creatingMs: 1000,
    queuedMs: 5000,
    provisioningMs: 5000,
    suspendingMs: 2000,
    deletingMs: 2000,
    updatingMs: 1000,
    repairMs: 10_000,
};

const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const TYPES = { claim: "pulumi-nodejs:dynamic/tpu:Claim", queuedResource: "pulumi-nodejs:dynamic/tpu:QueuedResource" };

/** How `steps`, `target` and `providerCalls` name a resource. */
const keyOf = (kind, name) => (kind === "claim" ? `${name} claim` : name);
const wire = (value) => (value === undefined ? value : JSON.parse(JSON.stringify(value)));
/** The engine hands a provider its secrets unwrapped. */
const unwrapped = (args) =>
    JSON.parse(JSON.stringify(args), (_, value) => (value?.["4dabf18193072939515e22adb298388d"] ? value.value : value));
const never = new Promise(() => {});

/** A program's entry: a spot v6e-8 in us-east5-b, unless `args` say otherwise. */
export const tpu = (args = {}, options = {}) => ({
    args: wire({ zone: "us-east5-b", spot: true, node: NODE, ...args }),
    options,
});

/** What the emulator holds, whatever its replies hide. */
export const held = ({ emulator }) =>
    emulator.queuedResources({ whole: true }).map(({ name, createTime }) => `${name} ${createTime}`);

/** What a user reads from a request's `pulumi-claim` label, for `adoptFrom`. */
export function tokenOn(emulator, id, zone = "us-east5-b") {
    const isIt = (name) => name?.endsWith(`/${zone}/queuedResources/${id}`);
    const nodes = emulator.nodes({ whole: true }).filter(({ queuedResource }) => isIt(queuedResource));
    const specs = emulator.queuedResources({ whole: true }).find(({ name }) => isIt(name))?.tpu.nodeSpec ?? [];
    return [...nodes, ...specs.map(({ node }) => node)].map(({ labels }) => labels?.["pulumi-claim"]).find(Boolean);
}

export function useFakeClock() {
    beforeEach(() =>
        jest.useFakeTimers({ now: Date.parse("2030-01-01T00:00:00Z"), doNotFake: ["nextTick", "queueMicrotask"] }),
    );
    afterEach(() => jest.useRealTimers());
}

/** The calls that are on a real socket. They go one at a time, and the clock stands still meanwhile. */
let onTheWire = Promise.resolve();

/** Moves the clock from timer to timer until the promise settles. */
export async function drive(promise) {
    let settled = false;
    const settle = () => (settled = true);
    promise.then(settle, settle);
    for (let idle = 0; idle <= 3;) {
        const calls = onTheWire;
        await calls;
        await new Promise((resolve) => setImmediate(resolve));
        if (calls !== onTheWire) continue;
        if (settled) return promise;
        idle = jest.getTimerCount() > 0 ? 0 : idle + 1;
        jest.advanceTimersToNextTimer();
    }
    throw new Error("The provider waits for something that no timer will bring.");
}

/** One process of the engine, with its provider. */
class Run {
    logs = [];
    errors = [];
    /** By resource: what was done to it, or in a preview, would be. */
    steps = {};
    deleting = new Set();
    /** The creates, updates and deletes under way. */
    operations = new Set();
    /** Those that were answered, such as `"diff train"` or `"delete train claim"`. */
    providerCalls = [];
    killed = false;
    stop = new AbortController();
    startMs = Date.now();

    constructor(stack, options) {
        this.stack = stack;
        this.options = options;
        setMaxListeners(0, this.stop.signal);
        this.death = new Promise((resolve) => (this.kill = () => resolve((this.killed = true))));
        let calls = 0;
        const send = async (call) => {
            const killHere = (moment) => options.killAt?.(call, moment, calls) && this.kill();
            calls++;
            if (!this.killed) killHere("before");
            if (this.killed) return () => never;
            stack.onCall?.(call, this);
            const { status, open } = await stack.send(call);
            stack.onReply?.(call, { status });
            killHere("after");
            return this.killed ? () => never : open;
        };
        const transport = async (call) => {
            const sent = stack.client ? (onTheWire = onTheWire.then(() => send(call))) : send(call);
            return (await sent)();
        };
        this.host = {
            config: readConfig(),
            connect: () => transport,
            log: (urn, level, text) => this.killed || this.logs.push({ urn, level, text }),
            flush: async () => {},
            stop: this.stop.signal,
            readStack: async () => (stack.unreadable ? undefined : stack.export(this.operations)),
        };
        this.providers = createProviders(this.host);
    }

    get stopped() {
        return this.stop.signal.aborted;
    }

    set stopped(stopped) {
        if (stopped) this.stop.abort();
    }

    isTarget(kind, name) {
        return this.options.target?.includes(keyOf(kind, name)) ?? true;
    }

    get ok() {
        return !this.killed && this.errors.length === 0;
    }

    get error() {
        return this.errors.join("\n");
    }

    said(level) {
        return this.logs.filter((log) => log.level === level).map(({ text }) => text);
    }

    /** Nothing that a provider answers after the kill is recorded. */
    async call(kind, name, method, ...args) {
        const result = this.providers[kind][method](...unwrapped(args));
        await result.catch(() => {});
        if (!this.killed) this.providerCalls.push(`${method} ${keyOf(kind, name)}`);
        return this.killed ? never : wire(await result);
    }

    /** A call that the engine notes in the state as pending until it is answered. */
    async operate(type, kind, name, inputs, method, ...args) {
        const operation = { type, resource: { urn: this.stack.urn(kind, name), type: TYPES[kind], inputs } };
        this.operations.add(operation);
        try {
            return await this.call(kind, name, method, ...args);
        } finally {
            this.operations.delete(operation);
        }
    }
}

export class Stack {
    state = { claim: {}, queuedResource: {} };
    defaults = { project: "demo-project", zone: "" };

    /** Creates that were killed. They outlive later runs. */
    pendingCreates = [];
    /** The provider cannot read the stack's state. */
    unreadable = false;

    constructor(options = {}, { name = "test", emulator } = {}) {
        this.name = name;
        this.emulator = emulator ?? createEmulator({ ...options, timings: { ...TIMINGS, ...options.timings } });
        const { host } = this.emulator;
        this.client = host && transportTo(endpointFor({}, readConfig({ TPU_EMULATOR_HOST: host })));
    }

    /** Gives the reply's HTTP status, and a function that gives the reply or throws its failure. */
    async send(call) {
        if (!this.client) {
            const reply = await this.emulator.request(wire(toHttp(call)));
            return { status: reply.status, open: () => fromHttp(wire(reply)) };
        }
        return this.client(call).then(
            (reply) => ({ status: 200, open: () => reply }),
            (error) => ({ status: error.mayHaveApplied ? 500 : 400, open: () => Promise.reject(error) }),
        );
    }

    /** Another stack of the same project, on the same emulator. */
    sibling(name = "other") {
        return new Stack({}, { name, emulator: this.emulator });
    }

    urn(kind, name) {
        return `urn:pulumi:${this.name}::app::${TYPES[kind]}::${name}`;
    }

    /** The deployment that `pulumi stack export` prints. */
    export(underWay = []) {
        const resources = Object.keys(TYPES).flatMap((kind) =>
            Object.entries(this.state[kind]).map(([name, { id, inputs, outputs, pendingReplacement, failed }]) => ({
                urn: this.urn(kind, name),
                type: TYPES[kind],
                id,
                inputs,
                outputs,
                pendingReplacement,
                initErrors: failed && ["failed"],
            })),
        );
        return wire({ resources, pending_operations: [...underWay, ...this.pendingCreates] });
    }

    /** `pulumi state move`, of a queued resource and, if asked, its claim. */
    move(name, to, { withClaim = false } = {}) {
        if (!withClaim) this.state.queuedResource[name].detached = true;
        for (const kind of withClaim ? Object.keys(TYPES) : ["queuedResource"]) {
            if (this.state[kind][name]) to.state[kind][name] = this.state[kind][name];
            delete this.state[kind][name];
        }
        this.pendingCreates = [];
        to.pendingCreates = [];
    }

    outputs(name = "train") {
        return this.state.queuedResource[name]?.outputs;
    }

    /** The context of a process outside Pulumi that takes a resource's steps. */
    context(name = "train") {
        return contextsFor(new Run(this, {}).host)(this.outputs(name));
    }

    states() {
        return this.emulator.queuedResources().map(({ state }) => state.state);
    }

    count(method) {
        return this.emulator.calls().filter((call) => call.method === method).length;
    }

    /** Makes a request as someone outside the stack would. */
    async createElsewhere(id, body, location = LOCATION) {
        const path = `/v2alpha1/${location}/queuedResources`;
        const { node = NODE, nodeId = id, ...rest } = body ?? {};
        const request = { tpu: { nodeSpec: [{ parent: location, nodeId, node }] }, ...rest };
        return this.emulator.request({ method: "POST", path, query: { queuedResourceId: id }, body: request });
    }

    up(program, options = {}) {
        return this.run(options, async (run) => {
            if (options.refresh) await this.readAll(run);
            if (!run.ok) return;
            await this.each(run, Object.entries(program), ([name, entry]) => this.register(run, name, entry));
            if (run.ok) await this.deleteAll(run, (name) => !(name in program));
        });
    }

    preview(program, options = {}) {
        return this.up(program, { ...options, dryRun: true });
    }

    destroy(options = {}) {
        return this.run(options, async (run) => {
            if (options.refresh) await this.readAll(run);
            if (run.ok) await this.deleteAll(run, () => true);
        });
    }

    refresh(options = {}) {
        if (options.clearPendingCreates) this.pendingCreates = [];
        return this.run(options, (run) => this.readAll(run));
    }

    /**
     * `during` pairs a delay with something that happens then. `killAt(call, "before" | "after", count)` picks the kill.
     * `replace` and `target` list resources, and a claim is `"train claim"`. A target is like a pattern of the real
     * engine, and may match nothing. `refresh` is the flag of that name.
     */
    async run(options, work) {
        const run = new Run(this, options);
        const timers = (options.during ?? []).map(([ms, event]) => setTimeout(() => event(run), ms));
        await drive(Promise.race([work(run), run.death]));
        timers.forEach(clearTimeout);
        this.pendingCreates.push(...[...run.operations].filter(({ type }) => type === "creating"));
        // The provider of a killed run reaches nothing any more, and this ends its timers.
        if (run.killed) run.stop.abort();
        run.tookMs = Date.now() - run.startMs;
        return run;
    }

    async each(run, items, work) {
        await Promise.all(items.map((item) => work(item).catch((error) => run.errors.push(error.message))));
    }

    async readAll(run) {
        const held = Object.keys(TYPES).flatMap((kind) =>
            Object.entries(this.state[kind])
                .filter(([name, old]) => !old.pendingReplacement && run.isTarget(kind, name))
                .map(([name, old]) => ({ kind, name, old })),
        );
        await this.each(run, held, async ({ kind, name, old }) => {
            const { id, props, inputs = old.inputs } = await run.call(kind, name, "read", old.id, old.outputs);
            if (!id) return void delete this.state[kind][name];
            await run.call(kind, name, "diff", id, props, old.inputs);
            this.state[kind][name] = { id, inputs, outputs: props, detached: old.detached };
        });
    }

    async register(run, name, { args, options }) {
        const zones = Array.isArray(args.zones) ? args.zones.map((entry) => entry?.zone ?? entry) : args.zones;
        const facts = (kind) => ({
            urn: this.urn(kind, name),
            identity: { impersonate: args.impersonateServiceAccount },
            ...options,
        });
        const { project, zone, queuedResourceId } = args;
        const defaults = { defaultProject: this.defaults.project, defaultZone: this.defaults.zone };
        const claim = await this.step(run, "claim", name, {
            name,
            project,
            zone,
            zones,
            fallbackCount: Array.isArray(args.fallbacks) ? args.fallbacks.length : args.fallbacks,
            queuedResourceId,
            ...defaults,
            __program: facts("claim"),
        });
        if (!run.isTarget("queuedResource", name)) return;
        if (!claim) throw new Error(`${name} depends on its claim, which was not specified in --target list.`);
        const {
            defaultProject,
            defaultZone,
            locations = UNKNOWN,
            unlistable = UNKNOWN,
            names = UNKNOWN,
        } = claim.outputs;
        const __claim = {
            id: claim.id ?? UNKNOWN,
            project: defaultProject,
            zone: defaultZone,
            locations,
            unlistable,
            names,
        };
        await this.step(run, "queuedResource", name, {
            __immutables: true,
            ...args,
            __claim,
            __program: facts("queuedResource"),
        });
        if (!run.options.dryRun) this.onSettled?.(name, run);
    }

    async step(run, kind, name, goal) {
        const old = this.state[kind][name];
        if (!run.isTarget(kind, name)) return old;
        const forced = kind === "queuedResource" && run.options.replace?.includes(name);
        const check = async (olds) => {
            const { inputs, failures } = await run.call(kind, name, "check", olds, goal);
            if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason).join("\n"));
            return inputs;
        };
        let inputs = await check(old && !forced ? old.inputs : {});
        let action = old ? "replace" : "create";
        if (old && !forced) {
            const diff = await run.call(kind, name, "diff", old.id, old.outputs, inputs);
            const changed = diff.changes ?? !isDeepStrictEqual(old.inputs, inputs);
            if ((changed && diff.replaces?.length) || old.pendingReplacement) inputs = await check({});
            else action = changed || old.failed ? "update" : "same";
        }
        if (kind === "queuedResource" || action !== "same") run.steps[keyOf(kind, name)] = action;
        if (run.options.dryRun)
            return action === "same" ? old : { id: action === "update" ? old.id : undefined, outputs: inputs };
        if (action === "same") return Object.assign(old, { inputs, detached: undefined });
        if (action === "replace" && !old.pendingReplacement) {
            await this.delete(run, kind, name);
            old.pendingReplacement = true;
        }
        try {
            const args = action === "update" ? ["update", old.id, old.outputs, inputs] : ["create", inputs];
            const type = action === "update" ? "updating" : "creating";
            const { id = old.id, outs } = await run.operate(type, kind, name, inputs, ...args);
            return (this.state[kind][name] = { id, inputs, outputs: outs });
        } catch (error) {
            if (error.id)
                this.state[kind][name] = {
                    id: action === "update" ? old.id : error.id,
                    inputs,
                    outputs: wire(error.properties),
                    failed: true,
                };
            throw error;
        }
    }

    async delete(run, kind, name) {
        const { id, inputs, outputs, pendingReplacement } = this.state[kind][name];
        if (pendingReplacement || inputs.__program.retained || run.options.dryRun) return;
        if (kind === "queuedResource") run.deleting.add(name);
        await run.operate("deleting", kind, name, inputs, "delete", id, outputs);
        run.deleting.delete(name);
    }

    /** Before it deletes a target, the engine asks whether each dependent would be replaced without it. */
    async diffDependents(run, doomed) {
        const dependents = Object.entries(this.state.queuedResource).filter(
            ([name, old]) => doomed(name) && !old.detached && this.state.claim[name] && run.isTarget("claim", name),
        );
        await this.each(run, dependents, async ([name, { id, inputs, outputs }]) => {
            await run.call("queuedResource", name, "diff", id, outputs, { ...inputs, __claim: UNKNOWN });
            if (!run.isTarget("queuedResource", name))
                throw new Error(`${name} would be destroyed, but was not specified in --target list.`);
        });
    }

    async deleteAll(run, doomed) {
        if (run.options.target) await this.diffDependents(run, doomed);
        for (const kind of ["queuedResource", "claim"]) {
            const names = Object.keys(this.state[kind]).filter((name) => doomed(name) && run.isTarget(kind, name));
            await this.each(run, run.ok ? names : [], async (name) => {
                if (kind === "queuedResource") run.steps[name] = "delete";
                await this.delete(run, kind, name);
                if (!run.options.dryRun) delete this.state[kind][name];
            });
        }
    }
}
