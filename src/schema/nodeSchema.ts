/** The fields of a node. To add one, add it here and run `npm run generate`. */
import { z } from "zod";
import { CLAIM_LABEL, LABEL_FIX, LABEL_KEY, LABEL_VALUE } from "./labels";
import { about, field, flag, list, object } from "./shapes";
import { acceleratorName, disk, generation, int64, lowerName, name, oneOf, text } from "./values";

/** Google allows 64, and the claim takes one. */
export const MAX_LABELS = 63;
export const MAX_METADATA_KEYS = 1000;
const MAX_METADATA_VALUE_KIB = 256;

const SOME_DISKS = "Give a whole number. Only some types of disk take this setting.";
const GOOGLE_CHOOSES = "If this is left out, Google chooses.";

function map(key: z.ZodString, value: z.ZodType<string>, most: number): z.ZodType<Record<string, string>> {
    return z
        .record(z.string(), z.unknown())
        .refine((entries) => Object.keys(entries).length <= most, `has more than ${most} keys. Take some out.`)
        .pipe(z.record(key, value));
}

const labels = map(
    z
        .string()
        .regex(LABEL_KEY, `is not a label key. ${LABEL_FIX}, starting with a letter.`)
        .refine((key) => key !== CLAIM_LABEL, "is set by this library, to know its own requests. Take it out."),
    text.pipe(z.string().regex(LABEL_VALUE, `is not a label value. ${LABEL_FIX}.`)),
    MAX_LABELS,
);

const metadata = map(
    z.string().regex(/^[\w-]{1,128}$/, "is not a metadata key. Use up to 128 letters, digits, _ and -."),
    text.refine(
        (value) => Buffer.byteLength(value) <= MAX_METADATA_VALUE_KIB * 1024,
        `is over ${MAX_METADATA_VALUE_KIB} KiB. Put it in a bucket; for a script, name it in "startup-script-url".`,
    ),
    MAX_METADATA_KEYS,
);

const tag = name.regex(
    /^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/,
    "is not a network tag. Use up to 63 lower-case letters, digits and -, starting with a letter.",
);

const cidrBlock = z
    .cidrv4({ error: 'is not an address block. Write it like "10.20.30.0/29".', abort: true })
    .endsWith("/29", 'must be a /29 block, such as "10.20.30.0/29".');

const acceleratorConfig = object({
    type: about(generation, {
        doc: "`V2`, `V3`, `V4`, `V5LITE_POD`, `V5P` or `V6E`. Other names are sent unchanged.",
        detail: "gcloud's `v5litepod` and `v5e` mean `V5LITE_POD`, and `trillium` means `V6E`.",
        example: "V5P",
    }),
    topology: about(lowerName, {
        doc: "The chips' layout, such as `2x2x4`.",
        detail: "It has two or three dimensions.",
        example: "2x2x4",
    }),
});

const dataDisk = object({
    sourceDisk: about(disk, {
        doc: "A name, path or self-link.",
        detail: "A name means a disk in the TPU's project and zone.",
    }),
    mode: field(oneOf(["READ_WRITE", "READ_ONLY"]), {
        doc: "`READ_WRITE`, or `READ_ONLY`, which several workers need.",
        default: "READ_WRITE",
    }),
    workerIds: field(list(about(text, { kind: "int64" }), 4096), {
        doc: "The workers that get the disk.",
        detail: "Give each by its number.",
        defaultText: "all workers",
    }),
});

const networkConfig = object({
    network: field(name, {
        doc: "A name, path or self-link.",
        detail: "A name means a network in the TPU's project, so a Shared VPC needs a path.",
        default: "default",
    }),
    subnetwork: field(name, {
        doc: "A name, path or self-link.",
        detail: "A name means a subnetwork in the TPU's project and region.",
        default: "default",
    }),
    enableExternalIps: flag("Gives workers public addresses.", "update", "In gcloud the default is on."),
    canIpForward: flag(
        "Lets workers forward packets.",
        "replace",
        "They may then send and receive packets of other addresses, as a router does.",
    ),
    queueCount: about(z.int32().min(0).optional(), {
        doc: "The interface's number of queues.",
        detail: GOOGLE_CHOOSES,
    }),
});

const serviceAccount = object({
    email: field(name, {
        doc: "The workers' account.",
        detail: "The caller needs `roles/iam.serviceAccountUser` on that account.",
        defaultText: "the project's Compute Engine account",
    }),
    scope: field(list(name, 100), {
        doc: "OAuth scopes.",
        detail: "Give full URLs, in any order.",
        example: ["https://www.googleapis.com/auth/cloud-platform"],
    }),
});

const shieldedInstanceConfig = object({ enableSecureBoot: flag("Boots only signed software.") });

