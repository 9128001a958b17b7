/** After a rate limit, all callers cool down together. Then one call of each method tries, before the rest follow. */
import type { Method } from "./calls";
import { Failure } from "./failure";
import { pause, unlessAborted } from "./limits";

const FIRST_COOL_DOWN_MS = 10_000;
/** Google's limits are per minute. A rate limit that comes within this time of the last one doubles the cool-down. */
const LONGEST_COOL_DOWN_MS = 60_000;

interface CoolDown {
    cause: Failure;
    lengthMs: number;
    untilMs: number;
    /** Whether the first call after the cool-down got past the limit. Each method may have a limit of its own. */
    trials: Map<Method, Promise<boolean>>;
}

const isRateLimit = (error: unknown): error is Failure => error instanceof Failure && error.kind === "rateLimit";

export class Throttle {
    private latest?: CoolDown;

    constructor(private readonly pollScale: number) {}

    /** The rate limit that holds calls back now, if one does. */
    get cause(): Failure | undefined {
        return this.latest && Date.now() <= this.latest.untilMs ? this.latest.cause : undefined;
    }

    /** Sends when it may. If that would be after `giveUpMs`, it fails at once with the rate limit. */
    async run<T>(method: Method, send: () => Promise<T>, signal: AbortSignal, giveUpMs: number): Promise<T> {
        for (let coolDown = this.latest; coolDown; coolDown = this.latest) {
            while (Date.now() < coolDown.untilMs) {
                if (coolDown.untilMs > giveUpMs) throw coolDown.cause;
                await pause(coolDown.untilMs - Date.now(), signal);
            }
            const trial = coolDown.trials.get(method);
            if (!trial) return this.sendTrial(coolDown, method, send);
            if (await unlessAborted(trial, signal)) break;
        }
        return this.send(send, this.latest);
    }

    private sendTrial<T>(coolDown: CoolDown, method: Method, send: () => Promise<T>): Promise<T> {
        const reply = this.send(send, coolDown);
        const passed = reply.then(
            () => true,
            (error: unknown) => {
                if (error instanceof Failure) return error.kind !== "rateLimit";
                // It was cut short, so the next caller tries in its place.
                coolDown.trials.delete(method);
                return false;
            },
        );
        coolDown.trials.set(method, passed);
        return reply;
    }

    private async send<T>(send: () => Promise<T>, before: CoolDown | undefined): Promise<T> {
        try {
            return await send();
        } catch (error) {
            if (isRateLimit(error)) this.coolDown(error, before);
            throw error;
        }
    }

    private coolDown(cause: Failure, before: CoolDown | undefined): void {
        const now = Date.now();
        const longestMs = LONGEST_COOL_DOWN_MS * this.pollScale;
        // Calls that were under way together are refused together, which counts once.
        if (!this.latest || this.latest === before) {
            const lengthMs =
                before && now - before.untilMs < longestMs
                    ? Math.min(before.lengthMs * 2, longestMs)
                    : FIRST_COOL_DOWN_MS * this.pollScale;
            this.latest = { cause, lengthMs, untilMs: now + lengthMs, trials: new Map() };
        }
        this.latest.untilMs = Math.max(this.latest.untilMs, now + (cause.retryAfterMs ?? 0));
    }
}
