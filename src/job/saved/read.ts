/** Reads a saved log, which may be growing. */
import { open } from "node:fs/promises";
import { codeOf } from "./folder";
import { endOf, partFile, START, type Log, type Place } from "./log";

const REMOVED = Buffer.from("[pulumi-tpu: output is missing here, as the data folder had reached its limit]\n");
const NEWLINE = 10;

/** Undefined if the size limit has removed the part. */
async function readPart(log: Log, { part, bytes }: Place, end: Place): Promise<Buffer | undefined> {
    const file = await open(partFile(log, part)).catch((error: unknown) => {
        if (codeOf(error) !== "ENOENT") throw error;
    });
    if (!file) return undefined;
    try {
        const buffer = Buffer.alloc(Math.max((part === end.part ? end.bytes : (await file.stat()).size) - bytes, 0));
        return buffer.subarray(0, (await file.read(buffer, 0, buffer.length, bytes)).bytesRead);
    } finally {
        await file.close();
    }
}

/** Hands over what the log holds after `from`, and gives the place at which that ends. */
export async function readLog(log: Log, from: Place, onData: (data: Buffer) => Promise<void>): Promise<Place> {
    const end = endOf(log);
    if (from.part === end.part && from.bytes >= end.bytes) return from;
    let isInGap = false;
    for (let part = from.part; part <= end.part; part++) {
        const data = await readPart(log, part === from.part ? from : { part, bytes: 0 }, end);
        if (data || !isInGap) await onData(data ?? REMOVED);
        isInGap = !data;
    }
    return end;
}

/** Where the last `count` lines start. */
export async function startOfLastLines(log: Log, count: number): Promise<Place> {
    const end = endOf(log);
    if (count === 0) return end;
    let left = count;
    for (let part = end.part; part >= START.part; part--) {
        const data = await readPart(log, { part, bytes: 0 }, end);
        if (!data) return { part, bytes: 0 };
        // The newline at the very end starts no line.
        for (let at = data.length - (part === end.part ? 2 : 1); at >= 0; at--) {
            if (data[at] === NEWLINE && --left === 0) return { part, bytes: at + 1 };
        }
    }
    return START;
}
