/** The fields of a node. To add one, add it here and run `npm run generate`. */
import { z } from "zod";
import { CLAIM_LABEL } from "./contract";
import { about, field, flag, list, object } from "./shapes";
import { disk, generation, int64, lowerName, name, oneOf, text } from "./values";

/** Google allows 64, and the claim takes one. */
const MAX_LABELS = 63;
const MAX_METADATA_KEYS = 1000;
const MAX_METADATA_VALUE_KIB = 256;

function map(key: z.ZodString, value: z.ZodType<string>, most: number): z.ZodType<Record<string, string>> {
    return z
        .record(z.string(), z.unknown())
        .refine((entries) => Object.keys(entries).length <= most, `has more than ${most} keys. Take some out.`)
        .pipe(z.record(key, value));
}

const LABEL_KEY = /^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u;
const LABEL_VALUE = /^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u;
const LABEL_FIX = "Use up to 63 lower-case letters, digits, _ and -";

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
        doc: "`V2`, `V3`, `V4`, `V5LITE_POD` (or `v5litepod`, `v5e`), `V5P` or `V6E`. Another name is sent as it is.",
        example: "V5P",
    }),
    topology: about(lowerName, { doc: "The chips along each side, in two or three dimensions.", example: "2x2x4" }),
});

const dataDisk = object({
    sourceDisk: about(disk, "The disk's name in the TPU's project and zone, or its path or self-link."),
    mode: field(oneOf(["READ_WRITE", "READ_ONLY"]), {
        doc: "A TPU with several workers takes only read-only disks.",
        default: "READ_WRITE",
    }),
    workerIds: field(list(about(text, { kind: "int64" }), 4096), {
        doc: "The workers that get the disk, by number.",
        defaultText: "all workers",
    }),
});

const networkConfig = object({
    network: field(name, {
        doc: "A name in the TPU's project, or a path or self-link, as for a Shared VPC.",
        default: "default",
    }),
    subnetwork: field(name, {
        doc: "A name in the TPU's project and region, or a path or self-link.",
        default: "default",
    }),
    enableExternalIps: flag("Whether each worker gets a public address. In gcloud the default is on.", "update"),
    canIpForward: flag("Whether workers may send and receive packets of other addresses, as a router does."),
    queueCount: about(z.int32().min(0).optional(), "The number of the interface's queues. Without it, Google chooses."),
});

const serviceAccount = object({
    email: field(name, "The account's email address. The caller needs `roles/iam.serviceAccountUser` on it."),
    scope: field(list(name, 100), {
        doc: "OAuth scopes, as full URLs. Their order does not count.",
        example: ["https://www.googleapis.com/auth/cloud-platform"],
    }),
});

const shieldedInstanceConfig = object({ enableSecureBoot: flag("Whether workers boot only signed software.") });

const encryptionKey = object({
    kmsKeyName: field(name, "`projects/PROJECT/locations/REGION/keyRings/RING/cryptoKeys/KEY`, in the TPU's region."),
});

const bootDiskConfig = object({
    customerEncryptionKey: field(encryptionKey, "A key of your own to encrypt the disks with."),
    enableConfidentialCompute: flag("Whether the disks use confidential compute mode."),
    diskSizeGb: field(int64, "The size of each disk, in GB."),
    sourceImage: field(name, "The image to boot, as a path."),
    provisionedIops: field(int64, "I/O operations a second, for disk types that take it."),
    provisionedThroughput: field(int64, "Throughput in MB a second, for disk types that take it."),
    storagePool: field(name, "The storage pool that holds the disks, as a path in the TPU's zone."),
});

const schedulingConfig = object({
    preemptible: flag("The node's own form of `bestEffort`."),
    reserved: flag("The node's own form of `guaranteed.reserved`."),
    spot: flag("The node's own form of `spot`."),
    provisioningModel: field(oneOf(["STANDARD", "SPOT", "RESERVATION_BOUND"]), "The node's own `provisioningModel`."),
    reservationName: field(name, "The node's own form of `reservationName`. It is sent as it is."),
});

export const nodeSchema = object({
    acceleratorType: field(lowerName, {
        doc:
            "The TPU's generation and size. This or `acceleratorConfig` is required. A name that the zone does not " +
            "list warns at preview; `gcloud compute tpus accelerator-types list` shows the names.",
        example: "v6e-16",
    }),
    acceleratorConfig: field(acceleratorConfig, "The generation and the chips' layout, in place of `acceleratorType`."),
    runtimeVersion: field(name, {
        doc:
            "The TPU software. Required, here or in every entry of `zones`. Use `v2-alpha-tpuv6e` for v6e, " +
            "`v2-alpha-tpuv5` for v5p, `v2-alpha-tpuv5-lite` for v5e, and `tpu-ubuntu2204-base` for v2 to v4.",
        example: "v2-alpha-tpuv6e",
    }),
    description: field(z.string().max(512, "is over 512 characters. Shorten it."), {
        doc: "Free text, up to 512 characters.",
        change: "update",
    }),
    labels: field(labels, {
        doc: "Up to 63 labels, of lower-case letters, digits, `_` and `-`. `pulumi-claim` is added, and is reserved.",
        change: "update",
        example: { team: "ml" },
    }),
    metadata: field(metadata, {
        doc:
            "Metadata of every worker, such as `ssh-keys`: up to 1,000 keys, 256 KiB a value and 512 KiB in all. " +
            "Values may be secrets. A changed startup script runs only at the next boot.",
        change: "update",
        example: { "startup-script": "#!/bin/bash\npip install 'jax[tpu]'" },
    }),
    tags: field(list(tag, 64), { doc: "Network tags, which firewall rules select.", change: "update" }),
    dataDisks: field(list(dataDisk, 128), { doc: "Existing disks to attach.", change: "update" }),
    networkConfig: field(networkConfig, "The network to join. Without it: the `default` network, and no external IPs."),
    networkConfigs: field(list(networkConfig, 16), {
        doc: "Several networks, in place of `networkConfig`. No field of theirs updates in place, whatever it says.",
        change: "replace",
    }),
    cidrBlock: field(cidrBlock, {
        doc: "The /29 block from which the node takes its address. Without it, Google chooses.",
        example: "10.20.30.0/29",
    }),
    serviceAccount: field(serviceAccount, "The workers' identity. Without it: the project's Compute Engine account."),
    shieldedInstanceConfig: field(shieldedInstanceConfig, "Shielded VM options of the workers."),
    bootDiskConfig: field(bootDiskConfig, "The workers' boot disks."),
    autocheckpointEnabled: flag("Whether the workers are told of maintenance in time to save a checkpoint."),
    schedulingConfig: field(schedulingConfig, {
        doc: "Sent with a warning, as it is known to break queued requests. Use the request's own arguments.",
    }),
});
