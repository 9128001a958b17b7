import { mkdirSync } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";

/** A folder in the user's cache, such as `~/.cache/pulumi-tpu/archives`. Only the user can read it. */
export function cacheFolder(name: "archives" | "host-keys"): string {
    const folder = join(envPaths("pulumi-tpu", { suffix: "" }).cache, name);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
}
