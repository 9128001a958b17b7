import { attemptFolder, attemptsIn, commandFolder } from "../../src/job/saved/attempts";
import { START } from "../../src/job/saved/log";
import { readLog } from "../../src/job/saved/read";
import { saveOutput } from "../../src/job/saved/save";
import { maskOf } from "../../src/schema/masking";
import { folderWith, openSlice } from "../ssh/support";

export const SECRET = "hunter22";
export const mask = maskOf([SECRET]);

export const jobIn = (dataFolder, more = {}) => ({
    dataFolder,
    urn: "urn:pulumi:test::app::command::job",
    command: "train",
    runId: "one",
    isDetached: true,
    tpu: { name: "projects/p/locations/us-east5-b/queuedResources/tpu", createTime: "2026-01-01T00:00:00Z" },
    ...more,
});

export async function textOf(log, from = START) {
    const chunks = [];
    await readLog(log, from, async (data) => void chunks.push(data));
    return Buffer.concat(chunks).toString();
}

/** Real workers, and a data folder for the run "one". */
export async function openJob(count = 1) {
    const slice = await openSlice(count);
    const job = jobIn(folderWith());
    const look = (options = {}) => saveOutput(job, slice.reach, { readMask: () => mask, ...options });
    return {
        ...slice,
        job,
        look,
        saved: (worker = 0, attempt = 1) => textOf({ folder: attemptFolder(job, attempt), worker }),
        attempts: () => attemptsIn(commandFolder(job)),
    };
}
