import { Request } from "./records";

const freeze = (request: Request): Request => ({ ...request, slices: request.slices.map((slice) => ({ ...slice })) });

/** A copy of the requests and their nodes that learns of each change late. Lists read it under `listLagMs`. */
export class Replica {
    private readonly shown = new Map<string, Request>();
    private readonly touched: Set<string>;
    private readonly changes: { timeMs: number; name: string; request?: Request }[] = [];

    constructor(private readonly live: ReadonlyMap<string, Request>) {
        this.touched = new Set(live.keys());
        this.noteChanges(-Infinity);
    }

    touch(name: string): void {
        this.touched.add(name);
    }

    /** Copies the requests touched since the last call, as they stand at the end of the instant `timeMs`. */
    noteChanges(timeMs: number): void {
        for (const name of this.touched) {
            const current = this.live.get(name);
            this.changes.push({ timeMs, name, request: current && freeze(current) });
        }
        this.touched.clear();
    }

    /** Applies the changes up to `timeMs`, and gives the requests as they were then. */
    asOf(timeMs: number): Iterable<Request> {
        const firstLater = this.changes.findIndex((change) => change.timeMs > timeMs);
        for (const { name, request } of this.changes.splice(0, firstLater < 0 ? Infinity : firstLater)) {
            if (request) this.shown.set(name, request);
            else this.shown.delete(name);
        }
        return this.shown.values();
    }
}
