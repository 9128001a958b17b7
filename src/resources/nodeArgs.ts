import * as pulumi from "@pulumi/pulumi";
import { Optional, TextMap } from "./inputTypes";

/** One slice: Google's `Node`. A change replaces the request, unless the field says that it updates in place. */
export interface NodeArgs {
    /**
     * The TPU's generation and size. Give this or `acceleratorConfig`. A name that the zone does not list warns at
     * preview; `gcloud compute tpus accelerator-types list` shows them.
     *
     * @example
     * acceleratorType: "v6e-16"
     */
    acceleratorType?: Optional<string>;
    /**
     * The generation and the chips' layout, in place of `acceleratorType`.
     *
     * @example
     * acceleratorConfig: { type: "V5P", topology: "2x2x4" }
     */
    acceleratorConfig?: Optional<AcceleratorConfigArgs>;
    /**
     * The TPU software. Required, here or in every entry of `zones`. It must suit the generation: `"v2-alpha-tpuv6e"`
     * for v6e, `"v2-alpha-tpuv5"` for v5p, `"v2-alpha-tpuv5-lite"` for v5e, `"tpu-ubuntu2204-base"` for v2 to v4.
     */
    runtimeVersion?: Optional<string>;
    /** Free text, up to 512 characters. Updates in place. */
    description?: Optional<string>;
    /**
     * Up to 63 labels, of lower-case letters, digits, `_` and `-`. `pulumi-claim` is added, and is reserved.
     * Updates in place, keeping the labels that others added.
     *
     * @example
     * labels: { team: "ml" }
     */
    labels?: Optional<TextMap>;
    /**
     * Metadata of every worker: up to 256 KiB a value and 512 KiB in all. Values may be secrets. Updates in place,
     * keeping keys that others added, such as `ssh-keys`. A changed startup script runs only at the next boot.
     *
     * @example
     * metadata: { "startup-script": "#!/bin/bash\npip install 'jax[tpu]'" }
     */
    metadata?: Optional<TextMap>;
    /** Network tags, which firewall rules select. Updates in place, keeping the tags that others added. */
    tags?: Optional<pulumi.Input<string>[]>;
    /** Existing disks to attach. Updates in place, keeping the disks that others attached. */
    dataDisks?: Optional<pulumi.Input<DataDiskArgs>[]>;
    /** The network to join. Without it: the `default` network, and no external IPs. */
    networkConfig?: Optional<NetworkConfigArgs>;
    /** Several networks, in place of `networkConfig`. Any change in the list replaces the request. */
    networkConfigs?: Optional<pulumi.Input<NetworkConfigArgs>[]>;
    /**
     * The /29 block from which the node takes its address. Google chooses one if it is left out.
     *
     * @example
     * cidrBlock: "10.20.30.0/29"
     */
    cidrBlock?: Optional<string>;
    /** The identity of the workers. Without it: the project's default Compute Engine account. */
    serviceAccount?: Optional<ServiceAccountArgs>;
    /** Shielded VM options of the workers. */
    shieldedInstanceConfig?: Optional<ShieldedInstanceConfigArgs>;
    /** The workers' boot disks. */
    bootDiskConfig?: Optional<BootDiskConfigArgs>;
    /**
     * Whether the workers are told of maintenance in time to save a checkpoint.
     *
     * @default false
     */
    autocheckpointEnabled?: Optional<boolean>;
    /** Sent with a warning, as it is known to break queued requests. Set `spot` or `guaranteed` on the request. */
    schedulingConfig?: Optional<SchedulingConfigArgs>;
}

export interface AcceleratorConfigArgs {
    /** The generation: `"V2"`, `"V3"`, `"V4"`, `"V5LITE_POD"`, `"V5P"` or `"V6E"`. Another name is sent as it is. */
    type: pulumi.Input<string>;
    /** The chips along each side, such as `"4x4"` or `"2x2x4"`. */
    topology: pulumi.Input<string>;
}

export interface DataDiskArgs {
    /** The disk's name in the TPU's project and zone, or its path or self-link. */
    sourceDisk: pulumi.Input<string>;
    /**
     * A TPU with several workers takes only read-only disks.
     *
     * @default "READ_WRITE"
     */
    mode?: Optional<"READ_WRITE" | "READ_ONLY">;
    /** The workers that get the disk, by number. Without it: all. */
    workerIds?: Optional<pulumi.Input<string | number>[]>;
}

export interface NetworkConfigArgs {
    /**
     * A name in the TPU's project, or a path or self-link, as for a Shared VPC.
     *
     * @default "default"
     */
    network?: Optional<string>;
    /**
     * A name in the TPU's project and region, or a path or self-link.
     *
     * @default "default"
     */
    subnetwork?: Optional<string>;
    /**
     * Whether each worker gets a public address. Unlike in gcloud, it is off unless asked for.
     * In `networkConfig` it updates in place.
     *
     * @default false
     */
    enableExternalIps?: Optional<boolean>;
    /**
     * Whether workers may send and receive packets of other addresses, as a router does.
     *
     * @default false
     */
    canIpForward?: Optional<boolean>;
    /** The number of queues of the network interface. Google chooses if it is left out. */
    queueCount?: Optional<number>;
}

export interface ServiceAccountArgs {
    /** The account's email address. The caller needs `roles/iam.serviceAccountUser` on it. */
    email?: Optional<string>;
    /**
     * OAuth scopes, as full URLs. Their order does not count.
     *
     * @example
     * scope: ["https://www.googleapis.com/auth/cloud-platform"]
     */
    scope?: Optional<pulumi.Input<string>[]>;
}

export interface ShieldedInstanceConfigArgs {
    /**
     * Whether workers boot only signed software.
     *
     * @default false
     */
    enableSecureBoot?: Optional<boolean>;
}

export interface BootDiskConfigArgs {
    /** A key of your own to encrypt the disks with. */
    customerEncryptionKey?: Optional<CustomerEncryptionKeyArgs>;
    /** Whether the disks use confidential compute mode. */
    enableConfidentialCompute?: Optional<boolean>;
    /** The size of each disk, in GB. */
    diskSizeGb?: Optional<number | string>;
    /** The image to boot, as a path. */
    sourceImage?: Optional<string>;
    /** I/O operations a second, for disk types that take it. */
    provisionedIops?: Optional<number | string>;
    /** Throughput in MB a second, for disk types that take it. */
    provisionedThroughput?: Optional<number | string>;
    /** The storage pool that holds the disks, as a path in the TPU's zone. */
    storagePool?: Optional<string>;
}

export interface CustomerEncryptionKeyArgs {
    /** `projects/PROJECT/locations/REGION/keyRings/RING/cryptoKeys/KEY`, in the TPU's region. */
    kmsKeyName?: Optional<string>;
}

export interface SchedulingConfigArgs {
    /** The node's own form of `bestEffort`. */
    preemptible?: Optional<boolean>;
    /** The node's own form of `guaranteed.reserved`. */
    reserved?: Optional<boolean>;
    /** The node's own form of `spot`. */
    spot?: Optional<boolean>;
    /** The node's own form of `provisioningModel`. */
    provisioningModel?: Optional<"STANDARD" | "SPOT" | "RESERVATION_BOUND">;
    /** The node's own form of `reservationName`. It is sent as it is. */
    reservationName?: Optional<string>;
}
