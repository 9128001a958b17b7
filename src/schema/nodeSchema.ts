import { z } from "zod";
import { CLAIM_LABEL } from "./contract";
import { list, object, optional } from "./shapes";
import { disk, enumName, int64, lowerName, name, oneOf, text } from "./values";

/** Google allows 64, and the claim takes one. */
const MAX_LABELS = 63;
const MAX_METADATA_KEYS = 1000;
const MAX_METADATA_VALUE_KIB = 256;

const flag = z.boolean().optional();

function map(key: z.ZodString, value: z.ZodType<string>, most: number): z.ZodType<Record<string, string>> {
    return z
        .record(z.string(), z.unknown())
        .refine((entries) => Object.keys(entries).length <= most, `has more than ${most} keys. Take some out.`)
        .pipe(z.record(key, value));
}

const labels = map(
    z
        .string()
        .regex(
            /^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u,
            "is not a label key. Use up to 63 lower-case letters, digits, _ and -, starting with a letter.",
        )
        .refine((key) => key !== CLAIM_LABEL, "is set by this library, to know its own requests. Take it out."),
    text.pipe(
        z
            .string()
            .regex(
                /^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u,
                "is not a label value. Use up to 63 lower-case letters, digits, _ and -.",
            ),
    ),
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

const networkConfig = object({
    network: optional(name),
    subnetwork: optional(name),
    enableExternalIps: flag,
    canIpForward: flag,
    queueCount: z.int32().min(0).optional(),
});

const dataDisk = object({
    sourceDisk: disk,
    mode: optional(oneOf(["READ_WRITE", "READ_ONLY"])),
    workerIds: optional(list(text, 4096)),
});

export const nodeSchema = object({
    acceleratorType: optional(lowerName),
    // The type is an open string, so that a new generation needs no new release.
    acceleratorConfig: optional(object({ type: enumName, topology: lowerName })),
    runtimeVersion: optional(name),
    description: optional(z.string().max(512, "is over 512 characters. Shorten it.")),
    cidrBlock: optional(
        z
            .cidrv4({ error: 'is not an address block. Write it like "10.20.30.0/29".', abort: true })
            .endsWith("/29", 'must be a /29 block, such as "10.20.30.0/29".'),
    ),
    labels: optional(labels),
    metadata: optional(metadata),
    tags: optional(list(tag, 64)),
    autocheckpointEnabled: flag,
    serviceAccount: optional(object({ email: optional(name), scope: optional(list(name, 100)) })),
    shieldedInstanceConfig: optional(object({ enableSecureBoot: flag })),
    networkConfig: optional(networkConfig),
    networkConfigs: optional(list(networkConfig, 16)),
    dataDisks: optional(list(dataDisk, 128)),
    bootDiskConfig: optional(
        object({
            customerEncryptionKey: optional(object({ kmsKeyName: optional(name) })),
            enableConfidentialCompute: flag,
            diskSizeGb: optional(int64),
            sourceImage: optional(name),
            provisionedIops: optional(int64),
            provisionedThroughput: optional(int64),
            storagePool: optional(name),
        }),
    ),
    schedulingConfig: optional(
        object({
            preemptible: flag,
            reserved: flag,
            spot: flag,
            provisioningModel: optional(oneOf(["STANDARD", "SPOT", "RESERVATION_BOUND"])),
            reservationName: optional(name),
        }),
    ),
});
