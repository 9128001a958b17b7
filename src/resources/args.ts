import * as pulumi from "@pulumi/pulumi";
import { Duration, Optional, Time } from "./inputTypes";
import { NodeArgs } from "./nodeArgs";

/** The names and defaults are those of Google's v2alpha1 JSON API. A replace deletes the old request first. */
export interface QueuedResourceArgs extends SliceArgs {
    /**
     * The Google Cloud project. Changing it replaces the request; a changed default neither replaces nor moves it.
     *
     * @default `gcp:project`, then GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT, CLOUDSDK_CORE_PROJECT
     */
    project?: Optional<string>;
    /**
     * The zone. Changing it replaces the request; a changed default neither replaces nor moves it.
     *
     * @default `gcp:zone`, then GOOGLE_ZONE, CLOUDSDK_COMPUTE_ZONE
     * @example
     * zone: "us-east5-b"
     */
    zone?: Optional<string>;
    /**
     * In place of `zone`: queue in all of these, keep the first that is granted, and cancel the rest. A loser that is
     * granted too is billed until it is gone. Once there is a winner, only a change of its entry counts.
     *
     * @example
     * zones: ["us-east5-b", { zone: "europe-west4-a", node: { networkConfig: { subnetwork: "tpus-eu" } } }]
     */
    zones?: Optional<pulumi.Input<string | ZoneArgs>[]>;
    /**
     * The request's id: letters, digits and `_ . ~ + % -`. Changing it replaces the request.
     *
     * @default the resource's name made valid, plus a random suffix
     */
    queuedResourceId?: Optional<string>;
    /** The API's own form of `node`, `nodeId` and `multiNodeParams`. Moving between the two forms changes nothing. */
    tpu?: Optional<TpuArgs>;
    /**
     * Spot capacity: cheap, and may be preempted at any time, after which `pulumi up` replaces it. A request has at
     * most one of `spot`, `bestEffort` and `guaranteed`; with none it is on-demand. Changing it replaces the request.
     *
     * @default false
     */
    spot?: Optional<boolean | Record<string, never>>;
    /**
     * Preemptible capacity, the forerunner of `spot`. Changing it replaces the request.
     *
     * @default false
     */
    bestEffort?: Optional<boolean | Record<string, never>>;
    /**
     * Capacity that is not preempted. Changing it replaces the request.
     *
     * @default false
     * @example
     * guaranteed: { reserved: true }
     */
    guaranteed?: Optional<boolean | GuaranteedArgs>;
    /**
     * The reservation to use: its name in this project and zone, or a path, which is sent as it is.
     * Changing it replaces the request.
     */
    reservationName?: Optional<string>;
    /**
     * `"FLEX_START"` for a run of up to seven days, with `runDuration`; `"RESERVATION_BOUND"` for a calendar
     * reservation, with `reservationName`. Changing it replaces the request.
     */
    provisioningModel?: Optional<"STANDARD" | "SPOT" | "RESERVATION_BOUND" | "FLEX_START">;
    /**
     * When Google ends the TPU by itself. With it, `onEnded` defaults to `"keep"`. Changing it replaces the request.
     *
     * @example
     * runDuration: { maxRunDuration: "4h" }
     */
    runDuration?: Optional<RunDurationArgs>;
    /**
     * When the request may be granted. Changing it never replaces the request: it applies to the next submission.
     *
     * @example
     * queueingPolicy: { validUntilDuration: "3d" }
     */
    queueingPolicy?: Optional<QueueingPolicyArgs>;
    /**
     * How far `pulumi up` follows the request. With `"accepted"` it returns once the request is in the queue, and
     * `nodes` stays empty until a refresh finds it ACTIVE. `zones` needs `"active"`.
     *
     * Changing this keeps the request and its place in the queue.
     *
     * @default "active"
     */
    waitFor?: Optional<"active" | "accepted">;
    /**
     * What a wait that runs out does: `"keep"` the place, for the next `pulumi up` to go on waiting, or `"cancel"` the
     * request. The limit is the option `customTimeouts.create`; without it, the end of `queueingPolicy`, or 24 hours.
     *
     * Changing this keeps the request and its place in the queue.
     *
     * @default "keep", but "cancel" with `zones`
     */
    onTimeout?: Optional<"keep" | "cancel">;
    /**
     * What `pulumi up` does with a request that ran and has ended, as after a preemption: `"replace"` it, or `"keep"`
     * it in the stack as it is, so that a finished job is not bought again.
     *
     * @default "replace", but "keep" with `runDuration`
     */
    onEnded?: Optional<"replace" | "keep">;
    /**
     * Take over the request named by `queuedResourceId`, if it exists and its immutable fields match. Fields that are
     * left out stay as they are. From then on `pulumi destroy` deletes it. `npx pulumi-tpu import` prints the code.
     *
     * @default false
     */
    adopt?: Optional<boolean>;
    /**
     * The email address of a service account to act as. Changing it keeps the request.
     *
     * @default `gcp:impersonateServiceAccount`, then GOOGLE_IMPERSONATE_SERVICE_ACCOUNT
     */
    impersonateServiceAccount?: Optional<string>;
    /**
     * Do not look up the accelerator type and the runtime at preview. A type that the zone does not list otherwise
     * warns, and stops the replace of a live request.
     *
     * @default false
     */
    skipPreflight?: Optional<boolean>;
}

