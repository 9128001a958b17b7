/** Reads requests, and changes nothing. A list may be stale, so it is believed only when it shows nothing new. */
import { isDeepStrictEqual } from "node:util";
import mapValues from "lodash/mapValues";
import memoize from "lodash/memoize";
import pLimit from "p-limit";
import type { Failure } from "../../../client/failure";
import { locationOf, nodeName } from "../../../client/names";
import { compareTimes, expectedNodeIds, nodesOf, stateOf } from "../../../client/requests";
import type { Node, QueuedResource } from "../../../client/types";
import { explained } from "../messages";
import { lessonsOf, ownerOf, type Evidence, type Owner } from "./ownership";
import { byProgress, mayHaveNodes, type Observation } from "./readiness";
import type { RequestRecord, State } from "../state/state";
import type { Context } from "../../context";

type Reader = Pick<Context, "api">;

export const CALLS_AT_ONCE = 8;
/** The engine spreads the diffs of one run over a few seconds. */
const LISTING_AGE_MS = 10_000;

export interface Look {
    /** Read the fields that the client's protos lack, too. */
    whole?: boolean;
    /** The slices of a multislice may come from a recent listing. */
    cheap?: boolean;
}

/** An observation in which a request that is not ours counts as none. `owner` then says whose it is. */
export type Owned = Observation & { owner?: Exclude<Owner, "ours"> };

export const unreadable = (context: Context, location: string, error: unknown): Failure =>
    explained(error, `Could not read the requests of ${location}:`, context.scrub);

async function readNodes(
    { api }: Reader,
    name: string,
    request: QueuedResource,
    { whole, cheap }: Look,
): Promise<Node[]> {
    const [location, ids] = [locationOf(name), expectedNodeIds(request)];
    if (cheap && ids.length > 1)
        return nodesOf(request, (await api.pollNodes(location, ids, { whole, maxAgeMs: LISTING_AGE_MS })).nodes);
    // Every slice repeats the startup script, which is held once.
    const once = memoize((text: string) => text);
    const read = async (id: string): Promise<Node[]> => {
        const node = await api.getNode(nodeName(location, id), { whole });
        return node ? [{ ...node, metadata: mapValues(node.metadata, (text) => once(text)) }] : [];
    };
    const limit = pLimit(CALLS_AT_ONCE);
    return nodesOf(request, (await Promise.all(ids.map((id) => limit(read, id))).finally(limit.clearQueue)).flat());
}

async function withNodes(
    reader: Reader,
    name: string,
    request: QueuedResource | undefined,
    look: Look,
): Promise<Observation> {
    return {
        name,
        request,
        nodes: request && mayHaveNodes(request) ? await readNodes(reader, name, request, look) : [],
    };
}

export const observe = async (reader: Reader, name: string, look: Look = {}): Promise<Observation> =>
    withNodes(reader, name, await reader.api.getRequest(name, { whole: look.whole }), look);

const summary = (nodes: Node[]): unknown =>
    nodes.map(({ id, state, health, labels, networkEndpoints = [] }) => [
        ...[id, state, health, Object.entries(labels ?? {}).sort()].map(String),
        networkEndpoints.map(({ ipAddress, accessConfig }) => `${ipAddress} ${accessConfig?.externalIp ?? ""}`),
    ]);

/** The next look at a request that is being waited on. It gives `last` itself if nothing has changed. */
export async function observeAgain(reader: Reader, last: Observation, look: Look = {}): Promise<Observation> {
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

/** Asks the ownership table. What a request of ours shows is added to the evidence. */
export function ifOurs(seen: Observation, evidence: Evidence, record?: RequestRecord): Owned {
    if (!seen.request) return seen;
    const owner = ownerOf(seen, evidence, record);
    if (owner !== "ours") return { name: seen.name, nodes: [], owner };
    Object.assign(evidence.history, lessonsOf(seen, evidence));
    return seen;
}

/** The requests of a state. The one that counts comes first: the one that ran, or else the nearest to running. */
export async function observeState(
    reader: Reader,
    state: State,
    evidence: Evidence,
    cheap = false,
): Promise<[Owned, ...Owned[]]> {
    const look = async (record: RequestRecord): Promise<Owned> =>
        ifOurs(await observe(reader, record.name, { whole: true, cheap }), evidence, record);
    const all = await Promise.all(state.records.map(look));
    const [leader = { name: state.status.name, nodes: [] }, ...others] = state.history.ran ? all : all.sort(byProgress);
    return [leader, ...others];
}
