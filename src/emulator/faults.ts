import { Method, METHODS } from "./methods";
import { Fault } from "./types";

interface Armed {
    fault: Fault;
    remaining: number;
    /** Settles when the fault is removed. */
    removed: Promise<void>;
}

function strikes({ method: names, match = "", via, repeatPageToken }: Fault, method: Method, name: string): boolean {
    if (repeatPageToken && !method.name.startsWith("List")) return false;
    if (via === "operation" && !method.returnsOperation) return false;
    if (via === "failedData" && method.name !== "CreateQueuedResource") return false;
    return (!names || [names].flat().includes(method.name)) && name.includes(match);
}

/** The injected faults. A call meets the oldest one that fits it. */
export class Faults {
    private readonly armed = new Set<Armed>();

    add(fault: Fault): () => void {
        const unknown = [fault.method ?? []].flat().find((name) => !METHODS.has(name));
        if (unknown !== undefined) {
            throw new Error(`The emulator has no method "${unknown}". It has ${[...METHODS.keys()].join(", ")}.`);
        }
        let release: () => void;
        const armed = { fault, remaining: fault.times ?? 1, removed: new Promise<void>((done) => (release = done)) };
        if (armed.remaining > 0) this.armed.add(armed);
        return () => {
            this.armed.delete(armed);
            release();
        };
    }

    take(method: Method, name: string): Armed | undefined {
        for (const armed of this.armed) {
            if (!strikes(armed.fault, method, name)) continue;
            if (--armed.remaining <= 0) this.armed.delete(armed);
            return armed;
        }
        return undefined;
    }
}
