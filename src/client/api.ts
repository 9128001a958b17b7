import { randomUUID } from "node:crypto";
import { Caller } from "./caller";
import { collectionOf } from "./calls";
import type { Call, Method, Transport } from "./calls";
import type { Config } from "./config";
import { Failure, failureOf } from "./failure";
import type { Limits } from "./limits";
import { idOf, locationOf, nodeName, zoneOf } from "./names";
import { codeOf } from "./status";
import type { Node, Operation, QueuedResource, RequestBody } from "./types";

export type { Limits };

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

export interface PollOptions extends ReadOptions {
    /** A listing of this age will do. */
    maxAgeMs?: number;
}

/** The TPU API. Transient errors are retried for about a minute; whoever must outlast that calls again. */
export class TpuApi {
    private caller: Caller;
    private shared = new Map<string, { untilMs: number; items: Promise<unknown[]> }>();
    private limits: Limits = {};

    constructor(
        private readonly transport: Transport,
        private readonly config: Config,
    ) {
        this.caller = new Caller(transport, config.pollScale);
    }

    /** A view that shares everything with this one. A call that reaches a limit fails as "unavailable". */
    limited(limits: Limits): TpuApi {
        const view = new TpuApi(this.transport, this.config);
        view.caller = this.caller;
        view.shared = this.shared;
        view.limits = {
            deadlineMs: limits.deadlineMs ?? this.limits.deadlineMs,
            signal: limits.signal ?? this.limits.signal,
            attempts: limits.attempts ?? this.limits.attempts,
        };
        return view;
    }

    /** Undefined only when the service says that there is no such request. */
    getRequest(name: string, options?: ReadOptions): Promise<QueuedResource | undefined> {
        return this.find({ method: "getQueuedResource", name, whole: options?.whole });
    }

    getNode(name: string, options?: ReadOptions): Promise<Node | undefined> {
        return this.find({ method: "getNode", name, whole: options?.whole });
    }

    getOperation(name: string): Promise<Operation | undefined> {
        return this.find({ method: "getOperation", name });
    }

    /** For waiters. With `listed`, the answer came from a shared list and may be stale. */
    async pollRequest(name: string): Promise<{ request?: QueuedResource; listed: boolean }> {
        const requests = await this.share<QueuedResource>("listQueuedResources", locationOf(name), {});
        if (!requests) return { request: await this.getRequest(name), listed: false };
        return { request: requests.find((request) => idOf(request.name) === idOf(name)), listed: true };
    }

    /** As `pollRequest`. Gives those of the nodes that exist, in the order of `ids`. */
    async pollNodes(
        location: string,
        ids: string[],
        options: PollOptions = {},
    ): Promise<{ nodes: Node[]; listed: boolean }> {
        const all = await this.share<Node>("listNodes", location, options);
        const nodes = all
            ? ids.map((id) => all.find((node) => idOf(node.name) === id))
            : await Promise.all(ids.map((id) => this.getNode(nodeName(location, id), options)));
        return { nodes: nodes.flatMap((node) => node ?? []), listed: all !== undefined };
    }

    /** Zone "-" lists all zones, and names those that did not answer. A single zone that does not answer fails. */
    async listRequests(location: string): Promise<{ requests: QueuedResource[]; unreachable: string[] }> {
        const { items, unreachable } = await this.list<QueuedResource>({
            method: "listQueuedResources",
            name: location,
        });
        return { requests: items, unreachable };
    }

    async listNodes(location: string, options?: ReadOptions): Promise<Node[]> {
        return (await this.list<Node>({ method: "listNodes", name: location, whole: options?.whole })).items;
    }

    /** What a zone offers, by name. It is only advice, so it gets one attempt. */
    async listOffered(method: "listAcceleratorTypes" | "listRuntimeVersions", location: string): Promise<string[]> {
        const { items } = await this.limited({ attempts: 1 }).list<{ name: string }>({ method, name: location });
        return items.map(({ name }) => idOf(name));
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

    private call<T>(call: Call): Promise<T> {
        return this.caller.call(call, this.limits) as Promise<T>;
    }

    private find<T>(call: Call): Promise<T | undefined> {
        return this.call<T>(call).catch((error: unknown) => {
            if (error instanceof Failure && error.kind === "notFound") return undefined;
            throw error;
        });
    }

    private async list<T>(call: Call): Promise<{ items: T[]; unreachable: string[] }> {
        const items: T[] = [];
        const unreachable: string[] = [];
        const zone = zoneOf(call.name);
        const check = (page: unknown): void => {
            if (zone !== "-" && (page as Page).unreachable?.length)
                throw failureOf({ code: codeOf("UNAVAILABLE"), message: `${zone} is unreachable` });
        };
        let pageToken: string | undefined;
        do {
            const params = { pageSize: PAGE_SIZE, ...(pageToken && { pageToken }) };
            const page: Page = await this.call<Page>({ ...call, params, check });
            items.push(...((page as Record<string, T[]>)[collectionOf(call.method) ?? ""] ?? []));
            unreachable.push(...(page.unreachable ?? []));
            pageToken = page.nextPageToken;
        } while (pageToken);
        return { items, unreachable: [...new Set(unreachable)] };
    }

    private share<T>(method: Method, name: string, { whole, maxAgeMs }: PollOptions): Promise<T[] | undefined> {
        const key = `${method} ${name} ${Boolean(whole)}`;
        let listing = this.shared.get(key);
        if (!listing || Date.now() > listing.untilMs + (maxAgeMs ?? SHARE_MS * this.config.pollScale)) {
            const fresh = { untilMs: Infinity, items: this.list({ method, name, whole }).then(({ items }) => items) };
            fresh.items.then(
                () => (fresh.untilMs = Date.now()),
                () => this.shared.delete(key),
            );
            this.shared.set(key, (listing = fresh));
        }
        return (listing.items as Promise<T[]>).catch(() => undefined);
    }
}
