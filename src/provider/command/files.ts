/** Which files a Command sends: those on disk, or under `keep` those that `up` sent. */
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { Failure } from "../../client/failure";
import { findArchive, hashFiles, saveArchive } from "../../ssh/copy/archive";
import { CopyError, listFiles } from "../../ssh/copy/files";
import type { Copy } from "../../ssh/copy/files";
import type { Context } from "../context";
import type { CommandState } from "./state";

type Files = CommandState["__files"];

/** The folder with `Pulumi.yaml`, at or above `start`. */
export function projectFolder(start: string, at = start): string {
    if (["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"].some((name) => existsSync(join(at, name)))) return at;
    return dirname(at) === at ? start : projectFolder(start, dirname(at));
}

export const programFolder = ({ program }: Context): string => program.folder ?? process.cwd();

/** Undefined if the files can no longer be copied. */
export async function hashOnDisk(copy: Copy, folder: string): Promise<string | undefined> {
    try {
        return await hashFiles(listFiles(copy, folder));
    } catch (error) {
        if (error instanceof CopyError) return undefined;
        throw error;
    }
}

/** People go on editing their code while a job runs, and `keep` must not start the job on half an edit. */
const pinnedFiles = ({ config }: Context, old: CommandState | undefined): Files =>
    config.underKeep ? old?.__files : undefined;

export async function wantedHash(context: Context, old: CommandState, copy?: Copy): Promise<string | undefined> {
    return copy && (pinnedFiles(context, old)?.hash ?? hashFiles(listFiles(copy, programFolder(context))));
}

/** Puts the archive into the cache folder, unless it is there. */
export async function prepareFiles(
    context: Context,
    old: CommandState | undefined,
    copy: Copy | undefined,
): Promise<{ files?: Files; archive?: string }> {
    if (!copy) return {};
    const folder = programFolder(context);
    const pinned = pinnedFiles(context, old);
    const kept = pinned && findArchive(pinned.hash);
    if (kept) return { files: pinned, archive: kept };

    const isChanged = pinned && (await hashOnDisk(copy, folder)) !== pinned.hash;
    const saved = isChanged ? undefined : await saveArchive(listFiles(copy, folder));
    if (!saved || (pinned && saved.hash !== pinned.hash)) {
        throw new Failure(
            "invalid",
            "The archive of the files that `pulumi up` sent is not in this machine's cache folder, and the files have " +
                "changed since. Run `pulumi up` to send them as they are now, or put them back as they were.",
        );
    }
    return { files: { hash: saved.hash, folder: relative(projectFolder(folder), folder) }, archive: saved.path };
}
