/** The arguments of a `QueuedResource`. After an edit, run `npm run generate`. */
import { z } from "zod";
import type { Props } from "./contract";
import { nodeSchema } from "./nodeSchema";
import { about, field, flag, list, object, type About } from "./shapes";
import { duration, name, oneOf, project, resourceId, time, zone } from "./values";

const MAX_SLICES = 256;
export const MAX_ZONES = 64;
export const MAX_FALLBACKS = 9;

const nodeCount = z
    .int()
    .min(2, "must be 2 or more. For one slice, leave out `multiNodeParams`.")
    .max(MAX_SLICES, `is over Google's limit of ${MAX_SLICES} slices. Declare several requests.`);

const multiNodeParams = object({
    nodeCount: about(nodeCount, { doc: `The number of slices, from 2 to ${MAX_SLICES}.`, example: 4 }),
    nodeIdPrefix: field(
        resourceId,
        "The slices are named `PREFIX-0`, `PREFIX-1` and so on. Without it: the request's id.",
    ),
    workloadType: field(oneOf(["THROUGHPUT_OPTIMIZED", "AVAILABILITY_OPTIMIZED"]), {
        doc: "`AVAILABILITY_OPTIMIZED` is for serving, where the slices should not all go down at once.",
    }),
});

const sliceFields = {
    node: field(nodeSchema, {
        doc: "The TPU: one slice, which Google calls a node.",
        example: { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" },
    }),
    nodeId: field(resourceId, {
        doc: "The node's id: letters, digits and `_ . ~ + % -`. Not with `multiNodeParams`.",
        defaultText: "the request's id",
    }),
    multiNodeParams: field(multiNodeParams, {
        doc: "Asks for several equal slices, granted together. Needs v4 or later.",
        example: { nodeCount: 4 },
    }),
    multisliceParams: field(multiNodeParams, "The v2 API's name for `multiNodeParams`."),
};

const nodeSpec = object({
    parent: field(name, {
        doc: "It is derived from the project and zone; if given, it must agree. The project may be a number.",
        change: "setting",
        example: "projects/my-project/locations/us-east5-b",
    }),
    ...sliceFields,
});

const tpu = object({
    nodeSpec: field(list(nodeSpec, MAX_SLICES), {
        doc: "Google documents only one entry. Several need ids of their own, and are sent with a warning.",
        required: true,
    }),
});

const zoneEntry = z.preprocess(
    (entry) => (typeof entry === "string" ? { zone: entry } : entry),
    object({
        zone: about(zone, { doc: "The zone.", example: "europe-west4-a" }),
        node: field(nodeSchema, "What differs in this zone. Objects are merged key by key; a list replaces a list."),
        reservationName: field(name, "The reservation to use in this zone."),
    }),
);

function tier<T>(schema: z.ZodType<T, Props>, facts: About): z.ZodOptional<z.ZodType<T | undefined>> {
    const parsed = z
        .union([z.boolean(), z.looseObject({})], "must be true or false, without quotes.")
        .transform((value) => (value === true ? {} : value || undefined))
        .pipe(schema.optional());
    return about(parsed.optional(), { ...facts, shorthand: "boolean", default: false });
}

const guaranteed = object({
    minDuration: about(duration.optional(), "The least time for which the TPU must be available."),
    reserved: flag("Whether to use the project's reserved capacity."),
});

const runDuration = object({
    maxRunDuration: about(duration.optional(), "How long the TPU runs once granted. Flex-start allows seven days."),
    terminationTime: about(time.optional(), "When the TPU ends, in place of `maxRunDuration`."),
});

const interval = object({
    startTime: about(time.optional(), "The earliest time of the grant."),
    endTime: about(time.optional(), "The request fails if it is not granted by then."),
});

const queueingPolicy = object({
    validUntilDuration: about(
        duration.optional(),
        "The request fails if it is not granted this long after submission.",
    ),
    validUntilTime: about(time.optional(), "The request fails if it is not granted by this time."),
    validAfterDuration: about(duration.optional(), "The request is not granted until this long after submission."),
    validAfterTime: about(time.optional(), "The request is not granted before this time."),
    validInterval: field(interval, { doc: "The request is granted only between two times.", title: "IntervalArgs" }),
});

/** The request's own terms, which are sent beside `tpu` under the same keys. */
export const terms = {
    spot: tier(object({}), {
        doc:
            "Spot capacity: cheap, and may be preempted at any time, after which `pulumi up` replaces it. A request " +
            "has at most one of `spot`, `bestEffort` and `guaranteed`; with none it is on-demand. `true` means `{}`.",
    }),
    bestEffort: tier(object({}), { doc: "Preemptible capacity, the forerunner of `spot`." }),
    guaranteed: tier(guaranteed, {
        doc: "Capacity that is not preempted. `true` means `{}`.",
        example: { reserved: true },
    }),
    reservationName: field(name, "A reservation's name in this project and zone, or a path, which is sent as it is."),
    provisioningModel: field(oneOf(["STANDARD", "SPOT", "RESERVATION_BOUND", "FLEX_START"]), {
        doc:
            "`FLEX_START` is for a run of up to seven days, with `runDuration`. `RESERVATION_BOUND` is for a " +
            "calendar reservation, with `reservationName`.",
    }),
    runDuration: field(runDuration, {
        doc: 'When Google ends the TPU by itself. With it, `onEnded` defaults to `"keep"`.',
        example: { maxRunDuration: "4h" },
    }),
    queueingPolicy: field(queueingPolicy, {
        doc: "When the request may be granted, in one of five forms. It applies to the next submission.",
        change: "setting",
        example: { validUntilDuration: "3d" },
    }),
};

/** In a fallback, `false` is not the same as leaving the tier out. */
const tierSwitch = <T>(
    schema: z.ZodOptional<z.ZodType<T | undefined>>,
    doc: string,
): z.ZodOptional<z.ZodType<T | false>> =>
    about(
        schema
            .unwrap()
            .transform((value) => value ?? (false as const))
            .optional(),
        { doc, shorthand: "boolean" },
    );

const fallback = object({
    after: about(duration.optional(), {
        doc: "It joins the race once the first choice has waited this long, or as soon as all earlier choices have failed.",
        change: "setting",
        defaultText: "0",
        example: "30m",
    }),
    node: field(nodeSchema, "What differs from `node`. Objects are merged key by key; a list replaces a list."),
    spot: tierSwitch(
        terms.spot,
        "`true` asks for spot capacity in place of the first choice's tier, and `false` turns spot off.",
    ),
    bestEffort: tierSwitch(terms.bestEffort, "Likewise, for preemptible capacity."),
    guaranteed: tierSwitch(terms.guaranteed, "Likewise, for capacity that is not preempted."),
    provisioningModel: about(terms.provisioningModel, "The provisioning model, in place of the first choice's tier."),
    runDuration: about(terms.runDuration, "When Google ends this TPU by itself."),
    reservationName: about(terms.reservationName, "The reservation to use, in place of the first choice's tier."),
});

export const argsSchema = object({
    project: field(project, {
        doc: "The Google Cloud project. A changed default neither replaces nor moves the request.",
        defaultText: "`gcp:project`, then GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT, CLOUDSDK_CORE_PROJECT",
    }),
    zone: field(zone, {
        doc: "The zone. A changed default neither replaces nor moves the request.",
        defaultText: "`gcp:zone`, then GOOGLE_ZONE, CLOUDSDK_COMPUTE_ZONE",
        example: "us-east5-b",
    }),
    queuedResourceId: field(resourceId, {
        doc: "The request's id: letters, digits and `_ . ~ + % -`.",
        defaultText: "the resource's name made valid, plus a random suffix",
    }),
    ...sliceFields,
    zones: field(list(about(zoneEntry, { shorthand: "string" }), MAX_ZONES), {
        doc:
            "In place of `zone`: queue in all of these, keep the first that is granted, and cancel the rest. A loser " +
            "that is granted too is billed until it is gone. Once there is a winner, only its entry counts.",
        example: ["us-east5-b", { zone: "europe-west4-a", node: { networkConfig: { subnetwork: "tpus-eu" } } }],
    }),
    tpu: field(tpu, "The API's own form of `node`, `nodeId` and `multiNodeParams`. Switching forms changes nothing."),
    ...terms,
    fallbacks: field(list(fallback, MAX_FALLBACKS), {
        doc:
            "Other TPUs that would do, in order of preference. Each joins the race in every zone, and earlier choices keep " +
            "their place. The first that is ready wins, and from then on only its entry counts. Its ids end in `-f1`, `-f2` and so on.",
        example: [{ after: "30m", node: { acceleratorType: "v6e-8" } }],
    }),
    waitFor: field(z.enum(["active", "accepted"]), {
        doc:
            'How far `pulumi up` follows the request. With `"accepted"` it returns once the request is in the queue, ' +
            'and `nodes` stays empty until a refresh finds it ACTIVE. `zones` and `fallbacks` need `"active"`.',
        change: "setting",
        default: "active",
    }),
    onTimeout: field(z.enum(["keep", "cancel"]), {
        doc:
            "Whether a wait that runs out keeps the place, for the next `pulumi up` to go on waiting, or cancels the " +
            "request. The limit is `customTimeouts.create`; without that option, the end of `queueingPolicy`, or 24 h.",
        change: "setting",
        defaultText: '`"keep"`, but `"cancel"` with `zones` or `fallbacks`',
    }),
    onEnded: field(z.enum(["replace", "keep"]), {
        doc:
            "Whether `pulumi up` replaces a request that ran and has ended, as after a preemption, or keeps it in " +
            "the stack as it is, so that a finished job is not bought again.",
        change: "setting",
        defaultText: '`"replace"`, but `"keep"` with `runDuration`, unless Google ends the run before its time',
    }),
    adopt: flag(
        "Take over the request named by `queuedResourceId`, if it exists and its immutable fields match. Fields left " +
            "out stay as they are. From then on `pulumi destroy` deletes it. `npx pulumi-tpu import` prints the code.",
        "setting",
    ),
    impersonateServiceAccount: field(name.regex(/^[\w.+-]+@[\w.-]+$/, "is not a service account's email address."), {
        doc: "The email address of a service account to act as.",
        change: "setting",
        defaultText: "`gcp:impersonateServiceAccount`, then GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
    }),
    skipPreflight: flag(
        "Do not look up the accelerator type and the runtime at preview. A type that the zone does not list " +
            "otherwise warns, and stops the replace of a live request.",
        "setting",
    ),
});
