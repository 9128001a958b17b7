// Runs one Pulumi command of a history, with its faults, its kill and its events, before the judges.
import { happen, inject, strangerTakes, swap } from "./events";
import { judgeRun, judgeWatch } from "./judgeRun";
import { judgeSuccess } from "./judgeSuccess";
import { isWrite, judgeWrite } from "./judgeWrites";
import { fieldsOf, zoneOf } from "./ledger";
import { candidatesOf, entriesOf, isGenerated } from "./programs";

/** Polls fall on multiples of 250 ms. Between two of them, no event comes between a read and the write that it allows. */
const OFF_BEAT_MS = 125;
const MOST_STRANGERS = 4;

function targetsOf(stack, { index, withClaim }) {
    const known = [...new Set([stack.program, ...Object.values(stack.state)].flatMap(Object.keys))];
    const name = known[index % known.length];
    return name && (withClaim ? [name, `${name} claim`] : [name]);
}

function killer(kill) {
    let writes = 0;
    return (call, moment, calls) => {
        if (moment !== kill.moment) return false;
        return kill.writesOnly ? isWrite(call) && writes++ === kill.calls % 3 : calls > kill.calls;
    };
}

/** Gives what a stranger does just after this write, if anything. */
function strangerAfter(world, stack, { after, labelled }, { method, name, params }) {
    if (after === "delete" && method === "deleteQueuedResource") {
        const request = world.ledger.find(name);
        return () => request && world.ledger.find(name) === request && swap(world, request, labelled);
    }
    const candidate = Object.values(stack.program)
        .flatMap(candidatesOf)
        .find(({ zone, id }) => id && zone === zoneOf(name) && id === params?.queuedResourceId);
    if (after === "create" && candidate && !isGenerated(candidate.id))
        return () => strangerTakes(world, candidate, labelled);
}

export async function runCommand(world, stack, command) {
    const { type, target, flag, fault, kill, during = [], stranger = fault?.stranger } = command;
    const { ledger } = world;
    const isUp = type === "up" || type === "replace";
    const timers = [];
    const patches = [];
    let endFault;
    const startFault = () => (endFault = inject(world, stack.program, fault));
    if (fault?.afterSeconds) timers.push(setTimeout(startFault, fault.afterSeconds * 1000 + OFF_BEAT_MS));
    else if (fault) startFault();

    stack.onCall = (call, run) => {
        if (isUp) ledger.noteAdopter(stack);
        judgeWatch(world, stack, run);
        if (!isWrite(call)) return;
        world.note(`  ${call.method} ${call.name.split("/locations/")[1]} ${call.params?.queuedResourceId ?? ""}`);
        if (call.method === "updateNode") patches.push(call);
        judgeWrite(world, stack, call, run);
        const act = stranger && timers.length < MOST_STRANGERS && strangerAfter(world, stack, stranger, call);
        if (act) timers.push(setTimeout(act, 1));
    };
    stack.onReply = (call, reply) => ledger.noteReply(call, reply);
    stack.onSettled = (resource, run) => judgeSuccess(world, stack, resource, run);
    const options = {
        target: target && targetsOf(stack, target),
        replace: type === "replace" ? Object.keys(stack.program).slice(0, 1) : undefined,
        [type === "refresh" ? "clearPendingCreates" : "refresh"]: flag,
        during: during.map(([seconds, event]) => [seconds * 1000 + OFF_BEAT_MS, () => happen(world, event)]),
        killAt: kill && killer(kill),
    };
    world.note(
        `${stack.name}: ${JSON.stringify({ ...command, stack: undefined, during: undefined, target: options.target })}`,
    );
    world.command = { ...command, calm: !fault && !kill && !stranger && !target && during.length === 0 };
    const run = await (isUp ? stack.up(entriesOf(stack.program), options) : stack[type](options));
    timers.forEach(clearTimeout);
    endFault?.();
    stack.onCall = stack.onReply = undefined;
    world.note(`  ${run.killed ? "killed" : run.error || "ok"} ${JSON.stringify([run.steps, ...run.said("warning")])}`);

    if (isUp) ledger.noteAdoptions(stack);
    for (const request of ledger.requests()) request.isHalfAdopted &&= !ledger.isInAState(request);
    for (const request of run.killed ? ledger.requests() : []) {
        const own = patches.filter((call) => request.nodes.some(({ name }) => name === call.name));
        if (own.length === 0) continue;
        request.unrecorded.push(...own.map(({ body }) => fieldsOf(body)));
        request.isHalfAdopted ||= request.maker !== stack && !request.moved && !ledger.isInAState(request);
    }
    if (run.killed) world.seen.add("killed");
    judgeRun(world, stack, run, world.command);
    run.calm = world.command.calm;
    world.command = undefined;
    return run;
}
