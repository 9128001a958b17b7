/** What a resource and a look-up report. Users' compilers read these types, so the file stands alone. */

/** One virtual machine of a slice. */
export interface Worker {
    /** The slice that the worker belongs to. */
    nodeId: string;
    internalIp: string;
    /** Only with `networkConfig.enableExternalIps`. */
    externalIp?: string;
}

/** One slice. */
export interface NodeStatus {
    /** The service's own number for the node. A replaced or repaired slice has a new one. */
    id: string;
    /** The full resource name. */
    name: string;
    /** The name that `gcloud compute tpus tpu-vm ssh` takes. */
    nodeId: string;
    /** READY for a running node. Google may add states. */
    state: string;
    /** A good node may lack it. */
    health?: string;
    /** In worker order. */
    workers: Worker[];
}

/** Google's reason for a FAILED request. */
export interface RequestError {
    /** A `google.rpc.Code`. */
    code: number;
    message: string;
}

export interface RequestStatus {
    /** The full resource name. */
    name: string;
    queuedResourceId: string;
    project: string;
    zone: string;
    /** Google's name for the state, such as ACTIVE. Google may add states. */
    state: string;
    /** Who suspended the request: USER or SERVICE. */
    stateInitiator?: string;
    error?: RequestError;
    /** When the request was submitted, in RFC 3339. */
    createTime: string;
    /** In slice order. Empty before the grant. */
    nodes: NodeStatus[];
    /** The workers of all nodes, in slice order. Empty before the grant. */
    workers: Worker[];
}
