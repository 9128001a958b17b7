// Generated from src/schema by `npm run generate`. Do not edit.

import * as pulumi from "@pulumi/pulumi";
import { Duration, Optional, TextMap, Time } from "../inputTypes";

/** The names and defaults are those of Google's v2alpha1 JSON API. A replace deletes the old request first. */
export interface QueuedResourceArgs {
    /**
     * The Google Cloud project. A changed default neither replaces nor moves the request.
     *
     * Changing it replaces the request.
     *
     * @default `gcp:project`, then GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT, CLOUDSDK_CORE_PROJECT
     */
    project?: Optional<string>;
    /**
     * The zone. A changed default neither replaces nor moves the request.
     *
     * Changing it replaces the request.
     *
     * @default `gcp:zone`, then GOOGLE_ZONE, CLOUDSDK_COMPUTE_ZONE
     * @example
     * zone: "us-east5-b"
     */
    zone?: Optional<string>;
    /**
     * The request's id: letters, digits and `_ . ~ + % -`.
     *
     * Changing it replaces the request.
     *
     * @default the resource's name made valid, plus a random suffix
     */
    queuedResourceId?: Optional<string>;
    /**
     * The TPU: one slice, which Google calls a node.
     *
     * Each field inside says what changing it does.
     *
     * @example
     * node: { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" }
     */
    node?: Optional<NodeArgs>;
    /**
     * The node's id: letters, digits and `_ . ~ + % -`. Not with `multiNodeParams`.
     *
     * Changing it replaces the request.
     *
     * @default the request's id
     */
    nodeId?: Optional<string>;
    /**
     * Asks for several equal slices, granted together. Needs v4 or later.
     *
     * Changing it replaces the request.
     *
     * @example
     * multiNodeParams: { nodeCount: 4 }
     */
    multiNodeParams?: Optional<MultiNodeParamsArgs>;
    /**
     * The v2 API's name for `multiNodeParams`.
     *
     * Changing it replaces the request.
     */
    multisliceParams?: Optional<MultiNodeParamsArgs>;
    /**
     * In place of `zone`: queue in all of these, keep the first that is granted, and cancel the rest. A loser that is
     * granted too is billed until it is gone. Once there is a winner, only its entry counts. Up to 64 entries.
     *
     * Each field inside says what changing it does.
     *
     * @example
     * zones: ["us-east5-b", { zone: "europe-west4-a", node: { networkConfig: { subnetwork: "tpus-eu" } } }]
     */
    zones?: Optional<pulumi.Input<string | ZoneArgs>[]>;
    /**
     * The API's own form of `node`, `nodeId` and `multiNodeParams`. Switching forms changes nothing.
     *
     * Each field inside says what changing it does.
     */
    tpu?: Optional<TpuArgs>;
    /**
     * Spot capacity: cheap, and may be preempted at any time, after which `pulumi up` replaces it. A request has at
     * most one of `spot`, `bestEffort` and `guaranteed`; with none it is on-demand. `true` means `{}`.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    spot?: Optional<boolean | Record<string, never>>;
    /**
     * Preemptible capacity, the forerunner of `spot`.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    bestEffort?: Optional<boolean | Record<string, never>>;
    /**
     * Capacity that is not preempted. `true` means `{}`.
     *
     * Changing it replaces the request.
     *
     * @default false
     * @example
     * guaranteed: { reserved: true }
     */
    guaranteed?: Optional<boolean | GuaranteedArgs>;
    /**
     * A reservation's name in this project and zone, or a path, which is sent as it is.
     *
     * Changing it replaces the request.
     */
    reservationName?: Optional<string>;
    /**
     * `FLEX_START` is for a run of up to seven days, with `runDuration`. `RESERVATION_BOUND` is for a calendar
     * reservation, with `reservationName`.
     *
     * Changing it replaces the request.
     */
    provisioningModel?: Optional<"STANDARD" | "SPOT" | "RESERVATION_BOUND" | "FLEX_START">;
    /**
     * When Google ends the TPU by itself. With it, `onEnded` defaults to `"keep"`.
     *
     * Changing it replaces the request.
     *
     * @example
     * runDuration: { maxRunDuration: "4h" }
     */
    runDuration?: Optional<RunDurationArgs>;
    /**
     * When the request may be granted, in one of five forms. It applies to the next submission.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @example
     * queueingPolicy: { validUntilDuration: "3d" }
     */
    queueingPolicy?: Optional<QueueingPolicyArgs>;
    /**
     * Other TPUs that would do, in order of preference. Each joins the race in every zone, and earlier choices keep
     * their place. The first that is ready wins, and from then on only its entry counts. Its ids end in `-f1`, `-f2`
     * and so on. Up to 9 entries.
     *
     * Each field inside says what changing it does.
     *
     * @example
     * fallbacks: [{ after: "30m", node: { acceleratorType: "v6e-8" } }]
     */
    fallbacks?: Optional<pulumi.Input<FallbackArgs>[]>;
    /**
     * How far `pulumi up` follows the request. With `"accepted"` it returns once the request is in the queue, and
     * `nodes` stays empty until a refresh finds it ACTIVE. `zones` and `fallbacks` need `"active"`.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default "active"
     */
    waitFor?: Optional<"active" | "accepted">;
    /**
     * Whether a wait that runs out keeps the place, for the next `pulumi up` to go on waiting, or cancels the
     * request. The limit is `customTimeouts.create`; without that option, the end of `queueingPolicy`, or 24 h.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default `"keep"`, but `"cancel"` with `zones` or `fallbacks`
     */
    onTimeout?: Optional<"keep" | "cancel">;
    /**
     * Whether `pulumi up` replaces a request that ran and has ended, as after a preemption, or keeps it in the stack
     * as it is, so that a finished job is not bought again.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default `"replace"`, but `"keep"` with `runDuration`, unless Google ends the run before its time
     */
    onEnded?: Optional<"replace" | "keep">;
    /**
     * Take over the request named by `queuedResourceId`, if it exists and its immutable fields match. Fields left out
     * stay as they are. From then on `pulumi destroy` deletes it. `npx pulumi-tpu import` prints the code.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default false
     */
    adopt?: Optional<boolean>;
    /**
     * The email address of a service account to act as.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default `gcp:impersonateServiceAccount`, then GOOGLE_IMPERSONATE_SERVICE_ACCOUNT
     */
    impersonateServiceAccount?: Optional<string>;
    /**
     * Do not look up the accelerator type and the runtime at preview. A type that the zone does not list otherwise
     * warns, and stops the replace of a live request.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default false
     */
    skipPreflight?: Optional<boolean>;
}

