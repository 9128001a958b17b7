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
     * @default `gcp:project`, then GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT, GCLOUD_PROJECT, CLOUDSDK_CORE_PROJECT
     */
    project?: Optional<string>;
    /**
     * The zone. A changed default neither replaces nor moves the request.
     *
     * Changing it replaces the request.
     *
     * @default `gcp:zone`, then GOOGLE_ZONE, GCLOUD_ZONE, CLOUDSDK_COMPUTE_ZONE
     * @example
     * zone: "us-east5-b"
     */
    zone?: Optional<string>;
    /**
     * The request's id. An id may hold letters, digits and `_ . ~ + % -`.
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
     * The node's id, unless `multiNodeParams` is set. An id may hold letters, digits and `_ . ~ + % -`.
     *
     * Changing it replaces the request.
     *
     * @default the request's id
     */
    nodeId?: Optional<string>;
    /**
     * Asks for several equal slices, granted together. This needs v4 or later.
     *
     * Changing it replaces the request.
     *
     * @example
     * multiNodeParams: { nodeCount: 4 }
     */
    multiNodeParams?: Optional<MultiNodeParamsArgs>;
    /**
     * A synonym of `multiNodeParams`, from v2.
     *
     * Changing it replaces the request.
     */
    multisliceParams?: Optional<MultiNodeParamsArgs>;
    /**
     * The zones to queue in, in place of `zone`. The first request that is granted is kept, and the others are
     * cancelled. A second request that is granted too is billed until it is gone. After the grant, only an edit of
     * the granted entry can replace the request. Up to 64 entries.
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
     * Cheap capacity that Google may preempt. After a preemption, `pulumi up` replaces the request. A request has at
     * most one of `spot`, `bestEffort` and `guaranteed`; with none it is on-demand. `true` means `{}`.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    spot?: Optional<boolean | Record<string, never>>;
    /**
     * Preemptible capacity. This is the forerunner of `spot`. `true` means `{}`.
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
     * A reservation of this project and zone. A path is sent unchanged.
     *
     * Changing it replaces the request.
     */
    reservationName?: Optional<string>;
    /**
     * `STANDARD`, `SPOT`, `RESERVATION_BOUND` or `FLEX_START`. `FLEX_START` is for a run of up to seven days, with
     * `runDuration`. `RESERVATION_BOUND` is for a calendar reservation, with `reservationName`.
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
     * When the request may be granted. Give one of the five fields. A change applies to the next submission.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @example
     * queueingPolicy: { validUntilDuration: "3d" }
     */
    queueingPolicy?: Optional<QueueingPolicyArgs>;
    /**
     * Other TPUs that would do, in order of preference. Each fallback is queued in every zone, and earlier choices
     * keep their place. The first request that is ready is kept, and from then on only an edit of its entry can
     * replace it. A fallback's ids end in `-f1`, `-f2` and so on. Up to 9 entries.
     *
     * Each field inside says what changing it does.
     *
     * @example
     * fallbacks: [{ after: "30m", node: { acceleratorType: "v6e-8" } }]
     */
    fallbacks?: Optional<pulumi.Input<FallbackArgs>[]>;
    /**
     * `up` returns once the request is `"active"`, or `"accepted"` into the queue, with `nodes` empty until a
     * refresh. `zones` and `fallbacks` need `"active"`.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default "active"
     */
    waitFor?: Optional<"active" | "accepted">;
    /**
     * Whether to `"keep"` or `"cancel"` a request whose wait runs out. A kept request holds its place, and the next
     * `pulumi up` goes on waiting. The wait's limit is `customTimeouts.create`; without that option, the end of
     * `queueingPolicy`, if that has one.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default `"keep"`, but `"cancel"` with `zones` or `fallbacks`
     */
    onTimeout?: Optional<"keep" | "cancel">;
    /**
     * Whether to `"replace"` or `"keep"` a request that ran and has ended. A preemption is such an end. A kept
     * request stays in the stack as it is, so a finished job is not bought again.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default `"replace"`, but `"keep"` with `runDuration`, unless Google ends the run before its time
     */
    onEnded?: Optional<"replace" | "keep">;
    /**
     * Whether to `"fail"` or `"wait"` when Google refuses the request because its quota is in use. `"wait"` needs
     * `waitFor: "accepted"`. The resource then has the state WAITING_FOR_QUOTA, and each `pulumi up` submits the
     * request again. A quota whose limit could never hold the request still fails.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default "fail"
     */
    onQuota?: Optional<"fail" | "wait">;
    /**
     * Takes over the request named by `queuedResourceId`. The request's immutable fields must match the arguments,
     * and fields that are left out stay as they are. From then on `pulumi destroy` deletes the request. `npx
     * pulumi-tpu import` prints the code.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default false
     */
    adopt?: Optional<boolean>;
    /**
     * Lets `adopt` take the request from another stack: the token in the request's `pulumi-claim` label. The refusal
     * and `npx pulumi-tpu import` print the token. An adoption changes the label, so a second stack of the same
     * program cannot take the TPU in turn.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @example
     * adoptFrom: "3f9a1c0b7d2e"
     */
    adoptFrom?: Optional<string>;
    /**
     * The service account to act as. Give its email address.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default `gcp:impersonateServiceAccount`, then GOOGLE_IMPERSONATE_SERVICE_ACCOUNT
     */
    impersonateServiceAccount?: Optional<string>;
    /**
     * Skips the look-up of type and runtime, and lets a doubtful replace go ahead. Otherwise a live request is not
     * replaced for a new type or runtime that the zone does not list, or that cannot be looked up, nor for a new
     * argument that the preview warns cannot work.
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
     * The type, such as `v6e-16`. This or `acceleratorConfig` is required. A type that the zone does not list warns
     * at preview; `gcloud compute tpus accelerator-types list` shows the types.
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
     * The workers' software. The default is `v2-alpha-tpuv6e` for v6e, `v2-alpha-tpuv5` for v5p,
     * `v2-alpha-tpuv5-lite` for v5e, `tpu-ubuntu2204-base` for v2 to v4. A TPU keeps the default that it was first
     * submitted with. Another generation, or `adopt`, needs a value.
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
     * Up to 63 labels, with those of `gcp:defaultLabels`, which these override. `pulumi-claim` is added. That key is
     * reserved. Keys and values hold lower-case letters, digits, `_` and `-`.
     *
     * Changing it updates the running nodes in place. It keeps the entries that others added.
     *
     * @example
     * labels: { team: "ml" }
     */
    labels?: Optional<TextMap>;
    /**
     * The workers' metadata: up to 1,000 keys, 256 KiB a value, 512 KiB in all. A changed startup script runs at the
     * next boot. Keys include `startup-script` and `ssh-keys`. Values may be secrets.
     *
     * Changing it updates the running nodes in place. It keeps the entries that others added.
     *
     * @example
     * metadata: { "startup-script": "#!/bin/bash\npip install 'jax[tpu]'" }
     */
    metadata?: Optional<TextMap>;
    /**
     * Network tags. Firewall rules select workers by these. Up to 64 entries.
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
     * The network to join. By default that is the `default` network, with no external IPs.
     *
     * Each field inside says what changing it does.
     */
    networkConfig?: Optional<NetworkConfigArgs>;
    /**
     * Several networks, in place of `networkConfig`. No field inside this list updates in place, not even
     * `enableExternalIps`. Up to 16 entries.
     *
     * Changing it replaces the request.
     */
    networkConfigs?: Optional<pulumi.Input<NetworkConfigArgs>[]>;
    /**
     * The node's /29 address block. If this is left out, Google chooses.
     *
     * Changing it replaces the request.
     *
     * @example
     * cidrBlock: "10.20.30.0/29"
     */
    cidrBlock?: Optional<string>;
    /**
     * The workers' identity. By default that is the project's Compute Engine account.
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
     * Warns workers of maintenance. The warning comes in time to save a checkpoint.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    autocheckpointEnabled?: Optional<boolean>;
    /**
     * The node's own kind of capacity. It is sent with a warning, as it is known to break queued requests. Use the
     * request's arguments instead.
     *
     * Changing it replaces the request.
     */
    schedulingConfig?: Optional<SchedulingConfigArgs>;
}

