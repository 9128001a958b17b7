/** The emulator's local workers: home folders on this machine, in which this process starts bash itself. */
import { existsSync } from "node:fs";
import { isAbsolute, join, normalize } from "node:path";
import pick from "lodash/pick";
import { Failure } from "../client/failure";
import { cachePath } from "./cache";
import { workerAlias, type Target } from "./targets";

export interface LocalRoute {
    home: string;
    /** A real worker has none of the user's variables either. */
    env: NodeJS.ProcessEnv;
}

/** Only `--local-workers` gives out these addresses. */
export const isLocalWorker = ({ internalIp }: Target, emulatorHost?: string): boolean =>
    !!emulatorHost && internalIp.startsWith("127.3.");

/** The emulator names no path. The folder is one in the user's own cache, and only an emulator of that user can have made it. */
export function localRouteTo(target: Target, emulatorHost = ""): LocalRoute {
    const root = join(cachePath("local-workers"), /:(\d+)\/?$/.exec(emulatorHost)?.[1] ?? "");
    const home = join(root, workerAlias(target));
    if (!existsSync(home))
        throw new Failure(
            "unavailable",
            `The local worker has no folder in ${root}. Its TPU is gone, or the emulator runs with another HOME or XDG_CACHE_HOME.`,
        );
    const env = {
        ...pick(process.env, "PATH", "USER", "LOGNAME", "LANG", "TERM"),
        HOME: home,
        PULUMI_TPU_LOCAL_WORKER: home,
        PULUMI_TPU_LOCAL_BUCKET: join(root, "bucket"),
    };
    return { home, env };
}

/** On a local worker, a path outside the home folder is one of the user's own. */
export function checkLocalDestination(argument: string, path: string): void {
    if (!isAbsolute(path) && normalize(path.replace(/^~(?=$|\/)/, ".")).split("/")[0] !== "..") return;
    throw new Failure(
        "invalid",
        `${argument}: "${path}" is outside the home folder, and a local worker would write it on this machine. ` +
            'Give a path in the home folder, such as "data".',
    );
}
