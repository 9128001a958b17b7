import { randomUUID } from "node:crypto";
import { backOff } from "exponential-backoff";
import { collectionOf } from "./calls";
import type { Call, Method, Transport } from "./calls";
import { ApiError, codeOf, hasCode, isTransient } from "./errors";
import { idOf, locationOf, zoneOf } from "./names";
import { scaled } from "./environment";
import type { Node, Operation, QueuedResource, RequestBody } from "./types";

const ATTEMPTS = 8;
/** Calls that hang would otherwise use their whole timeout on every attempt. */
const RETRY_LIMIT_MS = 120_000;
const PAGE_SIZE = 1000;
/** Waiters wake together, so a list this fresh was asked for in the same round. */
const SHARE_MS = 100;

interface Page {
    nextPageToken?: string;
    unreachable?: string[];
}

export interface ReadOptions {
    /** Read the fields that the client's protos lack, too. */
    whole?: boolean;
}

/** The TPU API. Transient errors are retried for about a minute; whoever must outlast that calls again. */
export class TpuApi {
    private readonly shared = new Map<string, Promise<unknown[]>>();

    constructor(private readonly transport: Transport) {}

    /** Undefined only when the service says that there is no such request. */
    getRequest(name: string, options?: ReadOptions): Promise<QueuedResource | undefined> {
        return this.find({ method: "getQueuedResource", name, ...options });
    }

    getNode(name: string, options?: ReadOptions): Promise<Node | undefined> {
        return this.find({ method: "getNode", name, ...options });
    }

    getOperation(name: string): Promise<Operation | undefined> {
        return this.find({ method: "getOperation", name });
    }

    /** Shared with everyone who asks at about the same time, so it may predate the caller's last write. */
    pollRequests(location: string): Promise<QueuedResource[]> {
        return this.share("listQueuedResources", location);
    }

    /** Shared, as `pollRequests` is. */
    pollNodes(location: string): Promise<Node[]> {
        return this.share("listNodes", location);
    }

    listNodes(location: string, options?: ReadOptions): Promise<Node[]> {
        return this.list({ method: "listNodes", name: location, ...options });
    }

    /** What a zone offers, by name. It is only advice, so it gets one attempt. */
    async listOffered(method: "listAcceleratorTypes" | "listRuntimeVersions", location: string): Promise<string[]> {
        const offered = await this.list<{ name: string }>({ method, name: location }, 1);
        return offered.map(({ name }) => idOf(name));
    }

    /** The same `requestId` makes a repeated call the same call. */
    createRequest(name: string, body: RequestBody, requestId: string): Promise<Operation> {
        const params = { queuedResourceId: idOf(name), requestId };
        return this.call({ method: "createQueuedResource", name: locationOf(name), params, body });
    }

    deleteRequest(name: string, force: boolean): Promise<Operation | undefined> {
        return this.find({ method: "deleteQueuedResource", name, params: { force, requestId: randomUUID() } });
    }

    /** `paths` are JSON paths, such as `networkConfig.enableExternalIps`. */
    updateNode(node: Node, paths: string[]): Promise<Operation> {
        const params = { updateMask: paths.join(",") };
        return this.call({ method: "updateNode", name: node.name, params, body: node });
    }

    private retry<T>(attempt: () => Promise<T>, numOfAttempts: number): Promise<T> {
        const limit = Date.now() + RETRY_LIMIT_MS;
        return backOff(attempt, {
            numOfAttempts,
            startingDelay: scaled(1000),
            maxDelay: scaled(30_000),
            jitter: "full",
            retry: (error: unknown, attempts: number) => {
                if (error instanceof ApiError) error.repeated = attempts > 1;
                return isTransient(error) && Date.now() < limit;
            },
        });
    }

    private call<T>(call: Call): Promise<T> {
        return this.retry(() => this.transport(call) as Promise<T>, ATTEMPTS);
    }

    private find<T>(call: Call): Promise<T | undefined> {
        return this.call<T>(call).catch((error: unknown) => {
            if (hasCode(error, "NOT_FOUND")) return undefined;
            throw error;
        });
    }

    private async page(call: Call, pageToken: string | undefined): Promise<Page> {
        const params = { pageSize: PAGE_SIZE, ...(pageToken && { pageToken }) };
        const page = (await this.transport({ ...call, params })) as Page;
        if (!page.unreachable?.length) return page;
        throw new ApiError({ code: codeOf("UNAVAILABLE"), message: `${zoneOf(call.name)} is unreachable` });
    }

    private async list<T>(call: Call, attempts = ATTEMPTS): Promise<T[]> {
        const items: T[] = [];
        let pageToken: string | undefined;
        do {
            const page = await this.retry(() => this.page(call, pageToken), attempts);
            items.push(...((page as Record<string, T[]>)[collectionOf(call.method) ?? ""] ?? []));
            pageToken = page.nextPageToken;
        } while (pageToken);
        return items;
    }

    private share<T>(method: Method, location: string): Promise<T[]> {
        const key = `${method} ${location}`;
        let listing = this.shared.get(key);
        if (!listing) {
            listing = this.list({ method, name: location });
            this.shared.set(key, listing);
            const forget = (): void => void this.shared.delete(key);
            listing.then(() => setTimeout(forget, scaled(SHARE_MS)).unref(), forget);
        }
        return listing as Promise<T[]>;
    }
}
