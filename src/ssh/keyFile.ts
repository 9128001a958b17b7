import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { unixText } from "./text";

/** OpenSSH reads a key only from a file, and refuses one with CRLF, indented lines or no last newline. */
export async function withKeyFile<T>(privateKey: string, use: (file: string) => Promise<T>): Promise<T> {
    const folder = mkdtempSync(join(tmpdir(), "pulumi-tpu-key-"));
    // Its input ends when this process does, so the key is removed even after `kill -9`.
    const cleaner = spawn("sh", ["-c", 'read -r _; rm -rf -- "$0"', folder], {
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
    }).on("error", () => undefined);
    try {
        const file = join(folder, "key");
        const lines = unixText(privateKey).trim().split("\n");
        writeFileSync(file, lines.map((line) => `${line.trim()}\n`).join(""), { mode: 0o600 });
        return await use(file);
    } finally {
        rmSync(folder, { recursive: true, force: true });
        cleaner.stdin.destroy();
    }
}
