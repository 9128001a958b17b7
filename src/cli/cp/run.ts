/** `cp`: one side is on this machine, and the other on workers. */
import { groupWorkers } from "../../job/words";
import { printable } from "../../system/printable";
import { isSeveral, type AccessFlags } from "../ssh/flags";
import { readStack } from "../ssh/stack";
import { chosenWorkers, workersWith } from "../ssh/workers";
import { download } from "./download";
import type { Copied } from "./result";
import { checkSource, upload } from "./upload";

const MOST_NAMED = 5;

/** A side that starts with `/` or `.` is local, whatever it holds. A TPU's name may be a URN, whose colons come in pairs. */
export function remoteSide(side: string): { name?: string; path: string } | undefined {
    const [, name, path] = /^(urn:pulumi:.*::[^:]*|(?![./])[^:]*):(.*)$/s.exec(side) ?? [];
    if (path === undefined) return undefined;
    return { name: name || undefined, path: path.replace(/^~(?=$|\/)/, ".") || "." };
}

function textOf(copied: Copied): string {
    if ("reason" in copied) return `failed\n    ${copied.reason}`;
    const { files, skipped } = copied;
    const count = `${files} ${files === 1 ? "file" : "files"} copied`;
    if (skipped.length === 0) return count;
    const names = skipped.slice(0, MOST_NAMED).join(", ");
    return `${count}, and ${skipped.length} left out: ${names}\n    They are links, have unsafe names, or a link or folder has their place here.`;
}

/** Gives the exit code. */
export async function runCp(source: string, destination: string, flags: AccessFlags): Promise<number> {
    const [from, to] = [remoteSide(source), remoteSide(destination)];
    const remote = from ?? to;
    if (!remote || (from && to) || !source || !destination)
        throw new Error("One side is a local path, and the other NAME:PATH, as in `pulumi-tpu cp train:out ./out`.");
    if (to) checkSource(source);
    const tpu = (await readStack(flags.stack)).tpu(remote.name);
    const workers = { ...chosenWorkers(await workersWith(tpu, flags), flags.worker), retryMs: 0 };
    const results = await (to
        ? upload(workers, source, remote.path)
        : download(workers, remote.path, destination, isSeveral(flags)));
    for (const line of groupWorkers(results.map((copied) => ({ target: copied.target, text: textOf(copied) }))))
        console.error(printable(line));
    return results.every((copied) => "files" in copied && copied.skipped.length === 0) ? 0 : 1;
}
