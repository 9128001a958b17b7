/** Chooses what to save of a run that has no `fetch`: the smallest of the files that it has made, over all workers. */
import { StringDecoder } from "node:string_decoder";
import sortBy from "lodash/sortBy";
import { fanOut, type PerWorker } from "../../ssh/fanOut";
import type { SshTargets, WorkerSession } from "../../ssh/session";
import type { Refusal } from "../answer";
import { askWorker, recordName } from "../runs";
import type { Job } from "../saved/attempts";

export const MAX_SMALL_BYTES = 100_000_000;
const MAX_SMALL_FILES = 10_000;
/** So many of a worker's largest files are remembered, to be named. */
const LARGEST_FILES = 10;
const MAX_PATH_LENGTH = 8192;

export interface WorkerFile {
    worker: number;
    path: string;
    bytes: number;
}

type Listing = { state: "listed"; files: WorkerFile[]; count: number };

async function listFiles(job: Job, session: WorkerSession): Promise<Listing | Refusal> {
    const { target } = session;
    const decoder = new StringDecoder();
    let listing: Listing = { state: "listed", files: [], count: 0 };
    let rest = "";
    const answer = await askWorker(session, () => ({
        action: "listFiles",
        variables: { name: recordName(job.command, target), id: job.runId },
        onReply(word) {
            if (word === "list") [listing, rest] = [{ state: "listed", files: [], count: 0 }, ""];
        },
        onData(data) {
            const lines = (rest + decoder.write(data)).split("\0");
            rest = lines.pop()?.slice(0, MAX_PATH_LENGTH) ?? "";
            for (const line of lines) {
                const [, bytes, path] = /^(\d+) (.+)$/s.exec(line) ?? [];
                if (path) listing.files.push({ worker: target.index, path, bytes: Number(bytes) });
            }
            listing.count += lines.length;
            listing.files.splice(MAX_SMALL_FILES, listing.files.length - MAX_SMALL_FILES - LARGEST_FILES);
        },
    }));
    return answer.state === "reported" ? listing : { state: "refused", reason: answer.reason };
}

export interface Choice {
    listings: PerWorker<Listing | Refusal>[];
    chosen: WorkerFile[];
    /** Some of the others, the largest first. */
    left: WorkerFile[];
    leftCount: number;
}

export async function chooseSmallFiles(job: Job, workers: SshTargets): Promise<Choice> {
    const listings = await fanOut(workers, (session) => listFiles(job, session));
    const listed = listings.filter((listing) => listing.state === "listed");
    const files = sortBy(
        listed.flatMap((listing) => listing.files),
        "bytes",
    );
    let total = 0;
    const chosen = files.slice(0, MAX_SMALL_FILES).filter(({ bytes }) => (total += bytes) <= MAX_SMALL_BYTES);
    const count = listed.reduce((sum, listing) => sum + listing.count, 0);
    return { listings, chosen, left: files.slice(chosen.length).reverse(), leftCount: count - chosen.length };
}
