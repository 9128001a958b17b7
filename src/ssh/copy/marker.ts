/** The file that marks a folder into which a Command fetches. */
import { existsSync } from "node:fs";
import { join } from "node:path";

export const FETCH_MARKER = ".pulumi-tpu-fetch";

/** Whether this entry of a folder is the marker, or holds a worker's results. If `copy` sent those, each fetch would cause a rerun. */
export const isFetched = (folder: string, name: string): boolean =>
    name === FETCH_MARKER || (/^\d+$/.test(name) && existsSync(join(folder, FETCH_MARKER)));
