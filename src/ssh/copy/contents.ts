/** What a `copy` holds at one moment: the hash of each file, and of them all. */
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readlink } from "node:fs/promises";
import { posix } from "node:path";
import { Failure } from "../../client/failure";
import { isPrivate, listFiles, type Copy, type Entry } from "./list";

/** An entry as an archive holds it. */
export interface SentEntry extends Pick<Entry, "type" | "remote"> {
    /** 644 or 755, or 600 or 700 for what only its owner may read. */
    mode: number;
    /** Of a file's bytes, or of a link's target. */
    sha256: string;
}

export interface Contents {
    entries: (Entry & SentEntry)[];
    /** Times, owners and the umask do not count, so the same files have the same hash on any machine. */
    hash: string;
    /** The name of the archive. It tells apart the modes that `hash` passes over. */
    archive: string;
}

const isExecutable = ({ type, mode }: Pick<Entry, "type" | "mode">): boolean => type !== "file" || (mode & 0o100) !== 0;

const sentMode = (entry: Entry): number => (isExecutable(entry) ? 0o755 : 0o644) & (isPrivate(entry) ? 0o700 : 0o777);

/** What the hash of all files covers of one, before its bytes. Stacks store that hash, so a change here would restart their jobs. */
export const hashedHeader = (entry: Omit<SentEntry, "sha256">, size: number): string =>
    JSON.stringify([entry.remote, entry.type, isExecutable(entry), size]);

/** The folders that have any of these entries in them. */
export function parentFolders(entries: SentEntry[]): Set<string> {
    const parents = new Set<string>();
    for (const { remote } of entries) {
        for (let path = remote; !parents.has(posix.dirname(path)); path = posix.dirname(path))
            parents.add(posix.dirname(path));
    }
    return parents;
}

/** It is no `"invalid"` failure, as another try may find the file at rest. */
export const changedWhileRead = ({ local }: Entry): Failure =>
    new Failure("other", `${local} changed while it was being copied. If it keeps changing, name it in a .gitignore.`);

/** A file that has grown is read only to the size at which it was listed. */
export async function* bytesOf(entry: Entry): AsyncGenerator<Buffer> {
    try {
        if (entry.type === "symlink") yield await readlink(entry.local, "buffer");
        else if (entry.size > 0) yield* createReadStream(entry.local, { end: entry.size - 1 });
    } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        throw code === "ENOENT" ? changedWhileRead(entry) : new Failure("invalid", `copy: ${message}`);
    }
}

async function readContents(copy: Copy, base: string): Promise<Contents> {
    const all = createHash("sha256");
    const entries: Contents["entries"] = [];
    for (const entry of await listFiles(copy, base)) {
        const own = createHash("sha256");
        const size = entry.type === "symlink" ? (await readlink(entry.local, "buffer")).length : entry.size;
        if (!entry.isParent) all.update(hashedHeader(entry, size));
        for await (const bytes of bytesOf(entry)) {
            all.update(bytes);
            own.update(bytes);
        }
        entries.push({ ...entry, mode: sentMode(entry), sha256: own.digest("hex") });
    }
    const hash = all.digest("hex");
    const modes = createHash("sha256").update(JSON.stringify(entries.map(({ remote, mode }) => [remote, mode])));
    return { entries, hash, archive: `${hash}-${modes.digest("hex").slice(0, 8)}` };
}

const underWay = new Map<string, Promise<Contents>>();

/** Commands that copy the same files at the same time share one reading of them. */
export function contentsOf(copy: Copy, base: string): Promise<Contents> {
    const key = JSON.stringify([copy, base]);
    const reading = underWay.get(key) ?? readContents(copy, base).finally(() => underWay.delete(key));
    underWay.set(key, reading);
    return reading;
}

/** The remote paths that were added, changed or removed. */
export function changedPaths(before: SentEntry[], after: SentEntry[]): string[] {
    function describe(entries: SentEntry[]): Map<string, string> {
        const parents = parentFolders(entries);
        const shown = entries.filter(({ remote }) => !parents.has(remote));
        return new Map(shown.map(({ remote, type, mode, sha256 }) => [remote, `${type} ${mode & 0o100} ${sha256}`]));
    }
    const [old, now] = [describe(before), describe(after)];
    return [...new Set([...old.keys(), ...now.keys()])].filter((path) => old.get(path) !== now.get(path)).sort();
}
