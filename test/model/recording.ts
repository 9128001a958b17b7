// Plays a history on the simulated engine and writes it down, so that the real engine can be put through the same.
import { World } from "./world";

const TIMINGS = {
    creatingMs: 0,
    queuedMs: 0,
    provisioningMs: 0,
    suspendingMs: 0,
    deletingMs: 0,
    updatingMs: 0,
    repairMs: 0,
};
const CONTROLS = ["grant", "provision", "preempt", "fail", "vanish", "setNodeState", "configure", "inject", "request"];
const WRITES = {
    createQueuedResource: "CreateQueuedResource",
    updateNode: "UpdateNode",
    deleteQueuedResource: "DeleteQueuedResource",
};
const NOT_REPLAYED = ["add", "wait", "stall", "sshKeys"];
/** The simulated engine is the subject, so a step that fails or times out does it soon. */
const SETTINGS = { limitSeconds: 3, policy: undefined, fallbacks: undefined };

const unrandom = (text) => text.replace(/\b[0-9a-f]{12}\b/g, "TOKEN");
const shortUrn = (urn) => urn.split("tpu:")[1];

/** What both engines must agree on after a command. Resources take turns in any order, so calls are by resource. */
export function summarize({ ok, calls, deployment, emulator }) {
    const callsOf = {};
    for (const call of calls) (callsOf[call.replace(/^\w+ /, "")] ??= []).push(call.split(" ")[0]);
    const { resources = [], pending_operations: pending = [] } = deployment;
    return {
        ok,
        calls: callsOf,
        state: resources
            .filter(({ type }) => type.includes("tpu:"))
            .map(({ urn, outputs, pendingReplacement, initErrors }) =>
                [shortUrn(urn), outputs.state, pendingReplacement && "pending replacement", initErrors && "failed"]
                    .filter(Boolean)
                    .join(", "),
            )
            .sort(),
        pendingCreates: pending
            .filter(({ type }) => type === "creating")
            .map(({ resource }) => shortUrn(resource.urn))
            .sort(),
        requests: emulator
            .queuedResources({ whole: true })
            .map(({ name, state }) => unrandom(`${name} ${state.state}`)),
        submissions: emulator.submissions().length,
    };
}

/** Takes out what depends on real time: lags, races, events during a run, and faults that are retried. */
function steady(step) {
    if (NOT_REPLAYED.includes(step.type) || (step.edit && step.edit.key in SETTINGS)) return [];
    if (step.edit?.key === "zones") return { ...step, edit: { key: "zones", value: step.edit.value.slice(0, 1) } };
    const { fault, kill } = step;
    const isRefusal = fault?.method === "CreateQueuedResource" && ["quota", "stockOut"].includes(fault.error);
    return {
        ...step,
        during: [],
        stranger: undefined,
        fault: isRefusal && !kill ? { method: fault.method, error: fault.error, times: 1 } : undefined,
        kill: kill && { ...kill, writesOnly: true },
    };
}

/** Notes each use of the emulator's controls and each command of the stacks in `actions`. */
function listen({ emulator, stacks }, actions) {
    let running = false;
    for (const control of CONTROLS) {
        const original = emulator[control];
        emulator[control] = (...args) => {
            const result = original(...args);
            if (!running) actions.push({ control, args });
            return result;
        };
    }
    const noteResult = (stack, action, ok, calls) => {
        const claims = Object.entries(stack.state.claim);
        const tokens = Object.fromEntries(claims.map(([name, { id }]) => [stack.urn("claim", name), id.slice(-12)]));
        const summary = summarize({ ok, calls, deployment: stack.export(), emulator });
        actions.push({ stack: stack.name, ...action, tokens, summary });
    };
    for (const stack of Object.values(stacks)) {
        for (const verb of ["up", "refresh", "destroy"]) {
            const original = stack[verb].bind(stack);
            stack[verb] = async (...args) => {
                const [options, entries] = args.toReversed();
                // The real engine can be held only at the first call of a method.
                const { killAt } = options;
                const counts = {};
                let kill;
                options.killAt = (call, moment, calls) => {
                    const method = WRITES[call.method];
                    if (moment === "before") counts[method] = (counts[method] ?? 0) + 1;
                    if (!killAt?.(call, moment, calls) || counts[method] > 1 || isCrowded(stack)) return false;
                    return (kill = { method, applied: moment === "after" });
                };
                running = true;
                const run = await original(...args).finally(() => (running = false));
                noteResult(stack, { verb, entries, options, kill }, run.ok, run.providerCalls);
                return run;
            };
        }
        const move = stack.move.bind(stack);
        stack.move = (name, to, { withClaim }) => {
            move(name, to, { withClaim });
            noteResult(stack, { to: to.name, keys: withClaim ? [name, `${name} claim`] : [name] }, true, []);
        };
    }
}

/** With two resources at work, what a kill cuts short is a matter of chance. */
const isCrowded = ({ state }) => Object.keys({ ...state.claim, ...state.queuedResource }).length > 1;

/** Gives the emulator's options, and the actions up to the last of `maxCommands` commands. */
export async function record({ behaviour, autoGrant, first, steps }, maxCommands) {
    const prompt = { ...behaviour, listLagMs: 0, getLagMs: 0, endpointsLagMs: 0 };
    const options = { behaviour: prompt, autoGrant, timings: TIMINGS };
    const actions = [];
    const commands = () => actions.filter(({ stack }) => stack).length;
    jest.useFakeTimers({ doNotFake: ["nextTick", "queueMicrotask"] });
    try {
        const world = new World({ ...options, first: { ...first, ...SETTINGS, zones: first.zones.slice(0, 1) } });
        listen(world, actions);
        for (const step of [{ type: "up" }, ...steps].slice(steps[0].type === "up" ? 1 : 0).flatMap(steady))
            if (commands() < maxCommands - 1) await world.take(step);
        await world.take({ type: "destroy" });
    } finally {
        jest.useRealTimers();
    }
    return { options, actions };
}