/** The TPU: one slice, which Google calls a node. */
export interface NodeArgs {
    /**
     * The TPU's generation and size. This or `acceleratorConfig` is required. A name that the zone does not list
     * warns at preview; `gcloud compute tpus accelerator-types list` shows the names.
     *
     * Changing it replaces the request.
     *
     * @example
     * acceleratorType: "v6e-16"
     */
    acceleratorType?: Optional<string>;
    /**
     * The generation and the chips' layout, in place of `acceleratorType`.
     *
     * Changing it replaces the request.
     */
    acceleratorConfig?: Optional<AcceleratorConfigArgs>;
    /**
     * The TPU software. Required, here or in every entry of `zones`. Use `v2-alpha-tpuv6e` for v6e, `v2-alpha-tpuv5`
     * for v5p, `v2-alpha-tpuv5-lite` for v5e, and `tpu-ubuntu2204-base` for v2 to v4.
     *
     * Changing it replaces the request.
     *
     * @example
     * runtimeVersion: "v2-alpha-tpuv6e"
     */
    runtimeVersion?: Optional<string>;
    /**
     * Free text, up to 512 characters.
     *
     * Changing it updates the running nodes in place.
     */
    description?: Optional<string>;
    /**
     * Up to 63 labels, of lower-case letters, digits, `_` and `-`. `pulumi-claim` is added, and is reserved.
     *
     * Changing it updates the running nodes in place. It keeps the entries that others added.
     *
     * @example
     * labels: { team: "ml" }
     */
    labels?: Optional<TextMap>;
    /**
     * Metadata of every worker, such as `ssh-keys`: up to 1,000 keys, 256 KiB a value and 512 KiB in all. Values may
     * be secrets. A changed startup script runs only at the next boot.
     *
     * Changing it updates the running nodes in place. It keeps the entries that others added.
     *
     * @example
     * metadata: { "startup-script": "#!/bin/bash\npip install 'jax[tpu]'" }
     */
    metadata?: Optional<TextMap>;
    /**
     * Network tags, which firewall rules select. Up to 64 entries.
     *
     * Changing it updates the running nodes in place. It keeps the entries that others added.
     */
    tags?: Optional<pulumi.Input<string>[]>;
    /**
     * Existing disks to attach. Up to 128 entries.
     *
     * Changing it updates the running nodes in place. It keeps the entries that others added.
     */
    dataDisks?: Optional<pulumi.Input<DataDiskArgs>[]>;
    /**
     * The network to join. Without it: the `default` network, and no external IPs.
     *
     * Each field inside says what changing it does.
     */
    networkConfig?: Optional<NetworkConfigArgs>;
    /**
     * Several networks, in place of `networkConfig`. No field of theirs updates in place, whatever it says. Up to 16
     * entries.
     *
     * Changing it replaces the request.
     */
    networkConfigs?: Optional<pulumi.Input<NetworkConfigArgs>[]>;
    /**
     * The /29 block from which the node takes its address. Without it, Google chooses.
     *
     * Changing it replaces the request.
     *
     * @example
     * cidrBlock: "10.20.30.0/29"
     */
    cidrBlock?: Optional<string>;
    /**
     * The workers' identity. Without it: the project's Compute Engine account.
     *
     * Changing it replaces the request.
     */
    serviceAccount?: Optional<ServiceAccountArgs>;
    /**
     * Shielded VM options of the workers.
     *
     * Changing it replaces the request.
     */
    shieldedInstanceConfig?: Optional<ShieldedInstanceConfigArgs>;
    /**
     * The workers' boot disks.
     *
     * Changing it replaces the request.
     */
    bootDiskConfig?: Optional<BootDiskConfigArgs>;
    /**
     * Whether the workers are told of maintenance in time to save a checkpoint.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    autocheckpointEnabled?: Optional<boolean>;
    /**
     * Sent with a warning, as it is known to break queued requests. Use the request's own arguments.
     *
     * Changing it replaces the request.
     */
    schedulingConfig?: Optional<SchedulingConfigArgs>;
}

