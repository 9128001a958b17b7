/** What `keep` and `status` can learn of a Command from the stack's state, with its secrets revealed. */
import { resolve } from "node:path";
import type { TpuApi } from "../../client/api";
import type { Config } from "../../client/config";
import type { Identity } from "../../client/credentials";
import type { Props } from "../../schema/contract";
import type { Reach } from "../../ssh/fanOut";
import { findArchive } from "../../ssh/copy/archive";
import { statusOnWorkers } from "../../job/runs";
import type { Result } from "../../job/runs";
import { observeTpu, reachOf, reachOfLastRun } from "./workers";
import type { Reader } from "./workers";
import { isSameTpu, slicesHash } from "./state";
import type { CommandState } from "./state";
import { secretScrubber, valueMasker } from "../../schema/secrets";
import { checkStamp, programOf } from "../request/state/state";
import { hashOnDisk, projectFolder } from "./files";

/** `openCommand(outputs, inputs)` gives the state that the functions here take. Its `detach` says whether it is detached. */
export { openCommand } from "./state";
export type { CommandState };
/** `summarize` gives a line for each verdict, such as "workers 0-3: exited with 1". */
export { summarize } from "../../job/report";

const STATUS_LIMIT_MS = 30_000;

/** The request on which the command last ran, if it has run. `createTime` is empty if Google gave none. */
export const lastTpuOf = ({ __run }: CommandState): { name: string; createTime: string } | undefined => __run?.tpu;

/** Whether the last run was on just these nodes: not on an earlier TPU, and not before a slice was repaired. */
export const hasRunOn = (
    { __run }: CommandState,
    { name, nodes }: { name: string; nodes: { id: string }[] },
): boolean => isSameTpu(__run, { name, createTime: "", slices: slicesHash(nodes) });

/** For `ssh` and `logs`: the live workers of a TPU, seen as the resource with these outputs sees Google. */
export async function reachOfStored(
    { apiFor, config }: { apiFor: (identity: Identity) => TpuApi; config: Config },
    outputs: Props,
    tpu: Parameters<typeof observeTpu>[1],
    args: Parameters<typeof reachOf>[2],
): Promise<Reach> {
    checkStamp(outputs, config);
    const reader = { api: apiFor(programOf(outputs).identity ?? {}), config };
    return reachOf(reader, await observeTpu(reader, tpu), args);
}

/** Hides the secrets among a Command's inputs, and the values of its `env`, in what its script printed. */
export function outputMasker(inputs: Props): (text: string) => string {
    const [maskEnv, maskSecrets] = [valueMasker(Object.values(inputs.env ?? {}).map(String)), secretScrubber(inputs)];
    return (text) => maskSecrets(maskEnv(text));
}

/** Whether `keep` could not start the command again: its archive is missing, and the files have changed. */
export async function isArchiveLost({ __files, copy }: CommandState, cwd = process.cwd()): Promise<boolean> {
    if (!__files || findArchive(__files.hash)) return false;
    return !copy || (await hashOnDisk(copy, resolve(projectFolder(cwd), __files.folder))) !== __files.hash;
}

/**
 * The last run on each of its workers, with one try each. It is empty if the command has not run or its TPU is gone, and
 * rejects if Google cannot be read. Ask `hasRunOn` first: a repaired slice says "not-started".
 */
export async function statusOfLastRun(
    reader: Reader,
    state: CommandState,
    limitMs = STATUS_LIMIT_MS,
): Promise<Result[]> {
    const signal = AbortSignal.timeout(limitMs);
    const reach = await reachOfLastRun({ ...reader, api: reader.api.limited({ signal }) }, state);
    const { user, id } = state.__run ?? {};
    const results = await statusOnWorkers({ ...reach, signal, retryMs: 0 }, { command: state.__command, id });
    // With OS Login, a colleague is let in as another user, and sees nothing of the run.
    const reason = `The command was started by the user "${user}", and OS Login lets you in as another.`;
    return results.map((result) =>
        user && result.state === "not-started" && result.user !== user
            ? { ...result, state: "unreachable", reason }
            : result,
    );
}
