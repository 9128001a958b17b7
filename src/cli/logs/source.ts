/** Where a Command's output comes from: the data folder, and the workers while there are any. */
import { attemptsOfStack, type Job, type SavedAttempt } from "../../job/saved/attempts";
import { dataFolderOf } from "../../job/saved/folder";
import { jobOf } from "../../provider/command/evidence";
import type { Observation } from "../../provider/request/survey/readiness";
import type { SshTargets } from "../../ssh/session";
import { projectFolder, projectName } from "../../stack/project";
import type { AccessFlags } from "../ssh/flags";
import type { StackCommand } from "../ssh/stack";
import { loginFor } from "../ssh/workers";

export const dataFolder = (): string => dataFolderOf(projectFolder());

/** The attempts of each Command that the stack has had. The stack's name may be qualified. */
export const savedCommands = (stack: string): SavedAttempt[][] =>
    attemptsOfStack(dataFolder(), projectName(), stack.trim().split("/").at(-1) ?? "");

/** A Command goes by the name that it had last. */
export function nameOf(attempts: SavedAttempt[]): string {
    const { qualifier = "" } = attempts.findLast((attempt) => attempt.qualifier) ?? {};
    return qualifier + (attempts.at(-1)?.name ?? "");
}

export const jobIn = ({ state, urn, name }: StackCommand, pollScale?: number, seen?: Observation): Job =>
    jobOf(state, { urn, shownName: name, folder: process.cwd(), pollScale }, seen);

/** The Command's last run, and its workers as they are now. There are none once the TPU is lost. */
export async function liveRun(command: StackCommand, flags: AccessFlags): Promise<{ job: Job; workers: SshTargets }> {
    const { overrides, key } = await loginFor(flags);
    const { seen, workers } = await command.tpuNow(overrides);
    return {
        job: jobIn(command, workers.pollScale, seen),
        workers: { ...workers, access: { ...workers.access, ...key }, retryMs: 0 },
    };
}
