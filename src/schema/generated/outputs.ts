// Generated from src/schema by `npm run generate`. Do not edit.

/** A request and its nodes, as Google last showed them. */
export interface RequestStatus {
    /** The full resource name. A replacement may keep it: key on `createTime` or `nodes[].id`. */
    name: string;
    /** The request's id, given or generated. */
    queuedResourceId: string;
    /** The project, given or by default. */
    project: string;
    /** The zone; with `zones`, the granted one. */
    zone: string;
    /** The type of TPU, such as "v6e-16"; with `fallbacks`, the granted one. */
    acceleratorType: string;
    /** The kind of capacity: "on-demand", "spot", "best-effort", "guaranteed", "reserved" or "flex-start". */
    tier: string;
    /**
     * Google's state at the last `up`, `refresh` or look-up, such as ACTIVE. Google may add states. DELETED if the
     * resource has no request.
     */
    state: string;
    /** Who suspended the request: USER or SERVICE. */
    stateInitiator?: string;
    /** Google's reason for a FAILED request. */
    error?: RequestError;
    /** When the request was submitted, in RFC 3339. Every replacement has a new one. */
    createTime: string;
    /** The slices, in order. Empty before the grant. */
    nodes: NodeStatus[];
    /** The workers of all slices, in order, with their addresses. Empty before the grant. */
    workers: Worker[];
}

/** Google's reason for a FAILED request. */
export interface RequestError {
    /** A `google.rpc.Code`. */
    code: number;
    /** Google's message. */
    message: string;
}

/** One slice. */
export interface NodeStatus {
    /** The service's own number for the node. A replaced or repaired slice has a new one. */
    id: string;
    /** The node's full resource name. */
    name: string;
    /** The name that `gcloud compute tpus tpu-vm ssh` takes. */
    nodeId: string;
    /** READY for a running node. Google may add states. */
    state: string;
    /** The health that Google reports. A good node may lack it. */
    health?: string;
    /** The slice's workers, in order. */
    workers: Worker[];
}

/** One virtual machine of a slice. */
export interface Worker {
    /** The slice that the worker belongs to. */
    nodeId: string;
    /** The worker's address in its network. */
    internalIp: string;
    /** The public address. Only with `networkConfig.enableExternalIps`. */
    externalIp?: string;
}
