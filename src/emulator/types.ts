import { EmulatorOptions } from "./options";
import { Node, QueuedResource, QueuedResourceBody, Status, UpcomingMaintenance } from "./resources";

export interface Fault {
    /** RPC names, such as `"CreateQueuedResource"`. @default every method */
    method?: string | string[];
    /** Part of the name addressed; for a create, of the new request's full name. */
    match?: string;
    /** How many calls it strikes; may be `Infinity`. @default 1 */
    times?: number;
    /** @default errors.unavailable() in the RPC, errors.internal() elsewhere, none with `hang` */
    error?: Status;
    /** Where the error arrives. `"failedData"` accepts a create and fails it in the queue. @default "rpc" */
    via?: "rpc" | "operation" | "failedData";
    /** The call takes effect before it fails or hangs, as when a reply is lost. */
    applied?: boolean;
    /** Holds the call until the fault is removed, then carries on with it. It is dropped if the caller has left. */
    hang?: boolean;
    /** Strikes only lists, which succeed and hand back the page token that they were given. */
    repeatPageToken?: boolean;
}

export interface Call {
    /** The RPC's name, whatever the transport. */
    method: string;
    /** The resource addressed; for a create or list, the parent. */
    name: string;
    transport: "grpc" | "rest";
    timeMs: number;
    authorization?: string;
    /** The header `x-goog-user-project`. */
    userProject?: string;
    /** The header `x-goog-request-params`. */
    requestParams?: string;
    /** The queued resource of a create, the node of an update, or a query for guest attributes, as JSON. */
    body?: unknown;
    /** Proto paths, such as `network_config.enable_external_ips`. */
    updateMask?: string[];
    queuedResourceId?: string;
    requestId?: string;
    force?: boolean;
    pageSize?: number;
    pageToken?: string;
}

export interface Transition {
    name: string;
    createTime: string;
    /** A state of the request, or `"GONE"`. */
    state: string;
    timeMs: number;
}

export interface Submission {
    name: string;
    body: QueuedResourceBody;
}

export interface RestRequest {
    method: string;
    /** Such as `/v2alpha1/projects/p/locations/us-east5-b/queuedResources`, each segment percent-encoded. */
    path: string;
    query?: Record<string, string>;
    body?: unknown;
}

export interface RestResponse {
    status: number;
    body: unknown;
}

export interface ViewOptions {
    /** Shows all that is held, whatever `behaviour` hides from replies or adds to them. @default false */
    whole?: boolean;
}

/**
 * An emulator without a socket. `id` is a request's id or full name, and `nodeId` a node's. A control throws if its
 * target does not exist, or if a bare id is in use in several zones.
 */
export interface EmulatorControls {
    /** Changes options, merging `timings`, `behaviour` and `quota`. New timings apply to steps under way. */
    configure(options: EmulatorOptions): void;
    /** Moves the clock forward. */
    advance(ms: number): void;

    /** Every request of every project and zone, oldest first, as Get returns it but with no `getLagMs`. */
    queuedResources(options?: ViewOptions): QueuedResource[];
    /** Every node, as Get returns it. */
    nodes(options?: ViewOptions): Node[];
    /** Every create that made a request, in order, with its body in v2alpha1 spelling and nothing added. */
    submissions(): Submission[];
    calls(): Call[];
    transitions(): Transition[];

    /** Makes a queued or PROVISIONING request ACTIVE at once. Throws if it has ended. */
    grant(id: string): void;
    /** Makes a queued request PROVISIONING. */
    provision(id: string): void;
    /** Fails a request: at once if queued, else through SUSPENDING. `keepSlices` fails it at once, nodes running. */
    fail(id: string, error?: Status, options?: { keepSlices?: boolean }): void;
    /** Preempts an ACTIVE request, which ends SUSPENDED; or one slice of a multislice, which the service replaces. */
    preempt(id: string, options?: { slice?: number }): void;
    /** Sets a request's state and leaves its nodes alone. A known state runs its course; any other stays. */
    setState(id: string, state: string): void;
    /** Removes a request and its nodes at once. */
    vanish(id: string): void;
    /** Makes the next `times` accepted deletes of a request report success and do nothing. */
    stallDelete(id: string, times?: number): void;

    /** Sets a node's state and leaves its request alone. */
    setNodeState(nodeId: string, state: string): void;
    /** Sets a node's health, or clears it. Without a `description`, the last one stays, as it does at Google. */
    setNodeHealth(nodeId: string, health: string | undefined, description?: string): void;
    /** Sets a node's `upcomingMaintenance`, or clears it. Nothing happens when its window comes. */
    scheduleMaintenance(nodeId: string, upcomingMaintenance: UpcomingMaintenance | undefined): void;
    /** Sets or removes the guest attribute `NAMESPACE/KEY`, on one worker or on all. */
    setGuestAttribute(nodeId: string, path: string, value: string | undefined, options?: { worker?: number }): void;
    /** Removes a node and leaves its request alone. */
    removeNode(nodeId: string): void;
    /** Changes a node as another client would, for example by adding `ssh-keys`. */
    editNode(nodeId: string, edit: (node: Node) => void): void;

    /** Makes calls fail or hang. Returns a function that removes the fault. */
    inject(fault: Fault): () => void;
    /** Makes a REST call in process. It meets faults and is recorded like any other. */
    request(request: RestRequest): Promise<RestResponse>;
}

export interface Emulator extends EmulatorControls {
    /** `127.0.0.1:PORT`, the value for `TPU_EMULATOR_HOST`. */
    readonly host: string;
    /** Stops listening and ends open connections. */
    close(): Promise<void>;
}
