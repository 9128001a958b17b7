// P2, P4 and P6, once a command has ended.
import { SECOND } from "../support/simulation";
import { entriesOf, SECRET } from "./programs";
import { hasPendingCreate, plainText } from "./stackState";

export const names = (text, request) => text.includes(`"${request.id}"`) || text.includes(`/${request.id}`);

function judgeWords(world, stack, run) {
    const shown = JSON.stringify([run.logs, run.errors]);
    const stored = plainText(stack);
    if (shown.includes(SECRET) || stored.includes(SECRET)) world.violate("P6", "the secret shows", shown);
    if (/TypeError|undefined|\[object|Cannot read|is not a function|NaN/.test(shown))
        world.violate("P6", "a message is broken", shown);
}

/** Nothing is left outside the state in silence. */
function judgeLeaks(world, stack, run, { type, fault }) {
    const { ledger } = world;
    for (const request of ledger.requests()) {
        const resource = request.resourceIn(stack);
        if (!resource || ledger.isInAState(request)) continue;
        if (!run.isTarget("queuedResource", resource) || !run.isTarget("claim", resource)) continue;
        // A zone that cannot be read is left out with a warning.
        const isLeftOut =
            fault && type !== "destroy" && run.said("warning").some((text) => text.includes(request.zone));
        const isDisowned = ledger.passesForOthers(request) && names(`${run.said("warning")}`, request);
        // The claim has named the request as it went, and nothing in the stack knows of the request any more.
        if (isDisowned && !stack.state.claim[resource])
            request.owners = request.owners.filter((it) => it.stack !== stack);
        if (run.ok && !isLeftOut && !isDisowned)
            world.violate(
                "P2",
                `${type === "destroy" ? type : "up"} succeeded and left a request outside the state`,
                request,
            );
        if (names(run.error, request)) world.seen.add("request named");
    }
}

/** A `destroy` that meets no trouble fails only over a request that it must not delete, and names that. */
function judgeCalmDestroy(world, stack, run) {
    // One that was being deleted may have gone since.
    const named = [...world.ledger.all.values()].filter((it) => it.existedMs >= run.startMs && names(run.error, it));
    if (named.length === 0) return world.violate("P2", "destroy failed and named no request", run.error);
    const mustGo = (request) =>
        request.isQueued &&
        request.owners.length === 1 &&
        !world.ledger.isUnmarked(request) &&
        request.run?.killed &&
        hasPendingCreate(stack, request.resourceIn(stack));
    if (named.every(mustGo)) world.violate("P2", "destroy did not cancel what a killed create left", run.error);
}

/** A TPU that has been ready for two of the slowest polls has been noticed. Comes before each call. */
export function judgeWatch(world, stack, run) {
    const { ledger, command, behaviour } = world;
    const outage = command.fault && !(command.fault.error === "permission" && command.fault.times === 1);
    const longAgoMs = Date.now() - 48 * SECOND - behaviour.listLagMs;
    if (outage || Math.max(run.startMs, world.lastEventMs) > longAgoMs) return;
    for (const request of ledger.requests().filter((each) => each.run === run && each.isRunning)) {
        const isDecided = [request, ...ledger.siblingsOf(request, stack)].some(({ deletedIn }) => deletedIn === run);
        const urn = stack.urn("queuedResource", request.resourceIn(stack));
        const isWaitedFor = [...run.operations].some(({ resource }) => resource.urn === urn);
        if (!isDecided && isWaitedFor && ledger.grantedMs(request) < longAgoMs)
            world.violate("P2", "a TPU ran unwatched during the wait", request);
    }
}

export function judgeRun(world, stack, run, command) {
    judgeWords(world, stack, run);
    if (command.type === "refresh") return;
    judgeLeaks(world, stack, run, command);
    if (command.type === "destroy" && command.calm && !run.ok) judgeCalmDestroy(world, stack, run);
}

/** Straight after a good `up`, nothing may be replaced or updated, even after a refresh. */
export async function judgeRest(world, stack) {
    const own = world.ledger.requests().filter((request) => request.resourceIn(stack));
    const atRest = own.every(
        (each) => each.delivered && each.isRunning && each.unrecorded.length === 0 && each.owners.length === 1,
    );
    const waited = Object.values(stack.program).every(({ waitFor, onEnded }) => waitFor !== "accepted" && !onEnded);
    if (!atRest || !waited || own.length !== Object.keys(stack.program).length) return;
    const saved = JSON.stringify(stack.state);
    const { steps, error } = await stack.preview(entriesOf(stack.program), { refresh: true });
    if (error || Object.values(steps).some((step) => step !== "same"))
        world.violate("P4", "a preview after a good up shows a change", `${JSON.stringify(steps)} ${error}`);
    stack.state = JSON.parse(saved);
}
