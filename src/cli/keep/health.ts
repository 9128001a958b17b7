/** Whether a TPU has been unusable for so long that it is replaced. */
import type { RequestStanding } from "./observe/request";

const DEFAULT_LIMIT_MS = 3 * 3_600_000;
const PROBE_EVERY_MS = 600_000;

export class HealthWatch {
    private unhealthySinceMs?: number;
    private probe = { atMs: -Infinity, isSilent: false };

    /** Without `limitMs`, only a TPU whose workers are silent is replaced, and never in maintenance. */
    constructor(
        private readonly limitMs: number | undefined,
        private readonly pollScale: number,
    ) {}

    async isUnhealthyTooLong(
        { phase, isInMaintenance }: RequestStanding,
        isSilent: () => Promise<boolean>,
    ): Promise<boolean> {
        if (phase === "unread") return false;
        if (phase !== "unhealthy" || (isInMaintenance && this.limitMs === undefined)) {
            this.unhealthySinceMs = undefined;
            return false;
        }
        const unhealthyMs = Date.now() - (this.unhealthySinceMs ??= Date.now());
        if (this.limitMs !== undefined) return unhealthyMs >= this.limitMs;

        // Workers that answer start the time anew, so they are silent at every probe for the whole of it.
        if (Date.now() >= this.probe.atMs + PROBE_EVERY_MS * this.pollScale)
            this.probe = { isSilent: await isSilent(), atMs: Date.now() };
        if (!this.probe.isSilent) this.unhealthySinceMs = Date.now();
        return this.probe.isSilent && unhealthyMs >= DEFAULT_LIMIT_MS * this.pollScale;
    }
}
