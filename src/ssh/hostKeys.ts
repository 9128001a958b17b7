/** Which host keys OpenSSH accepts for a worker: those that it publishes, or else the first that it shows. */
import { randomUUID } from "node:crypto";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import once from "lodash/once";
import { privateFolder } from "../system/temporary";
import { cacheFolder } from "./cache";
import { sliceAlias, workerAlias, type Slice, type Target } from "./targets";

/** A worker's guest attributes, by `NAMESPACE/KEY`. */
export type GuestAttributes = Record<string, string>;

export interface HostKeys {
    file: string;
    isPublished: boolean;
}

const spareFolder = once(privateFolder);

/** Workers must stay within reach when the cache folder is full or read-only. */
function inWritableFolder(use: (folder: string) => string): string {
    try {
        return use(cacheFolder("host-keys"));
    } catch {
        return use(spareFolder());
    }
}

/** Any process on a worker can write its attributes, so a value must be one word of base 64. */
const keysIn = (attributes: GuestAttributes = {}): string[] =>
    Object.entries(attributes)
        .filter(([path]) => path.startsWith("hostkeys/"))
        .map(([path, key]) => `${path.slice("hostkeys/".length)} ${key.trim()}`)
        .filter((line) => /^[\w@.-]+ [A-Za-z\d+/=]+$/.test(line));

/** Writes the keys that a slice's workers publish, and gives the file. Undefined if they publish none. */
export function savePublishedKeys(slice: Slice, workers: GuestAttributes[]): string | undefined {
    const lines = workers.flatMap((attributes, indexInSlice) =>
        keysIn(attributes).map((key) => `${workerAlias({ slice, indexInSlice })} ${key}\n`),
    );
    if (lines.length === 0) return undefined;
    return inWritableFolder((folder) => {
        const file = join(folder, `${sliceAlias(slice)}.published`);
        // Another process may be reading the file.
        const partial = `${file}.${randomUUID()}`;
        writeFileSync(partial, lines.join(""));
        renameSync(partial, file);
        return file;
    });
}

export function hostKeysOf(target: Target, attributes: GuestAttributes | undefined, publishedFile?: string): HostKeys {
    if (publishedFile && keysIn(attributes).length > 0) return { file: publishedFile, isPublished: true };
    return { file: inWritableFolder((folder) => join(folder, sliceAlias(target.slice))), isPublished: false };
}
