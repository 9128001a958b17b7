/**
 * Reads replies without holding them whole. The echo of a multislice request, and the list of its nodes, repeat the
 * startup script for each slice, which makes 64 MB of 250 kB.
 */
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { parser } from "stream-json/Parser";
import Assembler from "stream-json/Assembler";

const LEAST_SHARED_LENGTH = 256;
const MOST_KEPT_LENGTH = 4_000_000;

const kept = new Map<string, string>();
let keptLength = 0;

/** V8 keeps a part of a string as a pointer into the whole, so a node's name would hold on to a chunk of the reply. */
const copyOf = (text: string): string => JSON.parse(JSON.stringify(text)) as string;

/** For a long string, gives the equal one that was seen before, in any reply, so that memory holds it once. */
export function shareString(text: string): string {
    if (text.length < LEAST_SHARED_LENGTH) return copyOf(text);
    const known = kept.get(text);
    if (known) return known;
    if (keptLength > MOST_KEPT_LENGTH) {
        kept.clear();
        keptLength = 0;
    }
    const copy = copyOf(text);
    kept.set(copy, copy);
    keptLength += copy.length;
    return copy;
}

const reviver = (_: string, value: unknown): unknown => (typeof value === "string" ? shareString(value) : value);

/** Fails if the stream breaks, or is not JSON. */
export async function parseJson(stream: Readable): Promise<unknown> {
    const tokens = parser({ streamValues: false });
    const assembler = new Assembler({ reviver }).connectTo(tokens);
    await pipeline(stream, tokens);
    return assembler.current;
}
