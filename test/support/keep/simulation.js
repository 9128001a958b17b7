// `keep`, the providers and the emulator together in one process, for a fake clock. Stand-ins play Pulumi and the workers.
// The tests load the sources and the benchmark loads the build, so the caller hands in the modules.
const { setMaxListeners } = require("node:events");
const { never, Run, signatureOf, urnOf, wire } = require("./engine");
const { currentProcess, sleep, Workers } = require("./workers");

const NODE = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
const TIMINGS = { creatingMs: 1000, queuedMs: 60_000, provisioningMs: 30_000, suspendingMs: 2000, deletingMs: 2000 };

/** A program's TPU. Its request has the resource's name, unless `args` say otherwise. */
const tpu = (args = {}) => ({ tpu: { zone: "us-east5-b", spot: true, node: NODE, ...args } });

/** A Command. The first of `needs` is its TPU, and the others' `runId`s are its triggers. */
const setUp = (run, needs, args = {}) => ({ needs: [needs].flat(), command: { run, ...args } });
const job = (run, needs, args = {}) => setUp(run, needs, { detach: true, ...args });

/** A resource of another provider, which runs again when what it `needs` has changed. */
const other = (needs, more = {}) => ({ needs: [needs].flat(), ms: 2000, ...more });

class Simulation {
    resources = [];
    /** Each run of a resource of another provider. */
    runs = [];
    events = [];
    /** Each run of Pulumi. */
    commands = [];
    lockedMs = 0;
    isLocked = false;
    /** The backend does not answer. */
    isDown = false;
    programError = undefined;
    isProgramHanging = false;
    failedUpTime = undefined;
    /** How long Pulumi takes to start. */
    startMs = 3000;

    constructor(load, program, options = {}) {
        Object.assign(this, { load, program });
        this.config = load("client/config").readConfig({});
        this.emulator = load("emulator/core").createEmulator({
            ...options,
            timings: { ...TIMINGS, ...options.timings },
        });
        this.workers = new Workers(this.emulator);
        const [{ toHttp }, { fromHttp }] = [load("client/calls"), load("client/http")];
        this.transport = async (call) => fromHttp(wire(await this.emulator.request(wire(toHttp(call)))));
    }

    find(urn) {
        return this.resources.find((it) => it.urn === urn);
    }

    urn(name) {
        const { tpu, command } = this.program[name];
        return urnOf(tpu ? "queuedResource" : command ? "command" : "other", name);
    }

    outputs(name) {
        return this.find(this.urn(name))?.outputs;
    }

    states() {
        return Object.fromEntries(
            this.emulator.queuedResources().map((it) => [it.name.split("/").at(-1), it.state.state]),
        );
    }

    /** Whether the last run of another provider's resource was for what the state holds now. */
    isCurrent(name) {
        const wanted = this.program[name].needs.map((need) => signatureOf(this.outputs(need) ?? {}));
        return this.runs.findLast((run) => run.name === name)?.trigger === wanted.join() && !!this.outputs(name);
    }

    /** A state lists each resource after those that it needs. */
    write(resource) {
        const others = this.resources.filter(({ urn }) => urn !== resource.urn);
        const order = Object.keys(this.program).flatMap((name) => [urnOf("claim", name), this.urn(name)]);
        const placeOf = ({ urn }) => (order.includes(urn) ? order.indexOf(urn) : order.length);
        this.resources = [...others, { ...resource, modified: new Date().toISOString() }].sort(
            (a, b) => placeOf(a) - placeOf(b),
        );
    }

    async locked(work) {
        if (this.isDown) throw new Error("The backend is down.");
        if (this.isLocked) throw new (this.load("cli/keep/world").LockedError)("The stack is locked.");
        const startMs = Date.now();
        this.isLocked = true;
        return work().finally(() => {
            this.isLocked = false;
            this.lockedMs += Date.now() - startMs;
        });
    }

