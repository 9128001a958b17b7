/** Reads all pages of a list. */
import type { Caller } from "./caller";
import { collectionOf } from "./calls";
import type { Method } from "./calls";
import { Failure, failureOf } from "./failure";
import type { Limits } from "./limits";
import { zoneOf } from "./names";
import { codeOf } from "./status";

const PAGE_SIZE = 1000;
/** A page may be empty and still have a next one, but not without end. */
const MOST_IDLE_PAGES = 100;
const MOST_ITEMS = 50_000;

interface Page {
    nextPageToken?: string;
    unreachable?: string[];
}

export interface Listing<T> {
    items: T[];
    unreachable: string[];
    pages: number;
}

/** A list that would never end. */
export class EndlessList extends Failure {
    constructor(method: Method, location: string, fault: string) {
        super("other", `The list of ${collectionOf(method)} in ${location} does not end: ${fault}.`, {
            advice: "This is a fault of Google's API, or of a proxy in front of it. Try again later.",
        });
    }
}

/** Zone "-" names the zones that did not answer. For a single zone that is an outage, and never an empty list. */
export async function list<T extends { name: string }>(
    caller: Caller,
    call: { method: Method; name: string; whole?: boolean },
    limits: Limits,
): Promise<Listing<T>> {
    const { method, name: location } = call;
    const zone = zoneOf(location);
    const check = (page: unknown): void => {
        if (zone !== "-" && (page as Page).unreachable?.length)
            throw failureOf({ code: codeOf("UNAVAILABLE"), message: `${zone} is unreachable` });
    };
    const items = new Map<string, T>();
    const unreachable = new Set<string>();
    const tokens = new Set<string>();
    let idlePages = 0;
    for (let pageToken: string | undefined; ;) {
        const params = { pageSize: PAGE_SIZE, ...(pageToken && { pageToken }) };
        const page = (await caller.call({ ...call, params, check }, limits)) as Page & Record<string, T[]>;
        const sizeBefore = items.size;
        page[collectionOf(method) ?? ""]?.forEach((item) => items.set(item.name, item));
        page.unreachable?.forEach((name) => unreachable.add(name));
        pageToken = page.nextPageToken;
        if (!pageToken) return { items: [...items.values()], unreachable: [...unreachable], pages: tokens.size + 1 };
        idlePages = items.size > sizeBefore ? 0 : idlePages + 1;
        if (tokens.has(pageToken)) throw new EndlessList(method, location, "a page token repeats");
        if (idlePages >= MOST_IDLE_PAGES)
            throw new EndlessList(method, location, `${idlePages} pages held nothing new`);
        if (items.size > MOST_ITEMS) throw new EndlessList(method, location, `it has over ${MOST_ITEMS} entries`);
        tokens.add(pageToken);
    }
}
