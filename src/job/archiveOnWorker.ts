/** Takes a command's archive from a worker, for a machine that has not sent it. */
import { open } from "node:fs/promises";
import { fanOut } from "../ssh/fanOut";
import type { SshTargets } from "../ssh/session";
import { askWorker, recordName } from "./runs";

/** More than any archive of a `copy` within its limits. */
const MAX_ARCHIVE_BYTES = 400 * 1024 * 1024;

/** Writes what the first of the workers has under this name. The caller must check that it is whole, and what it claims to be. */
export async function downloadArchive(
    workers: SshTargets,
    command: string,
    archive: string,
    path: string,
): Promise<void> {
    const file = await open(path, "w", 0o600);
    let bytes = 0;
    async function onData(data: Buffer): Promise<void> {
        if ((bytes += data.length) > MAX_ARCHIVE_BYTES) throw new Error("The worker's archive is too large.");
        await file.appendFile(data);
    }
    await fanOut({ ...workers, targets: workers.targets.slice(0, 1), retryMs: 0 }, (session) =>
        askWorker(session, () => ({
            action: "sendArchive",
            variables: { name: recordName(command, session.target), archive },
            onData,
        })),
    ).finally(() => file.close());
}