    /** One Pulumi command, which outlives a kill of `keep`. Without `targets` it takes the whole stack. */
    pulumi(options) {
        this.commands.push(options);
        const run = new Run(this, options);
        const { command } = options;
        const work = async () => {
            await sleep(this.startMs);
            if ((command !== "destroy" || options.runProgram) && this.programError) run.errors.push(this.programError);
            else if (command !== "destroy" && this.isProgramHanging) await run.forced;
            else await Promise.race([run[command === "preview" ? "up" : command](), run.forced]);
            if (command === "up" && !options.byKeep)
                this.failedUpTime = run.errors.length > 0 ? String(Date.now()) : undefined;
            if (run.errors.length > 0) throw new Error(run.errors.join("\n"));
            return run.steps;
        };
        const process = { workers: this.workers, alive: (call) => call };
        return currentProcess.run(process, () => (command === "preview" ? work() : this.locked(work)));
    }

    /** A refresh that stores what `keep` says, or nothing once `keep` is dead. */
    lendLock(targets, work, killed) {
        this.commands.push({ command: "refresh", byKeep: true });
        return this.locked(async () => {
            await sleep(this.startMs);
            if (!targets.every(({ urn }) => this.find(urn))) throw new Error("A target is not in the state.");
            const { signal } = new AbortController();
            setMaxListeners(0, signal);
            const writes = await Promise.race([work(signal), killed]);
            await sleep(this.startMs / 10);
            if (this.isDown) throw new Error("The backend is down.");
            for (const [urn, write] of writes ?? [])
                Object.assign(this.find(urn), wire(write), {
                    initErrors: undefined,
                    modified: new Date().toISOString(),
                });
        });
    }

    /** Starts `keep`. `kill` is a `kill -9`. With `killAt`, that comes before or after its call of that number. */
    keep(settings = {}) {
        const [finish, interrupt, callOff] = [0, 1, 2].map(() => new AbortController());
        let onKill;
        const killed = new Promise((resolve) => (onKill = resolve));
        const handle = {
            code: undefined,
            isKilled: false,
            moments: 0,
            killAt: Infinity,
            finish: () => (finish.abort("Time is up"), handle.done),
            signal: () => (
                (finish.signal.aborted || interrupt.signal.aborted ? callOff : interrupt).abort("Signal"),
                handle.done
            ),
            kill: () => void ((handle.isKilled = true), onKill()),
        };
        function passMoment() {
            if (++handle.moments >= handle.killAt) handle.kill();
            return handle.isKilled ? never : undefined;
        }
        const alive =
            (call) =>
            async (...args) => {
                await passMoment();
                return Promise.resolve(call(...args)).finally(passMoment);
            };

        const snapshot = () => ({ resources: wire(this.resources), pending: [] });
        const engine = {
            version: 3260,
            read: alive(async () => {
                await sleep(this.startMs / 6);
                if (this.isDown) throw new Error("The backend is down.");
                return snapshot();
            }),
            lendLock: alive((targets, work) => this.lendLock(targets, work, killed)),
            run: alive((run) => this.pulumi({ ...run, byKeep: true })),
            failedUpTime: async () => this.failedUpTime,
        };
        const world = {
            engine,
            contextFor: this.load("provider/context").contextsFor({
                config: this.config,
                stop: callOff.signal,
                connect: () => alive(this.transport),
                log() {},
                flush: async () => {},
                readStack: async () => snapshot(),
            }),
            renewLogin: async () => {},
            mask: (text) => text,
            projectFolder: ".",
            nameOf: (urn) => urn.split("::")[3],
            emit: (event, message, tpu) => handle.isKilled || this.events.push({ ms: Date.now(), event, tpu, message }),
            note() {},
            pollScale: 1,
        };
        const endings = { finish: finish.signal, interrupt: interrupt.signal, callOff: callOff.signal };
        const keeper = new (this.load("cli/keep/keeper").Keeper)(world, snapshot(), settings, endings);
        handle.done = currentProcess.run({ workers: this.workers, alive }, async () => {
            await keeper.open();
            return (handle.code = await keeper.run());
        });
        return handle;
    }
}

module.exports = { job, NODE, other, setUp, Simulation, tpu };
