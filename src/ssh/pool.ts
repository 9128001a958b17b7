/** The limit on open connections, which holds for the whole process. */
import pLimit from "p-limit";

/** How long a connection that only waits keeps its turn, while others have work to do, and while they only wait too. */
const TURN_MS = { forWork: 1000, forWaiters: 30_000 };

export interface Turn {
    /** Gives the turn to the next connection. A second call does nothing. */
    release(): void;
    /** Whether a connection that only waits should hang up now, and queue again. */
    isOver(): boolean;
}

export class ConnectionPool {
    private readonly limit: pLimit.Limit;
    private queuedWithWork = 0;

    /** A turn in this pool needs a turn in `outer` too. */
    constructor(
        size: number,
        private readonly outer?: ConnectionPool,
    ) {
        this.limit = pLimit(size);
    }

    async take(onlyWaits: boolean): Promise<Turn> {
        const work = onlyWaits ? 0 : 1;
        this.queuedWithWork += work;
        const release = await new Promise<() => void>((granted) => void this.limit(() => new Promise<void>(granted)));
        this.queuedWithWork -= work;
        const outerTurn = await this.outer?.take(onlyWaits);
        const startMs = Date.now();
        return {
            release() {
                outerTurn?.release();
                release();
            },
            isOver: () => {
                const turnMs = this.queuedWithWork > 0 ? TURN_MS.forWork : TURN_MS.forWaiters;
                return (this.limit.pendingCount > 0 && Date.now() - startMs >= turnMs) || !!outerTurn?.isOver();
            },
        };
    }
}

export const connections = new ConnectionPool(64);
/** Each tunnel is a gcloud process of about 100 MB. */
export const tunnels = new ConnectionPool(16, connections);
