/** Of the TPUs that wait for one quota, only one is tried at a time: after a TPU is given back, or every five minutes. */

const RETRY_MS = 300_000;

export class QuotaTurns {
    private readonly nextTryMs = new Map<string, number>();
    /** A refusal that began before the last release may be out of date already. */
    private releases = 0;

    constructor(private readonly pollScale: number) {}

    isOpen(quota: string): boolean {
        return Date.now() >= (this.nextTryMs.get(quota) ?? 0);
    }

    /** `submit` gives whether the quota refused the request again. If it did not, the next TPU may try at once. */
    async take(quota: string, submit: () => Promise<boolean>): Promise<void> {
        if (!this.isOpen(quota)) return;
        const releases = this.releases;
        let delayMs = 0;
        this.nextTryMs.set(quota, Infinity);
        try {
            if ((await submit()) && releases === this.releases) delayMs = RETRY_MS * this.pollScale;
        } finally {
            this.nextTryMs.set(quota, Date.now() + delayMs);
        }
    }

    noteRelease(): void {
        this.releases++;
        for (const [quota, timeMs] of this.nextTryMs) if (timeMs < Infinity) this.nextTryMs.delete(quota);
    }
}
