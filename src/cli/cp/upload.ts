/** Sends a file as it is, or a folder's contents as a Command's `copy` would. */
import { accessSync, constants, createReadStream, statSync } from "node:fs";
import { basename, join } from "node:path";
import { askWorker } from "../../job/runs";
import { writeArchive } from "../../ssh/copy/archive";
import { contentsOf } from "../../ssh/copy/contents";
import { CopyError } from "../../ssh/copy/fault";
import { fanOut } from "../../ssh/fanOut";
import { checkLocalDestination, isLocalWorker } from "../../ssh/localWorker";
import type { SshTargets } from "../../ssh/session";
import { privateFolder } from "../../system/temporary";
import type { Copied } from "./result";

async function archiveOf(folder: string): Promise<{ file: string; files: number }> {
    const contents = await contentsOf({ [folder]: "." }, process.cwd()).catch((cause: Error) => {
        throw cause instanceof CopyError ? new Error(cause.message.replace(/^copy/, "cp"), { cause }) : cause;
    });
    const file = join(privateFolder(), "archive");
    await writeArchive(contents, file);
    return { file, files: contents.entries.filter(({ type }) => type !== "directory").length };
}

export function checkSource(source: string): void {
    const stats = statSync(source, { throwIfNoEntry: false });
    if (!stats?.isFile() && !stats?.isDirectory()) throw new Error(`There is no file or folder ${source}.`);
    accessSync(source, constants.R_OK);
}

export async function upload(workers: SshTargets, source: string, path: string): Promise<Copied[]> {
    if (workers.targets.some((target) => isLocalWorker(target, workers.access.emulatorHost)))
        checkLocalDestination("cp", path);
    const isFolder = statSync(source).isDirectory();
    const { file, files } = isFolder ? await archiveOf(source) : { file: source, files: 1 };
    const { size, mode } = statSync(file);
    const variables = {
        path,
        bytes: size,
        file_name: isFolder ? "" : basename(source),
        mode: (mode & 0o777).toString(8),
    };
    return fanOut(workers, async (session) => {
        const answer = await askWorker(session, () => ({
            action: "receivePath",
            variables,
            upload: () => createReadStream(file),
        }));
        return answer.state === "reported" ? { files, skipped: [] } : { reason: answer.reason };
    });
}
