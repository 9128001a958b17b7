// `keep`, the provider and the emulator together in one process, for a fake clock. A thin stand-in plays Pulumi.
// The tests load the sources and the benchmark loads the build, so the caller hands in the modules.
const { setMaxListeners } = require("node:events");
const { isDeepStrictEqual } = require("node:util");

const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const TYPES = {
    claim: "pulumi-nodejs:dynamic/tpu:Claim",
    queuedResource: "pulumi-nodejs:dynamic/tpu:QueuedResource",
    setup: "test:index:Setup",
};
const NODE = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
const TIMINGS = { creatingMs: 1000, queuedMs: 60_000, provisioningMs: 30_000, suspendingMs: 2000, deletingMs: 2000 };

const urnOf = (kind, name) => `urn:pulumi:test::app::${TYPES[kind]}::${name}`;
const wire = (value) => value && JSON.parse(JSON.stringify(value));
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const never = new Promise(() => {});

/** A program's TPU. Its request has the resource's name, unless `args` say otherwise. */
const tpu = (args = {}) => ({ tpu: { zone: "us-east5-b", spot: true, node: NODE, ...args } });

/** A dependent that runs again when what it `needs` has changed. With `replaces`, it is deleted with its TPU. */
const setup = (needs, more = {}) => ({ needs: [needs].flat(), ms: 2000, ...more });

/** What a dependent takes from a resource. */
const signatureOf = ({ createTime, workers, trigger }) => trigger ?? `${createTime} ${JSON.stringify(workers)}`;

class Simulation {
    resources = [];
    history = [];
    /** Each time that a dependent was run or deleted. */
    runs = [];
    events = [];
    commands = [];
    lockedMs = 0;
    isLocked = false;
    /** The backend does not answer. */
    isDown = false;
    programError = undefined;
    engine = 3259;
    /** How long Pulumi takes to start. */
    startMs = 3000;

    constructor(load, program, options = {}) {
        Object.assign(this, { load, program });
        this.config = load("client/config").readConfig({});
        this.emulator = load("emulator/core").createEmulator({
            ...options,
            timings: { ...TIMINGS, ...options.timings },
        });
        const [{ toHttp }, { fromHttp }] = [load("client/calls"), load("client/http")];
        this.transport = async (call) => fromHttp(wire(await this.emulator.request(wire(toHttp(call)))));
    }

    find(urn) {
        return this.resources.find((it) => it.urn === urn);
    }

    urn(name) {
        return urnOf(this.program[name]?.tpu ? "queuedResource" : "setup", name);
    }

    states() {
        return Object.fromEntries(
            this.emulator.queuedResources().map((it) => [it.name.split("/").at(-1), it.state.state]),
        );
    }

    /** Whether a dependent's last run was for what the state holds now. */
    isCurrent(name) {
        const wanted = this.program[name].needs.map((need) => signatureOf(this.find(this.urn(need))?.outputs ?? {}));
        const last = this.runs.findLast((run) => run.name === name);
        return last?.trigger === wanted.join() && this.find(this.urn(name)) !== undefined;
    }

    /** A state lists each resource after those that it needs. */
    write(resource) {
        const others = this.resources.filter(({ urn }) => urn !== resource.urn);
        const order = Object.keys(this.program).flatMap((name) => [urnOf("claim", name), this.urn(name)]);
        this.resources = [...others, { ...resource, modified: new Date().toISOString() }].sort(
            (a, b) => order.indexOf(a.urn) - order.indexOf(b.urn),
        );
    }

    dependentsOf(urns) {
        const reached = new Set(urns);
        return this.resources.filter((it) => it.dependencies?.some((urn) => reached.has(urn)) && reached.add(it.urn));
    }

    async locked(work) {
        if (this.isDown) return [{ message: "The backend is down." }];
        if (this.isLocked) return [{ kind: "locked", message: "The stack is locked." }];
        const startMs = Date.now();
        this.isLocked = true;
        return work().finally(() => {
            this.isLocked = false;
            this.lockedMs += Date.now() - startMs;
        });
    }

