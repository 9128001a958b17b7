/** A private key's text, as the file that OpenSSH needs. */
import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { privateFile } from "../system/temporary";
import { unixText } from "./text";

/** OpenSSH refuses a key with CRLF, indented lines or no last newline. */
export function cleanKey(privateKey: string): string {
    const lines = unixText(privateKey).trim().split("\n");
    return lines.map((line) => `${line.trim()}\n`).join("");
}

export async function withKeyFile<T>(privateKey: string, use: (file: string) => Promise<T>): Promise<T> {
    const file = privateFile("key", cleanKey(privateKey));
    try {
        return await use(file);
    } finally {
        rmSync(dirname(file), { recursive: true, force: true });
    }
}

/** Why OpenSSH cannot use the key with nobody there to type, if it cannot. */
export function keyFault(privateKey: string): Promise<string | undefined> {
    return withKeyFile(privateKey, async (file) => {
        try {
            await promisify(execFile)("ssh-keygen", ["-y", "-P", "", "-f", file], { env: process.env });
            return undefined;
        } catch (error) {
            const { code, stderr = "" } = error as { code?: unknown; stderr?: string };
            // A machine with no OpenSSH is told so if it has a command to run.
            if (code === "ENOENT") return undefined;
            return stderr.includes("passphrase")
                ? 'has a passphrase, which nobody is there to type. Make a key without one: ssh-keygen -t ed25519 -N ""'
                : "cannot be read by OpenSSH. Pass the whole contents of the key's file, with its line breaks.";
        }
    });
}
