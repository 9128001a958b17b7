/** An export accepts a wrong passphrase while the state holds no secret, but `pulumi up` does not. So it is checked here. */
import { createDecipheriv, pbkdf2 } from "node:crypto";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";

const KEY_ROUNDS = 1_000_000;
const TAG_BYTES = 16;

/** The passphrase and the variable that gave it. An empty passphrase is a valid one. */
async function readPassphrase(stack: string): Promise<[string, string]> {
    const { PULUMI_CONFIG_PASSPHRASE: phrase, PULUMI_CONFIG_PASSPHRASE_FILE: file } = process.env;
    if (phrase !== undefined) return [phrase, "PULUMI_CONFIG_PASSPHRASE"];
    if (!file)
        throw new Error(
            `Stack "${stack}" needs its passphrase. Export PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE.`,
        );
    const text = await readFile(file, "utf8").catch((cause: Error) => {
        throw new Error(`Could not read PULUMI_CONFIG_PASSPHRASE_FILE: ${cause.message}`, { cause });
    });
    return [text.trim(), "PULUMI_CONFIG_PASSPHRASE_FILE"];
}

/** Pulumi's `salt` is the salt proper, then a nonce and a short text that the right key decrypts. */
export async function checkPassphrase(stack: string, salt: string): Promise<void> {
    const [phrase, variable] = await readPassphrase(stack);
    const parts = /^v1:([^:]+):v1:([^:]+):([^:]+)$/.exec(salt)?.slice(1) ?? [];
    const [seed, nonce, sealed] = parts.map((part) => Buffer.from(part, "base64"));
    if (!seed || !nonce || !sealed) return;
    const key = await promisify(pbkdf2)(phrase, seed, KEY_ROUNDS, 32, "sha256");
    const decipher = createDecipheriv("aes-256-gcm", key, nonce).setAuthTag(sealed.subarray(-TAG_BYTES));
    decipher.update(sealed.subarray(0, -TAG_BYTES));
    try {
        decipher.final();
    } catch {
        throw new Error(`The passphrase in ${variable} is wrong for stack "${stack}".`);
    }
}