    /** One Pulumi command. Without `targets` it is a user's, and takes the whole stack. */
    async pulumi(options) {
        this.commands.push(options);
        const run = new Run(this, options);
        const { command } = options;
        const work = async () => {
            const startMs = Date.now();
            options.onStep?.(
                { op: "same", urn: "root", type: "pulumi:pulumi:Stack", new: { custom: false } },
                "started",
            );
            await sleep(this.startMs);
            const needsProgram = command === "up" || command === "preview" || options.runProgram;
            if (needsProgram && this.programError) run.errors.push({ message: this.programError });
            else await Promise.race([run[command === "preview" ? "up" : command](), run.forced]);
            const isWhole = command === "up" && run.errors.length === 0;
            if (command !== "preview") this.history.push({ startMs, endMs: Date.now(), isWhole });
            return run.errors;
        };
        return { steps: run.steps, errors: await (command === "preview" ? work() : this.locked(work)) };
    }

    /** Starts `keep`. `kill` is a `kill -9`, which a run of Pulumi outlives. */
    keep(settings = {}) {
        const { Inspector } = this.load("provider/request/report/inspect");
        const inspector = new Inspector(this.config);
        const api = new (this.load("client/api").TpuApi)(this.transport, this.config);
        inspector.apiFor = () => api;
        const [finish, interrupt, callOff] = [0, 1, 2].map(() => new AbortController());
        let isKilled = false;
        const alive =
            (call) =>
            async (...args) => {
                const result = await (isKilled ? never : call(...args));
                return isKilled ? never : result;
            };
        const snapshot = () => ({ resources: wire(this.resources), pending: [] });
        const world = {
            stack: {
                engine: this.engine,
                read: alive(async () => {
                    await sleep(this.startMs / 6);
                    if (this.isDown) throw new Error("The backend is down.");
                    return snapshot();
                }),
                run: alive((run) => this.pulumi({ ...run, underKeep: true })),
                edit: alive((change) =>
                    this.locked(async () => ((this.resources = wire(change(wire(this.resources)))), [])),
                ),
                succeededAt: async (times) =>
                    times.map((ms) => this.history.some((it) => it.startMs <= ms && ms <= it.endMs && it.isWhole)),
            },
            inspect: alive((outputs, fresh) => inspector.inspect(outputs, fresh)),
            inspectJob: alive(async (command) => this.inspectJob(command)),
            isArchiveLost: async () => false,
            emit: (event, message, name) => isKilled || this.events.push({ ms: Date.now(), event, tpu: name, message }),
            note() {},
            pollScale: 1,
        };
        const { Keeper } = this.load("cli/keep/keeper");
        const endings = { finish: finish.signal, interrupt: interrupt.signal, callOff: callOff.signal };
        const keeper = new Keeper(world, snapshot(), settings, endings);
        const handle = {
            code: undefined,
            finish: () => (finish.abort("Time is up"), handle.done),
            signal: () => (
                (finish.signal.aborted || interrupt.signal.aborted ? callOff : interrupt).abort("Signal"),
                handle.done
            ),
            kill: () => void (isKilled = true),
            done: keeper.open().then(async () => (handle.code = await keeper.run())),
        };
        return handle;
    }
}

class Run {
    steps = [];
    errors = [];

    constructor(simulation, options) {
        const { makeWay, cancel, force, underKeep = false, deleteUntracked = false } = options;
        Object.assign(this, { simulation, options, isPreview: options.command === "preview" });
        this.targets = options.targets && new Set(options.targets);
        this.forced = new Promise((resolve) =>
            force?.addEventListener("abort", () => resolve(this.errors.push({ message: "It was terminated." }))),
        );
        const stop = AbortSignal.any([makeWay, cancel].filter(Boolean));
        setMaxListeners(0, stop, ...(force ? [force] : []));
        this.providers = simulation.load("provider/pulumi/dynamic").createProviders({
            config: { ...simulation.config, underKeep, deleteUntracked },
            connect: () => simulation.transport,
            log() {},
            flush: async () => {},
            stop,
            readStack: async () => ({ resources: wire(simulation.resources) }),
        });
    }

