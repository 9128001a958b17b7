/** Who holds the chips or the quota that a request lacks. */
import { idOf, locationOf } from "../../../client/names";
import { stateOf } from "../../../client/requests";
import type { Failure } from "../../../client/failure";
import { nameIn } from "../../../schema/urns";
import type { Context } from "../../context";
import { heldByOwnTpus, joined } from "../messages";
import type { Waiting } from "../state/begin";

/** Names the stack's running TPUs in these locations that this run has not met, as the program may have dropped them. */
export async function ownHolders(context: Context, locations: string[]): Promise<string | false> {
    const names = ((await context.readStack())?.states ?? [])
        .filter(({ status }) => status.state === "ACTIVE" && locations.includes(locationOf(status.name)))
        .filter(({ inputs }) => !context.states.has(inputs.claim.id))
        .map(({ inputs }) => nameIn(inputs.program.urn));
    return names.length > 0 && heldByOwnTpus(names);
}

/** Names the requests that have ended and still hold quota. */
async function deadHolders({ api }: Context, refused: string[]): Promise<string | false> {
    const lists = [...new Set(refused.map(locationOf))].map((it) => api.listRequests(it).catch(() => undefined));
    const ids = (await Promise.all(lists))
        .flatMap((listed) => listed?.requests ?? [])
        .filter((request) => ["FAILED", "SUSPENDED"].includes(stateOf(request)))
        .map(({ name }) => idOf(name))
        .filter((id) => !refused.some((name) => idOf(name) === id));
    const text = `These FAILED or SUSPENDED requests in the zone hold quota until they are deleted: ${ids.join(", ")}.`;
    return ids.length > 0 && text;
}

export async function withHolders(context: Context, { progress }: Waiting, failure: Failure): Promise<Failure> {
    const refusedFor = (...kinds: unknown[]): string[] =>
        Object.keys(progress.attempts).filter((name) => kinds.includes(progress.attempts[name]?.failure?.kind));
    // Only Pulumi's own steps have a purpose, and only they wait for a delete that Pulumi puts last.
    const full = progress.purpose ? refusedFor("quota", "reservation") : [];
    const notes = [
        await deadHolders(context, refusedFor("quota")),
        full.length > 0 && (await ownHolders(context, full.map(locationOf))),
    ];
    return notes.some(Boolean) ? joined(failure, ...notes) : failure;
}
