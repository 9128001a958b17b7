// P1 and P6, at the moment at which `up` is done with a resource.
import { candidatesOf, isRace, scriptOf } from "./programs";

function judgeFields(world, stack, request, settings) {
    const { echoLabels } = world.behaviour;
    for (const node of request.nodes) {
        if (!candidatesOf(settings).some(({ accelerator }) => accelerator === node.acceleratorType))
            world.violate("P6", "a node is of another type", `${node.name} is a ${node.acceleratorType}`);
        // After a killed patch the state does not know what the nodes hold, and two owners overwrite each other.
        if (request.mayHaveDrifted || request.owners.length > 1) continue;
        const fields = [
            { held: node.labels?.colour, declared: settings.label, echoed: echoLabels },
            {
                held: node.metadata?.["startup-script"],
                declared: scriptOf(settings),
                echoed: world.behaviour.echoMetadata,
            },
            { held: node.networkConfig.enableExternalIps ?? false, declared: settings.externalIps },
        ];
        for (const { held, declared, echoed } of fields) {
            // Without the echo, nothing tells an entry that a killed create sent from one that someone else added.
            const othersMayHaveSet = settings.adopts || (!echoed && request.run.killed);
            if (held !== declared && !(declared === undefined && othersMayHaveSet))
                world.violate("P6", "a node lacks what is declared", `${node.name} holds ${held} for ${declared}`);
        }
    }
}

export function judgeSuccess(world, stack, resource, run) {
    const settings = stack.program[resource];
    const outputs = stack.outputs(resource);
    world.ledger.noteAdoptions(stack);
    const request = world.ledger.find(outputs.name);
    const isOurs = request?.resourceIn(stack) !== undefined;
    const running = isOurs && request.isRunning;
    if (!isRace(settings) && settings.waitFor === "accepted") return;
    if (settings.onEnded === "keep" && !running) return;
    if (request && !isOurs && world.ledger.passesForOwn(request, stack)) return;
    // An `up` with nothing to do reads the slices of a multislice from a list, which may not show the latest change yet.
    const isRecent = (ms) => Date.now() - ms < world.behaviour.listLagMs;
    const wasJustAdopted = request?.slices > 1 && request.maker === stack && isRecent(request.patchedMs);
    if (run.steps[resource] === "same" && !isOurs && wasJustAdopted) return;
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
    judgeFields(world, stack, request, settings);
}
