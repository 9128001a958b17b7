/** Whose a request is, and what becomes of one that is the stack's but not in its state. */
import { idOf, requestName } from "../../client/names";
import type { Context } from "./context";
import { CLAIM_LABEL } from "../../schema/contract";
import type { ClaimFacts } from "../../schema/contract";
import { untracked } from "../rules/messages";
import { expectedNodeIds, isRunning, mayHaveNodes } from "../rules/phase";
import type { Sighting } from "../rules/phase";
import { specsOf } from "../rules/plan";
import type { Held, Stored } from "../rules/state";
import { isSameTime, observe } from "./observe";
import type { Look } from "./observe";
import { remove } from "./remove";

export const tokenOf = (claimId: string): string => claimId.slice(claimId.lastIndexOf("-") + 1);

/** The nodes outrank the request, whose copy of the labels does not follow an adoption. */
function ownerOf({ request = { name: "" }, nodes }: Sighting): string | undefined {
    const holders = [...nodes, ...specsOf(request).map(({ node }) => node)];
    return holders.map((node) => node?.labels?.[CLAIM_LABEL]).find(Boolean);
}

const proves = (claimId: string, id: string, owner: string | undefined): boolean =>
    owner ? owner === tokenOf(claimId) : id === claimId;

export const isClaimed = (seen: Sighting, claimId: string): boolean =>
    seen.request !== undefined && proves(claimId, idOf(seen.name), ownerOf(seen));

export const echoesClaim = (seen: Sighting, claimId: string): boolean =>
    ownerOf({ ...seen, nodes: [] }) === tokenOf(claimId);

/** Google may not echo labels. Then a request that has no node yet says nothing of its owner. */
export const isAnonymous = ({ request, nodes }: Sighting): boolean =>
    request !== undefined &&
    nodes.length === 0 &&
    specsOf(request).every(({ node }) => Object.keys(node?.labels ?? {}).length === 0);

/** Looks at a request of the state. If someone else has reused its name, it is gone. */
export async function observeHeld(
    context: Context,
    held: Held,
    { claimId, notes }: Pick<Stored, "claimId" | "notes">,
    look?: Look,
): Promise<Sighting> {
    const seen = await observe(context, held.name, look);
    if (!seen.request || isSameTime(held.createTime, seen.request.createTime)) return seen;
    // Without `createTime`, it is our submission whose answer never came.
    if (!held.createTime && !notes.labelled && isAnonymous(seen)) return seen;
    // A run that was killed may have submitted afresh.
    if (notes.labelled ? ownerOf(seen) === tokenOf(claimId) : isClaimed(seen, claimId)) return seen;
    if (notes.labelled && !ownerOf(seen)) context.tracker.disown(held.name, claimId);
    return { name: held.name, nodes: [] };
}

/**
 * The owner of each request in a location, by id. What an interrupted run left was there before this one began,
 * so one listing serves the whole run.
 */
export function ownersIn(context: Context, location: string): Promise<Map<string, string | undefined>> {
    return context.remember(`owners ${location}`, async () => {
        const { requests } = await context.api.listRequests(location);
        const listed = requests.some(mayHaveNodes) ? await context.api.listNodes(location) : [];
        const nodes = new Map(listed.map((node) => [idOf(node.name), node]));
        return new Map(
            requests.map((request) => {
                const own = expectedNodeIds(request).flatMap((id) => nodes.get(id) ?? []);
                const related = own.filter((node) => idOf(node.queuedResource || request.name) === idOf(request.name));
                return [idOf(request.name), ownerOf({ name: request.name, request, nodes: related })];
            }),
        );
    });
}

/** The names of the requests in a location that were, or may have been, a claim's when the run began. */
export async function suspectsIn(
    context: Context,
    claim: Pick<ClaimFacts, "id" | "names">,
    location: string,
): Promise<string[]> {
    return [...(await ownersIn(context, location))]
        .filter(([id, owner]) => proves(claim.id, id, owner) || (!owner && claim.names[requestName(location, id)]))
        .map(([id]) => requestName(location, id));
}

/** Cancels a request that no state holds. No preview showed this, so a running or retained one fails the step. */
export function dismiss(context: Context, seen: Sighting, retained: boolean): Promise<void> {
    const guard = (now: Sighting): void => {
        if (retained || isRunning(now)) throw new Error(untracked(now));
    };
    const allowed = context.host.config.deleteUntracked;
    return remove(context, seen.name, () => Promise.resolve(seen), allowed ? undefined : guard);
}
