/** A local folder that gets workers' files. What a worker sends is data: it can neither leave the folder nor replace a user's file. */
import { randomUUID } from "node:crypto";
import {
    appendFileSync,
    createWriteStream,
    lstatSync,
    mkdirSync,
    mkdtempSync,
    renameSync,
    rmSync,
    type Stats,
} from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import intersection from "lodash/intersection";
import { z } from "zod";
import { nameIn, stackIn } from "../../schema/urns";
import { FETCH_MARKER } from "../../ssh/copy/marker";
import { codeOf, namesIn, readIfThere } from "../saved/folder";
import { EMULATOR_STACK, isTrial } from "./trial";

const PARTIAL = ".pulumi-tpu-partial-";
/** A partial file that has not grown for this long is that of a killed process. */
const STALE_PARTIAL_MS = 10 * 60_000;

const ownerSchema = z.object({ urn: z.string(), command: z.string() });
export type Owner = z.output<typeof ownerSchema>;

/** The marker is lines of JSON. The first names the Command, and each other one a file as we wrote it. */
const markerLines = (folder: string): string[] =>
    readIfThere(join(folder, FETCH_MARKER))?.toString().split(/\r?\n/) ?? [];

const lineFor = (path: string, { size, mtimeMs }: Stats): string => JSON.stringify([path, size, mtimeMs]);

export function ownerOf(folder: string): Owner | undefined {
    try {
        return ownerSchema.parse(JSON.parse(markerLines(folder)[0] ?? ""));
    } catch {
        return undefined;
    }
}

/** Moves what a trial has fetched into a new subfolder. The marker goes last, so that the next claim finishes after a kill. */
function setTrialAside(folder: string): void {
    const workers = markerLines(folder).flatMap((line) => /^\["(\d+)\//.exec(line)?.[1] ?? []);
    const aside = mkdtempSync(join(folder, `${EMULATOR_STACK}-`));
    for (const name of intersection([...workers, FETCH_MARKER], namesIn(folder)))
        renameSync(join(folder, name), join(aside, name));
}

export const takenBy = (folder: string, { urn }: Pick<Owner, "urn">): string =>
    `${folder} is where the Command "${nameIn(urn)}" of stack "${stackIn(urn)}" puts its results. ` +
    "Give each Command a folder of its own. If that Command is gone, you can also move the folder away.";

/** The parts of a path that a worker has sent. Undefined if it could lead elsewhere, or give git something to run. */
export function safeParts(path: string): string[] | undefined {
    const parts = path.split("/").filter((part) => part !== "" && part !== ".");
    const isUnsafe = (part: string): boolean =>
        part === ".." || part.toLowerCase() === ".git" || part.includes("\0") || Buffer.byteLength(part) > 255;
    return path.startsWith("/") || parts.length === 0 || parts.some(isUnsafe) ? undefined : parts;
}

export class Destination {
    private readonly cleaned = new Set<string>();

    /** Without `written`, every file in the folder is ours. */
    constructor(
        readonly folder: string,
        private readonly written?: Set<string>,
    ) {}

    /** A user's folder, which gets a marker. Undefined if it is another Command's, unless that was a trial. */
    static claim(folder: string, { urn, command }: Owner): Destination | undefined {
        const isOurs = (owner?: Owner): boolean => owner?.command === command || owner?.urn === urn;
        mkdirSync(folder, { recursive: true });
        const earlier = ownerOf(folder);
        if (earlier && isTrial(earlier.urn) && !isOurs(earlier)) setTrialAside(folder);
        if (markerLines(folder).join("") === "")
            appendFileSync(join(folder, FETCH_MARKER), `${JSON.stringify({ urn, command })}\n`);
        return isOurs(ownerOf(folder)) ? new Destination(folder, new Set(markerLines(folder))) : undefined;
    }

    /** Whether a file can go there with no link on its way, and in place of nothing but a file that is as we wrote it. */
    isFree(parts: string[]): boolean {
        try {
            for (let depth = 1; ; depth++) {
                const stats = lstatSync(join(this.folder, ...parts.slice(0, depth)), { throwIfNoEntry: false });
                if (!stats) return true;
                if (depth === parts.length)
                    return stats.isFile() && (this.written?.has(lineFor(parts.join("/"), stats)) ?? true);
                if (!stats.isDirectory()) return false;
            }
        } catch (error) {
            if (codeOf(error) === "ENAMETOOLONG") return false;
            throw error;
        }
    }

    /** The file appears only once it is whole. */
    async write(parts: string[], content: AsyncIterable<Buffer>, mode: number): Promise<void> {
        const path = join(this.folder, ...parts);
        const partial = join(dirname(path), PARTIAL + randomUUID());
        this.prepare(dirname(path));
        try {
            await pipeline(content, createWriteStream(partial, { flags: "wx", mode: (mode & 0o755) | 0o600 }));
            if (!this.isFree(parts)) throw new Error(`${path} was changed during the fetch.`);
            if (this.written) {
                const line = lineFor(parts.join("/"), lstatSync(partial));
                // A full disk may have cut the line before it short.
                appendFileSync(join(this.folder, FETCH_MARKER), `\n${line}`);
                this.written.add(line);
            }
            renameSync(partial, path);
        } finally {
            rmSync(partial, { force: true });
        }
    }

    private prepare(folder: string): void {
        if (this.cleaned.has(folder)) return;
        mkdirSync(folder, { recursive: true });
        for (const name of namesIn(folder).filter((each) => each.startsWith(PARTIAL))) {
            const writtenMs = lstatSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
            if (Date.now() - writtenMs > STALE_PARTIAL_MS) rmSync(join(folder, name), { force: true });
        }
        this.cleaned.add(folder);
    }
}
