/** What Google's errors mean, and what a user can do about each. `docs/errors.md` shows this table. */
import { detailOf, nameOf, quotaOf, textOf } from "./status";
import type { CodeName, Quota } from "./status";
import type { Status } from "./types";

export const ADVICE = {
    unavailable: "Google could not be reached. Check the network, and try again.",
    internal: "This is a fault on Google's side, and often passes. Try again.",
    rateLimit: "The project has hit a rate limit. Try again in a minute; PULUMI_TPU_POLL_SCALE=2 halves the polling.",
    quota: "The project is out of quota. Delete requests that you do not need, ask Google for more quota, or use another zone.",
    zeroQuota:
        "The project has none of this quota, so neither waiting nor deleting TPUs helps. " +
        "Ask Google for quota, or use a zone, a TPU type or a tier for which the project has quota.",
    capacity: "The zone has no capacity for this TPU now. Try again later, or queue in several zones with `zones`.",
    preempted: "Google took the TPU back. The arguments are not at fault. Run `pulumi up` to ask for another TPU.",
    expired:
        "The request's `queueingPolicy` ran out before there was capacity. Allow more time, or queue in several `zones`.",
    reservation:
        "The reservation cannot hold this request. Check the reservation's name and size, and what else uses it.",
    permission: "Check the project and zone, that the TPU API is enabled, and that the caller has roles/tpu.admin.",
    login:
        "Log in with `gcloud auth application-default login`, or set GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN. " +
        "To work without Google, set TPU_EMULATOR_HOST.",
    invalid: "Google refuses the request as it is. Correct the arguments.",
    notFound: "Check the project, the zone and the name that the message gives.",
    exists: "The name is taken. Choose another name, or delete the request or node that has it.",
    wrongState:
        "Google refuses this call in the present state of the request or node. Try again once the state has changed.",
    other: "",
};

export type GoogleKind = keyof typeof ADVICE;

/** A row fits an error that meets all of its conditions. */
export interface Row {
    /** The reason in an `ErrorInfo`. */
    reason?: string;
    detail?: "QuotaFailure" | "RetryInfo";
    codes?: CodeName[];
    /** The message or a `QuotaFailure` holds one of these phrases, in any case. */
    phrases?: string[];
    kind: GoogleKind;
    /** In place of the kind's advice. */
    advice?: string;
    /** Where the error is specified, or was seen. */
    source: string;
}

const SPEC = "https://github.com/googleapis/googleapis/blob/master/google";
const CODES = `${SPEC}/rpc/code.proto`;
const DETAILS = `${SPEC}/rpc/error_details.proto`;
const REASONS = `${SPEC}/api/error_reason.proto`;
const TPU_SPEC = `${SPEC}/cloud/tpu/v2alpha1/cloud_tpu.proto`;
const SKYPILOT = "https://github.com/skypilot-org/skypilot/blob/master/sky/backends/cloud_vm_ray_backend.py";
const MARIN = "https://github.com/marin-community/marin";
const TAYAVISION = "https://github.com/Cohere-Labs-Community/expedition-tayavision";
const QUICKSTART = "https://github.com/lijiajie-git/tpu-trc-quickstart";
const UNLINKED = "A user's report, with no link";

const EXHAUSTED: CodeName[] = ["RESOURCE_EXHAUSTED"];

