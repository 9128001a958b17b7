/** Which files a Command sends: those on disk, or under `keep` those that `up` sent. */
import { relative } from "node:path";
import { Failure } from "../../client/failure";
import type { Run } from "../../job/runs";
import { readArchive, writeArchive } from "../../ssh/copy/archive";
import { ensureArchive, findArchive, pinArchive } from "../../ssh/copy/archiveCache";
import { changedPaths, contentsOf, type Contents } from "../../ssh/copy/contents";
import { CopyError } from "../../ssh/copy/fault";
import type { Copy } from "../../ssh/copy/list";
import { projectFolder } from "../../stack/project";
import type { Context } from "../context";
import type { CommandState, SentFiles } from "./state";

export const programFolder = ({ program }: Context): string => program.folder ?? process.cwd();

/** An archive of format 1 is named by the hash alone. */
export const archiveName = ({ hash, archive }: SentFiles): string => archive ?? hash;

/** Keeps the Command's latest archive in the cache. Stacks in different folders may have the same URNs. */
export function pinFiles(folder: string, { __command, __files }: Pick<CommandState, "__command" | "__files">): void {
    pinArchive(`${projectFolder(folder)} ${__command}`, __files && archiveName(__files));
}

/** Undefined if the files can no longer be copied. */
export async function contentsOnDisk(copy: Copy, folder: string): Promise<Contents | undefined> {
    return contentsOf(copy, folder).catch((error: unknown) => {
        if (error instanceof CopyError) return undefined;
        throw error;
    });
}

export const saveArchive = (contents: Contents): Promise<string> =>
    ensureArchive(contents.archive, (path) => writeArchive(contents, path));

/** People go on editing their code while a job runs, and `keep` must not start the job on half an edit. */
const pinnedFiles = ({ config }: Context, old: CommandState | undefined): SentFiles | undefined =>
    config.keepRun ? old?.__files : undefined;

export async function wantedHash(context: Context, old: CommandState, copy?: Copy): Promise<string | undefined> {
    return copy && (pinnedFiles(context, old) ?? (await contentsOf(copy, programFolder(context)))).hash;
}

/** The paths on the workers that differ from what was sent. There are none if this machine lacks the earlier archive. */
export async function changedFiles(context: Context, { __files }: CommandState, copy: Copy = {}): Promise<string[]> {
    const earlier = __files && findArchive(archiveName(__files));
    const before = earlier && (await readArchive(earlier).catch(() => undefined));
    return before ? changedPaths(before, (await contentsOf(copy, programFolder(context))).entries) : [];
}

/** Puts the archive into the cache folder, unless it is there. */
export async function prepareFiles(
    context: Context,
    old: CommandState | undefined,
    copy: Copy | undefined,
): Promise<{ files?: SentFiles; archive?: Run["archive"] }> {
    if (!copy) return {};
    const folder = programFolder(context);
    const pinned = pinnedFiles(context, old);
    const kept = pinned && findArchive(archiveName(pinned));
    if (kept) return { files: pinned, archive: { name: archiveName(pinned), path: kept } };

    const contents = await (pinned ? contentsOnDisk(copy, folder) : contentsOf(copy, folder));
    if (!contents || (pinned && contents.hash !== pinned.hash)) {
        throw new Failure(
            "invalid",
            "The archive of the files that `pulumi up` sent is not in this machine's cache folder, and the files have " +
                "changed since. Run `pulumi up` to send them as they are now, or put them back as they were.",
        );
    }
    const { hash, archive } = contents;
    return {
        files: { hash, archive, folder: relative(projectFolder(folder), folder) },
        archive: { name: archive, path: await saveArchive(contents) },
    };
}
