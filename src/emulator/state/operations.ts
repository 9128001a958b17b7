import { randomUUID } from "node:crypto";
import { Version } from "../api/messages";
import { preciseTimestamp } from "../api/time";
import { Operation, Status } from "../resources";
import { Agenda } from "./agenda";

export type Outcome = { error: Status } | { response: Record<string, unknown> };
export type Finish = (outcome: Outcome) => void;

export const EMPTY: Outcome = { response: { "@type": "type.googleapis.com/google.protobuf.Empty" } };

export const respondWith = (type: "QueuedResource" | "Node", resource: object): Outcome => ({
    response: { "@type": `type.googleapis.com/google.cloud.tpu.v2alpha1.${type}`, ...resource },
});

/** Older ones are forgotten, so an emulator that runs for weeks does not grow. */
const KEPT = 10_000;

function remember<T>(map: Map<string, T>, key: string, value: T): void {
    map.set(key, value);
    if (map.size > KEPT) map.delete(map.keys().next().value as string);
}

export class Operations {
    private readonly byName = new Map<string, Operation>();
    private readonly byRequestId = new Map<string, { operation: Operation; timeMs: number }>();

    constructor(private readonly agenda: Agenda) {}

    get(name: string): Operation | undefined {
        return this.byName.get(name);
    }

    /** With `forcedError`, the operation reports that, however the work ends. */
    start(target: string, verb: string, apiVersion: Version, forcedError?: Status): [Operation, Finish] {
        const now = (): string => preciseTimestamp(this.agenda.nowMs);
        const parent = target.split("/", 4).join("/");
        const operation: Operation = {
            name: `${parent}/operations/operation-${Math.floor(this.agenda.nowMs)}-${randomUUID()}`,
            metadata: {
                "@type": "type.googleapis.com/google.cloud.common.OperationMetadata",
                createTime: now(),
                target,
                verb,
                cancelRequested: false,
                apiVersion,
            },
            done: false,
        };
        remember(this.byName, operation.name, operation);
        const finish: Finish = (outcome) => {
            if (operation.done) return;
            const metadata = { ...operation.metadata, endTime: now() };
            Object.assign(operation, { done: true, metadata }, forcedError ? { error: forcedError } : outcome);
        };
        return [operation, finish];
    }

    /** An operation that does no work. Like any other, it shows its outcome only when polled. */
    decided(target: string, verb: string, apiVersion: Version, outcome: Outcome): Operation {
        const [operation, finish] = this.start(target, verb, apiVersion);
        this.agenda.after(
            () => 0,
            () => finish(outcome),
        );
        return operation;
    }

    /** Gives the operation that `key` started within `ttlMs`, or else starts one. */
    once(key: string, ttlMs: number, start: () => Operation): Operation {
        const earlier = this.byRequestId.get(key);
        if (earlier && this.agenda.nowMs - earlier.timeMs < ttlMs) return earlier.operation;
        const operation = start();
        remember(this.byRequestId, key, { operation, timeMs: this.agenda.nowMs });
        return operation;
    }
}
