/**
 * The format of an archive: a tar file with gzip, and no dates or owners. Its first member is the manifest, by which a
 * worker knows what an earlier copy sent. Archives of format 1 have none.
 */
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { readlink } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { extract, pack, type Headers, type Pack } from "tar-stream";
import { bytesOf, changedWhileRead, hashedHeader, parentFolders, type Contents, type SentEntry } from "./contents";

/** A record for each entry, which ends in NUL: the type's first letter, the 64 digits of the hash, and the path. */
export const MANIFEST_NAME = ".pulumi-tpu/manifest";

const NO_DATE = new Date(0);

const manifestOf = (entries: SentEntry[]): string =>
    entries.map(({ type, sha256, remote }) => `${type[0]}${sha256}${remote}\0`).join("");

async function* verifiedBytes(entry: Contents["entries"][number]): AsyncGenerator<Buffer> {
    const hash = createHash("sha256");
    let size = 0;
    for await (const bytes of bytesOf(entry)) {
        hash.update(bytes);
        size += bytes.length;
        yield bytes;
    }
    if (hash.digest("hex") !== entry.sha256 || size !== entry.size) throw changedWhileRead(entry);
}

async function addEntries(tar: Pack, { entries }: Contents): Promise<void> {
    tar.entry({ name: MANIFEST_NAME, mode: 0o600, mtime: NO_DATE }, manifestOf(entries));
    for (const entry of entries) {
        const { type, mode, size, local } = entry;
        const header = { name: entry.remote, type, mode, size, mtime: NO_DATE };
        if (type === "file") await pipeline(verifiedBytes(entry), tar.entry(header));
        else tar.entry({ ...header, linkname: type === "symlink" ? await readlink(local) : null }, "");
    }
    tar.finalize();
}

/** It fails if a file no longer has the contents that were hashed. */
export async function writeArchive(contents: Contents, path: string): Promise<void> {
    const tar = pack();
    const file = createWriteStream(path, { mode: 0o600, flush: true });
    const [written, added] = await Promise.allSettled([
        pipeline(tar, createGzip(), file),
        addEntries(tar, contents).catch((error: Error) => {
            tar.destroy(error);
            throw error;
        }),
    ]);
    // A failure on one side fails the other, in vaguer words.
    if (file.errored && "errno" in file.errored) throw file.errored;
    for (const result of [added, written]) if (result.status === "rejected") throw result.reason;
}

async function readMembers(
    path: string,
    onMember: (header: Headers, bytes: AsyncIterable<Buffer>) => Promise<void>,
): Promise<void> {
    const tar = extract();
    async function readAll(): Promise<void> {
        for await (const member of tar) {
            if (member.header.name === MANIFEST_NAME) member.resume();
            else await onMember(member.header, member);
        }
    }
    await Promise.all([pipeline(createReadStream(path), createGunzip(), tar), readAll()]);
}

/** The entries of an archive of any format. */
export async function readArchive(path: string): Promise<SentEntry[]> {
    const entries: SentEntry[] = [];
    await readMembers(path, async ({ name, type, mode = 0, linkname }, content) => {
        const hash = createHash("sha256").update(linkname ?? "");
        for await (const bytes of content) hash.update(bytes);
        entries.push({ remote: name, type: type as SentEntry["type"], mode, sha256: hash.digest("hex") });
    });
    return entries;
}

/** The `hash` of the contents that an archive was made from. */
export async function hashOfArchive(path: string): Promise<string> {
    const parents = parentFolders(await readArchive(path));
    const hash = createHash("sha256");
    await readMembers(path, async ({ name, type, mode = 0, size = 0, linkname }, content) => {
        const target = Buffer.from(linkname ?? "");
        const entry = { remote: name, type: type as SentEntry["type"], mode };
        if (type !== "directory" || !parents.has(name))
            hash.update(hashedHeader(entry, size + target.length)).update(target);
        for await (const bytes of content) hash.update(bytes);
    });
    return hash.digest("hex");
}
