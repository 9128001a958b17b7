import { GUEST_QUERY } from "../api/messages";
import { parse } from "../api/parse";
import { demand, Refusal } from "../api/refusal";
import { errors } from "../errors";
import { guestAttributesOf } from "../state/guest-attributes";
import { Context } from "./context";
import { placeOf } from "./nodes";

function workersOf(workerIds: string[], count: number): number[] {
    // gcloud asks for all workers with one empty id.
    const given = workerIds.filter(Boolean);
    for (const id of given) demand(/^\d+$/.test(id) && Number(id) < count, `worker_id "${id}" is not below ${count}`);
    return given.length > 0 ? given.map(Number) : [...Array(count).keys()];
}

/** Entries name no worker: they come in the order in which the workers were asked for. */
export function getGuestAttributes(context: Context): object {
    const { world, call, name } = context;
    const query: { queryPath?: string; workerIds?: string[] } = parse(GUEST_QUERY, call.body ?? {}, call.version, "");
    const { queryPath = "", workerIds = [] } = query;
    const { node, slice } = placeOf(context);
    const prefix = queryPath.replace(/([^/])$/, "$1/");

    const guestAttributes = workersOf(workerIds, slice.accelerator.workers).map((worker) => {
        const items = (slice.boot ? guestAttributesOf(node, slice.boot, worker) : [])
            .filter(([path]) => `${path}/`.startsWith(prefix))
            .map(([path, value]) => ({ namespace: path.split("/")[0], key: path.split("/")[1], value }));
        if (items.length === 0 && world.settings.behaviour.missingGuestAttributeFails) {
            throw new Refusal(errors.notFound(`${name}/guestAttributes/${queryPath}`));
        }
        return { ...(queryPath && { queryPath }), queryValue: items.length > 0 ? { items } : {} };
    });
    return { guestAttributes };
}
