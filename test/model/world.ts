// Plays one history, and holds every call and every step to the promises. It judges by what the emulator holds, and
// shares no logic with the provider.
import { errors } from "../../src/emulator/errors";
import { NODE, Stack } from "../support/simulation";
import { entryFor, SECRET, ZONES } from "./histories";

const QUEUED = ["CREATING", "WAITING_FOR_RESOURCES"];
const last = (name) => name.split("/").at(-1);
const zoneOf = (name) => name.split("/")[3];

export class World {
    program = {};
    names = 0;
    violations = [];
    /** By request name: who made it, and from which settings. Foreign requests have no `resource`. */
    made = new Map();
    /** Nodes whose in-place fields may differ from the state until a refresh, as after a killed update. */
    drifting = false;
    lastEventMs = -Infinity;
    seen = new Set();

    constructor({ behaviour, pageSize, first }) {
        this.stack = new Stack({
            behaviour,
            pageSize,
            acceleratorTypes: ["v6e-8", "v6e-16"],
            runtimeVersions: [NODE.runtimeVersion],
        });
        this.emulator = this.stack.emulator;
        this.stack.onCall = (call, run) => this.judgeCall(call, run);
        this.stack.onSettled = (name) => this.judgeSuccess(name);
        this.add(first);
    }

    expect(promise, holds, what) {
        if (!holds) this.violations.push(`${promise}: ${what}`);
    }

    add(config) {
        const name = `tpu${this.names++}`;
        this.program[name] = { born: name, ...config };
    }

    rename(name) {
        this.add(this.program[name]);
        delete this.program[name];
    }

    request(name) {
        return this.emulator.queuedResources().find((request) => request.name === name);
    }

    nodesOf({ name }) {
        return this.emulator
            .nodes()
            .filter((node) => zoneOf(node.name) === zoneOf(name) && last(node.queuedResource) === last(name));
    }

    isRunning(request) {
        const nodes = this.nodesOf(request);
        return (
            request.state.state === "ACTIVE" &&
            (request.tpu.nodeSpec.length > 1 || nodes.some(({ state }) => state === "READY"))
        );
    }

    isLive(request) {
        return [...QUEUED, "PROVISIONING"].includes(request.state.state) || this.isRunning(request);
    }

    isStillWanted(name, { resource, config: was }) {
        const now = this.program[resource];
        const same = now && ["accelerator", "slices", "id"].every((key) => now[key] === was[key]);
        return same && now.zones.some((zone) => ZONES[zone] === zoneOf(name));
    }

    tracked() {
        const held = Object.values(this.stack.state.queuedResource).filter(
            ({ pendingReplacement, outputs }) => !pendingReplacement && !outputs.__notes.empty,
        );
        return held.flatMap(({ outputs }) => [outputs.name, ...(outputs.__notes.rivals ?? []).map(({ name }) => name)]);
    }

    ours() {
        return this.emulator.queuedResources().filter(({ name }) => this.made.get(name).resource);
    }

    judgeCall({ method, name, params, body }, run) {
        if (method === "createQueuedResource") {
            const full = `${name}/queuedResources/${params.queuedResourceId}`;
            const token = body.tpu.nodeSpec[0].node.labels["pulumi-claim"];
            const [resource] = Object.entries(this.stack.state.claim).find(([, { id }]) => id.endsWith(token));
            const twin = this.ours().find(
                (other) =>
                    other.name !== full &&
                    zoneOf(other.name) === zoneOf(full) &&
                    this.made.get(other.name).resource === resource &&
                    this.isLive(other),
            );
            this.expect("P3", !twin, `${full} was submitted beside ${twin?.name}`);
            if (!this.request(full))
                this.made.set(full, { resource, config: { ...this.program[resource] }, madeMs: run.startMs });
        }
        if (method === "updateNode") {
            const node = this.emulator.nodes().find((node) => node.name === name);
            const owner =
                node && this.made.get(name.replace(/nodes\/.*/, `queuedResources/${last(node.queuedResource)}`));
            this.expect("P5", !node || owner.resource, `${name} is foreign, and was updated`);
            const keys = node?.metadata?.["ssh-keys"];
            this.expect(
                "P4",
                !keys || !body.metadata || body.metadata["ssh-keys"] === keys,
                `${name} lost its ssh-keys`,
            );
        }
        const request = method === "deleteQueuedResource" && this.request(name);
        if (request) this.judgeDelete(request, params.force, run);
    }

