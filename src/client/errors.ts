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

export type FaultKind =
    | "unavailable"
    | "internal"
    | "rateLimit"
    | "quota"
    | "capacity"
    | "reservation"
    | "permission"
    | "login"
    | "invalid"
    | "other";

const KINDS: Partial<Record<CodeName, FaultKind>> = {
    CANCELLED: "unavailable",
    UNKNOWN: "unavailable",
    DEADLINE_EXCEEDED: "unavailable",
    ABORTED: "unavailable",
    UNAVAILABLE: "unavailable",
    INTERNAL: "internal",
    PERMISSION_DENIED: "permission",
    UNAUTHENTICATED: "login",
    INVALID_ARGUMENT: "invalid",
};

/** Code 8 has three meanings, which only the text tells apart. A rate limit may call itself a quota. */
export function kindOf({ code, message }: Status): FaultKind {
    const name = nameOf(code);
    if (name === "RESOURCE_EXHAUSTED" && /per minute/i.test(message)) return "rateLimit";
    if (/IN_USE_ADDRESSES/.test(message)) return "quota";
    if (name === "RESOURCE_EXHAUSTED") return /quota/i.test(message) ? "quota" : "capacity";
    if (name === "FAILED_PRECONDITION" && /reserv/i.test(message)) return "reservation";
    return KINDS[name] ?? "other";
}

export const toStatus = ({ code, message }: Partial<Status>): Status => ({
    code: code ?? codeOf("UNKNOWN"),
    message: message ?? "",
});

export const formatStatus = ({ code, message }: Status): string => `code ${code} (${nameOf(code)}): ${message}`;

/** A failed call. It keeps no cause: the HTTP client's errors hold the request's body and headers, secrets included. */
export class ApiError extends Error {
    /** An earlier attempt of this call ended without an answer, and may have taken effect. */
    repeated = false;

    constructor(readonly status: Status) {
        super(formatStatus(status));
    }
}

export const hasCode = (error: unknown, name: CodeName): error is ApiError =>
    error instanceof ApiError && error.status.code === codeOf(name);

export const isTransient = (error: unknown): error is ApiError =>
    error instanceof ApiError && ["unavailable", "internal", "rateLimit"].includes(kindOf(error.status));
