import { errors } from "../errors";
import { Status } from "../resources";

/** Ends a call with an error in the RPC itself. */
export class Refusal extends Error {
    constructor(readonly status: Status) {
        super(status.message);
    }
}

/** Refused by Google's front end, before the TPU service sees the call. */
export const malformed = (message: string): Refusal => new Refusal({ code: 3, message });

/** Refused by the TPU service itself. */
export function demand(condition: unknown, reason: string): asserts condition {
    if (!condition) throw new Refusal(errors.badRequest(reason));
}

export const statusOf = (error: unknown): Status =>
    error instanceof Refusal ? error.status : { code: 13, message: `The TPU emulator failed: ${String(error)}` };
