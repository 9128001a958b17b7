/** Turns a worker's output into masked lines, in bounded memory. */
import type { Mask } from "../schema/masking";

/** A longer line is given in parts. */
const MAX_LINE_BYTES = 1024 * 1024;
/** The end of such a part waits for the next, as it may be the start of a secret. No variable is this long. */
const HELD_BACK_BYTES = 128 * 1024;

/** Where the last line ends, or a progress bar's does. It is 0 if none does. */
const lastLineEnd = (bytes: Buffer): number => Math.max(bytes.lastIndexOf("\n"), bytes.lastIndexOf("\r")) + 1;

/** How many of these bytes can be masked without those that follow: whole lines, or a part of a line that is too long. */
export function maskableBytes(bytes: Buffer, mask: Mask): number {
    const lineEnd = lastLineEnd(bytes);
    if (lineEnd > 0 || bytes.length < MAX_LINE_BYTES) return lineEnd;
    const masked = (start: number, end: number): string => mask(bytes.toString("utf8", start, end));
    const latest = bytes.length - HELD_BACK_BYTES;
    // A cut must split neither a secret nor a character.
    for (let back = 0; back <= 2 * HELD_BACK_BYTES; back = back < 4 ? back + 1 : back * 2) {
        const cut = latest - back;
        const [start, end] = [cut - HELD_BACK_BYTES, cut + HELD_BACK_BYTES];
        if (masked(start, cut) + masked(cut, end) === masked(start, end)) return cut;
    }
    return latest;
}

export class MaskedLines {
    private pending: Buffer = Buffer.alloc(0);

    constructor(private readonly mask: Mask) {}

    /** Gives the text that is safe to show now. */
    add(data: Buffer): string {
        const bytes = Buffer.concat([this.pending, data]);
        const end = maskableBytes(bytes, this.mask);
        this.pending = bytes.subarray(end);
        return this.mask(bytes.toString("utf8", 0, end));
    }

    /** Gives a last line that has no end. */
    end(): string {
        const rest = this.pending.toString();
        this.pending = Buffer.alloc(0);
        return this.mask(rest);
    }
}
