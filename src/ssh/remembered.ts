/** A slice's login, or its guest attributes: slow to get, shared by all its workers, and now and then out of date. */
import { SharedWork } from "../client/limits";

export class Remembered<T> {
    private readonly entries = new Map<string, { value: T; atMs: number }>();
    private readonly underWay = new Map<string, SharedWork<T>>();

    /** A caller that gives up fails no other. A failure is not remembered. */
    async get(key: string, fetch: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T> {
        const entry = this.entries.get(key);
        if (entry) return entry.value;
        let work = this.underWay.get(key);
        if (!work?.running) {
            work = new SharedWork(async (shared) => this.set(key, await fetch(shared)));
            this.underWay.set(key, work);
        }
        return work.join(signal);
    }

    set(key: string, value: T): T {
        this.entries.set(key, { value, atMs: Date.now() });
        return value;
    }

    /** A younger value stays, so that many workers with one trouble cause one new fetch. */
    forgetIfOlder(key: string, ageMs: number): void {
        if (Date.now() - (this.entries.get(key)?.atMs ?? 0) >= ageMs) this.entries.delete(key);
    }
}
