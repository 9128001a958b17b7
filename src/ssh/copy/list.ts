/** Which files a `copy` stands for, and where each goes on a worker. */
import { lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import type { Stats } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, posix, relative, resolve } from "node:path";
import { CopyError } from "./fault";
import { credentialsKind } from "./leftOut";
import { walkFolder } from "./plainFolder";
import { listRepositoryFiles, type ListedFile } from "./repository";

const MAX_COPY_BYTES = 256 * 1024 * 1024;
const MAX_COPY_FILES = 50_000;

/** Local paths, each with its path on the workers. */
export type Copy = Record<string, string>;

export interface Entry {
    type: "file" | "symlink" | "directory";
    local: string;
    /** Absolute, or relative to the home folder. */
    remote: string;
    mode: number;
    size: number;
    /** A folder that is sent only for its mode, as the files in it would make it anyway. */
    isParent?: boolean;
    /** A link whose target is outside the copied folder. */
    leadsOut?: boolean;
}

/** Only its owner may read it. */
export const isPrivate = ({ mode }: { mode: number }): boolean => (mode & 0o044) === 0;

function entryOf(local: string, remote: string, stats: Stats): Entry {
    const type = stats.isFile() ? "file" : stats.isDirectory() ? "directory" : "symlink";
    return { type, local, remote, mode: stats.mode, size: type === "file" ? stats.size : 0 };
}

function* untracked(paths: Iterable<string>): Generator<ListedFile> {
    for (const path of paths) yield { path, isTracked: false };
}

function leadsOutOf(folder: string, link: string): boolean {
    const target = readlinkSync(link);
    return isAbsolute(target) || relative(folder, resolve(dirname(link), target)).split("/")[0] === "..";
}

/** `named` has the paths that `copy` itself names. */
async function* entriesOfFolder(folder: string, remote: string, named: Set<string>): AsyncGenerator<Entry> {
    const remoteOf = (path: string): string => posix.join(remote, relative(folder, path));
    const listed = readdirSync(folder).length > 0 ? await listRepositoryFiles(folder) : undefined;
    const seenParents = new Set([dirname(folder)]);
    for (const { path, isTracked } of listed ?? untracked(walkFolder(folder))) {
        const stats = lstatSync(path, { throwIfNoEntry: false });
        if (!stats && path.includes("\uFFFD"))
            throw new Error(`The name of ${path} is not UTF-8. Rename it, or ignore it.`);
        // A tracked file may have been deleted, and an editor's temporary file may be gone by now.
        if (!stats || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) continue;
        const credentials = stats.isFile() && !isTracked && !named.has(path) && credentialsKind(path, stats);
        if (credentials)
            throw new Error(
                `${path} looks like ${credentials}. To send it, name the file itself in \`copy\`. ` +
                    "To keep it here, name it in a .gitignore.",
            );
        yield { ...entryOf(path, remoteOf(path), stats), leadsOut: stats.isSymbolicLink() && leadsOutOf(folder, path) };

        for (let parent = dirname(path); !seenParents.has(parent); parent = dirname(parent)) {
            seenParents.add(parent);
            const entry = entryOf(parent, remoteOf(parent).replace(/(?<=.)\/$/, ""), lstatSync(parent));
            if (isPrivate(entry)) yield { ...entry, isParent: true };
        }
    }
}

export const localPath = (source: string, base: string): string => resolve(base, source.replace(/^~(?=$|\/)/, homedir));

async function* entriesOf(local: string, destination: string, named: Set<string>): AsyncGenerator<Entry> {
    const stats = statSync(local);
    const remote = posix.normalize(destination.replace(/^~(?=$|\/)/, "."));
    if (!stats.isFile() && !stats.isDirectory()) throw new Error(`${local} is neither a file nor a folder.`);
    const isFolder = /(^|\/)\.{0,2}$/.test(remote);
    if (stats.isDirectory()) yield* entriesOfFolder(realpathSync(local), remote, named);
    else yield entryOf(realpathSync(local), isFolder ? posix.join(remote, basename(local)) : remote, stats);
}

/** The entries in the order of their remote paths. It stops at the first file past a limit. */
export async function listFiles(copy: Copy, base: string): Promise<Entry[]> {
    const named = new Set<string>();
    for (const source of Object.keys(copy)) {
        const local = localPath(source, base);
        try {
            named.add(realpathSync(local));
        } catch {
            throw new CopyError(source, `does not exist: there is no ${local}. Paths start at the program's folder.`);
        }
    }

    const entries = new Map<string, Entry>();
    let bytes = 0;
    function add(source: string, entry: Entry): void {
        const other = entries.get(entry.remote);
        if (other && other.local !== entry.local && entry.type !== "directory")
            throw new CopyError(source, `sends ${entry.local} to "${entry.remote}", where ${other.local} goes too.`);
        if (other) return;
        entries.set(entry.remote, entry);
        bytes += entry.size;
        if (bytes <= MAX_COPY_BYTES && entries.size <= MAX_COPY_FILES) return;
        const limit = bytes > MAX_COPY_BYTES ? `${MAX_COPY_BYTES / 2 ** 20} MiB` : `${MAX_COPY_FILES} files`;
        throw new CopyError(
            source,
            `takes the copy past its limit of ${limit}, at ${entry.local}. ` +
                "Name what is not needed in a .gitignore, and let workers read data from a bucket.",
        );
    }

    for (const [source, destination] of Object.entries(copy)) {
        try {
            for await (const entry of entriesOf(localPath(source, base), destination, named)) add(source, entry);
        } catch (error) {
            throw error instanceof CopyError
                ? error
                : new CopyError(source, `cannot be sent. ${(error as Error).message}`);
        }
    }
    return [...entries.values()].sort((a, b) => (a.remote < b.remote ? -1 : 1));
}
