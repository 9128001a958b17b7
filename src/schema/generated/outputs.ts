// Generated from src/schema by `npm run generate`. Do not edit.

/** A request and its nodes, as Google last showed them. */
export interface RequestStatus {
    /** The full resource name. A replacement may keep the name, so key dependents on `createTime` or `nodes[].id`. */
    name: string;
    /** The request's id. It was given, or generated. */
    queuedResourceId: string;
    /** The request's project. It was given, or is the default. */
    project: string;
    /** The request's zone. With `zones`, this is the zone that granted the request. */
    zone: string;
    /** The type of TPU, such as "v6e-16"; with `fallbacks`, the granted type. */
    acceleratorType: string;
    /** The number of chips, over all slices. */
    chips: number;
    /** The kind of capacity: "on-demand", "spot", "best-effort", "guaranteed", "reserved" or "flex-start". */
    tier: string;
    /**
     * Google's state at the last read, or DELETED or WAITING_FOR_QUOTA if there is no request. `up`, `refresh` and a
     * look-up each read the state, such as ACTIVE. Google may add states.
     */
    state: string;
    /** Who suspended the request: USER or SERVICE. */
    stateInitiator?: string;
    /** Google's reason for a FAILED request. */
    error?: RequestError;
    /**
     * The time of submission. Key dependents on this or `nodes[].id`, as a replacement may keep `name`. The format is
     * RFC 3339.
     */
    createTime: string;
    /** The slices, in order. Empty before the grant. */
    nodes: NodeStatus[];
    /** All slices' workers, in order. Empty before the grant. */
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
    /** Google's own number for the node. A replaced or repaired slice has a new number. */
    id: string;
    /** The node's full resource name. */
    name: string;
    /** The name that `gcloud compute tpus tpu-vm ssh` takes. */
    nodeId: string;
    /** READY for a running node. Google may add states. */
    state: string;
    /** The health that Google reports. A healthy node may report none. */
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
    /** The worker's public address, if `networkConfig.enableExternalIps` is set. */
    externalIp?: string;
}
