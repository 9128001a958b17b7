/** What a copied folder never sends, and what it refuses to send. */
import { readFileSync, statSync } from "node:fs";
import type { Stats } from "node:fs";
import { basename, resolve } from "node:path";

/** Git's and Pulumi's state, our own folder, caches, and what editors and file managers leave behind. */
const NEVER_SENT = [".git", ".pulumi", ".pulumi-tpu", "__pycache__", ".ipynb_checkpoints", ".DS_Store", "Thumbs.db"];
const EDITOR_FILE = /^\..*\.sw[a-px]$|~$|^\.#|^#.*#$/;

const ENV_FILE = /^\.env(\..+)?$/;
const ENV_TEMPLATE = /\.(example|sample|template|dist)$/;
/** Keys are smaller. */
const MAX_KEY_BYTES = 20_000;

export const isNeverSent = (name: string): boolean => NEVER_SENT.includes(name) || EDITOR_FILE.test(name);

/** The kind of credentials that a file holds, if it looks like any. */
export function credentialsKind(path: string, { size }: Stats): string | undefined {
    const passphraseFile = process.env.PULUMI_CONFIG_PASSPHRASE_FILE;
    if (passphraseFile && resolve(passphraseFile) === path) return "the stack's passphrase";
    if (ENV_FILE.test(basename(path)) && !ENV_TEMPLATE.test(path)) return "a file of secret variables";
    const text = size <= MAX_KEY_BYTES ? readFileSync(path, "latin1") : "";
    if (/^-----BEGIN [A-Z ]*PRIVATE KEY-----\r?$/m.test(text)) return "a private key";
    const isGoogleKey = /"type"\s*:\s*"(service_account|authorized_user)"/.test(text);
    return isGoogleKey && /"(private_key|refresh_token)"\s*:\s*"[^"]/.test(text)
        ? "a key of a Google account"
        : undefined;
}

/** The rules in a file such as `.gitignore`. Git passes over rules in UTF-16, so the files that they name would be sent. */
export function readIgnoreRules(path: string): string | undefined {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
    const bytes = readFileSync(path);
    if (bytes.includes(0)) throw new Error(`${path} is saved in UTF-16, which git does not read. Save it as UTF-8.`);
    return new TextDecoder().decode(bytes);
}