/** The generation and the chips' layout, in place of `acceleratorType`. */
export interface AcceleratorConfigArgs {
    /**
     * `V2`, `V3`, `V4`, `V5LITE_POD` (or `v5litepod`, `v5e`), `V5P` or `V6E`. Another name is sent as it is.
     *
     * Changing it replaces the request.
     *
     * @example
     * type: "V5P"
     */
    type: pulumi.Input<string>;
    /**
     * The chips along each side, in two or three dimensions.
     *
     * Changing it replaces the request.
     *
     * @example
     * topology: "2x2x4"
     */
    topology: pulumi.Input<string>;
}

/** Existing disks to attach. */
export interface DataDiskArgs {
    /**
     * The disk's name in the TPU's project and zone, or its path or self-link.
     *
     * Changing it updates the running nodes in place.
     */
    sourceDisk: pulumi.Input<string>;
    /**
     * A TPU with several workers takes only read-only disks.
     *
     * Changing it updates the running nodes in place.
     *
     * @default "READ_WRITE"
     */
    mode?: Optional<"READ_WRITE" | "READ_ONLY">;
    /**
     * The workers that get the disk, by number. Up to 4096 entries.
     *
     * Changing it updates the running nodes in place. It keeps the entries that others added.
     *
     * @default all workers
     */
    workerIds?: Optional<pulumi.Input<number | string>[]>;
}

/** The network to join. Without it: the `default` network, and no external IPs. */
export interface NetworkConfigArgs {
    /**
     * A name in the TPU's project, or a path or self-link, as for a Shared VPC.
     *
     * Changing it replaces the request.
     *
     * @default "default"
     */
    network?: Optional<string>;
    /**
     * A name in the TPU's project and region, or a path or self-link.
     *
     * Changing it replaces the request.
     *
     * @default "default"
     */
    subnetwork?: Optional<string>;
    /**
     * Whether each worker gets a public address. In gcloud the default is on.
     *
     * Changing it updates the running nodes in place.
     *
     * @default false
     */
    enableExternalIps?: Optional<boolean>;
    /**
     * Whether workers may send and receive packets of other addresses, as a router does.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    canIpForward?: Optional<boolean>;
    /**
     * The number of the interface's queues. Without it, Google chooses.
     *
     * Changing it replaces the request.
     */
    queueCount?: Optional<number>;
}

/** The workers' identity. Without it: the project's Compute Engine account. */
export interface ServiceAccountArgs {
    /**
     * The account's email address. The caller needs `roles/iam.serviceAccountUser` on it.
     *
     * Changing it replaces the request.
     */
    email?: Optional<string>;
    /**
     * OAuth scopes, as full URLs. Their order does not count. Up to 100 entries.
     *
     * Changing it replaces the request.
     *
     * @example
     * scope: ["https://www.googleapis.com/auth/cloud-platform"]
     */
    scope?: Optional<pulumi.Input<string>[]>;
}