/** The generation and the chips' layout, in place of `acceleratorType`. */
export interface AcceleratorConfigArgs {
    /**
     * `V2`, `V3`, `V4`, `V5LITE_POD`, `V5P` or `V6E`. Other names are sent unchanged. gcloud's `v5litepod` and `v5e`
     * mean `V5LITE_POD`, and `trillium` means `V6E`.
     *
     * Changing it replaces the request.
     *
     * @example
     * type: "V5P"
     */
    type: pulumi.Input<string>;
    /**
     * The chips' layout, such as `2x2x4`. It has two or three dimensions.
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
     * A name, path or self-link. A name means a disk in the TPU's project and zone.
     *
     * Changing it updates the running nodes in place.
     */
    sourceDisk: pulumi.Input<string>;
    /**
     * `READ_WRITE`, or `READ_ONLY`, which several workers need.
     *
     * Changing it updates the running nodes in place.
     *
     * @default "READ_WRITE"
     */
    mode?: Optional<"READ_WRITE" | "READ_ONLY">;
    /**
     * The workers that get the disk. Give each by its number. Up to 4096 entries.
     *
     * Changing it updates the running nodes in place. It keeps the entries that others added.
     *
     * @default all workers
     */
    workerIds?: Optional<pulumi.Input<number | string>[]>;
}

