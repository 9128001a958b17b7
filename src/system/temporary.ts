/** Files that hold secrets, and must not outlive this process. */
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import once from "lodash/once";

function unusable(cause: unknown): Error {
    const reason = (cause as NodeJS.ErrnoException).code;
    return new Error(
        `The temporary folder ${tmpdir()} cannot be written (${reason}). Make room there, or set TMPDIR to another folder.`,
        { cause },
    );
}

const processFolder = once((): string => {
    const folder = mkdtempSync(join(tmpdir(), "pulumi-tpu-"));
    // The cleaner's input ends when this process does, so the folder is removed even after `kill -9`.
    const cleaner = spawn("/bin/sh", ["-c", 'read -r _; rm -rf -- "$0"', folder], {
        cwd: "/",
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
    });
    cleaner.on("error", () => undefined).unref();
    (cleaner.stdin as Socket).unref();
    process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
    return folder;
});

/** A new folder that only the user can read. It is removed when the process ends, at the latest. */
export function privateFolder(): string {
    try {
        return mkdtempSync(join(processFolder(), "/"));
    } catch (error) {
        throw unusable(error);
    }
}

/** Gives the path of a new file, in a private folder of its own. */
export function privateFile(name: string, content: string): string {
    const path = join(privateFolder(), name);
    try {
        writeFileSync(path, content, { mode: 0o600 });
    } catch (error) {
        throw unusable(error);
    }
    return path;
}

export async function withPrivateFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
    const folder = privateFolder();
    try {
        return await use(folder);
    } finally {
        rmSync(folder, { recursive: true, force: true });
    }
}
