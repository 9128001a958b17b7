/** Why a connection to a worker failed. */
import { printableLine } from "../system/printable";
import { lastLines } from "./text";

export interface Trouble {
    /** Another try cannot mend `"setup"`. It may mend `"key"` and `"host-key"`, and is expected to mend `"network"`. */
    kind: "network" | "key" | "host-key" | "setup";
    /** What OpenSSH said, or a message of ours. */
    detail: string;
}

export const NO_SSH = "ssh is not on PATH. Install the OpenSSH client.";

const IAP_REFUSED =
    "Identity-Aware Proxy refused the tunnel with 4033. Give the account the role roles/iap.tunnelResourceAccessor.";

const SIGNS: [RegExp, Trouble["kind"]][] = [
    [/Host key verification failed/, "host-key"],
    [/Load key .*: |command-line|Bad (configuration|port|owner or permissions)|bad configuration options/, "setup"],
    [/Unable to negotiate|No user exists for uid|gcloud: (command )?not found/, "setup"],
    [/Permission denied \(|Too many authentication failures/, "key"],
];

/** OpenSSH ends with 255 for all of its own failures, and tells them apart only in words. */
export function troubleOf(exitCode: number | null, stderr: string): Trouble {
    if (/\b4033: /.test(stderr)) return { kind: "setup", detail: IAP_REFUSED };
    const said = lastLines(stderr.replace(/^Warning: Permanently added.*/gm, ""), 3);
    const detail = printableLine(said.join(" ")) || "The connection ended.";
    if (exitCode !== 255 && exitCode !== null) return { kind: "setup", detail };
    return { kind: SIGNS.find(([sign]) => sign.test(stderr))?.[1] ?? "network", detail };
}