/** The network to join. By default that is the `default` network, with no external IPs. */
export interface NetworkConfigArgs {
    /**
     * A name, path or self-link. A name means a network in the TPU's project, so a Shared VPC needs a path.
     *
     * Changing it replaces the request.
     *
     * @default "default"
     */
    network?: Optional<string>;
    /**
     * A name, path or self-link. A name means a subnetwork in the TPU's project and region.
     *
     * Changing it replaces the request.
     *
     * @default "default"
     */
    subnetwork?: Optional<string>;
    /**
     * Gives workers public addresses. In gcloud the default is on.
     *
     * Changing it updates the running nodes in place.
     *
     * @default false
     */
    enableExternalIps?: Optional<boolean>;
    /**
     * Lets workers forward packets. They may then send and receive packets of other addresses, as a router does.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    canIpForward?: Optional<boolean>;
    /**
     * The interface's number of queues. If this is left out, Google chooses.
     *
     * Changing it replaces the request.
     */
    queueCount?: Optional<number>;
}

/** The workers' identity. By default that is the project's Compute Engine account. */
export interface ServiceAccountArgs {
    /**
     * The workers' account. The caller needs `roles/iam.serviceAccountUser` on that account.
     *
     * Changing it replaces the request.
     *
     * @default the project's Compute Engine account
     */
    email?: Optional<string>;
    /**
     * OAuth scopes. Give full URLs, in any order. Up to 100 entries.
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
     * Boots only signed software.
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
     * Uses confidential compute mode.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    enableConfidentialCompute?: Optional<boolean>;
    /**
     * The size in GB. Give a whole number.
     *
     * Changing it replaces the request.
     */
    diskSizeGb?: Optional<number | string>;
    /**
     * The boot image's path.
     *
     * Changing it replaces the request.
     */
    sourceImage?: Optional<string>;
    /**
     * I/O operations a second. Give a whole number. Only some types of disk take this setting.
     *
     * Changing it replaces the request.
     */
    provisionedIops?: Optional<number | string>;
    /**
     * Throughput in MB/s. Give a whole number. Only some types of disk take this setting.
     *
     * Changing it replaces the request.
     */
    provisionedThroughput?: Optional<number | string>;
    /**
     * A storage pool in the TPU's zone. The pool holds the boot disks. Give its path.
     *
     * Changing it replaces the request.
     */
    storagePool?: Optional<string>;
}