    judgeDelete(request, force, run) {
        const { name } = request;
        const made = this.made.get(name);
        // No API call can name one incarnation of a request, so a swap within one look and its delete cannot be seen.
        if (made.sinceMs > run.startMs) return;
        if (!made.resource) return this.expect("P5", false, `${name} is foreign, and was deleted`);
        if (!this.isLive(request) || made.deletedBy || process.env.PULUMI_TPU_DELETE_UNTRACKED) return;
        const config = this.program[made.resource];
        const rivals = [...this.made].filter(([other, { resource }]) => other !== name && resource === made.resource);
        const won = (other) =>
            this.emulator
                .transitions()
                .some((change) => change.name === other && change.state === "ACTIVE" && change.timeMs >= made.madeMs);
        const recorded = this.stack.outputs(made.resource);
        const delivered =
            recorded?.name === name &&
            recorded.workers.length > 0 &&
            recorded.__notes.ran &&
            !this.stack.state.queuedResource[made.resource].pendingReplacement;
        const lost = !delivered && rivals.some(([other]) => won(other));
        const cancels = (config?.onTimeout ?? (config?.zones.length > 1 ? "cancel" : "keep")) === "cancel";
        const timedOut = !delivered && cancels && Date.now() - run.startMs >= (config.limit === "8s" ? 8000 : 60_000);
        const ordered =
            run.options.destroying || run.options.replace?.includes(made.resource) || !this.isStillWanted(name, made);
        this.expect(
            "P3",
            ordered || lost || timedOut || this.isReplaceUnderWay(made.resource, run),
            `${name} was ${request.state.state} and still wanted, and was deleted`,
        );
        if (this.isRunning(request) && force) {
            const shown = run.deleting.has(made.resource);
            const neverDelivered = !delivered && this.tracked().includes(name);
            this.expect(
                "P4",
                shown || lost || timedOut || neverDelivered,
                `${name} was running, and no preview showed its delete`,
            );
        }
        this.seen.add(lost ? "race loser deleted" : timedOut ? "timeout cancelled" : "live request deleted");
        // Once asked for, a delete may be repeated by any later run.
        made.deletedBy = run;
    }

    /** A race is replaced as a whole when the request that leads it is no longer wanted. */
    isReplaceUnderWay(resource, run) {
        const leaders = [...this.made].filter(
            ([name, made]) =>
                made.resource === resource &&
                (this.request(name) || made.deletedBy === run) &&
                !this.isStillWanted(name, made),
        );
        return run.deleting.has(resource) && leaders.length > 0;
    }

    /** With an id of the user's choice and no label echoed, nothing marks a request that has no node. */
    isUnprovable(request) {
        return this.made.get(request.name).config.id !== undefined && !request.tpu.nodeSpec[0].node.labels;
    }

    judgeSuccess(resource) {
        const config = this.program[resource];
        const outputs = this.stack.outputs(resource);
        const request = this.request(outputs.name);
        const running = request && this.made.get(request.name).resource && this.isRunning(request);
        const excused =
            (config.zones.length === 1 && config.waitFor === "accepted") || (config.onEnded === "keep" && !running);
        if (excused || Date.now() - this.lastEventMs <= 200) return;
        this.seen.add("granted");
        this.expect("P1", running, `up succeeded, but ${outputs.name} is ${request?.state.state}`);
        if (!running) return;
        const nodes = this.nodesOf(request).sort((a, b) => a.name.localeCompare(b.name));
        const addresses = nodes.flatMap(({ networkEndpoints = [] }) =>
            networkEndpoints.map(({ ipAddress }) => ipAddress),
        );
        const given = outputs.workers.map(({ internalIp }) => internalIp);
        this.expect(
            "P1",
            given.length === config.slices * (config.accelerator === "v6e-8" ? 1 : 4) && `${given}` === `${addresses}`,
            `${outputs.name} gave ${given} for ${addresses}`,
        );
        for (const node of nodes) {
            this.expect("P6", node.acceleratorType === config.accelerator, `${node.name} is a ${node.acceleratorType}`);
            // Without the echo, nothing tells a label that a killed create sent from one that someone else added.
            const unknowable = !config.label && !request.tpu.nodeSpec[0].node.labels && this.seen.has("killed");
            const held = [
                unknowable ? undefined : node.labels?.colour,
                node.metadata?.["startup-script"],
                node.networkConfig.enableExternalIps ?? false,
            ];
            const declared = [config.label, config.script && `echo ${SECRET} ${config.script}`, config.externalIps];
            this.expect(
                "P6",
                this.drifting || `${held}` === `${declared}`,
                `${node.name} holds ${held} for ${declared}`,
            );
        }
    }

