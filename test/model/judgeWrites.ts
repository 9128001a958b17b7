// P3 to P5, at each create, patch and delete, just before it arrives.
import { TIMINGS } from "../support/simulation";
import { fieldsOf, idOf, zoneOf } from "./ledger";
import { asksFor, isRace } from "./programs";
import { resourcesNaming } from "./stackState";

function judgeCreate(world, stack, { name: location, params, body }, run) {
    const name = `${location}/queuedResources/${params.queuedResourceId}`;
    const resource = world.ledger.noteCreate(name, { stack, body, run });
    const settings = stack.program[resource];
    const isAnotherCandidate = (other) =>
        asksFor(settings, other) && other.accelerator !== body.tpu.nodeSpec[0].node.acceleratorType;
    for (const other of world.ledger.requests()) {
        if (other.name === name || other.zone !== zoneOf(name) || other.resourceIn(stack) !== resource) continue;
        if (other.isLive && other.owners.length === 1 && !isAnotherCandidate(other))
            world.violate("P3", "a request was submitted beside a live one", `${idOf(name)} beside ${other}`);
    }
}

/** Whether the request is the stack's to change. */
function judgeOwner(world, stack, request, verb) {
    if (request.resourceIn(stack) || request.adopters.has(stack)) return true;
    const wasOurs = request.maker === stack && !request.moved;
    if (world.ledger.passesForOwn(request, stack)) return false;
    // The claim that a resource has left behind clears up what has failed, which only holds quota.
    const isSpent =
        ["FAILED", "DELETING"].includes(request.state) && request.nodes.every(({ state }) => state !== "READY");
    if (request.moved && isSpent) return false;
    const whose = request.owners.length === 0 ? "a stranger's" : wasOurs ? "an adopted" : "another stack's";
    world.violate("P5", `${request.moved ? "a moved" : whose} request was ${verb}`, request);
    return false;
}

function judgePatch(world, stack, { name, body, params }) {
    const request = world.ledger.requests().find(({ nodes }) => nodes.some((node) => node.name === name));
    if (!request) return;
    request.patchedMs = Date.now() + TIMINGS.updatingMs;
    // A former owner that cannot see the adoption overwrites what the adopter declares.
    if (!judgeOwner(world, stack, request, "patched")) return void request.unrecorded.push(fieldsOf(body));
    const keys = request.nodes.find((node) => node.name === name).metadata?.["ssh-keys"];
    const replaced = /metadata/.test(params.updateMask);
    if (keys && replaced && body.metadata?.["ssh-keys"] !== keys && world.behaviour.nodeShowsMetadata)
        world.violate("P4", "a patch took away ssh-keys", name);
}

/** Why a live request may be deleted, if it may. */
function reasonToDelete(world, stack, request, run) {
    const { ledger, command } = world;
    const resource = request.resourceIn(stack);
    const settings = stack.program[resource];
    const siblings = ledger.siblingsOf(request, stack);
    const cancels = settings && (settings.onTimeout ?? (isRace(settings) ? "cancel" : "keep")) === "cancel";
    const exists = ledger.requests();
    // A race goes on without a zone that it cannot read, and may later find an earlier run's TPU there.
    const wasUnread = ({ zone }) => request.run?.said("warning").some((text) => text.startsWith(`${zone} is left out`));
    const hasWon = (other) => ledger.grantedMs(other) >= request.run?.startMs || (other.isRunning && wasUnread(other));
    const reasons = {
        "race loser deleted": !request.delivered && siblings.some(hasWon),
        "timeout cancelled": !request.delivered && cancels && Date.now() - run.startMs >= settings.limitSeconds * 1000,
        "unwanted request deleted":
            command.type === "destroy" || run.options.replace?.includes(resource) || !request.isWantedBy(stack),
        "moved fallback deleted": ledger.hasLostItsTurn(request, stack),
        // A race is replaced as a whole when the request that leads it is no longer wanted.
        "race replaced":
            run.deleting.has(resource) &&
            siblings.some((other) => (exists.includes(other) || other.deletedIn === run) && !other.isWantedBy(stack)),
    };
    return Object.keys(reasons).find((reason) => reasons[reason]);
}

function judgeDelete(world, stack, { name, params }, run) {
    const request = world.ledger.find(name);
    if (!request || !judgeOwner(world, stack, request, "deleted")) return;
    // A run may repeat its own delete. A later run needs a reason of its own.
    const repeated = request.deletedIn === run;
    request.deleters.add(stack);
    request.deletedIn = run;
    if (!request.isLive || repeated || process.env.PULUMI_TPU_DELETE_UNTRACKED) return;
    if (!request.resourceIn(stack)) return;

    const reason = reasonToDelete(world, stack, request, run);
    if (!reason) return world.violate("P3", "a live request that is still wanted was deleted", request);
    world.seen.add(reason);
    if (!request.isRunning || !params.force || /^(race loser|timeout)/.test(reason)) return;
    const previewed = world.command.type === "destroy" || run.deleting.has(request.resourceIn(stack));
    const stillWaitedFor = !request.delivered && resourcesNaming(stack, name).length > 0;
    if (!previewed && !stillWaitedFor) world.violate("P4", "a running TPU was deleted with no preview", request);
}

/** A reset reboots the workers, so it is only for a TPU of the stack's that no `up` has delivered. */
function judgeReset(world, stack, { name }) {
    const request = world.ledger.find(name);
    if (request && judgeOwner(world, stack, request, "reset") && request.delivered)
        world.violate("P4", "a delivered TPU was reset", request);
}

const JUDGES = {
    resetQueuedResource: judgeReset,
    createQueuedResource: judgeCreate,
    updateNode: judgePatch,
    deleteQueuedResource: judgeDelete,
};

export function judgeWrite(world, stack, call, run) {
    JUDGES[call.method](world, stack, call, run);
}

export const isWrite = ({ method }) => method in JUDGES;
