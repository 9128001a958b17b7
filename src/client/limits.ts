/** Ends work at a deadline or a stop. Nothing here leaves a timer or a listener behind. */

export interface Limits {
    /** The time, as `Date.now()` gives it, at which calls, pauses and token fetches end. */
    deadlineMs?: number;
    signal?: AbortSignal;
    /** How often a call is tried. */
    attempts?: number;
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs `work` with a signal that aborts when the limits are reached, or at `abort`. The work must then end by itself. */
export async function within<T>(
    limits: Limits,
    work: (signal: AbortSignal, abort: () => void) => Promise<T>,
): Promise<T> {
    const { deadlineMs = Infinity, signal } = limits;
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    let timer: NodeJS.Timeout | undefined;
    function watchClock(): void {
        const leftMs = deadlineMs - Date.now();
        if (leftMs <= 0) abort();
        else if (leftMs < Infinity) timer = setTimeout(watchClock, Math.min(leftMs, LONGEST_TIMER_MS));
    }
    watchClock();
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    try {
        return await work(controller.signal, abort);
    } finally {
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
    }
}

/** Settles as the promise does, or rejects with the signal's reason once it aborts. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    return new Promise((resolve, reject) => {
        const abort = (): void => reject(signal?.reason as Error);
        if (signal?.aborted) abort();
        signal?.addEventListener("abort", abort);
        void promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
    });
}

/** It uses the global `setTimeout`, which fake clocks replace. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
    let timer: NodeJS.Timeout;
    const passed = new Promise<void>((resolve) => (timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS))));
    return unlessAborted(passed, signal).finally(() => clearTimeout(timer));
}

/** Work that several callers wait for, each under its own limits. It is aborted once none of them waits. */
export class SharedWork<T> {
    private readonly controller = new AbortController();
    private readonly result: Promise<T>;
    private waiters = 0;
    private settled = false;

    constructor(work: (signal: AbortSignal) => Promise<T>) {
        this.result = work(this.controller.signal).finally(() => (this.settled = true));
    }

    get running(): boolean {
        return !this.settled && !this.controller.signal.aborted;
    }

    async join(signal?: AbortSignal): Promise<T> {
        this.waiters++;
        try {
            return await unlessAborted(this.result, signal);
        } finally {
            if (--this.waiters === 0 && !this.settled) this.controller.abort();
        }
    }
}
