import { randomUUID } from "node:crypto";
import memoize from "lodash/memoize";
import pLimit from "p-limit";
import { Caller } from "./caller";
import type { Call, Method, Transport } from "./calls";
import type { Config } from "./config";
import { Failure } from "./failure";
import type { Limits } from "./limits";
import { list } from "./listing";
import { idOf, locationOf, nodeName } from "./names";
import { SharedList } from "./sharedList";
import type { Node, Operation, QueuedResource, RequestBody } from "./types";

export type { Limits };

const GETS_AT_ONCE = 8;

export interface ReadOptions {
    /** Read the fields that the client's protos lack, too. */
    whole?: boolean;
}

export interface PollOptions extends ReadOptions {
    /** A listing of this age will do. */
    maxAgeMs?: number;
}

/** What all views of one API have in common. The lists are by location. */
interface Shared {
    caller: Caller;
    requests(location: string): SharedList<QueuedResource>;
    nodes(location: string): SharedList<Node>;
}

function newShared(transport: Transport, config: Config): Shared {
    const caller = new Caller(transport, config);
    const lists = <T extends { name: string }>(method: Method): ((location: string) => SharedList<T>) =>
        memoize((location: string) => new SharedList<T>(caller, config.pollScale, method, location));
    return { caller, requests: lists("listQueuedResources"), nodes: lists("listNodes") };
}

/** The TPU API. Transient errors are retried for about a minute; whoever must outlast that calls again. */
export class TpuApi {
    /** The last two arguments are for `limited`. */
    constructor(
        private readonly transport: Transport,
        private readonly config: Config,
        private readonly limits: Limits = {},
        private readonly shared = newShared(transport, config),
    ) {}

    /** A view that shares everything with this one. A call that reaches a limit fails as "unavailable". */
    limited(limits: Limits): TpuApi {
        const {
            deadlineMs = this.limits.deadlineMs,
            signal = this.limits.signal,
            attempts = this.limits.attempts,
        } = limits;
        return new TpuApi(this.transport, this.config, { deadlineMs, signal, attempts }, this.shared);
    }

    /** Undefined only when the service says that there is no such request. */
    getRequest(name: string, options?: ReadOptions): Promise<QueuedResource | undefined> {
        return this.find({ method: "getQueuedResource", name, whole: options?.whole });
    }

    getNode(name: string, options?: ReadOptions): Promise<Node | undefined> {
        return this.find({ method: "getNode", name, whole: options?.whole });
    }

    /** Those of each worker of a node, by `NAMESPACE/KEY`. As for gcloud, they come in worker order. */
    async getGuestAttributes(name: string): Promise<Record<string, string>[]> {
        type Item = { namespace?: string; key?: string; value?: string };
        type Reply = { guestAttributes?: { queryValue?: { items?: Item[] } }[] };
        const reply = await this.call<Reply>({ method: "getGuestAttributes", name, body: {}, whole: true });
        return (reply.guestAttributes ?? []).map(({ queryValue: { items = [] } = {} }) =>
            Object.fromEntries(items.map(({ namespace, key, value = "" }) => [`${namespace}/${key}`, value])),
        );
    }

    getOperation(name: string): Promise<Operation | undefined> {
        return this.find({ method: "getOperation", name });
    }

    /** For waiters, whose polls are batched. With `listed`, the answer came from a shared list and may be stale. */
    async pollRequest(name: string, options?: ReadOptions): Promise<{ request?: QueuedResource; listed: boolean }> {
        const byId = await this.shared.requests(locationOf(name)).poll([idOf(name)], 0, this.limits);
        return {
            request: byId ? byId.get(idOf(name)) : await this.getRequest(name, options),
            listed: byId !== undefined,
        };
    }

    /** As `pollRequest`. Gives those of the nodes that exist, in the order of `ids`. */
    async pollNodes(
        location: string,
        ids: string[],
        options: PollOptions = {},
    ): Promise<{ nodes: Node[]; listed: boolean }> {
        if (ids.length === 0) return { nodes: [], listed: false };
        const byId = await this.shared.nodes(location).poll(ids, options.maxAgeMs ?? 0, this.limits);
        const nodes = byId ? ids.map((id) => byId.get(id)) : await this.getNodes(location, ids, options);
        return { nodes: nodes.flatMap((node) => node ?? []), listed: byId !== undefined };
    }

    /** Zone "-" lists all zones, and names those that did not answer. A single zone that does not answer fails. */
    async listRequests(location: string): Promise<{ requests: QueuedResource[]; unreachable: string[] }> {
        const { items, unreachable } = await this.shared.requests(location).list(this.limits);
        return { requests: items, unreachable };
    }

    /** A list is always read whole. */
    async listNodes(location: string): Promise<Node[]> {
        return (await this.shared.nodes(location).list(this.limits)).items;
    }

    /** What a zone offers, by name. It is only advice, so it gets one attempt. */
    async listOffered(method: "listAcceleratorTypes" | "listRuntimeVersions", location: string): Promise<string[]> {
        const { items } = await list(this.shared.caller, { method, name: location }, { ...this.limits, attempts: 1 });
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

    /** Reboots every worker of an ACTIVE request. */
    resetRequest(name: string): Promise<Operation> {
        return this.call({ method: "resetQueuedResource", name, body: {}, whole: true });
    }

    /** `paths` are JSON paths, such as `networkConfig.enableExternalIps`. */
    updateNode(node: Node, paths: string[]): Promise<Operation> {
        const params = { updateMask: paths.join(",") };
        return this.call({ method: "updateNode", name: node.name, params, body: node });
    }

    private call<T>(call: Call): Promise<T> {
        return this.shared.caller.call(call, this.limits) as Promise<T>;
    }

    private find<T>(call: Call): Promise<T | undefined> {
        return this.call<T>(call).catch((error: unknown) => {
            if (error instanceof Failure && error.kind === "notFound") return undefined;
            throw error;
        });
    }

    private getNodes(location: string, ids: string[], options: ReadOptions): Promise<(Node | undefined)[]> {
        const limit = pLimit(GETS_AT_ONCE);
        const gets = ids.map((id) => limit(() => this.getNode(nodeName(location, id), options)));
        return Promise.all(gets).finally(() => limit.clearQueue());
    }
}
