/** The data folder, in which logs, outcomes and files outlive a TPU. Several processes may write there at once. */
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const FORMAT = "1";
/** A lock is held for one write, so a lock this old is that of a killed process. */
const STALE_LOCK_MS = 5000;
const LOCK_RETRY_MS = 10;

/** It is a subfolder, since the variable may name a folder that has other uses. */
export const dataFolderOf = (projectFolder: string): string =>
    resolve(projectFolder, process.env.PULUMI_TPU_DATA_DIR?.trim() || ".pulumi-tpu", "jobs");

export const stackFolder = (dataFolder: string, project: string, stack: string): string =>
    join(dataFolder, encodeURIComponent(project), encodeURIComponent(stack));

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

function unlessMissing<T>(read: () => T): T | undefined {
    try {
        return read();
    } catch (error) {
        if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
        throw error;
    }
}

export const readIfThere = (path: string): Buffer | undefined => unlessMissing(() => readFileSync(path));

export const namesIn = (folder: string): string[] => unlessMissing(() => readdirSync(folder)) ?? [];

/** A power cut may leave a file empty, and it then counts as missing. */
export function readJson(path: string): unknown {
    const text = readIfThere(path)?.toString();
    try {
        return JSON.parse(text ?? "");
    } catch {
        return undefined;
    }
}

/** A reader sees the old text or the new one, also after a kill or with a full disk. */
export function replaceFile(path: string, text: string): void {
    const partial = `${path}.${randomUUID()}.partial`;
    try {
        writeFileSync(partial, text);
        renameSync(partial, path);
    } finally {
        rmSync(partial, { force: true });
    }
}

export function checkFormat(dataFolder: string): void {
    const format = readIfThere(join(dataFolder, "format"))?.toString().trim();
    if (format && format !== FORMAT)
        throw new Error(
            `${dataFolder} was written by a later release of pulumi-tpu. Upgrade, or set PULUMI_TPU_DATA_DIR to another folder.`,
        );
}

export function prepareDataFolder(dataFolder: string): void {
    checkFormat(dataFolder);
    if (existsSync(join(dataFolder, "format"))) return;
    mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
    replaceFile(join(dataFolder, ".gitignore"), "*\n");
    replaceFile(join(dataFolder, "format"), `${FORMAT}\n`);
}

/**
 * Runs `write` while no other process does so for this path. The libraries for this install signal handlers, which would end
 * a process that handles Ctrl-C itself.
 */
export async function withLock<T>(path: string, write: () => T): Promise<T> {
    const lock = `${path}.lock`;
    mkdirSync(dirname(path), { recursive: true });
    for (;;) {
        try {
            writeFileSync(lock, "", { flag: "wx" });
            break;
        } catch (error) {
            if (codeOf(error) !== "EEXIST") throw error;
        }
        const lockedMs = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
        if (Math.abs(Date.now() - lockedMs) > STALE_LOCK_MS) rmSync(lock, { force: true });
        else await sleep(LOCK_RETRY_MS);
    }
    try {
        return write();
    } finally {
        rmSync(lock, { force: true });
    }
}

/** Why something could not be written under `folder`, as a sentence. */
export function writeFault(folder: string, error: unknown): string {
    const code = codeOf(error);
    if (code === "ENOSPC" || code === "EDQUOT") return `The disk of ${folder} is full. Make room there.`;
    const { message } = error as Error;
    return code ? `${folder} cannot be written: ${message}.` : message;
}