/** The first row that fits counts: details come first, then code and text, then the code alone. */
export const ROWS: Row[] = [
    { reason: "RATE_LIMIT_EXCEEDED", kind: "rateLimit", source: REASONS },
    { reason: "RESOURCE_QUOTA_EXCEEDED", kind: "quota", source: REASONS },
    {
        reason: "SERVICE_DISABLED",
        kind: "permission",
        advice: "Run `gcloud services enable tpu.googleapis.com` for the project that the message names.",
        source: REASONS,
    },
    {
        reason: "USER_PROJECT_DENIED",
        kind: "permission",
        advice: "The caller needs roles/serviceusage.serviceUsageConsumer on the billing project.",
        source: REASONS,
    },
    { reason: "BILLING_DISABLED", kind: "permission", advice: "Enable billing for the project.", source: REASONS },
    { detail: "QuotaFailure", phrases: ["per minute", "PerMinute"], kind: "rateLimit", source: DETAILS },
    { detail: "QuotaFailure", kind: "quota", source: DETAILS },

    // A rate limit may call itself a quota.
    { codes: EXHAUSTED, phrases: ["per minute", "PerMinute"], kind: "rateLimit", source: `${MARIN}/pull/6198` },
    {
        codes: EXHAUSTED,
        phrases: ["Resource has been exhausted", "Too Many Requests"],
        kind: "rateLimit",
        source: CODES,
    },
    {
        phrases: ["IN_USE_ADDRESSES"],
        kind: "quota",
        advice: "The project is out of quota for external addresses, of which each worker takes one. Ask Google for more quota, or turn off `enableExternalIps`.",
        source: QUICKSTART,
    },
    { codes: EXHAUSTED, phrases: ["quota"], kind: "quota", source: `${MARIN}/pull/1612` },
    { codes: EXHAUSTED, phrases: ["capacity"], kind: "capacity", source: SKYPILOT },
    // It says when to call again and not why, so it yields to a text that names the cause.
    { detail: "RetryInfo", codes: EXHAUSTED, kind: "rateLimit", source: DETAILS },
    {
        codes: ["NOT_FOUND"],
        phrases: ["Reservation not found"],
        kind: "capacity",
        advice: `${ADVICE.capacity} If the request names a reservation, check that name.`,
        source: UNLINKED,
    },
    { phrases: ["while in state PREEMPTED"], kind: "preempted", source: SKYPILOT },
    {
        phrases: ["not supported when state is", "not supported while in state"],
        kind: "wrongState",
        source: TAYAVISION,
    },
    {
        codes: ["FAILED_PRECONDITION"],
        phrases: ["reserved capacity", "reservation"],
        kind: "reservation",
        source: SKYPILOT,
    },
    {
        codes: ["INVALID_ARGUMENT"],
        phrases: ["reservation for request queue"],
        kind: "reservation",
        advice: "The project lacks reserved quota for this TPU type in this zone. Check the reservation's zone, type and size, or use another tier, such as `spot: true`.",
        source: UNLINKED,
    },
    // Google does not document the code or the words of a request that has expired in the queue.
    {
        codes: ["CANCELLED", "DEADLINE_EXCEEDED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE"],
        phrases: ["expired", "valid-until", "valid_until", "validUntil"],
        kind: "expired",
        source: TPU_SPEC,
    },
    {
        codes: ["PERMISSION_DENIED"],
        phrases: ["submit requests into this queue"],
        kind: "permission",
        advice: "The project may not queue for this TPU type in this zone. Use another zone, type or tier, or ask Google for access. The caller also needs roles/tpu.admin.",
        source: UNLINKED,
    },
    {
        codes: ["PERMISSION_DENIED"],
        phrases: ["is not found or access is unauthorized"],
        kind: "permission",
        advice: "Check the spelling of the zone, that the project may use TPUs there, and that the caller has roles/tpu.admin.",
        source: SKYPILOT,
    },

    { codes: EXHAUSTED, kind: "capacity", source: CODES },
    { codes: ["INVALID_ARGUMENT"], kind: "invalid", source: CODES },
    { codes: ["NOT_FOUND"], kind: "notFound", source: CODES },
    { codes: ["ALREADY_EXISTS"], kind: "exists", source: CODES },
    { codes: ["PERMISSION_DENIED"], kind: "permission", source: CODES },
    { codes: ["UNAUTHENTICATED"], kind: "login", source: CODES },
    { codes: ["INTERNAL"], kind: "internal", source: TAYAVISION },
    {
        codes: ["CANCELLED", "UNKNOWN", "DEADLINE_EXCEEDED", "ABORTED", "UNAVAILABLE"],
        kind: "unavailable",
        source: CODES,
    },
];

function fits({ reason, detail, codes, phrases }: Row, status: Status): boolean {
    const text = textOf(status).toLowerCase();
    return (
        (!reason || detailOf(status, "ErrorInfo")?.reason === reason) &&
        (!detail || detailOf(status, detail) !== undefined) &&
        (!codes || codes.includes(nameOf(status.code))) &&
        (!phrases || phrases.some((phrase) => text.includes(phrase.toLowerCase())))
    );
}

/** What else helps, by the quota's name. The first that fits counts. */
const QUOTA_HINTS: [RegExp, string][] = [
    [/^QueuedResource/i, "This quota counts requests, FAILED and SUSPENDED ones too, and not chips."],
    [/^TPU.*Preemptible/i, "This is the quota for spot and flex-start TPUs; on-demand TPUs have a separate quota."],
    [/^TPU/i, "Spot TPUs have a quota of their own, which `spot: true` uses."],
];

function describeQuota({ name, limit, place }: Quota): string {
    if (!name || limit === undefined) return "";
    const hint = QUOTA_HINTS.find(([pattern]) => pattern.test(name))?.[1] ?? "";
    return `The limit of ${name} is ${limit}${place ? ` in ${place}` : ""}. ${hint}`;
}

export function classify(status: Status): { kind: GoogleKind; advice: string } {
    const { kind = "other", advice } = ROWS.find((row) => fits(row, status)) ?? {};
    if (kind !== "quota") return { kind, advice: advice ?? ADVICE[kind] };
    const quota = quotaOf(status);
    const quotaKind = quota.limit === 0 ? "zeroQuota" : "quota";
    return { kind: quotaKind, advice: `${advice ?? ADVICE[quotaKind]} ${describeQuota(quota)}`.trim() };
}
