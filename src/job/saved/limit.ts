/** Keeps the data folder within its size. An attempt's outcome is small and always stays, so attempts keep their numbers. */
import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import sortBy from "lodash/sortBy";
import sumBy from "lodash/sumBy";
import { namesIn } from "./folder";

const GIB = 1024 ** 3;
const MAX_LOG_BYTES = 2 * GIB;
const MAX_FILE_BYTES = 20 * GIB;
/** A process measures the logs at its first save, and again once it has saved this much. */
const BYTES_BETWEEN_CHECKS = 32 * 1024 * 1024;

const savedSinceCheck = new Map<string, number>();

const pathsIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));

/** The levels are the project, the stack, the Command and the attempt. */
const attemptFolders = (dataFolder: string): string[] =>
    pathsIn(dataFolder).flatMap(pathsIn).flatMap(pathsIn).flatMap(pathsIn);

/** Where an attempt's saved files are. */
export const filesFolder = (attemptFolder: string): string => join(attemptFolder, "files");

function sizeOf(path: string): number {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats?.isDirectory() ? sumBy(pathsIn(path), sizeOf) : (stats?.size ?? 0);
}

/** The newest stays, whatever its size. */
function removeOldest(paths: string[], maxBytes: number): void {
    const newestFirst = sortBy(paths, (path) => -(lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0));
    let bytes = 0;
    for (const [index, path] of newestFirst.entries()) {
        bytes += sizeOf(path);
        if (index > 0 && bytes > maxBytes) rmSync(path, { recursive: true, force: true });
    }
}

/** Call it after saving `bytes` of a log. */
export function limitLogs(dataFolder: string, bytes: number): void {
    const saved = (savedSinceCheck.get(dataFolder) ?? Infinity) + bytes;
    savedSinceCheck.set(dataFolder, saved < BYTES_BETWEEN_CHECKS ? saved : 0);
    if (saved < BYTES_BETWEEN_CHECKS) return;
    const paths = attemptFolders(dataFolder).flatMap(pathsIn);
    removeOldest(
        paths.filter((path) => path.endsWith(".log")),
        MAX_LOG_BYTES,
    );
}

export function limitFiles(dataFolder: string): void {
    removeOldest(attemptFolders(dataFolder).map(filesFolder), MAX_FILE_BYTES);
}
