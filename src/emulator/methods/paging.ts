import { demand } from "../api/refusal";
import { Request } from "../state/records";
import { Sight, sightOf } from "../state/views";
import { Context } from "./context";

export const listSight = ({ world }: Context): Sight => sightOf(world, world.settings.behaviour.listLagMs);

/** The requests that a list may show. */
export function listable({ world, project, zone }: Context): Request[] {
    const { barredZones } = world.settings;
    return [...world.listed()].filter(
        (request) =>
            request.project === project && (zone === "-" ? !barredZones.includes(request.zone) : request.zone === zone),
    );
}

/** One page of a list, by name. A token names the last item sent, so a delete between pages hides no other item. */
export function page<T extends { name: string }>(
    { world, call, zone, parent, repeatPageToken }: Context,
    field: string,
    items: T[],
    view: (item: T) => object = (item) => item,
): object {
    const { pageSize = 0, pageToken = "" } = call;
    demand(pageSize >= 0, "page_size must not be negative");
    const prefix = `${parent} ${field} `;
    const token = Buffer.from(pageToken, "base64url").toString();
    demand(!pageToken || token.startsWith(prefix), "page_token is invalid");
    const lastSent = token.slice(prefix.length);

    const unreachable = world.settings.unreachableZones.filter((other) => zone === "-" || zone === other);
    const rest = items
        .filter(({ name }) => name > lastSent && !unreachable.some((other) => name.includes(`/locations/${other}/`)))
        .sort((a, b) => (a.name < b.name ? -1 : 1));
    const sent = rest.slice(0, Math.max(1, Math.min(pageSize || Infinity, world.settings.pageSize)));
    const nextPageToken = Buffer.from(`${prefix}${repeatPageToken ? lastSent : sent.at(-1)?.name}`).toString(
        "base64url",
    );
    return {
        ...(sent.length > 0 && { [field]: sent.map(view) }),
        ...((rest.length > sent.length || repeatPageToken) && { nextPageToken }),
        ...(unreachable.length > 0 && { unreachable }),
    };
}
