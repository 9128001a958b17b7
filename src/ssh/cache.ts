import { mkdirSync } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";

const cacheRoot = (): string => envPaths("pulumi-tpu", { suffix: "" }).cache;

/** A folder in the user's cache, such as `~/.cache/pulumi-tpu/archives`. It need not exist. */
export const cachePath = (name: "archives" | "host-keys" | "local-workers"): string => join(cacheRoot(), name);

/** Makes the folder, which only the user can read. */
export function cacheFolder(name: "archives" | "host-keys"): string {
    mkdirSync(cachePath(name), { recursive: true, mode: 0o700 });
    return cachePath(name);
}

export const unusableCache = (reason: string): string =>
    `The cache folder ${cacheRoot()} cannot be written (${reason}). ` +
    `Make room there${process.platform === "linux" ? ", or set XDG_CACHE_HOME to another folder" : ""}.`;
