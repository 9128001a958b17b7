/** How long each step takes. `Infinity` holds it until a control or `configure` moves it on. */
export interface Timings {
    /** CREATING, and the create operation. @default 20 */
    creatingMs: number;
    /** WAITING_FOR_RESOURCES, under `autoGrant`. `validAfter` extends it, and `validUntil` ends it in FAILED. @default 130 */
    queuedMs: number;
    /** PROVISIONING, while nodes lack addresses. @default 150 */
    provisioningMs: number;
    /** SUSPENDING, after a preemption, failure, deleted node, ended run or forced delete. The nodes go at its end. @default 50 */
    suspendingMs: number;
    /** DELETING, of a request or a node. @default 50 */
    deletingMs: number;
    /** A reset, or UpdateNode, which takes effect at its end. @default 50 */
    updatingMs: number;
    /** The replacement of a preempted slice. @default 200 */
    repairMs: number;
}

/** What Google does not document. Code that must work against the real service should pass with either value. */
export interface Behaviour {
    /** A request's node specs show their labels. @default true */
    echoLabels: boolean;
    /** A request's node specs show their metadata. @default true */
    echoMetadata: boolean;
    /** When a request shows `createTime`; `"granted"` is from PROVISIONING on. @default "always" */
    echoCreateTime: "always" | "granted" | "never";
    /** With `false`, a `nodeId` equal to the request's id is left out, and a multislice is echoed as sent. @default true */
    echoNodeId: boolean;
    /** A request's node specs gain the defaults that a node gains. @default false */
    echoAddsDefaults: boolean;
    /** A node shows its labels. UpdateNode replaces them whole either way. @default true */
    nodeShowsLabels: boolean;
    /** A node shows its metadata. UpdateNode replaces it whole either way. @default true */
    nodeShowsMetadata: boolean;
    /** A node shows `health`. @default true */
    nodeShowsHealth: boolean;
    /** A request shows `stateInitiator`. @default true */
    showInitiator: boolean;
    /** Lists show requests and nodes as they were this long ago, but no earlier than when the lag began. @default 0 */
    listLagMs: number;
    /** Get of a request answers NOT_FOUND for this long after its create arrived. @default 0 */
    getLagMs: number;
    /** A create whose operation fails first shows a CREATING request for `creatingMs`. @default false */
    createFailsLate: boolean;
    /** A FAILED request shows `failedData`. @default true */
    showFailedData: boolean;
    /** An error keeps its `details`, in the RPC, an operation and `failedData`. @default true */
    showErrorDetails: boolean;
    /** An operation that succeeded shows its `response`. @default true */
    showOperationResponse: boolean;
    /** Get and List find a node that is still CREATING. @default true */
    showCreatingNodes: boolean;
    /** A node's KMS key gains `/cryptoKeyVersions/1`. @default true */
    addsKeyVersion: boolean;
    /** A query for a guest attribute that a worker lacks answers NOT_FOUND, and not an empty entry. @default false */
    missingGuestAttributeFails: boolean;
    /** Guest attributes that were set outlive ResetQueuedResource. @default true */
    guestAttributesSurviveReset: boolean;
    /** UpdateNode also changes the request's node spec. @default false */
    updateShowsInRequest: boolean;
    /** A replaced slice keeps what UpdateNode changed. @default false */
    updateSurvivesRepair: boolean;
    /** A failed create operation leaves a FAILED request. @default false */
    failedCreateLeavesRequest: boolean;
    /** A forced delete is accepted while PROVISIONING. @default false */
    forceWhileProvisioning: boolean;
    /** A delete shows as DELETING, not as the previous state. @default true */
    showDeleting: boolean;
    /** How long a `requestId` is remembered. @default 3600000 */
    requestIdTtlMs: number;
    /** The longest request or node id. @default 63 */
    maxIdLength: number;
    /** The code in `failedData` once `validUntil` has passed. @default 4 */
    expiredCode: number;
    /** The code of a create whose node id is taken. @default 6 */
    nodeClashCode: number;
    /** For this long a READY node lists only the first half of its workers, rounded down. @default 0 */
    endpointsLagMs: number;
    /** GetRuntimeVersion finds any version, listed or not. @default false */
    getKnowsUnlistedRuntimes: boolean;
    /** A request may hold several node specs. @default true */
    severalNodeSpecs: boolean;
}

/** Limits for each project and zone. A request counts until it is deleted, also when FAILED or SUSPENDED. */
export interface Quota {
    requestsPerZone?: number;
    chipsPerZone?: number;
    /** Calls of any method, in all zones of a project. The minute starts with its first call. */
    callsPerMinute?: number;
}

/** One list for every zone, or lists by zone; a zone without an entry keeps the default list. */
export type Offer = readonly string[] | Record<string, readonly string[]>;

export interface EmulatorOptions {
    /** The port on 127.0.0.1. @default 0, any free one */
    port?: number;
    /** The clock, in milliseconds since 1970. @default Date.now */
    now?: () => number;
    /** With `false`, requests wait for `grant` or `provision`. @default true */
    autoGrant?: boolean;
    timings?: Partial<Timings>;
    /** @default no limits */
    quota?: Quota;
    /** The most items on a page, whatever the caller asks for. @default 100 */
    pageSize?: number;
    /** The types on offer, in place of `defaultAcceleratorTypes`. A create of another type is refused. */
    acceleratorTypes?: Offer;
    /** The versions listed, in place of `defaultRuntimeVersions`. A create may name any version. */
    runtimeVersions?: Offer;
    /** Zones in which every call fails with code 7. */
    barredZones?: readonly string[];
    /** Zones that lists leave out and name in `unreachable`. */
    unreachableZones?: readonly string[];
    /** Each worker is a home folder on this machine, where Commands run as you. Only `startEmulator` takes it. @default false */
    localWorkers?: boolean;
    /** Workers get internal addresses from 127.1.0.2 up, and external ones from 127.2.0.2 up. @default false */
    loopbackWorkers?: boolean;
    /** The Ed25519 host key, in base 64, that workers publish from their next boot on. By default each makes one up. */
    hostKey?: string;
    /** The metadata of every Compute Engine project, where gcloud looks for `ssh-keys` and `enable-oslogin`. */
    projectMetadata?: Record<string, string>;
    /** With `false`, `calls()` and `transitions()` stay empty, so polling uses no memory. @default true */
    recordCalls?: boolean;
    behaviour?: Partial<Behaviour>;
}
