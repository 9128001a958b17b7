/** Turns a worker's output into masked lines, in bounded memory. */
import { StringDecoder } from "node:string_decoder";
import type { Mask } from "../schema/masking";

/** A longer line is given in parts. */
const MAX_LINE_LENGTH = 1024 * 1024;
/** The end of such a part waits for the next, as it may be the start of a secret. No variable is this long. */
const HELD_BACK_LENGTH = 128 * 1024;

export class MaskedLines {
    private readonly decoder = new StringDecoder();
    private pending = "";

    constructor(private readonly mask: Mask) {}

    /** Gives the text that is safe to show now. It ends where a line does, or a progress bar's does, unless a line is too long. */
    add(data: Buffer): string {
        const text = this.decoder.write(data);
        const end = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
        if (end > 0) {
            const whole = this.pending + text.slice(0, end);
            this.pending = text.slice(end);
            return this.mask(whole);
        }
        this.pending += text;
        if (this.pending.length < MAX_LINE_LENGTH) return "";
        const masked = this.mask(this.pending);
        this.pending = masked.slice(-HELD_BACK_LENGTH);
        return masked.slice(0, -HELD_BACK_LENGTH);
    }

    /** Gives a last line that has no end. */
    end(): string {
        const rest = this.pending + this.decoder.end();
        this.pending = "";
        return this.mask(rest);
    }
}
