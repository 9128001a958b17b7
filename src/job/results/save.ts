/** Saves the files of a run's latest attempt: those that `fetch` names, or else the small ones that the run has made. */
import { join, posix } from "node:path";
import { fanOut } from "../../ssh/fanOut";
import type { SshTargets, WorkerSession } from "../../ssh/session";
import { lastSavedAttempt, updateAttempt, type Job, type SavedAttempt } from "../saved/attempts";
import { writeFault } from "../saved/folder";
import { filesFolder, limitFiles } from "../saved/limit";
import { Destination, ownerOf, safeParts, takenBy } from "./destination";
import { receiveArchive, type OnEntry } from "./receive";
import { chooseSmallFiles, MAX_SMALL_BYTES } from "./small";
import { Tally } from "./tally";

const NO_FILE = "Not saved, as they are links or have unsafe names";
const TOO_LARGE = "Left on the workers, past the limit for a Command with no `fetch`";
const IN_THE_WAY = "Saved in the data folder, as another file has their place";

export interface ResultOptions {
    /** Paths on the workers, each with an absolute local folder. */
    fetch?: Record<string, string>;
    onProgress?: (text: string) => void;
}

export interface Results {
    /** What was saved where, and what was left. It is empty if there was nothing to do. File names are not masked. */
    summary: string;
    /** Why something is missing. Another try may mend it. */
    fault?: string;
}

/** What the steps of one save share. */
interface Saving {
    job: Job;
    workers: SshTargets;
    tally: Tally;
    /** The attempt's own folder for files. */
    own: Destination;
}

type Place = { destination: Destination; parts: string[] };

/** `placeOf` gives where a file goes, or undefined to pass over it. */
function writingTo(
    tally: Tally,
    worker: number,
    placeOf: (parts: string[], bytes: number) => Place | undefined,
): OnEntry {
    // An archive is read again after a dropped connection.
    const done = new Set<string>();
    return async ({ name, type, size = 0, mode = 0o644 }, content) => {
        if (type === "directory" || done.has(name)) return;
        const parts = type === "file" ? safeParts(name) : undefined;
        const place = parts && placeOf(parts, size);
        if (place?.destination.isFree(place.parts)) {
            const { destination } = place;
            await destination.write(place.parts, tally.counted(content), mode).catch((cause: unknown) => {
                throw new Error(writeFault(destination.folder, cause), { cause });
            });
            tally.addSaved(destination.folder, size);
        } else if (place || !parts) tally.remark(NO_FILE, [`${worker}/${name.replace(/^\.\//, "")}`]);
        done.add(name);
    };
}

async function saveSmallFiles({ job, workers, tally, own }: Saving): Promise<void> {
    const { listings, chosen, left, leftCount } = await chooseSmallFiles(job, workers);
    for (const listing of listings) if (listing.state !== "listed") tally.addFailure(listing.target, listing.reason);
    tally.remark(
        TOO_LARGE,
        left.map(({ worker, path }) => `${worker}/${path}`),
        leftCount,
    );
    const targets = workers.targets.filter(({ index }) => chosen.some(({ worker }) => worker === index));
    await fanOut({ ...workers, targets }, async (session) => {
        const { index } = session.target;
        const paths = chosen.filter(({ worker }) => worker === index).map(({ path }) => path);
        // A file may have grown since it was listed.
        let room = 2 * MAX_SMALL_BYTES;
        const onEntry = writingTo(tally, index, (parts, bytes) => {
            if (bytes > room) return void tally.remark(TOO_LARGE, [[index, ...parts].join("/")]);
            room -= bytes;
            return { destination: own, parts: [String(index), ...parts] };
        });
        const receipt = await receiveArchive(session, { action: "sendFiles", variables: { paths } }, onEntry);
        if (receipt.state === "failed") tally.addFailure(session.target, receipt.reason);
        return receipt;
    });
}

/** Gives whether the worker has the path. `taken` has the source of each local file that this save has written. */
async function fetchPath(
    { tally, own }: Saving,
    session: WorkerSession,
    { source, destination }: { source: string; destination?: Destination },
    taken: Map<string, string>,
): Promise<boolean> {
    const worker = String(session.target.index);
    const path = posix.normalize(source.replace(/^~(?=$|\/)/, "."));
    const sourceParts = path.split("/").filter((part) => !["", ".", ".."].includes(part));
    const onEntry = writingTo(tally, session.target.index, (parts) => {
        const wanted = [worker, ...parts];
        const local = join(destination?.folder ?? "", ...wanted);
        if (destination?.isFree(wanted) && (taken.get(local) ?? source) === source) {
            taken.set(local, source);
            return { destination, parts: wanted };
        }
        if (destination) tally.remark(IN_THE_WAY, [local]);
        return { destination: own, parts: [worker, ...sourceParts, ...parts] };
    });
    const receipt = await receiveArchive(session, { action: "sendPath", variables: { path } }, onEntry);
    if (receipt.state === "failed") tally.addFailure(session.target, receipt.reason);
    return receipt.state !== "absent";
}

async function fetchPaths(saving: Saving, fetch: Record<string, string>, { outcome }: SavedAttempt): Promise<void> {
    const { job, workers, tally } = saving;
    const taken = new Map<string, string>();
    for (const [source, folder] of Object.entries(fetch)) {
        const isResult = outcome === "succeeded" || outcome === "ended";
        let destination: Destination | undefined;
        try {
            destination = isResult ? Destination.claim(folder, job) : undefined;
            if (isResult && !destination) throw new Error(takenBy(folder, ownerOf(folder) ?? { urn: "" }));
        } catch (error) {
            tally.remark(`${writeFault(folder, error)} Saved in the data folder instead`, [source]);
        }
        const found = await fanOut(workers, async (session) => ({
            hasPath: await fetchPath(saving, session, { source, destination }, taken),
        }));
        if (!found.some((worker) => "hasPath" in worker && worker.hasPath)) tally.remark("On no worker", [source]);
    }
}

const fetchText = (fetch: ResultOptions["fetch"] = {}): string => JSON.stringify(fetch);

export const hasSavedResults = (attempt: SavedAttempt | undefined, fetch: ResultOptions["fetch"]): boolean =>
    attempt?.savedFetch === fetchText(fetch);

/** It goes by the outcome that the last look has noted. The files of an attempt that is over are saved only once. */
export async function saveResults(job: Job, workers: SshTargets, options: ResultOptions = {}): Promise<Results> {
    const { fetch = {}, onProgress } = options;
    const tally = new Tally(onProgress);
    try {
        const attempt = lastSavedAttempt(job);
        if (!attempt || hasSavedResults(attempt, fetch)) return { summary: "" };
        const saving = { job, workers, tally, own: new Destination(filesFolder(attempt.folder)) };
        await (Object.keys(fetch).length > 0 ? fetchPaths(saving, fetch, attempt) : saveSmallFiles(saving));
        const isOver = !["running", "unknown", "stalled"].includes(attempt.outcome) || attempt.isFinal;
        if (isOver && !tally.fault())
            await updateAttempt(job, attempt.number, () => ({ savedFetch: fetchText(fetch) }));
        limitFiles(job.dataFolder);
        return { summary: tally.summary(), fault: tally.fault() };
    } catch (error) {
        return { summary: tally.summary(), fault: writeFault(job.dataFolder, error) };
    }
}
