/** The files of a folder in a git repository, as git itself lists them. */
import { execFile } from "node:child_process";
import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import findUp from "find-up";
import memoize from "lodash/memoize";
import omit from "lodash/omit";
import { lastLines } from "../text";
import { isNeverSent, readIgnoreRules } from "./leftOut";
import { isFetched } from "./marker";

/** Far more than the names of as many files as a copy may hold. */
const MAX_LIST_BYTES = 64 * 1024 * 1024;

export interface ListedFile {
    path: string;
    isTracked: boolean;
}

/** Gives undefined for exit code 1, which is git's "no". */
async function git(folder: string, args: string[]): Promise<string | undefined> {
    // In a git hook, these name the hook's repository.
    const env = omit(process.env, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE");
    try {
        return (await promisify(execFile)("git", args, { cwd: folder, env, maxBuffer: MAX_LIST_BYTES })).stdout;
    } catch (cause) {
        const { code, stderr = "" } = cause as { code?: unknown; stderr?: string };
        if (code === 1) return undefined;
        const said =
            code === "ENOENT" ? "git is not on PATH." : lastLines(stderr, 4).join(" ") || "There are too many.";
        throw new Error(`${folder} is in a git repository, and git cannot list its files: ${said}`, { cause });
    }
}

const isRepository = (folder: string): boolean => existsSync(join(folder, ".git"));

/** The folders from `top` down to `folder`. */
const foldersDownTo = (top: string, folder: string): string[] =>
    folder === top ? [top] : [...foldersDownTo(top, dirname(folder)), folder];

async function listIn(top: string, folder: string): Promise<ListedFile[]> {
    const lines = (await git(folder, ["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"])) ?? "";
    // The index may still hold the files of a folder that has become a link or a file.
    const isRealFolder = memoize(
        (path: string): boolean =>
            path === folder ||
            (isRealFolder(dirname(path)) &&
                (path.includes("\uFFFD") || !!lstatSync(path, { throwIfNoEntry: false })?.isDirectory())),
    );
    const isResult = memoize(
        (path: string): boolean =>
            path !== folder && (isFetched(dirname(path), basename(path)) || isResult(dirname(path))),
    );
    const listed = lines
        .split("\0")
        .filter((line) => line && !line.slice(2).split("/").some(isNeverSent))
        .map((line) => ({ path: resolve(folder, line.slice(2)), isTracked: line[0] !== "?" }))
        .filter(({ path }) => isRealFolder(dirname(path)) && !isResult(path));

    const parents = [...new Set(listed.map(({ path }) => dirname(path)))];
    const withRules = new Set([folder, ...parents].flatMap((parent) => foldersDownTo(top, parent)));
    for (const parent of withRules) readIgnoreRules(join(parent, ".gitignore"));

    const files: ListedFile[][] = [];
    for (const file of listed) {
        const isFolder = lstatSync(file.path, { throwIfNoEntry: false })?.isDirectory();
        // Git lists a submodule, or a repository inside this one, as a single entry.
        if (!isFolder) files.push([file]);
        else if (isRepository(file.path)) files.push(await listIn(file.path, file.path));
    }
    return files.flat();
}

/** Undefined if the folder is in no repository, or is itself ignored. `folder` has no links in its path. */
export async function listRepositoryFiles(folder: string): Promise<ListedFile[] | undefined> {
    const top = findUp.sync((parent) => (isRepository(parent) ? parent : undefined), {
        cwd: folder,
        type: "directory",
    });
    if (!top) return undefined;
    const isIgnored = top !== folder && (await git(top, ["check-ignore", "--quiet", "--", folder])) !== undefined;
    return isIgnored ? undefined : listIn(top, folder);
}
