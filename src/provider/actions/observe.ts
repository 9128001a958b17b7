/** Looks at requests, and changes nothing. */
import { idOf, locationOf, nodeName } from "../../client/names";
import type { Node, QueuedResource } from "../../client/types";
import type { Context } from "./context";
import { expectedNodeIds, isNodeAlive, mayHaveNodes, stateOf } from "../rules/phase";
import type { Sighting } from "../rules/phase";

type Reader = Pick<Context, "api">;

export interface Look {
    /** Read the fields that the client's protos lack, too. */
    whole?: boolean;
    /** Share the list of nodes with the zone's other waiters. */
    shared?: boolean;
}

async function nodesOf({ api }: Reader, name: string, request: QueuedResource, look: Look): Promise<Node[]> {
    const location = locationOf(name);
    const ids = expectedNodeIds(request);
    const options = { whole: look.whole };
    // After a clash of ids, a node of the expected name is someone else's.
    const own = (nodes: Node[]): Node[] => {
        const byId = new Map(nodes.map((node) => [idOf(node.name), node]));
        return ids
            .flatMap((id) => byId.get(id) ?? [])
            .filter((node) => idOf(node.queuedResource || name) === idOf(name));
    };
    const polled = async (): Promise<Node[]> => (await api.pollNodes(location, ids)).nodes;
    if (ids.length > 1) return own(await (look.shared ? polled() : api.listNodes(location, options)));
    // A lone node that is dead or missing costs the request its life, so only a Get of its own is believed.
    const listed = look.shared ? own(await polled()).filter(isNodeAlive) : [];
    if (listed.length > 0) return listed;
    const node = await api.getNode(nodeName(location, ids[0] ?? idOf(name)), options);
    return own(node ? [node] : []);
}

export async function observe(context: Reader, name: string, look: Look = {}): Promise<Sighting> {
    const request = await context.api.getRequest(name, { whole: look.whole });
    return {
        name,
        request,
        nodes: request && mayHaveNodes(request) ? await nodesOf(context, name, request, look) : [],
    };
}

const withoutTrailingZeros = (time: string): string => time.replace(/(\.\d*[1-9])0*Z$|\.0+Z$/, "$1Z");

/** gRPC and JSON may give one time with different numbers of digits. */
export const isSameTime = (a: string | undefined, b: string | undefined): boolean =>
    a !== undefined && b !== undefined && withoutTrailingZeros(a) === withoutTrailingZeros(b);

/**
 * The next look at a request that is being waited on. The zone's shared list is believed only when it says that
 * nothing has changed; anything else is confirmed by a Get. Another request of the same name counts as none.
 */
export async function observeAgain(context: Reader, last: Sighting, shared = true): Promise<Sighting> {
    const { name, request } = last;
    const listed = shared ? (await context.api.pollRequest(name)).request : undefined;
    if (
        request &&
        listed &&
        stateOf(listed) === stateOf(request) &&
        isSameTime(listed.createTime, request.createTime)
    ) {
        return stateOf(request) === "ACTIVE"
            ? { ...last, nodes: await nodesOf(context, name, request, { shared: true }) }
            : last;
    }
    const seen = await observe(context, name, { shared });
    return isSameTime(seen.request?.createTime, request?.createTime) ? seen : { name, nodes: [] };
}
