/** The arguments of a `QueuedResource`. After an edit, run `npm run generate`. */
import { z } from "zod";
import { DEFAULT_VARIABLES } from "../client/config";
import type { Props } from "./props";
import { nodeSchema } from "./nodeSchema";
import { about, field, flag, list, object, type About } from "./shapes";
import { duration, lowerName, name, oneOf, project, resourceId, time, zone } from "./values";

const MAX_SLICES = 256;
export const MAX_ZONES = 64;
export const MAX_FALLBACKS = 9;

const ID_CHARACTERS = "An id may hold letters, digits and `_ . ~ + % -`.";
const FROM_SUBMISSION = "The time counts from the submission.";
const CHANGED_DEFAULT = "A changed default neither replaces nor moves the request.";
const MERGE = "Objects are merged key by key, and a list replaces a list.";

const nodeCount = z
    .int()
    .min(2, "must be 2 or more. For one slice, leave out `multiNodeParams`.")
    .max(MAX_SLICES, `is over Google's limit of ${MAX_SLICES} slices. Declare several requests.`);

const multiNodeParams = object({
    nodeCount: about(nodeCount, { doc: `The number of equal slices, 2 to ${MAX_SLICES}.`, example: 4 }),
    nodeIdPrefix: field(resourceId, {
        doc: "Slices are named `PREFIX-0`, `PREFIX-1` and so on.",
        defaultText: "the request's id",
    }),
    workloadType: field(oneOf(["THROUGHPUT_OPTIMIZED", "AVAILABILITY_OPTIMIZED"]), {
        doc: "`THROUGHPUT_OPTIMIZED`, or `AVAILABILITY_OPTIMIZED` for serving.",
        detail: "When serving, the slices should not all go down at once.",
    }),
});

