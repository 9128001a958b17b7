import { Request } from "./records";

const freeze = (request: Request): Request => ({ ...request, slices: request.slices.map((slice) => ({ ...slice })) });

const looksSame = (a: Request, b: Request): boolean =>
    a.createTime === b.createTime &&
    a.state === b.state &&
    a.initiator === b.initiator &&
    a.error === b.error &&
    a.slices.every(
        ({ node, updates }, index) => node === b.slices[index]?.node && updates === b.slices[index]?.updates,
    );

/** A copy of the requests and their nodes that learns of each change late. Lists read it under `listLagMs`. */
export class Replica {
    private readonly shown = new Map<string, Request>();
    private readonly latest = new Map<string, Request>();
    private readonly changes: { timeMs: number; name: string; request?: Request }[] = [];

    constructor(private readonly live: ReadonlyMap<string, Request>) {
        this.noteChanges(-Infinity);
    }

    /** Dates every change since the last call to `timeMs`. */
    noteChanges(timeMs: number): void {
        for (const [name, current] of this.live) {
            const known = this.latest.get(name);
            if (known && looksSame(known, current)) continue;
            const request = freeze(current);
            this.latest.set(name, request);
            this.changes.push({ timeMs, name, request });
        }
        if (this.latest.size === this.live.size) return;
        for (const name of this.latest.keys()) {
            if (this.live.has(name)) continue;
            this.latest.delete(name);
            this.changes.push({ timeMs, name });
        }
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