/** One slice, or several equal ones. */
export interface SliceArgs {
    /**
     * The TPU.
     *
     * @example
     * node: { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" }
     */
    node?: Optional<NodeArgs>;
    /**
     * The node's id: letters, digits and `_ . ~ + % -`. Not with `multiNodeParams`. Changing it replaces the request.
     *
     * @default the request's id
     */
    nodeId?: Optional<string>;
    /**
     * Asks for several equal slices, granted together. Needs v4 or later. Changing it replaces the request.
     *
     * @example
     * multiNodeParams: { nodeCount: 4 }
     */
    multiNodeParams?: Optional<MultiNodeParamsArgs>;
    /** The v2 API's name for `multiNodeParams`. */
    multisliceParams?: Optional<MultiNodeParamsArgs>;
}

export interface TpuArgs {
    /** Google documents only one entry. Several need ids of their own, and are sent with a warning. */
    nodeSpec: pulumi.Input<pulumi.Input<NodeSpecArgs>[]>;
}

export interface NodeSpecArgs extends SliceArgs {
    /** `projects/PROJECT/locations/ZONE`. It is derived; if given, it must agree. The project may be a number. */
    parent?: Optional<string>;
}

export interface MultiNodeParamsArgs {
    /** The number of slices, from 2 to 256. */
    nodeCount: pulumi.Input<number>;
    /**
     * The slices are named `PREFIX-0`, `PREFIX-1` and so on.
     *
     * @default the request's id
     */
    nodeIdPrefix?: Optional<string>;
    /** `"AVAILABILITY_OPTIMIZED"` for serving, where the slices should not all go down at once. */
    workloadType?: Optional<"THROUGHPUT_OPTIMIZED" | "AVAILABILITY_OPTIMIZED">;
}

export interface ZoneArgs {
    /** The zone, such as `"europe-west4-a"`. */
    zone: pulumi.Input<string>;
    /** What differs in this zone. Objects are merged key by key; a list takes the place of a list. */
    node?: Optional<NodeArgs>;
    /** The reservation to use in this zone. */
    reservationName?: Optional<string>;
}

export interface GuaranteedArgs {
    /** The least time for which the TPU must be available. */
    minDuration?: Optional<Duration>;
    /** Whether to use the project's reserved capacity. */
    reserved?: Optional<boolean>;
}

/** One of the two. */
export interface RunDurationArgs {
    /** How long the TPU runs once it is granted. Flex-start allows seven days. */
    maxRunDuration?: Optional<Duration>;
    /** When the TPU ends. */
    terminationTime?: Optional<Time>;
}

/** One of the five. */
export interface QueueingPolicyArgs {
    /** The request fails if it is not granted within this time of its submission. */
    validUntilDuration?: Optional<Duration>;
    /** The request fails if it is not granted by this time. */
    validUntilTime?: Optional<Time>;
    /** The request is not granted until this long after its submission. */
    validAfterDuration?: Optional<Duration>;
    /** The request is not granted before this time. */
    validAfterTime?: Optional<Time>;
    /** The request is granted only between two times. */
    validInterval?: Optional<IntervalArgs>;
}

export interface IntervalArgs {
    /** The earliest time of the grant. */
    startTime?: Optional<Time>;
    /** The request fails if it is not granted by then. */
    endTime?: Optional<Time>;
}
