/** The steps of a claim. `names.ts` says what it is for. */
import { isDeepStrictEqual } from "node:util";
import isEmpty from "lodash/isEmpty";
import union from "lodash/union";
import { Failure, isTransient } from "../../../client/failure";
import { idOf, requestName, zoneOf } from "../../../client/names";
import type { ClaimFacts, Props } from "../../../schema/contract";
import { isKnown } from "../../../schema/json";
import type { Context } from "../../context";
import { observe, unreadable } from "../survey/observe";
import { allOrFail } from "../../poll";
import { cancelUntracked, examine } from "../survey/untracked";
import { defaultsInUse, namesUnder, placesOf } from "./names";
import { deleteCommand, joined, notOurs, situation } from "../messages";
import { tokenOf, tokensShown } from "../survey/ownership";
import { deleteLimitMs, storedFacts } from "../plan/settings";
import { claimOf, programOf } from "../state/state";

/** For each name: whether it is free. Or why the location cannot be read. */
function probe(context: Context, location: string, ids: string[]): Promise<[string, boolean][] | Failure> {
    const isFree = async (name: string): Promise<[string, boolean]> => [name, !(await context.api.getRequest(name))];
    return Promise.all(ids.map((id) => isFree(requestName(location, id)))).catch((error: unknown) =>
        unreadable(context, location, error),
    );
}

export async function diffClaim(context: Context, id: string, olds: Props, news: Props): Promise<boolean> {
    if (!isKnown(news) || defaultsInUse(news).some(({ key }) => olds[key] !== news[key])) return true;
    if (!isDeepStrictEqual(storedFacts(programOf(olds)), storedFacts(context.program))) return true;
    const { locations, unlistable, names } = claimOf(olds);
    const wanted = placesOf(news, id);
    const changes = wanted.locations.map(async (location) =>
        locations.includes(location)
            ? wanted.ids.some((id) => !(requestName(location, id) in names))
            : !(location in unlistable && (await probe(context, location, [id])) instanceof Failure),
    );
    return (await Promise.all(changes)).includes(true);
}

/** A location that cannot be read is not recorded: it would block `destroy` for ever. */
export async function recordClaim(
    context: Context,
    claim: ClaimFacts,
    inputs: Props,
): Promise<Pick<ClaimFacts, "locations" | "unlistable" | "names">> {
    const { locations: wanted, ids } = placesOf(inputs, claim.id);
    const recorded = {
        locations: claim.locations,
        unlistable: {} as Record<string, string>,
        names: { ...claim.names },
    };
    const probes = wanted.map(async (location) => {
        const newIds = ids.filter((id) => !(requestName(location, id) in claim.names));
        const isNew = !claim.locations.includes(location);
        return {
            location,
            isNew,
            newIds,
            free: await probe(context, location, isNew && ids.length === 0 ? [claim.id] : newIds),
        };
    });
    const failures: Failure[] = [];
    for (const { location, isNew, newIds, free } of await Promise.all(probes)) {
        if (free instanceof Failure && isNew) {
            failures.push(free);
            recorded.unlistable[location] = free.message;
            continue;
        }
        recorded.locations = union(recorded.locations, [location]);
        const known = new Map(free instanceof Failure ? [] : free);
        for (const name of newIds.map((id) => requestName(location, id)))
            recorded.names[name] = known.get(name) ?? true;
    }
    if (failures.length > 0 && failures.length === wanted.length) throw joined(...failures);
    return recorded;
}

/** A request that has come from another claim keeps that one's id, and only its label tells. */
async function listLabelled({ api }: Context, claim: ClaimFacts, location: string): Promise<string[]> {
    const once = api.limited({ attempts: 1 });
    const nodes = await once.listNodes(location).catch(() => []);
    const mayHideLabels = nodes.some(({ labels }) => isEmpty(labels));
    const listed = mayHideLabels ? await once.listRequests(location).catch(() => undefined) : undefined;
    const seen = [
        ...nodes.map((node) => ({ name: node.queuedResource ?? "", nodes: [node] })),
        ...(listed?.requests ?? []).map((request) => ({ name: request.name, request, nodes: [] })),
    ];
    return seen
        .filter((it) => it.name && tokensShown(it).includes(tokenOf(claim.id)))
        .map(({ name }) => requestName(location, idOf(name)));
}

/** The resource has been deleted by now, so whatever is left is not in its state. */
export async function deleteClaim(given: Context, claim: ClaimFacts): Promise<void> {
    const context = { ...given, api: given.api.limited({ deadlineMs: Date.now() + deleteLimitMs(given.program) }) };
    const sweep = async (name: string, location: string): Promise<void> => {
        // With `deletedWith`, the whole project may be gone, and the resource's request was left to go with it.
        const { deletedWith } = context.program;
        const seen = await observe(context, name).catch((error: unknown) => {
            if (deletedWith && !isTransient(error)) return undefined;
            const way = `A request may be left in ${zoneOf(location)}. If you know that the zone holds none, run \`pulumi state delete\` on this claim.`;
            throw joined(unreadable(context, location, error), way);
        });
        if (!seen?.request) return;
        const found = await examine(context, claim, seen);
        const mayHaveUsedName = claim.names[name] !== false || found.isLeftOver;
        if (found.owner === "stranger" && mayHaveUsedName) context.say("warning", notOurs(name));
        if (deletedWith && found.owner === "ours" && !found.isLeftOver)
            context.say(
                "warning",
                `${situation(seen)} As \`deletedWith\` is set, Pulumi has not deleted the request, which may be billed. To delete it, run ${deleteCommand(name)}.`,
            );
        else await cancelUntracked(context, found);
    };
    await allOrFail(
        claim.locations.map(async (location) => {
            const names = union(namesUnder(claim, location), await listLabelled(context, claim, location));
            await allOrFail(names.map((name) => sweep(name, location)));
        }),
    );
}
