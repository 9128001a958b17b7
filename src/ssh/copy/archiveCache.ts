/** The archives in the user's cache folder. Each is written once, under a name that follows from its contents. */
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import attempt from "lodash/attempt";
import { Failure } from "../../client/failure";
import { cacheFolder, cachePath, unusableCache } from "../cache";

const DAY_MS = 86_400_000;
const MAX_UNUSED_MS = 90 * DAY_MS;
const MAX_CACHE_BYTES = 2 * 1024 ** 3;

const pathOf = (name: string): string => join(cachePath("archives"), `${name}.tar.gz`);

/** A file that names the archive which a Command sent last. `owner` tells the Command from those of all other stacks. */
const pinPath = (owner: string): string =>
    join(cachePath("archives"), `${createHash("sha256").update(owner).digest("hex")}.latest`);

function asCacheFailure(error: unknown): unknown {
    const { errno, code = "" } = error as NodeJS.ErrnoException;
    return errno === undefined ? error : new Failure("other", unusableCache(code));
}

/** The path of the archive, if it is there. Asking counts as a use. */
export function findArchive(name: string): string | undefined {
    if (!fs.existsSync(pathOf(name))) return undefined;
    attempt(() => fs.utimesSync(pathOf(name), new Date(), new Date()));
    return pathOf(name);
}

/** Keeps the archive in the cache until the same owner pins another, or none. A read-only cache drops nothing anyway. */
export function pinArchive(owner: string, name: string | undefined): void {
    attempt(() => (name ? fs.writeFileSync(pinPath(owner), name) : fs.rmSync(pinPath(owner))));
}

/** Removes what has long been unused, and then the least recently used archives that are past the limit of size. */
function removeOldArchives(folder: string): void {
    const files = fs.readdirSync(folder).flatMap((name) => {
        const stats = fs.statSync(join(folder, name), { throwIfNoEntry: false });
        return stats ? [{ name, path: join(folder, name), size: stats.size, ageMs: Date.now() - stats.mtimeMs }] : [];
    });
    const pins = files.filter(({ name }) => name.endsWith(".latest"));
    const pinned = new Set(pins.map(({ path }) => pathOf(String(attempt(() => fs.readFileSync(path))))));
    let bytes = files.reduce((sum, { size }) => sum + size, 0);
    for (const { name, path, size, ageMs } of files.sort((a, b) => b.ageMs - a.ageMs)) {
        if (name.endsWith(".latest") || pinned.has(path)) continue;
        // An archive of format 1 has no modes in its name, and may be the latest of a stack that has not pinned it yet.
        const mayMakeRoom = /^\w+-\w+\.tar\.gz$/.test(name) && bytes > MAX_CACHE_BYTES;
        if (!mayMakeRoom && ageMs < (name.endsWith(".partial") ? DAY_MS : MAX_UNUSED_MS)) continue;
        fs.rmSync(path, { force: true });
        bytes -= size;
    }
}

async function addArchive(name: string, write: (path: string) => Promise<void>): Promise<string> {
    const partial = join(cachePath("archives"), `${randomUUID()}.partial`);
    try {
        removeOldArchives(cacheFolder("archives"));
        await write(partial);
        // Another process may have been faster, and may be sending its file.
        if (!findArchive(name)) fs.renameSync(partial, pathOf(name));
        return pathOf(name);
    } catch (error) {
        throw asCacheFailure(error);
    } finally {
        attempt(() => fs.rmSync(partial));
    }
}

const underWay = new Map<string, Promise<string>>();

/** Gives the archive's path. `write` is called only if the cache lacks the archive, and nothing else is writing it. */
export async function ensureArchive(name: string, write: (path: string) => Promise<void>): Promise<string> {
    const found = findArchive(name);
    if (found) return found;
    const adding = underWay.get(name) ?? addArchive(name, write).finally(() => underWay.delete(name));
    underWay.set(name, adding);
    return adding;
}

/** Why an archive of about this size could not be stored, if it could not. */
export function cacheFault(bytes: number): string | undefined {
    try {
        const probe = join(cacheFolder("archives"), `${randomUUID()}.probe`);
        fs.writeFileSync(probe, "probe");
        fs.rmSync(probe);
        const { bavail, bsize } = fs.statfsSync(cachePath("archives"));
        return bavail * bsize < bytes ? unusableCache("ENOSPC") : undefined;
    } catch (error) {
        return (asCacheFailure(error) as Error).message;
    }
}
