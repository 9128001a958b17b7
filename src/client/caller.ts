/** Makes calls: it tries them again after transient failures, and ends them at their limits. */
import type { Attempt, Call, Transport } from "./calls";
import type { Config } from "./config";
import { ADVICE, amended, EMULATOR_ADVICE, Failure, isTransient } from "./failure";
import { pause, unlessAborted, within } from "./limits";
import type { Limits } from "./limits";
import { codeOf, formatStatus } from "./status";
import { Throttle } from "./throttle";

const ATTEMPTS = 8;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** Calls that hang would otherwise use their whole timeout on every attempt. */
const RETRY_LIMIT_MS = 120_000;
/** Long enough for the cool-downs between all attempts. */
const COOL_DOWN_LIMIT_MS = 360_000;

export class Caller {
    private readonly throttle: Throttle;

    constructor(
        private readonly transport: Transport,
        private readonly config: Config,
    ) {
        this.throttle = new Throttle(config.pollScale);
    }

    async call(call: Call, limits: Limits): Promise<unknown> {
        let mayHaveApplied = false;
        const send = async (signal: AbortSignal): Promise<unknown> => {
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
        try {
            return await this.retry(limits, (signal, giveUpMs) =>
                this.throttle.run(call.method, () => send(signal), signal, giveUpMs),
            );
        } catch (error) {
            throw error instanceof Failure ? amended(error, { mayHaveApplied }) : error;
        }
    }

    /** The loop is our own as a deadline or a stop must also end its pauses, and clear their timers. */
    retry<T>(limits: Limits, work: (signal: AbortSignal, giveUpMs: number) => Promise<T>): Promise<T> {
        const startMs = Date.now();
        return within(limits, async (signal) => {
            let last: Failure | undefined;
            for (let tries = 1; !signal.aborted; tries++) {
                try {
                    return await work(signal, startMs + COOL_DOWN_LIMIT_MS);
                } catch (error) {
                    if (error === signal.reason) break;
                    if (!isTransient(error)) throw error;
                    const askedMs = error.retryAfterMs ?? 0;
                    const giveUpMs = startMs + (error.kind === "rateLimit" ? COOL_DOWN_LIMIT_MS : RETRY_LIMIT_MS);
                    if (tries >= (limits.attempts ?? ATTEMPTS) || Date.now() + askedMs >= giveUpMs) throw error;
                    last = error;
                    await pause(Math.max(askedMs, this.backOffMs(tries)), signal).catch(() => undefined);
                }
            }
            throw this.cutShort(limits, last ?? this.throttle.cause);
        });
    }

    private backOffMs(tries: number): number {
        const mostMs = Math.min(FIRST_PAUSE_MS * 2 ** (tries - 1), LONGEST_PAUSE_MS);
        return Math.round(Math.random() * mostMs * this.config.pollScale);
    }

    /** It tells what had gone wrong until the deadline or the stop, if anything had. */
    private cutShort({ signal }: Limits, last: Failure | undefined): Failure {
        const cause = signal?.aborted ? "an interruption" : "its time limit";
        const status = {
            code: codeOf(signal?.aborted ? "CANCELLED" : "DEADLINE_EXCEEDED"),
            message: `The call was ended by ${cause}.${last ? ` The last error was ${last.message}` : ""}`,
        };
        const advice = last?.advice ?? (this.config.emulatorHost ? EMULATOR_ADVICE : ADVICE.unavailable);
        return new Failure("unavailable", formatStatus(status), { status, advice });
    }
}