/** A key of your own to encrypt the disks with. */
export interface CustomerEncryptionKeyArgs {
    /**
     * A KMS key in the TPU's region. Write it as `projects/PROJECT/locations/REGION/keyRings/RING/cryptoKeys/KEY`.
     *
     * Changing it replaces the request.
     */
    kmsKeyName?: Optional<string>;
}

/**
 * The node's own kind of capacity. It is sent with a warning, as it is known to break queued requests. Use the
 * request's arguments instead.
 */
export interface SchedulingConfigArgs {
    /**
     * Use `bestEffort` instead. This field is the node's own form of that argument, and is known to break queued
     * requests.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    preemptible?: Optional<boolean>;
    /**
     * Use `guaranteed.reserved` instead. This field is the node's own form of that argument, and is known to break
     * queued requests.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    reserved?: Optional<boolean>;
    /**
     * Use the request's `spot`. This field is the node's own form of that argument, and is known to break queued
     * requests.
     *
     * Changing it replaces the request.
     *
     * @default false
     */
    spot?: Optional<boolean>;
    /**
     * Use the request's `provisioningModel`. This field is the node's own form of that argument, and is known to
     * break queued requests.
     *
     * Changing it replaces the request.
     */
    provisioningModel?: Optional<"STANDARD" | "SPOT" | "RESERVATION_BOUND">;
    /**
     * Use the request's `reservationName`. This field is the node's own form of that argument, and is known to break
     * queued requests. The name is sent unchanged.
     *
     * Changing it replaces the request.
     */
    reservationName?: Optional<string>;
}

/** Asks for several equal slices, granted together. This needs v4 or later. */
export interface MultiNodeParamsArgs {
    /**
     * The number of equal slices, 2 to 256.
     *
     * Changing it replaces the request.
     *
     * @example
     * nodeCount: 4
     */
    nodeCount: pulumi.Input<number>;
    /**
     * Slices are named `PREFIX-0`, `PREFIX-1` and so on.
     *
     * Changing it replaces the request.
     *
     * @default the request's id
     */
    nodeIdPrefix?: Optional<string>;
    /**
     * `THROUGHPUT_OPTIMIZED`, or `AVAILABILITY_OPTIMIZED` for serving. When serving, the slices should not all go
     * down at once.
     *
     * Changing it replaces the request.
     */
    workloadType?: Optional<"THROUGHPUT_OPTIMIZED" | "AVAILABILITY_OPTIMIZED">;
}

/** The zones to queue in, in place of `zone`. */
export interface ZoneArgs {
    /**
     * The entry's zone.
     *
     * Changing it replaces the request.
     *
     * @example
     * zone: "europe-west4-a"
     */
    zone: pulumi.Input<string>;
    /**
     * What differs from `node` in this zone. Objects are merged key by key, and a list replaces a list.
     *
     * Each field inside says what changing it does.
     */
    node?: Optional<NodeArgs>;
    /**
     * This zone's reservation.
     *
     * Changing it replaces the request.
     */
    reservationName?: Optional<string>;
}

/** The API's own form of `node`, `nodeId` and `multiNodeParams`. Switching forms changes nothing. */
export interface TpuArgs {
    /**
     * Several entries need ids of their own, and warn, as Google documents only one. Up to 256 entries.
     *
     * Each field inside says what changing it does.
     */
    nodeSpec: pulumi.Input<pulumi.Input<NodeSpecArgs>[]>;
}

