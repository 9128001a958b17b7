/** Reads requests, and changes nothing. A list may be stale, so it is believed only when it shows nothing new. */
import { isDeepStrictEqual } from "node:util";
import mapValues from "lodash/mapValues";
import memoize from "lodash/memoize";
import pLimit from "p-limit";
import { isTransient } from "../../../client/failure";
import { locationOf, nodeName } from "../../../client/names";
import { compareTimes, expectedNodeIds, nodesOf, stateOf } from "../../../client/requests";
import type { Node, QueuedResource } from "../../../client/types";
import type { Context } from "../../context";
import { mayHaveNodes, type Observation } from "./readiness";

type Reader = Pick<Context, "api">;

export const CALLS_AT_ONCE = 8;
/** The engine spreads the diffs of one run over a few seconds. */
const LISTING_AGE_MS = 10_000;
/** One failed read of a slice does not waste the reads of all others. This many in a row are an outage. */
const MOST_FAILURES_IN_A_ROW = 3;

export interface ReadOptions {
    /** Read the fields that the client's protos lack, too. */
    whole?: boolean;
    /** The slices of a multislice may come from a recent listing. */
    cheap?: boolean;
}

/** Gives a function that makes a read, and repeats it at once unless several reads in a row have failed. */
function retrier(): <T>(read: () => Promise<T>) => Promise<T> {
    let failuresInARow = 0;
    return async function patiently<T>(read: () => Promise<T>): Promise<T> {
        try {
            const result = await read();
            failuresInARow = 0;
            return result;
        } catch (error) {
            if (!isTransient(error) || ++failuresInARow >= MOST_FAILURES_IN_A_ROW) throw error;
            return patiently(read);
        }
    };
}

async function readNodes(
    { api }: Reader,
    name: string,
    request: QueuedResource,
    { whole, cheap }: ReadOptions,
): Promise<Node[]> {
    const [location, ids] = [locationOf(name), expectedNodeIds(request)];
    if (cheap && ids.length > 1)
        return nodesOf(request, (await api.pollNodes(location, ids, { whole, maxAgeMs: LISTING_AGE_MS })).nodes);
    // Every slice repeats the startup script, which is held once.
    const once = memoize((text: string) => text);
    const patiently = retrier();
    const read = async (id: string): Promise<Node[]> => {
        const node = await patiently(() => api.getNode(nodeName(location, id), { whole }));
        return node ? [{ ...node, metadata: mapValues(node.metadata, (text) => once(text)) }] : [];
    };
    const limit = pLimit(CALLS_AT_ONCE);
    return nodesOf(request, (await Promise.all(ids.map((id) => limit(read, id))).finally(limit.clearQueue)).flat());
}

async function withNodes(
    reader: Reader,
    name: string,
    request: QueuedResource | undefined,
    look: ReadOptions,
): Promise<Observation> {
    return {
        name,
        request,
        nodes: request && mayHaveNodes(request) ? await readNodes(reader, name, request, look) : [],
    };
}

export const observe = async (reader: Reader, name: string, look: ReadOptions = {}): Promise<Observation> =>
    withNodes(reader, name, await reader.api.getRequest(name, { whole: look.whole }), look);

/** As `observe`, for the read that a write or the end of a wait depends on. One failed call does not put that off. */
export async function observeToAct(reader: Reader, name: string): Promise<Observation> {
    return withNodes(reader, name, await retrier()(() => reader.api.getRequest(name)), {});
}

const summary = (nodes: Node[]): unknown =>
    nodes.map(({ id, state, health, labels, networkEndpoints = [] }) => [
        ...[id, state, health, Object.entries(labels ?? {}).sort()].map(String),
        networkEndpoints.map(({ ipAddress, accessConfig }) => `${ipAddress} ${accessConfig?.externalIp ?? ""}`),
    ]);

/** The next look at a request that is being waited on. It gives `last` itself if nothing has changed. */
export async function observeAgain(reader: Reader, last: Observation, look: ReadOptions = {}): Promise<Observation> {
    const { name } = last;
    const { request, listed } = await reader.api.pollRequest(name, look);
    const isSame = (now?: QueuedResource): now is QueuedResource =>
        !!now &&
        !!last.request &&
        stateOf(now) === stateOf(last.request) &&
        compareTimes(now.createTime, last.request.createTime) !== "different";
    const hasSameNodes = (nodes: Node[]): boolean => isDeepStrictEqual(summary(nodes), summary(last.nodes));
    if (isSame(request)) {
        if (stateOf(request) !== "ACTIVE") return last;
        const { nodes } = await reader.api.pollNodes(locationOf(name), expectedNodeIds(request), look);
        if (hasSameNodes(nodesOf(request, nodes))) return last;
    }
    const seen = await (listed ? observe(reader, name, look) : withNodes(reader, name, request, look));
    return isSame(seen.request) && hasSameNodes(seen.nodes) ? last : seen;
}
