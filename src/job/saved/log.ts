/**
 * One worker's saved log of one attempt: masked text in numbered parts, and a file that says how far they go. That file is
 * replaced only after the text is written, so whatever a killed save has left beyond it is written over by the next save.
 */
import { appendFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Mask } from "../../schema/masking";
import { maskableBytes } from "../lines";
import { namesIn, readJson, replaceFile, withLock } from "./folder";

/** The size limit removes whole parts. */
const PART_BYTES = 8 * 1024 * 1024;
const GAP = "[pulumi-tpu: output is missing here, as the worker keeps only the end]\n";

export interface Log {
    /** The attempt's. */
    folder: string;
    worker: number;
}

/** A place in a saved log. */
export interface Place {
    part: number;
    bytes: number;
}

export const START: Place = { part: 1, bytes: 0 };

/** `offset` counts what the worker has printed, before masking. */
const endSchema = z.object({ part: z.number(), bytes: z.number(), offset: z.number() }).catch({ ...START, offset: 0 });

const endFile = ({ folder, worker }: Log): string => join(folder, `worker-${worker}.json`);

export const partFile = ({ folder, worker }: Log, part: number): string => join(folder, `worker-${worker}.${part}.log`);

export const endOf = (log: Log): z.output<typeof endSchema> => endSchema.parse(readJson(endFile(log)));

/** The workers of which an attempt has a log. */
export const workersIn = (folder: string): number[] =>
    namesIn(folder)
        .flatMap((name) => /^worker-(\d+)\.json$/.exec(name)?.[1] ?? [])
        .map(Number)
        .sort((a, b) => a - b);

function append(log: Log, end: Place, text: string, offset: number): void {
    const size = statSync(partFile(log, end.part), { throwIfNoEntry: false })?.size ?? 0;
    const isUsable = size >= end.bytes && end.bytes < PART_BYTES;
    const { part, bytes } = isUsable ? end : { part: end.part + 1, bytes: 0 };
    const file = partFile(log, part);
    appendFileSync(file, "");
    truncateSync(file, bytes);
    appendFileSync(file, text);
    replaceFile(endFile(log), JSON.stringify({ part, bytes: bytes + Buffer.byteLength(text), offset }));
}

/** Saves output as it comes. A line waits for its end, as it may hold the start of a secret. */
export class LogWriter {
    private pending: Buffer = Buffer.alloc(0);
    /** Where `pending` starts in the worker's output. */
    private offset = 0;

    constructor(
        readonly log: Log,
        private readonly mask: Mask,
    ) {}

    async add(data: Buffer, offset: number): Promise<void> {
        if (offset !== this.offset + this.pending.length) this.drop(offset - this.offset);
        this.pending = Buffer.concat([this.pending, data]);
        await this.save(false);
    }

    /** Saves a last line that has no end, once nothing can follow. */
    async finish(): Promise<void> {
        if (this.pending.length > 0) await this.save(true);
    }

    /** The line that waits for its end, masked. */
    unsaved(): string {
        return this.offset === endOf(this.log).offset ? this.mask(this.pending.toString()) : "";
    }

    private drop(bytes: number): void {
        this.pending = bytes < 0 ? Buffer.alloc(0) : this.pending.subarray(bytes);
        this.offset += bytes;
    }

    private save(isWhole: boolean): Promise<void> {
        return withLock(endFile(this.log), () => {
            const end = endOf(this.log);
            // Another process may have saved some of it.
            if (end.offset > this.offset) this.drop(Math.min(end.offset - this.offset, this.pending.length));
            const length = isWhole ? this.pending.length : maskableBytes(this.pending, this.mask);
            if (length === 0) return;
            const text = this.mask(this.pending.toString("utf8", 0, length));
            // After a gap, the first line may begin in the middle of a secret.
            const whole = end.offset < this.offset ? GAP + text.replace(/^[^\r\n]*(\r?\n|\r)?/, "") : text;
            append(this.log, end, whole, this.offset + length);
            this.drop(length);
        });
    }
}