    judgeRun(run, type, disturbed) {
        const shown = JSON.stringify([run.logs, run.errors]);
        const stored = JSON.stringify(this.stack.state, (key, value) => (key === "startup-script" ? undefined : value));
        this.expect("P6", !shown.includes(SECRET) && !stored.includes(SECRET), "the secret shows");
        this.expect("P6", !/TypeError|undefined|\[object|Cannot read/.test(shown), `a message is broken: ${shown}`);
        const claims = Object.entries(this.stack.state.claim);
        for (const request of this.ours().filter(({ name }) => !this.tracked().includes(name))) {
            const { name } = request;
            const { resource } = this.made.get(name);
            const covered = claims.some(
                ([owner, { outputs }]) =>
                    owner === resource && outputs.locations.some((location) => name.startsWith(location)),
            );
            this.expect("P2", covered, `${name} is in no state and under no claim`);

            const unsearched = this.stack
                .outputs(resource)
                ?.__notes.unswept?.some((location) => name.startsWith(location));
            if (run.ok && type !== "refresh")
                this.expect("P2", disturbed && unsearched, `${type} succeeded, but ${name} is outside the state`);
            if (run.error.includes(last(name))) this.seen.add("stray named");
            else if (type === "destroy" && !run.killed && !disturbed)
                this.expect("P2", false, `destroy failed without naming ${name}: ${run.error}`);
        }
    }

    async happen({ type, index }) {
        const { emulator } = this;
        const requests = this.ours();
        const request = requests[index % requests.length];
        if (!request) return;
        const { name } = request;
        const [node] = this.nodesOf(request);
        const quoting = { code: 3, message: `Bad startup script: echo ${SECRET} ${this.made.get(name).config.script}` };
        const hasScript =
            this.made.get(name).config.script === this.program[this.made.get(name).resource]?.script &&
            this.made.get(name).config.script;
        const events = {
            grant: () => emulator.grant(name),
            grantAll: () =>
                requests
                    .filter(({ state }) => state.state === "WAITING_FOR_RESOURCES")
                    .forEach((other) => emulator.grant(other.name)),
            provision: () => emulator.provision(name),
            preempt: () => emulator.preempt(name),
            preemptSlice: () => emulator.preempt(name, { slice: 1 }),
            fail: () => emulator.fail(name, hasScript ? quoting : errors.internal()),
            failKeepingSlices: () =>
                emulator.fail(name, errors.internal(), { keepSlices: request.tpu.nodeSpec.length > 1 }),
            vanish: () => emulator.vanish(name),
            killNode: () =>
                request.state.state === "ACTIVE" &&
                request.tpu.nodeSpec.length === 1 &&
                emulator.setNodeState(node.name, "TERMINATED"),
            sshKeys: () =>
                !this.running &&
                emulator.editNode(
                    node.name,
                    (edited) => (edited.metadata = { ...edited.metadata, "ssh-keys": "ada:key" }),
                ),
            stall: () => emulator.stallDelete(name, 1),
            // A generated id proves ownership by itself, so only a chosen one can be taken by someone else.
            usurp: () => {
                if (!this.made.get(name).config.id) return;
                // Without labels, a swap before the first look at a submission cannot be seen.
                if (this.running && this.isUnprovable(request) && !this.tracked().includes(name)) return;
                emulator.vanish(name);
                this.made.set(name, { sinceMs: Date.now() });
                return this.stack.createElsewhere(
                    last(name),
                    { node: { ...NODE, labels: { owner: "someone" } } },
                    name.split("/queuedResources")[0],
                );
            },
        };
        this.lastEventMs = Date.now();
        try {
            await events[type]();
        } catch {
            // The emulator refuses an event that cannot happen in the request's state.
        }
    }

    inject({ method, zone, error, times, how }) {
        const scripted = Object.values(this.program).every(({ script }) => script === 1);
        const quoting = { code: 3, message: `Bad value: echo ${scripted ? SECRET : "nothing"} 1` };
        const create = method === "CreateQueuedResource";
        const via =
            how === "failedData" && create
                ? how
                : how === "operation" && /^(Create|Delete|Update)/.test(method)
                  ? how
                  : "rpc";
        const status = error === "quoting" ? (create ? quoting : errors.internal()) : errors[error](zone ?? ZONES[0]);
        return this.emulator.inject({ method, match: zone, times, via, applied: how === "applied", error: status });
    }

    async command({ type, fault, kill, during = [] }) {
        const program = Object.fromEntries(
            Object.entries(this.program).map(([name, config]) => [name, entryFor(config)]),
        );
        const removeFault = fault && this.inject(fault);
        const patchesBefore = this.stack.count("UpdateNode");
        let writes = 0;
        const options = {
            destroying: type === "destroy",
            replace: type === "replace" ? Object.keys(program).slice(0, 1) : undefined,
            during: during.map(([seconds, event]) => [seconds * 1000 + 125, () => this.happen(event)]),
            killAt(call, moment, calls) {
                if (!kill || moment !== kill.moment) return false;
                if (!kill.writesOnly) return calls > kill.calls;
                return /^(create|delete|update)/.test(call.method) && writes++ === kill.calls % 3;
            },
        };
        this.running = true;
        const run = await (type === "destroy" || type === "refresh"
            ? this.stack[type](options)
            : this.stack.up(program, options));
        this.running = false;
        removeFault?.();
        if (run.killed) this.seen.add("killed");
        if (run.killed && this.stack.count("UpdateNode") > patchesBefore) this.drifting = true;
        this.judgeRun(run, type, Boolean(fault));
        if (run.ok && type === "up" && !fault && during.length === 0) await this.judgeRest(program);
        return run;
    }

    /** Straight after a good `up`, nothing may be replaced or updated, with a refresh or without. */
    async judgeRest(program) {
        const settled = Object.keys(program).every(
            (name) => this.stack.outputs(name).state === "ACTIVE" && this.stack.outputs(name).__notes.ran,
        );
        if (
            !settled ||
            this.drifting ||
            Object.values(this.program).some(({ waitFor, onEnded }) => waitFor === "accepted" || onEnded)
        )
            return;
        const saved = JSON.stringify(this.stack.state);
        await this.stack.refresh();
        const { steps, error } = await this.stack.preview(program);
        this.expect(
            "P4",
            !error && Object.values(steps).every((step) => step === "same"),
            `a preview shows ${JSON.stringify(steps)} ${error}`,
        );
        this.stack.state = JSON.parse(saved);
    }

    async play(step) {
        const names = Object.keys(this.program);
        const name = names[step.index % names.length];
        if (["up", "replace", "refresh", "destroy"].includes(step.type)) await this.command(step);
        else if (step.type === "wait") jest.advanceTimersByTime(step.seconds * 1000);
        else if (step.type === "capacity") this.emulator.configure({ autoGrant: step.available });
        else if (step.type === "add") return names.length < 2 && this.add(step.config);
        else if (step.type === "remove") delete this.program[name];
        else if (step.type === "rename") return name && this.rename(name);
        else if (step.type === "edit")
            return name && Object.assign(this.program[name], { [step.edit.key]: step.edit.value });
        else await this.happen(step);
        jest.advanceTimersByTime(1000);
    }

    /** However the history went, `destroy` removes all of ours or names what it will not, and spares all others. */
    async finish() {
        const foreign = () =>
            this.emulator
                .queuedResources()
                .filter(({ name }) => !this.made.get(name).resource)
                .map(({ name }) => name);
        const before = foreign();
        this.emulator.configure({ autoGrant: false });
        await this.command({ type: "destroy" });
        for (const request of this.ours().filter((request) => this.isUnprovable(request)))
            this.emulator.vanish(request.name);
        process.env.PULUMI_TPU_DELETE_UNTRACKED = "true";
        const run = await this.command({ type: "destroy" }).finally(
            () => delete process.env.PULUMI_TPU_DELETE_UNTRACKED,
        );
        const doubtful = /may or may not be the stack's/.test(run.error);
        this.expect(
            "P2",
            (run.ok || doubtful) && this.ours().length === 0,
            `the last destroy left ${this.ours().map(({ name }) => name)}: ${run.error}`,
        );
        this.expect("P5", `${foreign()}` === `${before}`, "a foreign request is gone");
    }
}
