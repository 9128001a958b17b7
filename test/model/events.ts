// What the service and strangers do, between commands and during them.
import { errors } from "../../src/emulator/errors";
import { NODE } from "../support/simulation";
import { candidatesOf, isGenerated, scriptOf, SECRET, ZONES } from "./programs";

/** A stranger asks for an id. Apart from its labels, the request may look just like ours. */
export function strangerTakes(world, { zone, id, accelerator }, labelled) {
    const location = `projects/demo-project/locations/${zone}`;
    const name = `${location}/queuedResources/${id}`;
    if (world.ledger.find(name)) return;
    world.ledger.noteCreate(name, { labelled });
    world.note(`a stranger takes ${zone}/${id}${labelled ? ", with a label" : ""}`);
    const node = { ...NODE, acceleratorType: accelerator, labels: labelled ? { owner: "someone" } : undefined };
    return world.stacks.a.createElsewhere(id, { node, spot: {} }, location);
}

/** Someone deletes a request, and a stranger takes its id at once. Nobody would choose a generated id. */
export function swap(world, request, labelled) {
    if (!request.idWasChosen || isGenerated(request.id)) return;
    world.emulator.vanish(request.name);
    return strangerTakes(world, request, labelled);
}

function failure(request) {
    const declared = request.owners.map(({ stack, resource }) => stack.program[resource]?.script);
    const quotable = request.settings?.script && declared.every((script) => script === request.settings.script);
    const isAlone = request.adopters.size === 0;
    return quotable && isAlone ? { code: 3, message: `Bad script: ${scriptOf(request.settings)}` } : errors.internal();
}

export async function happen(world, { type, index, labelled }) {
    const { emulator, ledger } = world;
    const pick = (items) => items[index % items.length];
    if (type === "squat") {
        const wanted = Object.values(world.stacks.a.program).flatMap(candidatesOf);
        const candidate = pick(wanted.filter(({ id }) => id && !isGenerated(id)));
        return candidate && strangerTakes(world, candidate, labelled);
    }
    const requests = ledger.requests();
    const request = pick(requests);
    if (!request) return;
    const { name, slices, state, nodes } = request;
    const addKeys = (node) => (node.metadata = { ...node.metadata, "ssh-keys": "ada:key" });
    const events = {
        grant: () => emulator.grant(name),
        grantAll: () => requests.filter(({ isQueued }) => isQueued).forEach((each) => emulator.grant(each.name)),
        provision: () => emulator.provision(name),
        preempt: () => emulator.preempt(name),
        preemptSlice: () => emulator.preempt(name, { slice: 1 }),
        fail: () => emulator.fail(name, failure(request)),
        failKeepingSlices: () => emulator.fail(name, errors.internal(), { keepSlices: slices > 1 }),
        vanish: () => emulator.vanish(name),
        killNode: () => state === "ACTIVE" && slices === 1 && emulator.setNodeState(nodes[0].name, "TERMINATED"),
        // UpdateNode has no precondition, so keys that come between a read and its patch cannot be kept.
        sshKeys: () => !world.command && nodes.length > 0 && emulator.editNode(nodes[0].name, addKeys),
        stall: () => emulator.stallDelete(name, 1),
        swap: () => swap(world, request, labelled),
    };
    world.lastEventMs = Date.now();
    try {
        await events[type]();
        world.note(`${type} ${request}`);
    } catch (error) {
        // The emulator refuses an event that cannot happen in the request's state.
        if (!/^Cannot \w+ queued resource|has no slice/.test(error.message)) throw error;
    }
}

/** Makes calls fail. Gives a function that ends that. */
export function inject(world, program, { method, zone, error, times, how }) {
    const create = method === "CreateQueuedResource";
    const hasOperation = /^(Create|Delete|Update)/.test(method);
    const via = (how === "failedData" && create) || (how === "operation" && hasOperation) ? how : "rpc";
    const scripted = Object.values(program).every(({ script }) => script === 1);
    const quoting = { code: 3, message: `Bad value: echo ${scripted && via === "rpc" ? SECRET : "nothing"} 1` };
    const status = error === "quoting" ? (create ? quoting : errors.internal()) : errors[error](zone ?? ZONES[0]);
    return world.emulator.inject({ method, match: zone, times, via, applied: how === "applied", error: status });
}
