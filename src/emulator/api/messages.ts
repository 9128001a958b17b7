/**
 * The messages of the JSON API. They are written out because the client's protos lack fields that the service has,
 * and because loading those would slow every test that needs no socket.
 */

export type Version = "v2" | "v2alpha1";
export type Scalar = "string" | "bool" | "int32" | "int64" | "duration" | "timestamp" | "map" | "opaque";

export interface Field {
    type: Scalar | Message | Enum;
    repeated?: boolean;
    oneof?: string;
    /** The field's name in v2, where that differs; `false` if v2 lacks it. */
    v2?: string | false;
    outputOnly?: boolean;
}
export interface Message {
    fields: Map<string, Field>;
}
export interface Enum {
    numbers: Map<string, number>;
}

type Spec = Field | Field["type"];

const field = (spec: Spec): Field => (typeof spec === "object" && "type" in spec ? spec : { type: spec });
const message = (specs: Record<string, Spec> = {}): Message => ({
    fields: new Map(Object.entries(specs).map(([name, spec]) => [name, field(spec)])),
});
const enumOf = (numbers: Record<string, number>): Enum => ({ numbers: new Map(Object.entries(numbers)) });
const list = (spec: Spec): Field => ({ ...field(spec), repeated: true });
const alpha = (spec: Spec): Field => ({ ...field(spec), v2: false });
const oneof = (name: string, spec: Spec): Field => ({ ...field(spec), oneof: name });
const output: Field = { type: "opaque", outputOnly: true };

const networkConfig = message({
    network: "string",
    subnetwork: "string",
    enableExternalIps: "bool",
    canIpForward: "bool",
    queueCount: "int32",
});

const provisioningModels = { PROVISIONING_MODEL_UNSPECIFIED: 0, STANDARD: 1, SPOT: 2, RESERVATION_BOUND: 3 };

export const NODE = message({
    description: "string",
    acceleratorType: "string",
    acceleratorConfig: message({
        type: enumOf({ TYPE_UNSPECIFIED: 0, V2: 2, V3: 4, V4: 7, V5LITE_POD: 9, V5P: 10, V6E: 11 }),
        topology: "string",
    }),
    runtimeVersion: "string",
    cidrBlock: "string",
    labels: "map",
    metadata: "map",
    tags: list("string"),
    autocheckpointEnabled: alpha("bool"),
    serviceAccount: message({ email: "string", scope: list("string") }),
    shieldedInstanceConfig: message({ enableSecureBoot: "bool" }),
    networkConfig,
    networkConfigs: list(networkConfig),
    dataDisks: list(
        message({
            sourceDisk: "string",
            mode: enumOf({ DISK_MODE_UNSPECIFIED: 0, READ_WRITE: 1, READ_ONLY: 2 }),
            workerIds: alpha(list("string")),
        }),
    ),
    bootDiskConfig: message({
        customerEncryptionKey: message({ kmsKeyName: "string" }),
        enableConfidentialCompute: alpha("bool"),
        diskSizeGb: alpha("int64"),
        sourceImage: alpha("string"),
        provisionedIops: alpha("int64"),
        provisionedThroughput: alpha("int64"),
        storagePool: alpha("string"),
    }),
    schedulingConfig: message({
        preemptible: "bool",
        reserved: "bool",
        spot: "bool",
        provisioningModel: alpha(enumOf(provisioningModels)),
        reservationName: alpha("string"),
        terminationTimestamp: alpha(output),
    }),
    name: output,
    id: output,
    createTime: output,
    state: output,
    health: output,
    healthDescription: output,
    apiVersion: output,
    queuedResource: output,
    multisliceNode: output,
    symptoms: output,
    upcomingMaintenance: output,
    networkEndpoints: output,
    bootDisk: output,
    useTpuVm: output,
});

const nodeSpec = message({
    parent: "string",
    nodeId: oneof("name_strategy", "string"),
    multiNodeParams: {
        oneof: "name_strategy",
        v2: "multisliceParams",
        type: message({
            nodeCount: "int32",
            nodeIdPrefix: "string",
            workloadType: alpha(
                enumOf({ WORKLOAD_TYPE_UNSPECIFIED: 0, THROUGHPUT_OPTIMIZED: 1, AVAILABILITY_OPTIMIZED: 2 }),
            ),
        }),
    },
    node: NODE,
});

export const QUEUED_RESOURCE = message({
    tpu: message({ nodeSpec: list(nodeSpec) }),
    spot: oneof("tier", message()),
    bestEffort: alpha(oneof("tier", message())),
    guaranteed: oneof("tier", message({ minDuration: "duration", reserved: alpha("bool") })),
    reservationName: "string",
    provisioningModel: alpha(enumOf({ ...provisioningModels, FLEX_START: 4 })),
    runDuration: alpha(
        message({
            maxRunDuration: oneof("run_duration", "duration"),
            terminationTime: oneof("run_duration", "timestamp"),
        }),
    ),
    queueingPolicy: message({
        validUntilDuration: oneof("start_timing_constraints", "duration"),
        validUntilTime: oneof("start_timing_constraints", "timestamp"),
        validAfterDuration: oneof("start_timing_constraints", "duration"),
        validAfterTime: oneof("start_timing_constraints", "timestamp"),
        validInterval: oneof("start_timing_constraints", message({ startTime: "timestamp", endTime: "timestamp" })),
    }),
    name: output,
    createTime: output,
    state: output,
});

export const GUEST_QUERY = message({ queryPath: "string", workerIds: list("string") });

/** Any reply, as far as the two versions differ. */
export const REPLY = message({
    ...Object.fromEntries([...QUEUED_RESOURCE.fields, ...NODE.fields]),
    queuedResources: list(QUEUED_RESOURCE),
    nodes: list(NODE),
});

export const isMessage = (type: Field["type"]): type is Message => typeof type === "object" && "fields" in type;