/** Shielded VM options of the workers. */
export interface ShieldedInstanceConfigArgs {
    /**
     * Whether workers boot only signed software.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    enableSecureBoot?: Optional<boolean>;
}

/** The workers' boot disks. */
export interface BootDiskConfigArgs {
    /**
     * A key of your own to encrypt the disks with.
     *
     * Changing it replaces the request.
     */
    customerEncryptionKey?: Optional<CustomerEncryptionKeyArgs>;
    /**
     * Whether the disks use confidential compute mode.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    enableConfidentialCompute?: Optional<boolean>;
    /**
     * The size of each disk, in GB.
     *
     * Changing it replaces the request.
     */
    diskSizeGb?: Optional<number | string>;
    /**
     * The image to boot, as a path.
     *
     * Changing it replaces the request.
     */
    sourceImage?: Optional<string>;
    /**
     * I/O operations a second, for disk types that take it.
     *
     * Changing it replaces the request.
     */
    provisionedIops?: Optional<number | string>;
    /**
     * Throughput in MB a second, for disk types that take it.
     *
     * Changing it replaces the request.
     */
    provisionedThroughput?: Optional<number | string>;
    /**
     * The storage pool that holds the disks, as a path in the TPU's zone.
     *
     * Changing it replaces the request.
     */
    storagePool?: Optional<string>;
}

/** A key of your own to encrypt the disks with. */
export interface CustomerEncryptionKeyArgs {
    /**
     * `projects/PROJECT/locations/REGION/keyRings/RING/cryptoKeys/KEY`, in the TPU's region.
     *
     * Changing it replaces the request.
     */
    kmsKeyName?: Optional<string>;
}

/** Sent with a warning, as it is known to break queued requests. Use the request's own arguments. */
export interface SchedulingConfigArgs {
    /**
     * The node's own form of `bestEffort`.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    preemptible?: Optional<boolean>;
    /**
     * The node's own form of `guaranteed.reserved`.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    reserved?: Optional<boolean>;
    /**
     * The node's own form of `spot`.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    spot?: Optional<boolean>;
    /**
     * The node's own `provisioningModel`.
     *
     * Changing it replaces the request.
     */
    provisioningModel?: Optional<"STANDARD" | "SPOT" | "RESERVATION_BOUND">;
    /**
     * The node's own form of `reservationName`. It is sent as it is.
     *
     * Changing it replaces the request.
     */
    reservationName?: Optional<string>;
}

/** Asks for several equal slices, granted together. Needs v4 or later. */
export interface MultiNodeParamsArgs {
    /**
     * The number of slices, from 2 to 256.
     *
     * Changing it replaces the request.
     *
     * @example
     * nodeCount: 4
     */
    nodeCount: pulumi.Input<number>;
    /**
     * The slices are named `PREFIX-0`, `PREFIX-1` and so on. Without it: the request's id.
     *
     * Changing it replaces the request.
     */
    nodeIdPrefix?: Optional<string>;
    /**
     * `AVAILABILITY_OPTIMIZED` is for serving, where the slices should not all go down at once.
     *
     * Changing it replaces the request.
     */
    workloadType?: Optional<"THROUGHPUT_OPTIMIZED" | "AVAILABILITY_OPTIMIZED">;
}

/**
 * In place of `zone`: queue in all of these, keep the first that is granted, and cancel the rest. A loser that is
 * granted too is billed until it is gone. Once there is a winner, only its entry counts.
 */
export interface ZoneArgs {
    /**
     * The zone.
     *
     * Changing it replaces the request.
     *
     * @example
     * zone: "europe-west4-a"
     */
    zone: pulumi.Input<string>;
    /**
     * What differs in this zone. Objects are merged key by key; a list replaces a list.
     *
     * Each field inside says what changing it does.
     */
    node?: Optional<NodeArgs>;
    /**
     * The reservation to use in this zone.
     *
     * Changing it replaces the request.
     */
    reservationName?: Optional<string>;
}

/** The API's own form of `node`, `nodeId` and `multiNodeParams`. Switching forms changes nothing. */
export interface TpuArgs {
    /**
     * Google documents only one entry. Several need ids of their own, and are sent with a warning. Up to 256 entries.
     *
     * Each field inside says what changing it does.
     */
    nodeSpec: pulumi.Input<pulumi.Input<NodeSpecArgs>[]>;
}

/** Google documents only one entry. Several need ids of their own, and are sent with a warning. */
export interface NodeSpecArgs {
    /**
     * It is derived from the project and zone; if given, it must agree. The project may be a number.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @example
     * parent: "projects/my-project/locations/us-east5-b"
     */
    parent?: Optional<string>;
    /**
     * The TPU: one slice, which Google calls a node.
     *
     * Each field inside says what changing it does.
     *
     * @example
     * node: { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" }
     */
    node?: Optional<NodeArgs>;
    /**
     * The node's id: letters, digits and `_ . ~ + % -`. Not with `multiNodeParams`.
     *
     * Changing it replaces the request.
     *
     * @default the request's id
     */
    nodeId?: Optional<string>;
    /**
     * Asks for several equal slices, granted together. Needs v4 or later.
     *
     * Changing it replaces the request.
     *
     * @example
     * multiNodeParams: { nodeCount: 4 }
     */
    multiNodeParams?: Optional<MultiNodeParamsArgs>;
    /**
     * The v2 API's name for `multiNodeParams`.
     *
     * Changing it replaces the request.
     */
    multisliceParams?: Optional<MultiNodeParamsArgs>;
}

/** Capacity that is not preempted. `true` means `{}`. */
export interface GuaranteedArgs {
    /**
     * The least time for which the TPU must be available.
     *
     * Changing it replaces the request.
     */
    minDuration?: Optional<Duration>;
    /**
     * Whether to use the project's reserved capacity.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    reserved?: Optional<boolean>;
}

/** When Google ends the TPU by itself. With it, `onEnded` defaults to `"keep"`. */
export interface RunDurationArgs {
    /**
     * How long the TPU runs once granted. Flex-start allows seven days.
     *
     * Changing it replaces the request.
     */
    maxRunDuration?: Optional<Duration>;
    /**
     * When the TPU ends, in place of `maxRunDuration`.
     *
     * Changing it replaces the request.
     */
    terminationTime?: Optional<Time>;
}

/** When the request may be granted, in one of five forms. It applies to the next submission. */
export interface QueueingPolicyArgs {
    /**
     * The request fails if it is not granted this long after submission.
     *
     * Changing it keeps the request and its place in the queue.
     */
    validUntilDuration?: Optional<Duration>;
    /**
     * The request fails if it is not granted by this time.
     *
     * Changing it keeps the request and its place in the queue.
     */
    validUntilTime?: Optional<Time>;
    /**
     * The request is not granted until this long after submission.
     *
     * Changing it keeps the request and its place in the queue.
     */
    validAfterDuration?: Optional<Duration>;
    /**
     * The request is not granted before this time.
     *
     * Changing it keeps the request and its place in the queue.
     */
    validAfterTime?: Optional<Time>;
    /**
     * The request is granted only between two times.
     *
     * Changing it keeps the request and its place in the queue.
     */
    validInterval?: Optional<IntervalArgs>;
}

/** The request is granted only between two times. */
export interface IntervalArgs {
    /**
     * The earliest time of the grant.
     *
     * Changing it keeps the request and its place in the queue.
     */
    startTime?: Optional<Time>;
    /**
     * The request fails if it is not granted by then.
     *
     * Changing it keeps the request and its place in the queue.
     */
    endTime?: Optional<Time>;
}

/**
 * Other TPUs that would do, in order of preference. Each joins the race in every zone, and earlier choices keep
 * their place. The first that is ready wins, and from then on only its entry counts. Its ids end in `-f1`, `-f2`
 * and so on.
 */
export interface FallbackArgs {
    /**
     * It joins the race once the first choice has waited this long, or as soon as all earlier choices have failed.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default 0
     * @example
     * after: "30m"
     */
    after?: Optional<Duration>;
    /**
     * What differs from `node`. Objects are merged key by key; a list replaces a list.
     *
     * Each field inside says what changing it does.
     */
    node?: Optional<NodeArgs>;
    /**
     * `true` asks for spot capacity in place of the first choice's tier, and `false` turns spot off.
     *
     * Changing it replaces the request.
     */
    spot?: Optional<boolean | Record<string, never>>;
    /**
     * Likewise, for preemptible capacity.
     *
     * Changing it replaces the request.
     */
    bestEffort?: Optional<boolean | Record<string, never>>;
    /**
     * Likewise, for capacity that is not preempted.
     *
     * Changing it replaces the request.
     */
    guaranteed?: Optional<boolean | GuaranteedArgs>;
    /**
     * The provisioning model, in place of the first choice's tier.
     *
     * Changing it replaces the request.
     */
    provisioningModel?: Optional<"STANDARD" | "SPOT" | "RESERVATION_BOUND" | "FLEX_START">;
    /**
     * When Google ends this TPU by itself.
     *
     * Changing it replaces the request.
     *
     * @example
     * runDuration: { maxRunDuration: "4h" }
     */
    runDuration?: Optional<RunDurationArgs>;
    /**
     * The reservation to use, in place of the first choice's tier.
     *
     * Changing it replaces the request.
     */
    reservationName?: Optional<string>;
}
