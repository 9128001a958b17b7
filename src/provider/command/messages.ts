/** What a Command tells its user. */
import { Failure } from "../../client/failure";
import type { WorkerStanding } from "../../job/verdict";
import { summarize } from "../../job/words";
import { printableLine } from "../../system/printable";

const MOST_LISTED = 10;

export const RUNS_AGAIN = "The next `pulumi up` runs the command again.";
export const GOES_ON = "Scripts that have started keep running, and the next `pulumi up` goes on with them.";
export const NOTHING_ENDED = "No earlier run was ended.";
export const SECRETS_UNREAD =
    "The stack's secrets could not be read, so they could not be masked. If the stack has a passphrase, export " +
    "PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE.";

export function listSome(names: string[]): string {
    const more = names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : "";
    return printableLine(names.slice(0, MOST_LISTED).join(", ")) + more;
}

export const tpuLost = (): Failure =>
    new Failure("unavailable", "The TPU was lost. `pulumi up` gets a new one, and runs the command on it.");

/** Waiting may mend a worker that is silent or has rebooted. Anything else may be a passing fault too, as apt's lock is. */
const isOutage = ({ answer, state }: WorkerStanding): boolean =>
    answer.state === "unreachable" ? !answer.isMisconfigured : state === "lost";

/** The message is stored in the stack's state, so it has none of the script's output. */
export function failureOn(failed: WorkerStanding[], lead: string, next: string): Failure {
    const reasons = new Set(failed.flatMap(({ answer }) => (answer.state === "reported" ? [] : answer.reason)));
    const lines = [lead, ...summarize(failed), ...[...reasons].slice(0, MOST_LISTED).map(printableLine), next];
    return new Failure(failed.every(isOutage) ? "unavailable" : "other", lines.join("\n"));
}
