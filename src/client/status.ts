/** Google's `Status`: its codes, and what its details say. */
import type { Status } from "./types";

const CODE_NAMES = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
] as const;

export type CodeName = (typeof CODE_NAMES)[number];

export const codeOf = (name: CodeName): number => CODE_NAMES.indexOf(name);
export const nameOf = (code: number): CodeName => CODE_NAMES[code] ?? "UNKNOWN";
export const isCodeName = (name: unknown): name is CodeName => CODE_NAMES.includes(name as CodeName);

/** The code and the message alone, as they are kept in a stack's state. */
export const toStatus = ({ code, message }: Partial<Status>): Status => ({
    code: code ?? codeOf("UNKNOWN"),
    message: message ?? "",
});

export const formatStatus = ({ code, message }: Status): string => `code ${code} (${nameOf(code)}): ${message}`;

/** The fields that are read of each type of detail, in their JSON form. */
interface Details {
    ErrorInfo: { reason?: string; metadata?: Record<string, string> };
    RetryInfo: { retryDelay?: string };
    QuotaFailure: { violations?: { subject?: string; description?: string; quotaId?: string; quotaValue?: string }[] };
}

const typeUrlOf = (type: string): string => `type.googleapis.com/google.rpc.${type}`;
const KNOWN_TYPES = ["ErrorInfo", "RetryInfo", "QuotaFailure"].map(typeUrlOf);

/** Details of other types are dropped, as they may quote the request. */
export const knownDetails = ({ details }: Partial<Status>): NonNullable<Status["details"]> =>
    Array.isArray(details) ? details.filter((detail) => KNOWN_TYPES.includes(detail?.["@type"] ?? "")) : [];

export function detailOf<T extends keyof Details>({ details }: Status, type: T): Details[T] | undefined {
    return details?.find((detail) => detail["@type"] === typeUrlOf(type)) as Details[T] | undefined;
}

export function retryAfterMsOf(status: Status): number | undefined {
    const seconds = parseFloat(detailOf(status, "RetryInfo")?.retryDelay ?? "");
    return seconds >= 0 ? Math.ceil(seconds * 1000) : undefined;
}

/** The message, and what a `QuotaFailure` adds to it. */
export function textOf(status: Status): string {
    const violations = detailOf(status, "QuotaFailure")?.violations ?? [];
    return [status.message, ...violations.flatMap(({ description, quotaId }) => [description, quotaId])].join("\n");
}

export interface Quota {
    name?: string;
    limit?: number;
    /** Such as "zone us-east5-b". */
    place?: string;
}

/** The quota that an error is about, as far as its details or its text tell. */
export function quotaOf(status: Status): Quota {
    const text = textOf(status);
    const info = detailOf(status, "ErrorInfo")?.metadata;
    const violation = detailOf(status, "QuotaFailure")?.violations?.[0];
    const limit = info?.quota_limit_value ?? violation?.quotaValue ?? /\bLimit:? (\d+(?:\.\d+)?)/i.exec(text)?.[1];
    return {
        name: info?.quota_limit ?? violation?.quotaId ?? /Quota (?:limit )?'([^']+)'/.exec(text)?.[1],
        limit: limit === undefined ? undefined : Number(limit),
        place: /\bin ((?:zone|region) [a-z0-9-]+)/.exec(text)?.[1],
    };
}
