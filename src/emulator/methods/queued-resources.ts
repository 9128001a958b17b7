import { errors } from "../errors";
import { Operation, QueuedResource } from "../resources";
import { startDeleting } from "../state/lifecycle";
import { setNodeState } from "../state/nodes";
import { EMPTY, Finish, respondWith } from "../state/operations";
import { Request } from "../state/records";
import { sightOf, viewRequest } from "../state/views";
import { Context, found } from "./context";
import { operate } from "./operate";
import { listable, listSight, page } from "./paging";

const requestOf = ({ world, name }: Context): Request => found(name, world.requests.get(name));

export function getQueuedResource(context: Context): QueuedResource {
    const { world, name } = context;
    const request = requestOf(context);
    const { getLagMs } = world.settings.behaviour;
    const tooNew = getLagMs > 0 && world.nowMs < request.createdMs + getLagMs;
    return found(name, tooNew ? undefined : viewRequest(sightOf(world), request));
}

export function listQueuedResources(context: Context): object {
    const sight = listSight(context);
    return page(context, "queuedResources", listable(context), (request) => viewRequest(sight, request));
}

function mayDelete({ world, call }: Context, state: string): boolean {
    if (["ACCEPTED", "WAITING_FOR_RESOURCES", "SUSPENDED", "FAILED"].includes(state)) return true;
    if (["CREATING", "SUSPENDING", "DELETING"].includes(state)) return false;
    return !!call.force && (state !== "PROVISIONING" || world.settings.behaviour.forceWhileProvisioning);
}

export function deleteQueuedResource(context: Context): Operation {
    const { world } = context;
    const request = requestOf(context);
    const work = (finish: Finish): void => {
        if (request.stalledDeletes > 0) {
            request.stalledDeletes--;
            return finish(EMPTY);
        }
        request.finishDeletes.push(finish);
        if (request.state !== "DELETING") startDeleting(world, request);
    };
    const { shownState } = request;
    return operate(
        context,
        "delete",
        work,
        mayDelete(context, shownState) ? undefined : errors.deleteRefused(shownState),
    );
}

export function resetQueuedResource(context: Context): Operation {
    const { world } = context;
    const request = requestOf(context);
    const move = (from: string, to: string): void => {
        world.touch(request);
        for (const slice of request.slices) if (slice.node?.state === from) setNodeState(slice, to);
    };
    const work = (finish: Finish): void => {
        move("READY", "RESTARTING");
        if (!world.settings.behaviour.guestAttributesSurviveReset) {
            for (const { boot } of request.slices) boot?.guestAttributes.clear();
        }
        world.agenda.after(
            () => world.settings.timings.updatingMs,
            () => {
                move("RESTARTING", "READY");
                finish(respondWith("QueuedResource", viewRequest(sightOf(world), request)));
            },
        );
    };
    const message = `ResetQueuedResource is not supported when state is ${request.shownState} (must be one of [ACTIVE])`;
    return operate(context, "reset", work, request.state === "ACTIVE" ? undefined : { code: 9, message });
}
