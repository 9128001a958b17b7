/** A key exchange costs a tenth of a second of CPU, so `keep` lets OpenSSH hold its connections to some workers open. */
import { join } from "node:path";
import once from "lodash/once";
import type { SshTargets } from "../../../ssh/session";
import { workerAlias } from "../../../ssh/targets";
import { optionPath } from "../../../ssh/text";
import { privateFolder } from "../../../system/temporary";

const MOST_HELD = 64;
/** OpenSSH closes a connection that has been unused for this long, also after a kill of `keep`. */
const HOLD_SECONDS = 90;
/** OpenSSH adds the address and 17 characters to the path, and a socket's path has at most 103. */
const MAX_FOLDER_LENGTH = 62;

const folder = once(privateFolder);
const held = new Map<string, { number: number; count: number; usedMs: number }>();
let heldEver = 0;

/** The same workers, with the options that hold their connections if there is room. A tunnel is too large to hold. */
export function withHeldConnections(workers: SshTargets): SshTargets {
    const { targets, access } = workers;
    for (const [key, { usedMs }] of held) if (Date.now() - usedMs > HOLD_SECONDS * 1000) held.delete(key);
    const key = JSON.stringify([targets.map(workerAlias), access.user, access.options]);
    const room = MOST_HELD - [...held.values()].reduce((sum, { count }) => sum + count, 0);
    if (access.iap || folder().length > MAX_FOLDER_LENGTH || (!held.has(key) && targets.length > room)) return workers;

    const number = held.get(key)?.number ?? ++heldEver;
    held.set(key, { number, count: targets.length, usedMs: Date.now() });
    const options = {
        ControlMaster: "auto",
        ControlPersist: String(HOLD_SECONDS),
        ControlPath: optionPath(join(folder(), `${number}-`)).replace(/"$/, '%h"'),
    };
    return { ...workers, access: { ...access, options: { ...access.options, ...options } } };
}