const sliceFields = {
    node: field(nodeSchema, {
        doc: "The TPU: one slice, which Google calls a node.",
        example: { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" },
    }),
    nodeId: field(resourceId, {
        doc: "The node's id, unless `multiNodeParams` is set.",
        detail: ID_CHARACTERS,
        defaultText: "the request's id",
    }),
    multiNodeParams: field(multiNodeParams, {
        doc: "Asks for several equal slices, granted together. This needs v4 or later.",
        example: { nodeCount: 4 },
    }),
    multisliceParams: field(multiNodeParams, "A synonym of `multiNodeParams`, from v2."),
};

const nodeSpec = object({
    parent: field(name, {
        doc: "If given, it must match the project and zone.",
        detail: "The project may be given by its number.",
        change: "setting",
        example: "projects/my-project/locations/us-east5-b",
    }),
    ...sliceFields,
});

const tpu = object({
    nodeSpec: field(list(nodeSpec, MAX_SLICES), {
        doc: "Several entries need ids of their own, and warn, as Google documents only one.",
        required: true,
    }),
});

const zoneEntry = z.preprocess(
    (entry) => (typeof entry === "string" ? { zone: entry } : entry),
    object({
        zone: about(zone, { doc: "The entry's zone.", example: "europe-west4-a" }),
        node: field(nodeSchema, { doc: "What differs from `node` in this zone.", detail: MERGE }),
        reservationName: field(name, "This zone's reservation."),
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
    minDuration: about(duration.optional(), "The TPU must be available this long."),
    reserved: flag("Uses the project's reserved capacity."),
});

const runDuration = object({
    maxRunDuration: about(duration.optional(), "Google ends the TPU after this long. Flex-start allows seven days."),
    terminationTime: about(time.optional(), {
        doc: "Google ends the TPU at this time.",
        detail: "Give this or `maxRunDuration`.",
    }),
});

const interval = object({
    startTime: about(time.optional(), "The earliest time of the grant."),
    endTime: about(time.optional(), {
        doc: "The latest time of the grant.",
        detail: "The request fails if it is not granted by then.",
    }),
});

const queueingPolicy = object({
    validUntilDuration: about(duration.optional(), {
        doc: "The request fails after waiting this long.",
        detail: FROM_SUBMISSION,
    }),
    validUntilTime: about(time.optional(), "The request fails unless granted by this time."),
    validAfterDuration: about(duration.optional(), {
        doc: "The request waits at least this long.",
        detail: FROM_SUBMISSION,
    }),
    validAfterTime: about(time.optional(), "The request waits at least until this time."),
    validInterval: field(interval, { doc: "The request is granted only between two times.", title: "IntervalArgs" }),
});

/** The request's own terms, which are sent beside `tpu` under the same keys. */
export const terms = {
    spot: tier(object({}), {
        doc: "Cheap capacity that Google may preempt.",
        detail:
            "After a preemption, `pulumi up` replaces the request. A request has at most one of `spot`, `bestEffort` " +
            "and `guaranteed`; with none it is on-demand. `true` means `{}`.",
    }),
    bestEffort: tier(object({}), {
        doc: "Preemptible capacity.",
        detail: "This is the forerunner of `spot`. `true` means `{}`.",
    }),
    guaranteed: tier(guaranteed, {
        doc: "Capacity that is not preempted.",
        detail: "`true` means `{}`.",
        example: { reserved: true },
    }),
    reservationName: field(name, "A reservation of this project and zone. A path is sent unchanged."),
    provisioningModel: field(oneOf(["STANDARD", "SPOT", "RESERVATION_BOUND", "FLEX_START"]), {
        doc: "`STANDARD`, `SPOT`, `RESERVATION_BOUND` or `FLEX_START`.",
        detail:
            "`FLEX_START` is for a run of up to seven days, with `runDuration`. `RESERVATION_BOUND` is for a " +
            "calendar reservation, with `reservationName`.",
    }),
    runDuration: field(runDuration, {
        doc: 'When Google ends the TPU by itself. With it, `onEnded` defaults to `"keep"`.',
        example: { maxRunDuration: "4h" },
    }),
    queueingPolicy: field(queueingPolicy, {
        doc: "When the request may be granted. Give one of the five fields. A change applies to the next submission.",
        change: "setting",
        example: { validUntilDuration: "3d" },
    }),
};

const OWN_CAPACITY = "A fallback that names a kind of capacity does not inherit the first choice's kind.";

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
        { doc, detail: OWN_CAPACITY, shorthand: "boolean" },
    );

const fallback = object({
    after: about(duration.optional(), {
        doc: "The fallback is queued once the first choice has waited this long, or all earlier choices have failed.",
        change: "setting",
        defaultText: "0",
        example: "30m",
    }),
    node: field(nodeSchema, { doc: "What differs from `node`.", detail: MERGE }),
    spot: tierSwitch(terms.spot, "`true` asks for spot capacity instead, and `false` turns spot off."),
    bestEffort: tierSwitch(terms.bestEffort, "`true` asks for preemptible capacity instead."),
    guaranteed: tierSwitch(terms.guaranteed, "`true` asks for capacity that is not preempted instead."),
    provisioningModel: about(terms.provisioningModel, {
        doc: "The provisioning model to ask for instead.",
        detail: OWN_CAPACITY,
    }),
    runDuration: about(terms.runDuration, "When Google ends this TPU by itself."),
    reservationName: about(terms.reservationName, { doc: "The reservation to use instead.", detail: OWN_CAPACITY }),
});

export const argsSchema = object({
    project: field(project, {
        doc: "The Google Cloud project.",
        detail: CHANGED_DEFAULT,
        defaultText: `\`gcp:project\`, then ${DEFAULT_VARIABLES.project.join(", ")}`,
    }),
    zone: field(zone, {
        doc: "The zone.",
        detail: CHANGED_DEFAULT,
        defaultText: `\`gcp:zone\`, then ${DEFAULT_VARIABLES.zone.join(", ")}`,
        example: "us-east5-b",
    }),
    queuedResourceId: field(resourceId, {
        doc: "The request's id.",
        detail: ID_CHARACTERS,
        defaultText: "the resource's name made valid, plus a random suffix",
    }),
    ...sliceFields,
    zones: field(list(about(zoneEntry, { shorthand: "string" }), MAX_ZONES), {
        doc: "The zones to queue in, in place of `zone`.",
        detail:
            "The first request that is granted is kept, and the others are cancelled. A second request that is granted " +
            "too is billed until it is gone. After the grant, only an edit of the granted entry can replace the request.",
        example: ["us-east5-b", { zone: "europe-west4-a", node: { networkConfig: { subnetwork: "tpus-eu" } } }],
    }),
    tpu: field(tpu, "The API's own form of `node`, `nodeId` and `multiNodeParams`. Switching forms changes nothing."),
    ...terms,
    fallbacks: field(list(fallback, MAX_FALLBACKS), {
        doc: "Other TPUs that would do, in order of preference.",
        detail:
            "Each fallback is queued in every zone, and earlier choices keep their place. The first request that is ready is " +
            "kept, and from then on only an edit of its entry can replace it. A fallback's ids end in `-f1`, `-f2` and so on.",
        example: [{ after: "30m", node: { acceleratorType: "v6e-8" } }],
    }),
    waitFor: field(z.enum(["active", "accepted"]), {
        doc: '`up` returns once the request is `"active"`, or `"accepted"` into the queue, with `nodes` empty until a refresh.',
        detail: '`zones` and `fallbacks` need `"active"`.',
        change: "setting",
        default: "active",
    }),
    onTimeout: field(z.enum(["keep", "cancel"]), {
        doc: 'Whether to `"keep"` or `"cancel"` a request whose wait runs out.',
        detail:
            "A kept request holds its place, and the next `pulumi up` goes on waiting. The wait's limit is " +
            "`customTimeouts.create`; without that option, the end of `queueingPolicy`, if that has one.",
        change: "setting",
        defaultText: '`"keep"`, but `"cancel"` with `zones` or `fallbacks`',
    }),
    onEnded: field(z.enum(["replace", "keep"]), {
        doc: 'Whether to `"replace"` or `"keep"` a request that ran and has ended.',
        detail: "A preemption is such an end. A kept request stays in the stack as it is, so a finished job is not bought again.",
        change: "setting",
        defaultText: '`"replace"`, but `"keep"` with `runDuration`, unless Google ends the run before its time',
    }),
    onQuota: field(z.enum(["fail", "wait"]), {
        doc: 'Whether to `"fail"` or `"wait"` when Google refuses the request because its quota is in use.',
        detail:
            '`"wait"` needs `waitFor: "accepted"`. The resource then has the state WAITING_FOR_QUOTA, and each `pulumi up` ' +
            "submits the request again. A quota whose limit could never hold the request still fails.",
        change: "setting",
        default: "fail",
    }),
    adopt: flag(
        "Takes over the request named by `queuedResourceId`.",
        "setting",
        "The request's immutable fields must match the arguments, and fields that are left out stay as they are. From " +
            "then on `pulumi destroy` deletes the request. `npx pulumi-tpu import` prints the code.",
    ),
    adoptFrom: field(lowerName.regex(/^[a-z0-9_-]+$/, "is not the value of a `pulumi-claim` label."), {
        doc: "Lets `adopt` take the request from another stack: the token in the request's `pulumi-claim` label.",
        detail:
            "The refusal and `npx pulumi-tpu import` print the token. An adoption changes the label, so a second stack " +
            "of the same program cannot take the TPU in turn.",
        change: "setting",
        example: "3f9a1c0b7d2e",
    }),
    impersonateServiceAccount: field(name.regex(/^[\w.+-]+@[\w.-]+$/, "is not a service account's email address."), {
        doc: "The service account to act as.",
        detail: "Give its email address.",
        change: "setting",
        defaultText: "`gcp:impersonateServiceAccount`, then GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
    }),
    skipPreflight: flag(
        "Skips the look-up of type and runtime, and lets a doubtful replace go ahead.",
        "setting",
        "Otherwise a live request is not replaced for a new type or runtime that the zone does not list, or that cannot " +
            "be looked up, nor for a new argument that the preview warns cannot work.",
    ),
});
