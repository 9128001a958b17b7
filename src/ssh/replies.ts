/** Splits what a worker prints into our program's replies and everything else, in bounded memory. */

const MAX_REPLY_BYTES = 1024 * 1024;

export type Piece = { reply: string } | { data: Buffer };

/** How many bytes at the end of `bytes` could be the start of `mark`. */
function possibleStart(bytes: Buffer, mark: Buffer): number {
    for (let length = Math.min(mark.length - 1, bytes.length); length > 0; length--) {
        if (bytes.subarray(-length).equals(mark.subarray(0, length))) return length;
    }
    return 0;
}

/** A reply is the text between `mark` and the next newline. */
export async function* splitReplies(chunks: AsyncIterable<Buffer>, mark: Buffer): AsyncGenerator<Piece> {
    let pending: Buffer = Buffer.alloc(0);
    for await (const chunk of chunks) {
        pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
        for (;;) {
            const markAt = pending.indexOf(mark);
            const dataBytes = markAt >= 0 ? markAt : pending.length - possibleStart(pending, mark);
            if (dataBytes > 0) yield { data: pending.subarray(0, dataBytes) };
            pending = pending.subarray(dataBytes);
            const end = markAt >= 0 ? pending.indexOf("\n") : -1;
            if (end < 0) break;
            yield { reply: pending.toString("utf8", mark.length, end) };
            pending = pending.subarray(end + 1);
        }
        if (pending.length > MAX_REPLY_BYTES) return;
    }
}