    /** The engine starts no step after a failure or an interrupt. */
    async step(op, resource, work) {
        const { urn, type, inputs } = resource;
        if (this.options.cancel?.aborted && this.errors.length === 0)
            this.errors.push({ message: "It was cancelled." });
        if (this.errors.length > 0) throw new Error("skipped");
        const step = {
            op,
            urn,
            type,
            old: this.simulation.find(urn),
            new: op.startsWith("delete") ? null : { inputs },
        };
        this.steps.push(wire(step));
        if (this.isPreview || !work) return;
        this.options.onStep?.(step, "started");
        await sleep(10);
        await this.guarded(urn, work).finally(() => this.options.onStep?.(step, "done"));
    }

    guarded(urn, work) {
        return work().catch((error) => {
            this.errors.push({ urn, kind: error.kind, message: error.message });
            throw error;
        });
    }

    isTarget(urn, dependencies) {
        if (this.options.withDependents && dependencies.some((it) => this.targets.has(it))) this.targets.add(urn);
        return this.targets?.has(urn) ?? true;
    }

    async up() {
        const outputs = {};
        for (const [name, entry] of Object.entries(this.simulation.program)) {
            outputs[name] = entry.tpu
                ? this.registerTpu(name, entry.tpu)
                : Promise.all(entry.needs.map((need) => outputs[need])).then((all) =>
                      this.registerSetup(name, entry, all),
                  );
            outputs[name].catch(() => {});
        }
        await Promise.allSettled(Object.values(outputs));
    }

    async registerTpu(name, given) {
        const args = { queuedResourceId: name, ...given };
        const { zone, zones, queuedResourceId, fallbacks } = args;
        const facts = { name, zone, zones, queuedResourceId, defaultProject: "demo-project", defaultZone: "" };
        const claim = await this.register("claim", name, { ...facts, fallbackCount: fallbacks?.length }, []);
        const { id, locations, unlistable, names } = claim ?? {};
        const __claim = { id, project: "demo-project", zone: "", locations, unlistable, names };
        return this.register("queuedResource", name, { __immutables: true, ...args, __claim }, [urnOf("claim", name)]);
    }

    /** Gives the outputs, or undefined if they are unknown. */
    async register(kind, name, goal, dependencies) {
        const { simulation } = this;
        const [urn, provider] = [urnOf(kind, name), this.providers[kind]];
        const old = simulation.find(urn);
        const inputs = wire({ ...goal, __program: { urn } });
        const resource = { urn, type: TYPES[kind], inputs, dependencies };
        const current = () => ({ id: simulation.find(urn)?.id, ...simulation.find(urn)?.outputs });
        if (!this.isTarget(urn, dependencies)) return current();
        const diff = old && (await this.guarded(urn, () => provider.diff(old.id, wire(old.outputs), inputs)));
        const isReplaced = diff?.replaces?.length > 0 || old?.pendingReplacement || this.options.replace?.includes(urn);
        const isChanged = diff?.changes ?? !isDeepStrictEqual(old?.inputs, inputs);
        if (old && !isReplaced && !isChanged && !old.initErrors) return this.step("same", resource).then(current);
        if (isReplaced && !old.pendingReplacement) {
            const doomed = simulation.dependentsOf([urn]).filter((it) => it.inputs.replaces && !it.pendingReplacement);
            for (const it of [...doomed.reverse(), old]) await this.remove("delete-replaced", it);
        }
        const op = isReplaced ? "create-replacement" : old ? "update" : "create";
        await this.step(op, resource, async () => {
            try {
                const call =
                    op === "update" ? provider.update(old.id, wire(old.outputs), inputs) : provider.create(inputs);
                const { id = old.id, outs } = await call;
                simulation.write({ ...resource, id, outputs: outs });
            } catch (error) {
                if (error.id)
                    simulation.write({ ...resource, id: error.id, outputs: error.properties, initErrors: ["x"] });
                throw error;
            }
        });
        return this.isPreview && kind !== "claim" ? undefined : current();
    }

