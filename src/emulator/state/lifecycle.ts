/** The states of a request, and the moves between them. */
import { durationMs } from "../api/time";
import { errors } from "../errors";
import { Status } from "../resources";
import { Step } from "./agenda";
import { bootNode, createNode, removeNode, setNodeState } from "./nodes";
import { EMPTY, Outcome, respondWith } from "./operations";
import { Request, Slice } from "./records";
import { sightOf, viewRequest } from "./views";
import { World } from "./world";

export const hasEnded = ({ state }: Request): boolean =>
    ["SUSPENDING", "SUSPENDED", "FAILED", "DELETING"].includes(state);

function leaveCreating(world: World, request: Request): void {
    if (!request.refusal) enter(world, request, "WAITING_FOR_RESOURCES");
    else if (world.settings.behaviour.failedCreateLeavesRequest) fail(world, request, request.refusal);
    else remove(world, request);
}

function leaveQueue(world: World, request: Request): Step {
    const turnMs = (): number => {
        const { autoGrant, timings } = world.settings;
        if (request.doom) return request.enteredMs + (Number.isFinite(timings.queuedMs) ? timings.queuedMs : 0);
        return autoGrant ? Math.max(request.enteredMs + timings.queuedMs, request.validAfterMs) : Infinity;
    };
    const run = (): void => {
        if (world.nowMs >= request.validUntilMs) {
            const message = "The queued resource was not granted before its valid-until time, and has expired.";
            fail(world, request, { code: world.settings.behaviour.expiredCode, message });
        } else if (request.doom) fail(world, request, request.doom);
        else provision(world, request);
    };
    return { due: () => Math.min(turnMs(), request.validUntilMs), run };
}

/** What happens to a request that is left alone. */
function nextStep(world: World, request: Request): Step | undefined {
    const after = (timing: keyof World["settings"]["timings"], run: () => void): Step => ({
        due: () => request.enteredMs + world.settings.timings[timing],
        run,
    });
    switch (request.state) {
        case "CREATING":
            return after("creatingMs", () => leaveCreating(world, request));
        case "ACCEPTED":
        case "WAITING_FOR_RESOURCES":
            return leaveQueue(world, request);
        case "PROVISIONING":
            return after("provisioningMs", () => activate(world, request));
        case "ACTIVE":
            if (request.runEndMs === Infinity) return undefined;
            return { due: () => request.runEndMs, run: () => suspend(world, request, "SERVICE", "SUSPENDED") };
        case "SUSPENDING":
            return after("suspendingMs", () => {
                request.slices.forEach(removeNode);
                enter(world, request, request.afterSuspending);
            });
        case "DELETING":
            return after("deletingMs", () => remove(world, request));
        default:
            return undefined;
    }
}

function record(world: World, { name, createTime }: Request, state: string): void {
    if (world.settings.recordCalls) world.transitions.push({ name, createTime, state, timeMs: world.nowMs });
}

function finishCreate(request: Request, outcome: () => Outcome): void {
    request.finishCreate?.(outcome());
    request.finishCreate = undefined;
}

export function enter(world: World, request: Request, state: string): void {
    world.touch(request);
    request.state = state;
    request.enteredMs = world.nowMs;
    if (state === "PROVISIONING" || state === "ACTIVE") request.granted = true;
    if (state === "FAILED") request.error ??= errors.internal();
    if (state !== "DELETING" || world.settings.behaviour.showDeleting) {
        request.shownState = state;
        record(world, request, state);
    }
    if (state !== "CREATING")
        finishCreate(request, () => respondWith("QueuedResource", viewRequest(sightOf(world), request)));

    const step = nextStep(world, request);
    if (step) world.agenda.plan(request, step);
    else world.agenda.cancel(request);
}

export function admit(world: World, request: Request): void {
    world.requests.set(request.name, request);
    for (const slice of request.slices) world.places.set(slice.name, { request, slice });
    enter(world, request, "CREATING");
}

export function provision(world: World, request: Request): void {
    if (request.state === "CREATING") enter(world, request, "WAITING_FOR_RESOURCES");
    for (const slice of request.slices) if (!slice.node) createNode(world, request, slice);
    enter(world, request, "PROVISIONING");
}

function bootNodes(world: World, request: Request): void {
    for (const slice of request.slices) if (!slice.boot) bootNode(world, request, slice);
}

export function activate(world: World, request: Request): void {
    const { maxRunDuration, terminationTime } = request.echo.runDuration ?? {};
    if (maxRunDuration) request.runEndMs = world.nowMs + durationMs(maxRunDuration);
    if (terminationTime) request.runEndMs = Date.parse(terminationTime);
    bootNodes(world, request);
    enter(world, request, "ACTIVE");
}

export function suspend(
    world: World,
    request: Request,
    initiator: Request["initiator"],
    then: Request["afterSuspending"],
    nodeState = "DELETING",
): void {
    request.initiator = initiator;
    request.afterSuspending = then;
    for (const slice of request.slices) setNodeState(slice, nodeState);
    enter(world, request, "SUSPENDING");
}

export function fail(world: World, request: Request, error: Status, keepSlices = false): void {
    request.error = error;
    request.initiator = "SERVICE";
    if (keepSlices) bootNodes(world, request);
    if (!keepSlices && request.slices.some(({ node }) => node)) suspend(world, request, "SERVICE", "FAILED");
    else enter(world, request, "FAILED");
}

/** The service replaces one preempted slice while the request stays ACTIVE. */
export function repair(world: World, request: Request, slice: Slice): void {
    world.touch(request);
    setNodeState(slice, "PREEMPTED");
    const startMs = world.nowMs;
    const run = (): void => {
        if (request.state !== "ACTIVE") return;
        if (!world.settings.behaviour.updateSurvivesRepair) slice.updates = {};
        world.touch(request);
        removeNode(slice);
        bootNode(world, request, slice);
    };
    world.agenda.plan(slice, { due: () => startMs + world.settings.timings.repairMs, run });
}

export function startDeleting(world: World, request: Request): void {
    if (!hasEnded(request) && request.slices.some(({ node }) => node)) {
        return suspend(world, request, "USER", "DELETING");
    }
    for (const slice of request.slices) setNodeState(slice, "DELETING");
    enter(world, request, "DELETING");
}

export function remove(world: World, request: Request): void {
    world.touch(request);
    world.requests.delete(request.name);
    world.agenda.cancel(request);
    for (const slice of request.slices) {
        removeNode(slice);
        world.agenda.cancel(slice);
        if (world.places.get(slice.name)?.slice === slice) world.places.delete(slice.name);
    }
    record(world, request, "GONE");
    finishCreate(request, () => ({ error: errors.notFound(request.name) }));
    for (const finish of request.finishDeletes) finish(EMPTY);
}
