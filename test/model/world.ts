// Two stacks and the service, playing one history. The judges go by what the emulator holds, and share no logic with
// the provider.
import { NODE, Stack, TIMINGS, tokenOn } from "../support/simulation";
import { runCommand } from "./commands";
import { destroyAll, recover } from "./endings";
import { happen } from "./events";
import { judgeRest } from "./judgeRun";
import { Ledger } from "./ledger";
import { ZONES } from "./programs";

const COMMANDS = ["up", "replace", "refresh", "destroy"];
/** An adopting resource names one request. */
const FIXED_BY_ADOPTION = ["id", "zones", "slices", "fallbacks"];

const pick = (items, index) => items[index % items.length];

export const emulatorOptions = ({ behaviour, pageSize, autoGrant, timings }) => ({
    behaviour,
    pageSize,
    autoGrant,
    timings: { ...TIMINGS, ...timings },
    acceleratorTypes: ["v6e-4", "v6e-8", "v6e-16"],
    runtimeVersions: [NODE.runtimeVersion],
});

export class World {
    violations = [];
    /** What has happened, for the reader of a failure. */
    trace = [];
    /** The kinds of things that have happened, to show that the histories reach them. */
    seen = new Set();
    /** The command that is running. */
    command;
    lastEventMs = -Infinity;
    resourcesMade = 0;
    startMs = Date.now();

    /** With a `served` emulator, every call goes through Google's client and a socket. */
    constructor(history, served) {
        const { behaviour, first, second } = history;
        const a = Object.assign(new Stack(emulatorOptions(history), { emulator: served }), { program: {} });
        this.stacks = { a, b: Object.assign(a.sibling(), { program: {} }) };
        this.emulator = a.emulator;
        this.behaviour = behaviour;
        this.ledger = new Ledger(this.emulator, this.stacks, behaviour);
        for (const settings of [first, second].filter(Boolean)) this.add(a, settings);
    }

    note(text) {
        this.trace.push(`${((Date.now() - this.startMs) / 1000).toFixed(3).padStart(8)} ${text}`);
    }

    violate(promise, kind, detail) {
        if (this.violations.includes(`${promise}: ${kind}`)) return;
        this.violations.push(`${promise}: ${kind}`);
        this.note(`${promise} IS BROKEN: ${kind}: ${detail}`);
    }

    add(stack, settings) {
        const name = `tpu${this.resourcesMade++}`;
        stack.program[name] = { firstName: name, ...settings };
        this.note(`${stack.name} declares ${name}: ${JSON.stringify(settings)}`);
    }

    /** Stack B declares a request of stack A, or of a stranger, with `adopt: true`. */
    async adopt({ index, up }) {
        const { b } = this.stacks;
        const others = this.ledger.requests().filter((request) => request.isLive && !request.resourceIn(b));
        const request = pick(others, index);
        if (!request || Object.keys(b.program).length > 0) return;
        const { id, zone, accelerator, slices, settings } = request;
        const plain = { externalIps: false, waitFor: "active", limitSeconds: 3 };
        this.add(b, {
            ...plain,
            ...settings,
            accelerator,
            slices,
            zones: [ZONES.indexOf(zone)],
            fallbacks: undefined,
            adopts: id,
            adoptFrom: tokenOn(b.emulator, id, zone),
        });
        if (up) await runCommand(this, b, { type: "up" });
        if (request.resourceIn(b)) this.seen.add("adopted");
    }

    /** `pulumi state move` from stack A to stack B. The resource's code goes with it. */
    move({ index, withClaim }) {
        const { a, b } = this.stacks;
        const movable = (name) => a.state.queuedResource[name] && !a.state.queuedResource[name].pendingReplacement;
        const name = pick(Object.keys(a.program).filter(movable), index);
        if (!name || Object.keys(b.program).length > 0) return;
        this.note(`state move ${name}${withClaim ? " with its claim" : ""}`);
        this.ledger.noteMove(name, a, b, withClaim);
        a.move(name, b, { withClaim });
        b.program[name] = a.program[name];
        delete a.program[name];
        this.seen.add("moved");
    }

    edit(stack, { type, index, edit }) {
        const name = pick(Object.keys(stack.program), index);
        const settings = stack.program[name];
        if (!name || (settings.adopts && FIXED_BY_ADOPTION.includes(edit?.key))) return;
        this.note(`${stack.name}: ${type} ${name} ${edit ? JSON.stringify(edit) : ""}`);
        if (type === "edit") settings[edit.key] = edit.value;
        else delete stack.program[name];
        if (type === "rename") this.add(stack, settings);
    }

    /** Gives the run, if the step is a command. */
    async take(step) {
        const { a, b } = this.stacks;
        const inUse = Object.keys({ ...b.program, ...b.state.claim, ...b.state.queuedResource }).length > 0;
        const stack = step.stack === "b" && inUse ? b : a;
        let run;
        if (COMMANDS.includes(step.type)) run = await runCommand(this, stack, step);
        else if (["edit", "remove", "rename"].includes(step.type)) this.edit(stack, step);
        else if (step.type === "add") void (Object.keys(a.program).length < 2 && this.add(a, step.settings));
        else if (step.type === "adopt") await this.adopt(step);
        else if (step.type === "move") this.move(step);
        else if (step.type === "wait") jest.advanceTimersByTime(step.seconds * 1000);
        else if (step.type === "capacity") this.emulator.configure({ autoGrant: step.available });
        else await happen(this, step);
        return run;
    }

    /** Stops at the first step that breaks a promise. */
    async play(history) {
        for (const step of history.steps) {
            const run = await this.take(step);
            if (step.type === "up" && run.ok && run.calm) await judgeRest(this, run.stack);
            if (this.violations.length > 0) return;
            jest.advanceTimersByTime(1000);
        }
        for (const stack of history.recover ? Object.values(this.stacks) : []) {
            if (Object.keys(stack.program).length > 0 && this.violations.length === 0) await recover(this, stack);
        }
        if (this.violations.length === 0) await destroyAll(this);
    }
}
