import { Status } from "./resources";

const ZONE = "us-east5-b";
const CHIP_QUOTA = "TPUV6EPreemptiblePerProjectPerZoneForTPUAPI";

const withErrorId = (code: number, text: string): Status => ({ code, message: `${text} [EID: 0x5d1c7e40a92b36f8]` });

const detail = (type: string, fields: object): Record<string, unknown> => ({
    "@type": `type.googleapis.com/google.rpc.${type}`,
    ...fields,
});

const errorInfo = (reason: string): Record<string, unknown> =>
    detail("ErrorInfo", { reason, domain: "googleapis.com", metadata: { service: "tpu.googleapis.com" } });

const quotaFailure = (subject: string, message: string): Status => ({
    code: 8,
    message,
    details: [detail("QuotaFailure", { violations: [{ subject, description: message }] })],
});

/** The service's errors, in its own words, for `inject` and `fail`. Code 8 is a quota, a stock-out or a rate limit. */
export const errors = {
    quota: (zone = ZONE, limit = 32, quotaName = CHIP_QUOTA): Status =>
        quotaFailure(quotaName, `Quota '${quotaName}' exhausted. Limit ${limit} in zone ${zone}`),
    regionQuota: (region = "us-east5", limit = 0, quotaName = CHIP_QUOTA): Status => ({
        code: 8,
        message: `Quota limit '${quotaName}' has been exceeded. Limit: ${limit} in region ${region}.`,
    }),
    addressQuota: (): Status => withErrorId(8, "You have reached IN_USE_ADDRESSES limit."),
    stockOut: (zone = ZONE): Status =>
        withErrorId(8, `There is no more capacity in the zone "${zone}"; you can try in another zone.`),
    insufficientCapacity: (): Status => withErrorId(8, "Insufficient capacity. Try again later."),
    rateLimit: (): Status => ({
        code: 8,
        message: "Quota exceeded for limit 'Maximum number of CreateNode requests per minute'.",
    }),
    /** A rate limit that looks like a quota but for the words "per minute". */
    readRateLimit: (): Status =>
        quotaFailure("ReadRequestsPerMinutePerProject", "Quota exceeded for limit 'Read requests per minute'."),
    exhausted: (): Status => ({ code: 8, message: "Resource has been exhausted (e.g. check quota)." }),
    /** Only its ErrorInfo tells it from `quotaExceeded`. It has a RetryInfo if a time is given. */
    rateLimited(retryAfterSeconds = 0): Status {
        const retry = retryAfterSeconds > 0 ? [detail("RetryInfo", { retryDelay: `${retryAfterSeconds}s` })] : [];
        return { ...errors.exhausted(), details: [errorInfo("RATE_LIMIT_EXCEEDED"), ...retry] };
    },
    quotaExceeded: (): Status => ({ ...errors.exhausted(), details: [errorInfo("RESOURCE_QUOTA_EXCEEDED")] }),
    /** A stock-out of spot capacity, in spite of its code and its words. */
    reservationNotFound: (): Status => ({ code: 5, message: "Reservation not found" }),
    reservationStockOut: (): Status => ({ ...errors.reservation(), code: 8 }),
    reservation: (): Status => withErrorId(9, "Insufficient reserved capacity."),
    internal: (): Status => withErrorId(13, "an internal error has occurred"),
    unavailable: (): Status => ({ code: 14, message: "The service is currently unavailable." }),
    unauthenticated: (): Status => ({ code: 16, message: "Request had invalid authentication credentials." }),
    permission: (permission = "tpu.nodes.get", name = `projects/demo-project/locations/${ZONE}`): Status => ({
        code: 7,
        message: `Permission '${permission}' denied on '${name}'`,
    }),
    zoneBarred: (zone = ZONE): Status => ({
        code: 7,
        message: `Location ${zone} is not found or access is unauthorized.`,
    }),
    queueBarred: (type = "v6e-8", zone = ZONE): Status => ({
        code: 7,
        message:
            "User does not have permission to submit requests into this queue " +
            `for accelerator type "${type}" in location ${zone}.`,
    }),
    badRequest: (reason: string): Status => withErrorId(3, `Cloud TPU received a bad request. ${reason}`),
    badType: (type: string, zone = ZONE): Status =>
        errors.badRequest(`the accelerator ${type} was not found in zone ${zone}`),
    noFlexStart: (type = "v4-8", zone = ZONE): Status => ({
        code: 3,
        message: `FLEX_START provisioning model is not supported for accelerator type "${type}" in location "${zone}"`,
    }),
    spotWithStandard: (): Status => errors.badRequest("STANDARD provisioning model is incompatible with spot requests"),
    alreadyExists: (name: string): Status => ({ code: 6, message: `Resource '${name}' already exists` }),
    notFound: (name: string): Status => ({ code: 5, message: `Resource '${name}' was not found` }),
    deleteRefused: (state: string): Status => ({
        code: 9,
        message:
            `DeleteQueuedResource is not supported when state is ${state} ` +
            "(must be one of [ACCEPTED WAITING_FOR_RESOURCES SUSPENDED FAILED])",
    }),
    updateRefused: (state: string): Status => errors.badRequest(`update is not supported while in state ${state}`),
    /** A preemption, in spite of its code. */
    preempted: (): Status => errors.updateRefused("PREEMPTED"),
};
