import { createHash } from "node:crypto";
import { Node } from "../resources";
import { Boot } from "./records";

/** What precedes the 32 bytes of an Ed25519 key in OpenSSH's format. */
const KEY_HEADER = Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20");

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** A worker's guest attributes by `NAMESPACE/KEY`. A host key that is made up differs on a replacement. */
export function guestAttributesOf({ id }: Node, boot: Boot, worker: number): [string, string][] {
    const madeUpKey = Buffer.concat([KEY_HEADER, digest(`${id} ${worker}`)]).toString("base64");
    const all = new Map<string, string | undefined>([
        ["deviceInfo/hostname", `t1v-n-${digest(id).toString("hex", 0, 4)}-w-${worker}`],
        ["hostkeys/ssh-ed25519", boot.hostKey || madeUpKey],
        ...(boot.guestAttributes.get(worker) ?? []),
    ]);
    return [...all].filter((entry): entry is [string, string] => entry[1] !== undefined);
}

export function setGuestAttribute({ guestAttributes }: Boot, worker: number, path: string, value?: string): void {
    const own = guestAttributes.get(worker) ?? new Map<string, string | undefined>();
    guestAttributes.set(worker, own.set(path, value));
}
