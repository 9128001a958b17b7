/** Makes calls: it tries them again after transient failures, and ends them at their limits. */
import type { Attempt, Call, Transport } from "./calls";
import { amended, Failure, failureOf, isTransient } from "./failure";
import { pause, unlessAborted, within } from "./limits";
import type { Limits } from "./limits";
import { codeOf } from "./status";

const ATTEMPTS = 8;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** Calls that hang would otherwise use their whole timeout on every attempt. */
const RETRY_LIMIT_MS = 120_000;

/** The failure of a call that a deadline or a stop has ended. It tells what had gone wrong until then. */
export function cutShort({ signal }: Limits, last?: Failure): Failure {
    const [code, cause] = signal?.aborted
        ? (["CANCELLED", "a stop"] as const)
        : (["DEADLINE_EXCEEDED", "its time limit"] as const);
    const message = `The call was ended by ${cause}.${last ? ` Its last error was ${last.message}` : ""}`;
    const failure = failureOf({ code: codeOf(code), message });
    return new Failure("unavailable", failure.message, {
        status: failure.status,
        advice: last?.advice ?? failure.advice,
    });
}

export class Caller {
    constructor(
        private readonly transport: Transport,
        private readonly pollScale: number,
    ) {}

    call(call: Call, limits: Limits): Promise<unknown> {
        const giveUpMs = Date.now() + RETRY_LIMIT_MS;
        let mayHaveApplied = false;
        let last: Failure | undefined;

        const tryOnce = async (signal: AbortSignal): Promise<unknown> => {
            signal.throwIfAborted();
            const attempt: Attempt = { signal, sent: true };
            try {
                const reply = await unlessAborted(this.transport({ ...call, attempt }), signal);
                call.check?.(reply);
                return reply;
            } catch (error) {
                mayHaveApplied ||= attempt.sent && (!(error instanceof Failure) || error.mayHaveApplied);
                throw error;
            }
        };

        return within(limits, async (signal) => {
            try {
                for (let tries = 1; ; tries++) {
                    try {
                        return await tryOnce(signal);
                    } catch (error) {
                        if (!isTransient(error)) throw error;
                        last = error;
                        const askedMs = error.retryAfterMs ?? 0;
                        if (tries >= (limits.attempts ?? ATTEMPTS) || Date.now() + askedMs >= giveUpMs) throw error;
                        const backOffMs = Math.min(FIRST_PAUSE_MS * 2 ** (tries - 1), LONGEST_PAUSE_MS);
                        await pause(Math.max(askedMs, Math.round(Math.random() * backOffMs * this.pollScale)), signal);
                    }
                }
            } catch (error) {
                if (error instanceof Failure) throw amended(error, { mayHaveApplied });
                throw signal.aborted ? amended(cutShort(limits, last), { mayHaveApplied }) : error;
            }
        });
    }
}