/** Several entries need ids of their own, and warn, as Google documents only one. */
export interface NodeSpecArgs {
    /**
     * If given, it must match the project and zone. The project may be given by its number.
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
     * The node's id, unless `multiNodeParams` is set. An id may hold letters, digits and `_ . ~ + % -`.
     *
     * Changing it replaces the request.
     *
     * @default the request's id
     */
    nodeId?: Optional<string>;
    /**
     * Asks for several equal slices, granted together. This needs v4 or later.
     *
     * Changing it replaces the request.
     *
     * @example
     * multiNodeParams: { nodeCount: 4 }
     */
    multiNodeParams?: Optional<MultiNodeParamsArgs>;
    /**
     * A synonym of `multiNodeParams`, from v2.
     *
     * Changing it replaces the request.
     */
    multisliceParams?: Optional<MultiNodeParamsArgs>;
}

/** Capacity that is not preempted. */
export interface GuaranteedArgs {
    /**
     * The TPU must be available this long.
     *
     * Changing it replaces the request.
     */
    minDuration?: Optional<Duration>;
    /**
     * Uses the project's reserved capacity.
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
     * Google ends the TPU after this long. Flex-start allows seven days.
     *
     * Changing it replaces the request.
     */
    maxRunDuration?: Optional<Duration>;
    /**
     * Google ends the TPU at this time. Give this or `maxRunDuration`.
     *
     * Changing it replaces the request.
     */
    terminationTime?: Optional<Time>;
}

/** When the request may be granted. Give one of the five fields. A change applies to the next submission. */
export interface QueueingPolicyArgs {
    /**
     * The request fails after waiting this long. The time counts from the submission.
     *
     * Changing it keeps the request and its place in the queue.
     */
    validUntilDuration?: Optional<Duration>;
    /**
     * The request fails unless granted by this time.
     *
     * Changing it keeps the request and its place in the queue.
     */
    validUntilTime?: Optional<Time>;
    /**
     * The request waits at least this long. The time counts from the submission.
     *
     * Changing it keeps the request and its place in the queue.
     */
    validAfterDuration?: Optional<Duration>;
    /**
     * The request waits at least until this time.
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
     * The latest time of the grant. The request fails if it is not granted by then.
     *
     * Changing it keeps the request and its place in the queue.
     */
    endTime?: Optional<Time>;
}

/** Other TPUs that would do, in order of preference. */
export interface FallbackArgs {
    /**
     * The fallback is queued once the first choice has waited this long, or all earlier choices have failed.
     *
     * Changing it keeps the request and its place in the queue.
     *
     * @default 0
     * @example
     * after: "30m"
     */
    after?: Optional<Duration>;
    /**
     * What differs from `node`. Objects are merged key by key, and a list replaces a list.
     *
     * Each field inside says what changing it does.
     */
    node?: Optional<NodeArgs>;
    /**
     * `true` asks for spot capacity instead, and `false` turns spot off. A fallback that names a kind of capacity
     * does not inherit the first choice's kind.
     *
     * Changing it replaces the request.
     */
    spot?: Optional<boolean | Record<string, never>>;
    /**
     * `true` asks for preemptible capacity instead. A fallback that names a kind of capacity does not inherit the
     * first choice's kind.
     *
     * Changing it replaces the request.
     */
    bestEffort?: Optional<boolean | Record<string, never>>;
    /**
     * `true` asks for capacity that is not preempted instead. A fallback that names a kind of capacity does not
     * inherit the first choice's kind.
     *
     * Changing it replaces the request.
     */
    guaranteed?: Optional<boolean | GuaranteedArgs>;
    /**
     * The provisioning model to ask for instead. A fallback that names a kind of capacity does not inherit the first
     * choice's kind.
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
     * The reservation to use instead. A fallback that names a kind of capacity does not inherit the first choice's
     * kind.
     *
     * Changing it replaces the request.
     */
    reservationName?: Optional<string>;
}
