/** The service's resources as v2alpha1 JSON. As on the wire, a field that holds its default is left out. */

/** A `google.rpc.Status`. `code` is the gRPC code, not the HTTP status. */
export interface Status {
    code: number;
    message: string;
    details?: Record<string, unknown>[];
}

export interface NetworkConfig {
    network?: string;
    subnetwork?: string;
    enableExternalIps?: boolean;
    canIpForward?: boolean;
    queueCount?: number;
}

export interface NetworkEndpoint {
    ipAddress?: string;
    port?: number;
    accessConfig?: { externalIp?: string };
}

/** The node that a request asks for. */
export interface NodeTemplate {
    acceleratorType?: string;
    acceleratorConfig?: { type?: string; topology?: string };
    runtimeVersion?: string;
    description?: string;
    cidrBlock?: string;
    labels?: Record<string, string>;
    metadata?: Record<string, string>;
    tags?: string[];
    networkConfig?: NetworkConfig;
    networkConfigs?: NetworkConfig[];
    serviceAccount?: { email?: string; scope?: string[] };
    dataDisks?: { sourceDisk?: string; mode?: string; workerIds?: string[] }[];
    bootDiskConfig?: { customerEncryptionKey?: { kmsKeyName?: string }; [field: string]: unknown };
    schedulingConfig?: Record<string, unknown>;
    [field: string]: unknown;
}

export interface UpcomingMaintenance {
    /** SCHEDULED or UNSCHEDULED. */
    type?: string;
    /** PENDING or ONGOING. */
    maintenanceStatus?: string;
    canReschedule?: boolean;
    windowStartTime?: string;
    windowEndTime?: string;
    latestWindowStartTime?: string;
}

export interface Node extends NodeTemplate {
    name: string;
    id: string;
    createTime: string;
    state: string;
    health?: string;
    healthDescription?: string;
    upcomingMaintenance?: UpcomingMaintenance;
    queuedResource: string;
    multisliceNode?: boolean;
    networkEndpoints?: NetworkEndpoint[];
}

export interface NodeSpec {
    parent?: string;
    nodeId?: string;
    multiNodeParams?: { nodeCount?: number; nodeIdPrefix?: string; workloadType?: string };
    node?: NodeTemplate;
}

/** The body of a create. */
export interface QueuedResourceBody {
    tpu?: { nodeSpec?: NodeSpec[] };
    spot?: Record<string, never>;
    bestEffort?: Record<string, never>;
    guaranteed?: { minDuration?: string; reserved?: boolean };
    reservationName?: string;
    provisioningModel?: string;
    runDuration?: { maxRunDuration?: string; terminationTime?: string };
    queueingPolicy?: {
        validUntilDuration?: string;
        validUntilTime?: string;
        validAfterDuration?: string;
        validAfterTime?: string;
        validInterval?: { startTime?: string; endTime?: string };
    };
}

/** `behaviour.echoCreateTime` and `behaviour.echoNodeId` can take `createTime` and `nodeId` out of a reply. */
export interface QueuedResource extends QueuedResourceBody {
    name: string;
    createTime: string;
    tpu: { nodeSpec: { parent: string; nodeId: string; node: NodeTemplate }[] };
    state: { state: string; stateInitiator?: string; failedData?: { error: Status }; [data: string]: unknown };
}

export interface Operation {
    name: string;
    metadata: Record<string, unknown>;
    done: boolean;
    response?: Record<string, unknown>;
    error?: Status;
}
