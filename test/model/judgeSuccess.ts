// P1 and P6, at the moment at which `up` is done with a resource.
import { fieldsOf } from "./ledger";
import { asksFor, candidatesOf, isRace, scriptOf } from "./programs";

function judgeFields(world, request, settings) {
    const { echoLabels, echoMetadata } = world.behaviour;
    const declared = { label: settings.label, script: scriptOf(settings), externalIps: settings.externalIps };
    const echoed = { label: echoLabels, script: echoMetadata };
    let holdsAll = true;
    for (const node of request.nodes) {
        if (!candidatesOf(settings).some(({ accelerator }) => accelerator === node.acceleratorType))
            world.violate("P6", "a node is of another type", `${node.name} is a ${node.acceleratorType}`);
        for (const [field, held] of Object.entries(fieldsOf(node))) {
            if (held === declared[field]) continue;
            holdsAll = false;
            // The state does not know what a killed patch has sent, and two owners overwrite each other.
            if (request.unrecorded.some((sent) => sent[field] === held) || request.owners.length > 1) continue;
            // Without the echo, nothing tells an entry that a killed create sent from one that someone else added.
            const othersMayHaveSet = settings.adopts || (!echoed[field] && request.run.killed);
            if (!(declared[field] === undefined && othersMayHaveSet))
                world.violate(
                    "P6",
                    "a node lacks what is declared",
                    `${node.name} holds ${held} for ${declared[field]}`,
                );
        }
    }
    if (holdsAll && Date.now() > (request.patchedMs ?? 0)) request.unrecorded = [];
}

/** With `waitFor: "accepted"`, the outputs name a live request of the stack's, of the kind that the program asks for. */
function judgeAccepted(world, stack, request, settings, outputs) {
    // A delete that a killed run has sent may not show in any reply.
    const looksLive = request?.isLive || (request?.state === "DELETING" && !world.behaviour.showDeleting);
    if (!looksLive || !request.resourceIn(stack))
        return world.violate("P1", "up succeeded with no live request", `${outputs.name} is ${request?.state}`);
    if (!asksFor(settings, request)) world.violate("P6", "the accepted request is of another kind", request);
    world.seen.add("accepted");
}

export function judgeSuccess(world, stack, resource, run) {
    const settings = stack.program[resource];
    const outputs = stack.outputs(resource);
    world.ledger.noteAdoptions(stack);
    const request = world.ledger.find(outputs.name);
    const isOurs = request?.resourceIn(stack) !== undefined;
    const running = isOurs && request.isRunning;
    if (settings.onEnded === "keep" && !(isOurs && request.isLive)) return;
    if (request && !isOurs && world.ledger.passesForOwn(request, stack)) return;
    // An `up` with nothing to do reads the slices of a multislice from a list, which may not show the latest change yet.
    const isRecent = (ms) => Date.now() - ms < world.behaviour.listLagMs;
    const wasJustAdopted = request?.slices > 1 && request.maker === stack && isRecent(request.patchedMs);
    if (run.steps[resource] === "same" && !isOurs && wasJustAdopted) return;
    if (!isRace(settings) && settings.waitFor === "accepted")
        return judgeAccepted(world, stack, request, settings, outputs);
    if (!running) {
        const what = !request || isOurs ? "no running TPU" : "a TPU that is not the stack's";
        return world.violate("P1", `up succeeded with ${what}`, `${outputs.name} is ${request?.state}`);
    }
    request.delivered = true;
    world.seen.add(request.accelerator === settings.accelerator ? "granted" : "fallback granted");

    if (run.steps[resource] === "same" && request.slices > 1 && isRecent(world.lastEventMs)) return;

    const addresses = request.nodes.flatMap((node) => (node.networkEndpoints ?? []).map(({ ipAddress }) => ipAddress));
    const given = outputs.workers.map(({ internalIp }) => internalIp);
    const ready = request.nodes.every(({ state }) => state === "READY");
    if (
        !ready ||
        given.length !== request.slices * (request.accelerator === "v6e-16" ? 4 : 1) ||
        `${given}` !== `${addresses}`
    )
        world.violate(
            "P1",
            "up gave addresses that are not those of ready nodes",
            `${request}: ${given} for ${addresses}`,
        );
    judgeFields(world, request, settings);
}
