/** The files of a `copy` as one archive, which is kept in the user's cache folder under the hash of its contents. */
import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { readFile, readlink } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { pack } from "tar-stream";
import { cacheFolder } from "../cache";
import type { Entry } from "./files";

export const UNUSED_ARCHIVE_DAYS = 90;

const isExecutable = ({ type, mode }: Entry): boolean => type !== "file" || (mode & 0o100) !== 0;

function contentOf({ type, local }: Entry): Promise<Buffer> {
    if (type === "directory") return Promise.resolve(Buffer.alloc(0));
    return type === "file" ? readFile(local) : readlink(local, "buffer");
}

/** Times, owners and the umask do not count, so the same files have the same hash on any machine. */
export async function hashFiles(
    entries: Entry[],
    onRead?: (entry: Entry, content: Buffer) => Promise<void>,
): Promise<string> {
    const hash = createHash("sha256");
    for (const entry of entries) {
        const content = await contentOf(entry);
        hash.update(JSON.stringify([entry.remote, entry.type, isExecutable(entry), content.length])).update(content);
        await onRead?.(entry, content);
    }
    return hash.digest("hex");
}

const pathOf = (hash: string): string => join(cacheFolder("archives"), `${hash}.tar.gz`);

/** The path of the archive with this hash, if it is there. Asking counts as a use. */
export function findArchive(hash: string): string | undefined {
    const path = pathOf(hash);
    if (!existsSync(path)) return undefined;
    utimesSync(path, new Date(), new Date());
    return path;
}

function removeUnused(folder: string): void {
    const oldest = Date.now() - UNUSED_ARCHIVE_DAYS * 86_400_000;
    for (const path of readdirSync(folder).map((name) => join(folder, name))) {
        if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? oldest) < oldest) rmSync(path, { force: true });
    }
}

/** Each file is read once for both the hash and the archive, so the two agree even while someone edits. */
export async function saveArchive(entries: Entry[]): Promise<{ hash: string; path: string }> {
    const folder = cacheFolder("archives");
    removeUnused(folder);
    const partial = join(folder, `${randomUUID()}.partial`);
    const tar = pack();
    const add = (entry: Entry, content: Buffer): Promise<void> =>
        new Promise((resolve, reject) => {
            const { type, remote } = entry;
            // A file that only its owner may read, such as a key, stays so.
            const mode = (isExecutable(entry) ? 0o755 : 0o644) & (entry.mode & 0o044 ? 0o777 : 0o700);
            const header = { name: remote, type, mode, linkname: type === "symlink" ? content.toString() : null };
            tar.entry(header, type === "file" ? content : "", (error) => (error ? reject(error) : resolve()));
        });
    try {
        const [hash] = await Promise.all([
            hashFiles(entries, add).finally(() => tar.finalize()),
            pipeline(tar, createGzip(), createWriteStream(partial, { mode: 0o600 })),
        ]);
        renameSync(partial, pathOf(hash));
        return { hash, path: pathOf(hash) };
    } finally {
        rmSync(partial, { force: true });
    }
}
