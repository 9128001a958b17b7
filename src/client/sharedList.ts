/** One collection of one zone, as its waiters see it. It is listed for them only when that costs less than their Gets. */
import type { Caller } from "./caller";
import type { Method } from "./calls";
import { Failure } from "./failure";
import { pause, SharedWork } from "./limits";
import type { Limits } from "./limits";
import { EndlessList, list } from "./listing";
import { idOf } from "./names";

/** Waiters wake together, so the polls of one round come within this time. */
const ROUND_MS = 100;
/** A waiter with company gives the others this long to be counted. */
const GATHER_MS = 10;
/** For how long another waiter's poll counts as company. */
const COMPANY_MS = 120_000;
/** A crowded zone may have emptied by then. */
const PAGES_KNOWN_MS = 3_600_000;
/** Gets would add to a rate limit. But the limit may be on lists alone, and a grant must not go unseen. */
const RATE_LIMIT_PATIENCE_MS = 300_000;

export class SharedList<T extends { name: string }> {
    private pages = { count: 1, atMs: -Infinity };
    /** The last listing that ended. It has no `byId` if it failed. */
    private last: { byId?: Map<string, T>; atMs: number } = { atMs: -Infinity };
    private listing?: SharedWork<Map<string, T> | undefined>;
    private wanted = { ids: new Set<string>(), sinceMs: -Infinity };
    private lastWaiter?: string;
    private companyAtMs = -Infinity;
    private rateLimitedSinceMs?: number;

    constructor(
        private readonly caller: Caller,
        private readonly pollScale: number,
        private readonly method: Method,
        private readonly location: string,
    ) {}

    /** A listing of the caller's own, from which waiters profit too. It is JSON, as it may be large. */
    async list(limits: Limits): Promise<{ items: T[]; unreachable: string[]; byId: Map<string, T> }> {
        const call = { method: this.method, name: this.location, whole: true };
        const { items, unreachable, pages } = await list<T>(this.caller, call, limits);
        const byId = new Map(items.map((item) => [idOf(item.name), item]));
        this.pages = { count: pages, atMs: Date.now() };
        this.last = { byId, atMs: Date.now() };
        this.rateLimitedSinceMs = undefined;
        return { items, unreachable, byId };
    }

    /** The collection by id, or undefined if the waiter should Get what it wants. */
    poll(ids: string[], maxAgeMs: number, limits: Limits): Promise<Map<string, T> | undefined> {
        const roundMs = ROUND_MS * this.pollScale;
        const freshMs = Math.max(roundMs, maxAgeMs);
        const hasCompany = this.count(ids, freshMs);
        let chosen = false;
        return this.caller.retry(limits, async (signal) => {
            await (hasCompany && !chosen ? pause(GATHER_MS * this.pollScale, signal) : Promise.resolve());
            if (Date.now() - this.last.atMs <= (this.last.byId ? freshMs : roundMs)) return this.last.byId;
            chosen ||= this.listing?.running || this.wanted.ids.size > this.expectedPages();
            if (!chosen) return undefined;
            if (!this.listing?.running) this.listing = new SharedWork((shared) => this.listForAll(shared));
            return this.listing.join(signal);
        });
    }

    /** Adds a waiter's ids to those of its round, and tells whether other waiters are about. */
    private count(ids: string[], roundMs: number): boolean {
        const now = Date.now();
        if (now - this.wanted.sinceMs > roundMs) this.wanted = { ids: new Set(), sinceMs: now };
        ids.forEach((id) => this.wanted.ids.add(id));
        if (this.lastWaiter !== undefined && this.lastWaiter !== ids[0]) this.companyAtMs = now;
        this.lastWaiter = ids[0];
        return now - this.companyAtMs < COMPANY_MS * this.pollScale;
    }

    private expectedPages(): number {
        return Date.now() - this.pages.atMs < PAGES_KNOWN_MS * this.pollScale ? this.pages.count : 1;
    }

    /** One attempt will do, as Gets are the fallback. */
    private async listForAll(signal: AbortSignal): Promise<Map<string, T> | undefined> {
        try {
            return (await this.list({ signal, attempts: 1 })).byId;
        } catch (error) {
            if (!(error instanceof Failure) || signal.aborted) throw error;
            const now = Date.now();
            if (error.kind === "rateLimit") {
                this.rateLimitedSinceMs ??= now;
                if (now - this.rateLimitedSinceMs < RATE_LIMIT_PATIENCE_MS * this.pollScale) throw error;
            }
            if (error instanceof EndlessList) this.pages = { count: Infinity, atMs: now };
            this.rateLimitedSinceMs = undefined;
            this.last = { atMs: now };
            return undefined;
        }
    }
}