    async registerSetup(name, entry, needed) {
        const { simulation } = this;
        const [urn, dependencies] = [urnOf("setup", name), entry.needs.map((need) => simulation.urn(need))];
        const old = simulation.find(urn);
        if (!this.isTarget(urn, dependencies)) return old?.outputs;
        const trigger = needed.includes(undefined) ? UNKNOWN : needed.map(signatureOf).join();
        const inputs = wire({
            trigger,
            script: entry.script,
            replaces: entry.replaces,
            secret: entry.secret && "[secret]",
        });
        const resource = {
            urn,
            type: TYPES.setup,
            inputs,
            dependencies,
            propertyDependencies: { trigger: dependencies },
        };
        const isSame = isDeepStrictEqual(old?.inputs, inputs) && old.outputs.secret === entry.secret;
        if (isSame && !old.pendingReplacement) return this.step("same", resource).then(() => old.outputs);
        if (trigger === UNKNOWN && !this.isPreview)
            await this.guarded(urn, () =>
                Promise.reject(new Error(`${name} depends on a resource that is no target.`)),
            );
        await this.step(old ? "update" : "create", resource, async () => {
            await (entry.ms === Infinity ? never : sleep(entry.ms));
            if (entry.failures-- > 0) throw new Error(`${name}: exit status 1`);
            simulation.runs.push({ name, trigger });
            // Both engines delete a resource a second time, after its replacement, if an earlier run has deleted it.
            if (old?.pendingReplacement) simulation.runs.push({ name, deleted: true });
            simulation.write({ ...resource, outputs: { trigger, secret: entry.secret } });
        });
        return this.isPreview ? undefined : { trigger };
    }

    remove(op, resource) {
        const { simulation } = this;
        const [kind, name] = [
            Object.keys(TYPES).find((it) => TYPES[it] === resource.type),
            resource.urn.split("::")[3],
        ];
        return this.step(op, resource, async () => {
            if (simulation.program[name]?.undeletable) throw new Error(`${name} cannot be deleted`);
            if (kind === "setup") simulation.runs.push({ name, deleted: true });
            else if (kind && !resource.pendingReplacement)
                await this.providers[kind].delete(resource.id, wire(resource.outputs));
            if (op === "delete") simulation.resources = simulation.resources.filter(({ urn }) => urn !== resource.urn);
            else simulation.find(resource.urn).pendingReplacement = true;
        });
    }

    async destroy() {
        const { resources } = this.simulation;
        const dependents = this.simulation.dependentsOf([...(this.targets ?? [])]);
        const doomed = resources.filter((it) => (this.targets?.has(it.urn) ?? true) || dependents.includes(it));
        for (const resource of doomed.reverse()) await this.remove("delete", resource).catch(() => {});
    }

    async refresh() {
        const { simulation } = this;
        for (const resource of simulation.resources.filter(({ urn }) => this.targets.has(urn))) {
            await this.step("refresh", resource, async () => {
                if (resource.type !== TYPES.queuedResource) return;
                const { id, props } = await this.providers.queuedResource.read(resource.id, wire(resource.outputs));
                if (id) simulation.write({ ...resource, outputs: props, initErrors: undefined });
                else simulation.resources = simulation.resources.filter((it) => it !== resource);
            }).catch(() => {});
        }
    }
}

module.exports = { NODE, setup, Simulation, sleep, tpu };
