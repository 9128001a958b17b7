/** Fetches a file, or a folder's contents. What a worker sends is data, and nothing is written outside the destination. */
import { statSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { Destination, safeParts } from "../../job/results/destination";
import { receiveArchive, type OnEntry } from "../../job/results/receive";
import { fanOut } from "../../ssh/fanOut";
import type { SshTargets, WorkerSession } from "../../ssh/session";
import type { Copied } from "./result";

/** Where the source goes if it is a file. Its name never comes from the worker. */
function fileAt(local: string, path: string): string {
    const isFolder = local.endsWith("/") || statSync(local, { throwIfNoEntry: false })?.isDirectory();
    return resolve(isFolder ? join(local, posix.basename(path)) : local);
}

async function downloadFrom(session: WorkerSession, path: string, local: string): Promise<Copied> {
    const { target } = session;
    const file = fileAt(local, path);
    const [written, skipped] = [new Set<string>(), new Set<string>()];
    const [forFolder, forFile] = [new Destination(resolve(local)), new Destination(dirname(file))];
    let isFolder: boolean | undefined;
    const onEntry: OnEntry = async ({ name, type, mode = 0o644 }, content) => {
        // A folder's archive starts with the folder itself.
        isFolder ??= type === "directory";
        if (type === "directory") return;
        const [destination, parts] = isFolder ? [forFolder, safeParts(name)] : [forFile, [basename(file)]];
        if (type !== "file" || !parts || !destination.isFree(parts)) return void skipped.add(name);
        await destination.write(parts, content, mode);
        written.add(parts.join("/"));
    };
    const receipt = await receiveArchive(session, { action: "sendPath", variables: { path } }, onEntry);
    if (receipt.state === "failed") return { target, reason: receipt.reason };
    if (receipt.state === "absent") return { target, reason: `There is no file or folder ${path}.` };
    return { target, files: written.size, skipped: [...skipped] };
}

/** With `isSeveral`, worker N's files go to the folder N within `local`. */
export const download = (workers: SshTargets, path: string, local: string, isSeveral: boolean): Promise<Copied[]> =>
    fanOut(workers, (session) => downloadFrom(session, path, isSeveral ? `${local}/${session.target.index}/` : local));
