/** Which files a `copy` stands for, and where each goes on a worker. */
import { lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import type { Stats } from "node:fs";
import { homedir } from "node:os";
import { basename, join, posix, resolve } from "node:path";
import ignore from "ignore";
import type { Ignore } from "ignore";

export const MAX_COPY_BYTES = 256 * 1024 * 1024;
export const MAX_COPY_FILES = 50_000;
const ALWAYS_LEFT_OUT = [".git", "__pycache__"];

/** Local paths, each with its path on the workers. */
export type Copy = Record<string, string>;

export interface Entry {
    type: "file" | "symlink" | "directory";
    local: string;
    /** Absolute, or relative to the home folder. */
    remote: string;
    mode: number;
}

/** A `copy` that cannot be sent. The message starts with the argument's path. */
export class CopyError extends Error {
    constructor(source: string, fault: string) {
        super(`copy[${JSON.stringify(source)}] ${fault}`);
    }
}

/** The rules of one `.gitignore`, and the path from its folder to the folder in hand. */
interface Rules {
    matcher: Ignore;
    prefix: string;
}

const newMatcher = (): Ignore => ignore({ ignorecase: false, allowRelativePaths: true });

/** As in git, the deepest `.gitignore` that names a path decides. */
function isIgnored(rules: Rules[], name: string): boolean {
    const verdicts = rules.map(({ matcher, prefix }) => matcher.test(prefix + name));
    return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/** A folder that a deeper file has let back in must not count as ignored when the files in it are tested. */
function descend({ matcher, prefix }: Rules, name: string): Rules {
    const path = `${prefix}${name}/`;
    const letIn = `!/${path.replace(/[\\*?[\]]/g, "\\$&")}`;
    return { prefix: path, matcher: matcher.ignores(path) ? newMatcher().add(matcher).add(letIn) : matcher };
}

type Found = (local: string, remote: string, stats: Stats) => void;

function walk(local: string, remote: string, inherited: Rules[], found: Found): void {
    const names = readdirSync(local).sort();
    if (!names.length) found(local, remote, statSync(local));
    const rulesFile = join(local, ".gitignore");
    const rules = statSync(rulesFile, { throwIfNoEntry: false })?.isFile()
        ? [...inherited, { prefix: "", matcher: newMatcher().add(new TextDecoder().decode(readFileSync(rulesFile))) }]
        : inherited;
    for (const name of names.filter((name) => !ALWAYS_LEFT_OUT.includes(name))) {
        const [from, to] = [join(local, name), posix.join(remote, name)];
        // An editor's temporary file may be gone by now.
        const stats = lstatSync(from, { throwIfNoEntry: false });
        if (!stats || isIgnored(rules, stats.isDirectory() ? `${name}/` : name)) continue;
        if (stats.isDirectory()) {
            const deeper = rules.map((each) => descend(each, name));
            walk(from, to, deeper, found);
        } else if (stats.isFile() || stats.isSymbolicLink()) found(from, to, stats);
    }
}

function walkSource(source: string, destination: string, base: string, found: Found): void {
    const local = resolve(base, source.replace(/^~(?=$|\/)/, homedir));
    const stats = statSync(local, { throwIfNoEntry: false });
    if (!stats)
        throw new CopyError(source, `does not exist: there is no ${local}. Paths start at the program's folder.`);
    const remote = posix.normalize(destination.replace(/^~(?=$|\/)/, "."));
    if (stats.isDirectory()) return walk(local, remote, [], found);
    if (!stats.isFile()) throw new CopyError(source, "is neither a file nor a folder.");
    found(local, /(^|\/)\.{0,2}$/.test(remote) ? posix.join(remote, basename(local)) : remote, stats);
}

/** The entries in the order of their remote paths. It stops at the first file past a limit, and reads no contents. */
export function listFiles(copy: Copy, base: string): Entry[] {
    const entries = new Map<string, Entry>();
    let bytes = 0;
    for (const [source, destination] of Object.entries(copy)) {
        const found: Found = (local, remote, stats) => {
            const type = stats.isFile() ? "file" : stats.isDirectory() ? "directory" : "symlink";
            const other = entries.get(remote);
            if (other && other.local !== local && type !== "directory") {
                throw new CopyError(source, `sends ${local} to "${remote}", where ${other.local} goes too.`);
            }
            entries.set(remote, other ?? { type, local, remote, mode: stats.mode });
            bytes += type === "file" ? stats.size : 0;
            if (bytes <= MAX_COPY_BYTES && entries.size <= MAX_COPY_FILES) return;
            const limit = bytes > MAX_COPY_BYTES ? `${MAX_COPY_BYTES / 2 ** 20} MiB` : `${MAX_COPY_FILES} files`;
            throw new CopyError(
                source,
                `takes the copy past its limit of ${limit}, at ${local}. ` +
                    "Name what is not needed in a .gitignore in that folder, and let workers read data from a bucket.",
            );
        };
        try {
            walkSource(source, destination, base, found);
        } catch (error) {
            throw error instanceof CopyError ? error : new CopyError(source, `cannot be read: ${String(error)}`);
        }
    }
    return [...entries.values()].sort((a, b) => (a.remote < b.remote ? -1 : 1));
}
