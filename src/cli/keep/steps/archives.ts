/** Makes sure that this machine has the files that `up` sent, while a worker can still give them. */
import { resolve } from "node:path";
import { Failure } from "../../../client/failure";
import { downloadArchive } from "../../../job/archiveOnWorker";
import { archiveName, contentsOnDisk, pinFiles, saveArchive } from "../../../provider/command/files";
import type { SentFiles } from "../../../provider/command/state";
import { hashOfArchive } from "../../../ssh/copy/archive";
import { ensureArchive, findArchive } from "../../../ssh/copy/archiveCache";
import type { SshTargets } from "../../../ssh/session";
import type { StoredCommand } from "../state/group";
import type { World } from "../world";

export const archiveLost = (world: World, { urn }: StoredCommand): Failure =>
    new Failure(
        "invalid",
        `The files that \`pulumi up\` sent for ${world.nameOf(urn)} are not on this machine, so the command cannot be started on a new ` +
            "TPU. Run `keep` where `up` ran, or restore the files, or run `pulumi up` here.",
    );

function fromWorkers(workers: SshTargets, command: string, files: SentFiles): Promise<string> {
    return ensureArchive(archiveName(files), async (path) => {
        await downloadArchive(workers, command, archiveName(files), path);
        // Other stacks would take the archive from the cache by its name alone.
        if ((await hashOfArchive(path)) !== files.hash) throw new Error("The worker has other files under that name.");
    });
}

/** The archive's path: from the cache, from the same files on disk, or from one of `workers`. Undefined if none has it. */
export async function archiveOf(
    world: World,
    { state }: StoredCommand,
    workers?: SshTargets,
): Promise<string | undefined> {
    const { __files: files, __command, copy } = state;
    if (!files) return undefined;
    const name = archiveName(files);
    const cached = findArchive(name);
    const contents =
        !cached && copy ? await contentsOnDisk(copy, resolve(world.projectFolder, files.folder)) : undefined;
    const path =
        cached ??
        (contents?.hash === files.hash ? await saveArchive({ ...contents, archive: name }) : undefined) ??
        (workers && (await fromWorkers(workers, __command, files).catch(() => undefined)));
    pinFiles(world.projectFolder, state);
    return path;
}
