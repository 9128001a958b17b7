/** The v2alpha1 API in its JSON form, as far as this library looks into it. */

export interface Status {
    code: number;
    message: string;
    details?: { "@type"?: string; [field: string]: unknown }[];
}

export interface AttachedDisk {
    sourceDisk: string;
    mode?: string;
    workerIds?: string[];
}

export interface NetworkConfig {
    network?: string;
    subnetwork?: string;
    enableExternalIps?: boolean;
}

/** The fields of a node that a request sets. */
export interface NodeFields {
    runtimeVersion?: string;
    acceleratorType?: string;
    acceleratorConfig?: { type?: string; topology?: string };
    description?: string;
    labels?: Record<string, string>;
    metadata?: Record<string, string>;
    tags?: string[];
    dataDisks?: AttachedDisk[];
    networkConfig?: NetworkConfig;
    networkConfigs?: NetworkConfig[];
}

export interface Node extends NodeFields {
    name: string;
    id?: string;
    createTime?: string;
    schedulingConfig?: { terminationTimestamp?: string };
    /** A number, if the client does not know the value. */
    state?: string | number;
    health?: string | number;
    queuedResource?: string;
    networkEndpoints?: { ipAddress?: string; accessConfig?: { externalIp?: string } }[];
}

export interface NodeSpec {
    parent?: string;
    nodeId?: string;
    multiNodeParams?: { nodeCount: number; nodeIdPrefix?: string; workloadType?: string };
    node?: NodeFields;
}

export interface QueueingPolicy {
    validUntilDuration?: string;
    validUntilTime?: string;
    validAfterDuration?: string;
    validAfterTime?: string;
    validInterval?: { startTime?: string; endTime?: string };
}

/** The fields of a queued resource that a create sets. */
export interface RequestBody {
    tpu?: { nodeSpec?: NodeSpec[] };
    spot?: object;
    bestEffort?: object;
    guaranteed?: { minDuration?: string; reserved?: boolean };
    reservationName?: string;
    provisioningModel?: string;
    runDuration?: { maxRunDuration?: string; terminationTime?: string };
    queueingPolicy?: QueueingPolicy;
}

export interface QueuedResource extends RequestBody {
    name: string;
    createTime?: string;
    state?: { state?: string | number; stateInitiator?: string | number; failedData?: { error?: Partial<Status> } };
}

export interface Operation {
    name: string;
    done?: boolean;
    error?: Partial<Status>;
}
