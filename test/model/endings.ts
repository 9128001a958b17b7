// How every history ends: with no more trouble, the stacks can get their TPUs, and can give all of them back.
import intersection from "lodash/intersection";
import union from "lodash/union";
import { MINUTE } from "../support/simulation";
import { runCommand } from "./commands";
import { names } from "./judgeRun";
import { hasPendingCreate } from "./stackState";

/** Whether a request is one that `up` must not go past without the user's word. */
function isObstacle(world, stack, request) {
    const resource = request.resourceIn(stack);
    if (!resource || request.owners.length > 1 || world.ledger.isUnmarked(request)) return true;
    const resources = Object.keys(stack.program).filter((name) => name !== resource);
    const wantedByAnother = resources.some((name) => request.id.startsWith(stack.program[name].firstName));
    if (wantedByAnother && request.idWasChosen) return true;
    const leftOver =
        !world.ledger.isInAState(request) &&
        (!request.isWantedBy(stack) || world.ledger.hasLostItsTurn(request, stack));
    return leftOver && (request.nodes.length > 0 || !hasPendingCreate(stack, resource));
}

export async function recover(world, stack) {
    world.emulator.configure({ autoGrant: true });
    let run;
    for (let tries = 0; tries < 3 && !run?.ok; tries++) {
        jest.advanceTimersByTime(3 * MINUTE);
        run = await runCommand(world, stack, { type: "up" });
    }
    if (run.ok) return void world.seen.add("recovered");
    const named = world.ledger.requests().filter((request) => names(run.error, request));
    if (!named.some((request) => isObstacle(world, stack, request)))
        world.violate("P3", "up keeps failing with nothing in its way", run.error);
}

async function destroyUntrackedToo(world, stacks) {
    const errors = [];
    process.env.PULUMI_TPU_DELETE_UNTRACKED = "true";
    try {
        for (const stack of stacks) errors.push((await runCommand(world, stack, { type: "destroy" })).error);
    } finally {
        delete process.env.PULUMI_TPU_DELETE_UNTRACKED;
    }
    return errors;
}

/** `destroy` removes all that is the stacks', except what bears no mark, and names that. */
export async function destroyAll(world) {
    world.emulator.configure({ autoGrant: false });
    const stacks = [world.stacks.b, world.stacks.a];
    const holdsAny = ({ state }) => Object.values(state).flatMap(Object.keys).length > 0;
    for (const stack of stacks.filter(holdsAny)) await runCommand(world, stack, { type: "destroy" });

    const unmarkedNow = () => world.ledger.requests().filter((request) => world.ledger.isUnmarked(request));
    let errors = [];
    let inDoubt = [];
    do {
        // The user deletes what was named as in doubt. That step's failure has kept the engine from the later deletes.
        for (const { name } of intersection(inDoubt, world.ledger.requests())) world.emulator.vanish(name);
        jest.advanceTimersByTime(MINUTE);
        // A node may come to show the label while the destroy is busy with another request.
        const unmarked = unmarkedNow();
        errors = await destroyUntrackedToo(world, stacks.filter(holdsAny));
        inDoubt = union(unmarked, unmarkedNow()).filter((request) => names(errors.join(), request));
    } while (inDoubt.length > 0);

    for (const request of world.ledger.requests().filter(({ owners }) => owners.length > 0))
        world.violate("P2", "the last destroy left a request", `${request}: ${errors}`);
    if (errors.some(Boolean)) world.violate("P2", "a stack cannot be destroyed", errors);
}
