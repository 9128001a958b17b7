/** The one type of failure. An error of Google's is classified here, once, and its kind travels with it. */
import { ADVICE, classify } from "./classification";
import type { GoogleKind } from "./classification";
import { formatStatus, knownDetails, nameOf, retryAfterMsOf, toStatus } from "./status";
import type { CodeName } from "./status";
import type { Status } from "./types";

export { ADVICE, formatStatus, toStatus };

export const EMULATOR_ADVICE =
    "TPU_EMULATOR_HOST is set, so calls go to an emulator, which does not answer. " +
    "Start it with `npx pulumi-tpu emulator`, or unset the variable to use Google.";

/** Only the provider raises the last three. */
export type FailureKind = GoogleKind | "timeout" | "stopped" | "conflict";

export interface FailureFacts {
    status?: Status;
    advice?: string;
    retryAfterMs?: number;
    mayHaveApplied?: boolean;
}

/** It keeps no cause: the errors of HTTP clients hold the request's body and headers, secrets included. */
export class Failure extends Error {
    readonly status?: Status;
    /** What the user can do, in whole sentences, or "". */
    readonly advice: string;
    /** The least wait that Google asks for. */
    readonly retryAfterMs?: number;
    /** Some attempt of the call was sent and was not refused outright, so it may have taken effect. */
    readonly mayHaveApplied: boolean;

    constructor(
        readonly kind: FailureKind,
        message: string,
        more: FailureFacts = {},
    ) {
        super(message);
        this.status = more.status;
        this.advice = more.advice ?? "";
        this.retryAfterMs = more.retryAfterMs;
        this.mayHaveApplied = more.mayHaveApplied ?? false;
    }
}

/** With any other code, the service has looked at the call and refused it. */
const INCONCLUSIVE: CodeName[] = ["CANCELLED", "UNKNOWN", "DEADLINE_EXCEEDED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"];

/** Classifies a status of Google's, from a call, an operation or a request's `failedData`. */
export function failureOf(given: Partial<Status>): Failure {
    const details = knownDetails(given);
    const status = { ...toStatus(given), ...(details.length > 0 && { details }) };
    const { kind, advice } = classify(status);
    return new Failure(kind, formatStatus(status), {
        status,
        advice,
        retryAfterMs: retryAfterMsOf(status),
        mayHaveApplied: INCONCLUSIVE.includes(nameOf(status.code)),
    });
}

/** A copy with some facts changed. */
export const amended = (failure: Failure, facts: FailureFacts): Failure =>
    new Failure(failure.kind, failure.message, { ...failure, ...facts });

const TRANSIENT: FailureKind[] = ["unavailable", "internal", "rateLimit"];

export const isTransient = (error: unknown): error is Failure =>
    error instanceof Failure && TRANSIENT.includes(error.kind);