const encryptionKey = object({
    kmsKeyName: field(name, {
        doc: "A KMS key in the TPU's region.",
        detail: "Write it as `projects/PROJECT/locations/REGION/keyRings/RING/cryptoKeys/KEY`.",
    }),
});

const bootDiskConfig = object({
    customerEncryptionKey: field(encryptionKey, "A key of your own to encrypt the disks with."),
    enableConfidentialCompute: flag("Uses confidential compute mode."),
    diskSizeGb: field(int64, { doc: "The size in GB.", detail: "Give a whole number." }),
    sourceImage: field(name, "The boot image's path."),
    provisionedIops: field(int64, { doc: "I/O operations a second.", detail: SOME_DISKS }),
    provisionedThroughput: field(int64, { doc: "Throughput in MB/s.", detail: SOME_DISKS }),
    storagePool: field(name, {
        doc: "A storage pool in the TPU's zone.",
        detail: "The pool holds the boot disks. Give its path.",
    }),
});

const OWN_FORM = "This field is the node's own form of that argument, and is known to break queued requests.";

const schedulingConfig = object({
    preemptible: flag("Use `bestEffort` instead.", "replace", OWN_FORM),
    reserved: flag("Use `guaranteed.reserved` instead.", "replace", OWN_FORM),
    spot: flag("Use the request's `spot`.", "replace", OWN_FORM),
    provisioningModel: field(oneOf(["STANDARD", "SPOT", "RESERVATION_BOUND"]), {
        doc: "Use the request's `provisioningModel`.",
        detail: OWN_FORM,
    }),
    reservationName: field(name, {
        doc: "Use the request's `reservationName`.",
        detail: `${OWN_FORM} The name is sent unchanged.`,
    }),
});

export const nodeSchema = object({
    acceleratorType: field(acceleratorName, {
        doc: "The type, such as `v6e-16`. This or `acceleratorConfig` is required.",
        detail: "A type that the zone does not list warns at preview; `gcloud compute tpus accelerator-types list` shows the types.",
        example: "v6e-16",
    }),
    acceleratorConfig: field(acceleratorConfig, "The generation and the chips' layout, in place of `acceleratorType`."),
    runtimeVersion: field(name, {
        doc:
            "The workers' software. The default is `v2-alpha-tpuv6e` for v6e, `v2-alpha-tpuv5` for v5p, " +
            "`v2-alpha-tpuv5-lite` for v5e, `tpu-ubuntu2204-base` for v2 to v4.",
        detail: "A TPU keeps the default that it was first submitted with. Another generation, or `adopt`, needs a value.",
        example: "v2-alpha-tpuv6e",
    }),
    description: field(z.string().max(512, "is over 512 characters. Shorten it."), {
        doc: "Free text, up to 512 characters.",
        change: "update",
    }),
    labels: field(labels, {
        doc: "Up to 63 labels, with those of `gcp:defaultLabels`, which these override. `pulumi-claim` is added.",
        detail: "That key is reserved. Keys and values hold lower-case letters, digits, `_` and `-`.",
        change: "update",
        example: { team: "ml" },
    }),
    metadata: field(metadata, {
        doc: "The workers' metadata: up to 1,000 keys, 256 KiB a value, 512 KiB in all. A changed startup script runs at the next boot.",
        detail: "Keys include `startup-script` and `ssh-keys`. Values may be secrets.",
        change: "update",
        example: { "startup-script": "#!/bin/bash\npip install 'jax[tpu]'" },
    }),
    tags: field(list(tag, 64), {
        doc: "Network tags.",
        detail: "Firewall rules select workers by these.",
        change: "update",
    }),
    dataDisks: field(list(dataDisk, 128), { doc: "Existing disks to attach.", change: "update" }),
    networkConfig: field(
        networkConfig,
        "The network to join. By default that is the `default` network, with no external IPs.",
    ),
    networkConfigs: field(list(networkConfig, 16), {
        doc: "Several networks, in place of `networkConfig`.",
        detail: "No field inside this list updates in place, not even `enableExternalIps`.",
        change: "replace",
    }),
    cidrBlock: field(cidrBlock, {
        doc: "The node's /29 address block.",
        detail: GOOGLE_CHOOSES,
        example: "10.20.30.0/29",
    }),
    serviceAccount: field(
        serviceAccount,
        "The workers' identity. By default that is the project's Compute Engine account.",
    ),
    shieldedInstanceConfig: field(shieldedInstanceConfig, "Shielded VM options of the workers."),
    bootDiskConfig: field(bootDiskConfig, "The workers' boot disks."),
    autocheckpointEnabled: flag(
        "Warns workers of maintenance.",
        "replace",
        "The warning comes in time to save a checkpoint.",
    ),
    schedulingConfig: field(schedulingConfig, {
        doc: "The node's own kind of capacity. It is sent with a warning, as it is known to break queued requests. Use the request's arguments instead.",
    }),
});
