/** The steps of a claim. `names.ts` says what it is for. */
import { isDeepStrictEqual } from "node:util";
import union from "lodash/union";
import { Failure } from "../../../client/failure";
import { requestName } from "../../../client/names";
import type { ClaimFacts } from "../../../schema/contract";
import type { Props } from "../../../schema/props";
import { isKnown } from "../../../schema/json";
import type { Context } from "../../context";
import { deleteAll } from "../delete";
import { joined, unreadable } from "../messages";
import { storedFacts } from "../plan/settings";
import { claimState } from "../state/begin";
import { defaultsInUse, placesOf } from "./names";
import { openClaim, programOf } from "../state/state";

/** For each name: whether it is free. Or why the location cannot be read. */
function probe(context: Context, location: string, ids: string[]): Promise<[string, boolean][] | Failure> {
    const isFree = async (name: string): Promise<[string, boolean]> => [name, !(await context.api.getRequest(name))];
    return Promise.all(ids.map((id) => isFree(requestName(location, id)))).catch((error: unknown) =>
        unreadable(location, error, context.scrub),
    );
}

export async function diffClaim(context: Context, id: string, olds: Props, news: Props): Promise<boolean> {
    if (!isKnown(news) || defaultsInUse(news).some(({ key }) => olds[key] !== news[key])) return true;
    if (!isDeepStrictEqual(storedFacts(programOf(olds)), storedFacts(context.program))) return true;
    const { locations, unlistable, names } = openClaim(olds);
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

/** The resource has been deleted by now, so whatever is left under the claim's names is not in its state. */
export const deleteClaim = (context: Context, claim: ClaimFacts): Promise<void> =>
    deleteAll(context, claimState(claim, context.program, Date.now()));
