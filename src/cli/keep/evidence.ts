/** The moments at which `keep` can save what a job's workers hold. */
import type { Answer } from "../../job/answer";
import { reportsOfWorkers } from "../../job/runs";
import type { Observation } from "../../provider/request/survey/readiness";
import type { SshTargets } from "../../ssh/session";
import type { Group, StoredCommand } from "./state/group";
import type { World } from "./world";

/** A Command's run on a TPU that is alive. */
export interface LiveRun {
    group: Group;
    command: StoredCommand;
    seen: Observation;
}

/** Every look of `keep` at a Command's workers. */
export function lookAtWorkers(_world: World, { command }: LiveRun, workers: SshTargets): Promise<Answer[]> {
    return reportsOfWorkers(workers, command.state.__command);
}
