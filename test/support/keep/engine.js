// One run of a thin stand-in for Pulumi, which calls the real providers. `keep/replay.e2e.test.ts` holds it to the real one.
const { setMaxListeners } = require("node:events");
const { isDeepStrictEqual } = require("node:util");
const { sleep } = require("./workers");

const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const TYPES = {
    claim: "pulumi-nodejs:dynamic/tpu:Claim",
    queuedResource: "pulumi-nodejs:dynamic/tpu:QueuedResource",
    command: "pulumi-nodejs:dynamic/tpu:Command",
    other: "test:index:Other",
};

const urnOf = (kind, name) => `urn:pulumi:test::app::${TYPES[kind]}::${name}`;
const never = new Promise(() => {});

/** A state that is read has its secrets in plain text. */
const wire = (value) =>
    value && JSON.parse(JSON.stringify(value), (_, it) => (it?.["4dabf18193072939515e22adb298388d"] ? it.value : it));

/** What a resource of another provider takes from one that it needs. */
const signatureOf = ({ createTime, workers, trigger, runId }) =>
    runId ?? trigger ?? `${createTime} ${JSON.stringify(workers)}`;

class Run {
    steps = [];
    errors = [];

    constructor(simulation, options) {
        const { command, cancel, force, byKeep, deleteUntracked = false } = options;
        Object.assign(this, { simulation, options, isPreview: command === "preview" });
        this.targets = options.targets && new Set(options.targets);
        this.forced = new Promise((resolve) =>
            force?.addEventListener("abort", () => resolve(this.errors.push("It was terminated."))),
        );
        const stop = AbortSignal.any(cancel ? [cancel] : []);
        setMaxListeners(0, stop, ...(force ? [force] : []));
        this.providers = simulation.load("provider/pulumi/dynamic").createProviders({
            config: { ...simulation.config, keepRun: byKeep ? command : undefined, deleteUntracked },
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
        if (this.options.cancel?.aborted && this.errors.length === 0) this.errors.push("It was cancelled.");
        if (this.errors.length > 0) throw new Error("skipped");
        const old = this.simulation.find(urn);
        this.steps.push(wire({ op, urn, type, old, new: op.startsWith("delete") ? null : { inputs } }));
        if (this.isPreview || !work) return;
        await sleep(10);
        await this.guarded(work);
    }

    guarded(work) {
        return work().catch((error) => {
            this.errors.push(error.message);
            throw error;
        });
    }

    isTarget(urn, dependencies) {
        if (this.options.withDependents && dependencies.some((it) => this.targets.has(it))) this.targets.add(urn);
        return this.targets?.has(urn) ?? true;
    }

    async up() {
        const { program = this.simulation.program } = this.options;
        const outputs = {};
        for (const [name, entry] of Object.entries(program)) {
            const register = (needed) =>
                entry.tpu
                    ? this.registerTpu(name, entry.tpu)
                    : entry.command
                      ? this.registerCommand(name, entry, needed)
                      : this.registerOther(name, entry, needed);
            const earlier = this.options.earlierOutputs?.[this.simulation.urn(name)];
            outputs[name] = Promise.resolve(outputs[entry.after])
                .then(() => Promise.all((entry.needs ?? []).map((need) => outputs[need])))
                .then(register)
                .then((given) => (earlier ? { ...given, ...earlier } : given));
            outputs[name].catch(() => {});
        }
        await Promise.allSettled(Object.values(outputs));
        const dropped = this.simulation.resources.filter(({ urn }) => !program[urn.split("::")[3]] && !this.targets);
        for (const resource of dropped.reverse()) await this.remove("delete", resource).catch(() => {});
    }

    /** An entry's `after` stands for the option `dependsOn`. */
    dependsOn(name) {
        const { after } = (this.options.program ?? this.simulation.program)[name];
        return after ? [this.simulation.urn(after)] : [];
    }

    async registerTpu(name, given) {
        const args = { queuedResourceId: name, ...given };
        const { zone, zones, queuedResourceId, fallbacks } = args;
        const facts = { name, zone, zones, queuedResourceId, defaultProject: "demo-project", defaultZone: "" };
        const claim = await this.register("claim", name, { ...facts, fallbackCount: fallbacks?.length }, {});
        const { id, locations, unlistable, names } = claim ?? {};
        const __claim = { id, project: "demo-project", zone: "", locations, unlistable, names };
        const inputs = { __immutables: true, ...args, __claim };
        return this.register("queuedResource", name, inputs, { __claim: [urnOf("claim", name)] });
    }

    registerCommand(name, { needs, command: { takesAddress, ...args } }, [tpu, ...setUps]) {
        const [tpuUrn, ...setUpUrns] = needs.map((need) => this.simulation.urn(need));
        const nodes = tpu?.nodes?.map(({ id }) => ({ id }));
        const inputs = {
            ...args,
            tpu: {
                ...(tpu ? { name: tpu.name, createTime: tpu.createTime, nodes } : { name: UNKNOWN }),
                declared: { onQuota: this.simulation.program[needs[0]].tpu.onQuota },
            },
            triggers: setUps.length > 0 ? setUps.map((it) => it?.runId ?? UNKNOWN) : undefined,
            run: takesAddress ? `${args.run} ${tpu ? tpu.workers?.[0]?.internalIp : UNKNOWN}` : args.run,
        };
        return this.register("command", name, inputs, {
            tpu: [tpuUrn],
            triggers: setUpUrns,
            run: takesAddress ? [tpuUrn] : [],
        });
    }

    /** Gives the outputs, or undefined if they are unknown. */
    async register(kind, name, goal, propertyDependencies) {
        const { simulation } = this;
        const [urn, provider] = [urnOf(kind, name), this.providers[kind]];
        const old = simulation.find(urn);
        const inputs = wire({ ...goal, __program: { urn } });
        const dependencies = [...new Set([...Object.values(propertyDependencies).flat(), ...this.dependsOn(name)])];
        const resource = { urn, type: TYPES[kind], inputs, dependencies, propertyDependencies };
        const current = () => ({ id: simulation.find(urn)?.id, ...simulation.find(urn)?.outputs });
        if (!this.isTarget(urn, dependencies)) return current();
        const diff = old && (await this.guarded(() => provider.diff(old.id, wire(old.outputs), inputs)));
        const isReplaced = diff?.replaces?.length > 0 || old?.pendingReplacement;
        const isChanged = diff?.changes ?? !isDeepStrictEqual(old?.inputs, inputs);
        if (old && !isReplaced && !isChanged && !old.initErrors)
            return this.step("same", resource, async () => Object.assign(old, { inputs })).then(current);
        if (isReplaced && !old.pendingReplacement) await this.remove("delete-replaced", old);
        const op = isReplaced ? "create-replacement" : old ? "update" : "create";
        await this.step(op, resource, async () => {
            try {
                const call =
                    op === "update" ? provider.update(old.id, wire(old.outputs), inputs) : provider.create(inputs);
                const { id = old.id, outs } = await call;
                simulation.write({ ...resource, id, outputs: wire(outs) });
            } catch (error) {
                if (error.id)
                    simulation.write({ ...resource, id: error.id, outputs: wire(error.properties), initErrors: ["x"] });
                throw error;
            }
        });
        return this.isPreview && kind !== "claim" ? undefined : current();
    }

    async registerOther(name, entry, needed) {
        const { simulation } = this;
        const [urn, dependencies] = [urnOf("other", name), entry.needs.map((need) => simulation.urn(need))];
        const old = simulation.find(urn);
        if (!this.isTarget(urn, dependencies)) return old?.outputs;
        const trigger = needed.includes(undefined) ? UNKNOWN : needed.map(signatureOf).join() + (entry.suffix ?? "");
        const inputs = wire({ trigger, script: entry.script, secret: entry.secret && "[secret]" });
        const resource = {
            urn,
            type: TYPES.other,
            inputs,
            dependencies: [...dependencies, ...this.dependsOn(name)],
            propertyDependencies: { trigger: dependencies },
        };
        if (isDeepStrictEqual(old?.inputs, inputs) && old.outputs.secret === entry.secret)
            return this.step("same", resource).then(() => old.outputs);
        await this.step(old ? "update" : "create", resource, async () => {
            await (entry.ms === Infinity ? never : sleep(entry.ms));
            if (entry.failures-- > 0) throw new Error(`${name}: exit status 1`);
            simulation.runs.push({ name, trigger, script: entry.script });
            simulation.write({ ...resource, outputs: { trigger, secret: entry.secret } });
        });
        return this.isPreview ? undefined : { trigger };
    }

    remove(op, resource) {
        const { simulation } = this;
        const kind = Object.keys(TYPES).find((it) => TYPES[it] === resource.type);
        const name = resource.urn.split("::")[3];
        return this.step(op, resource, async () => {
            if (simulation.program[name]?.undeletable) throw new Error(`${name} cannot be deleted`);
            if (kind !== "other" && !resource.pendingReplacement)
                await this.providers[kind].delete(resource.id, wire(resource.outputs));
            if (op === "delete") simulation.resources = simulation.resources.filter(({ urn }) => urn !== resource.urn);
            else simulation.find(resource.urn).pendingReplacement = true;
        });
    }

    /** A resource is deleted once all that depends on it has been. */
    async destroy() {
        const { resources } = this.simulation;
        const doomed = resources.filter((it) => this.isTarget(it.urn, it.dependencies));
        const deletes = new Map();
        for (const resource of doomed.toReversed()) {
            const dependents = doomed.filter((it) => it.dependencies.includes(resource.urn));
            deletes.set(
                resource,
                Promise.all(dependents.map((it) => deletes.get(it))).then(() => this.remove("delete", resource)),
            );
        }
        await Promise.allSettled(deletes.values());
    }
}

module.exports = { never, Run, signatureOf, urnOf, wire };
