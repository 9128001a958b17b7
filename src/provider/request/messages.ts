/** What users are told: what happened and to what, what is true now, what to do. */
import prettyMs from "pretty-ms";
import { ADVICE, Failure, failureOf, type FailureKind } from "../../client/failure";
import { idOf, projectOf, zoneOf } from "../../client/names";
import { stateOf } from "../../client/requests";
import { quotaOf, toStatus, type Quota } from "../../client/status";
import type { Status } from "../../client/types";
import { workerCount, workersOf } from "../../client/workers";
import { PROJECT_LABEL, STACK_LABEL } from "../../schema/labels";
import type { Fault } from "./state/progress";
import type { Owner } from "./survey/ownership";
import {
    fieldsNow,
    hasAddresses,
    isIn,
    isNodeUsable,
    phaseOf,
    runningSlices,
    type Observation,
} from "./survey/readiness";
import { hasWindowClosed } from "./plan/queueTimes";

export type Scrub = (text: string) => string;

const idAndZone = (name: string): string => `"${idOf(name)}" in ${zoneOf(name)}`;

export const subject = (name: string): string => `Queued resource ${idAndZone(name)}`;

const where = (name: string): string => `${idOf(name)} --zone ${zoneOf(name)} --project ${projectOf(name)}`;
export const deleteCommand = (name: string): string =>
    `\`gcloud compute tpus queued-resources delete ${where(name)} --force\``;

/** Puts `lead` before a failure of Google's, and its advice on a line of its own. Any other error passes as it is. */
export function explained(error: unknown, lead: string, scrub: Scrub): Failure {
    if (!(error instanceof Failure)) throw error;
    return error.status ? new Failure(error.kind, `${lead} ${scrub(error.message)}\n${error.advice}`.trim()) : error;
}

export const couldNot = (verb: string, name: string, error: unknown, scrub: Scrub): Failure =>
    explained(error, `Could not ${verb} queued resource ${idAndZone(name)}:`, scrub);

export const unreadable = (location: string, error: unknown, scrub: Scrub): Failure =>
    explained(error, `Could not read the requests of ${location}:`, scrub);

export const failureFrom = ({ kind, message }: Fault): Failure => new Failure(kind, message);

/** A failure of ours as data, with the quota that Google's own `status` names. */
export const faultFrom = ({ kind, message }: Failure, status?: Partial<Status>): Fault => ({
    kind,
    message,
    quota: kind === "quota" && status ? quotaOf(toStatus(status)) : undefined,
});

/** Another try may help with these. A race counts as retryable if any of its zones does. */
const RETRYABLE: FailureKind[] = [
    "stopped",
    "timeout",
    "capacity",
    "preempted",
    "expired",
    "rateLimit",
    "unavailable",
    "internal",
    "quota",
    "reservation",
    "other",
];

/** One failure with a line for each part. */
export function joined(...parts: (Error | string | false)[]): Failure {
    const kinds = parts.flatMap((part) => (part instanceof Failure ? part.kind : []));
    const lines = parts.flatMap((part) => (part instanceof Error ? part.message : part || []));
    return new Failure(RETRYABLE.find((kind) => kinds.includes(kind)) ?? kinds[0] ?? "other", lines.join("\n"));
}

/** A request's state in a few words. */
export function condition(seen: Observation): string {
    const { request, nodes } = seen;
    if (!request) return "gone";
    const phase = phaseOf(seen);
    if (phase === "unknown") return `in state ${stateOf(request)}, which this version of pulumi-tpu does not know`;
    if (stateOf(request) !== "ACTIVE" || phase === "ready") return stateOf(request);
    if (phase === "ended") return `ACTIVE, but its node is ${nodes[0]?.state ?? "gone"}`;
    const node = nodes.find((node) => !(phase === "unusable" ? isNodeUsable(node) : hasAddresses(node)));
    if (!node || phase === "provisioning") return "ACTIVE, but without all of its addresses";
    const [listed, expected] = [workersOf(node).length, workerCount(node)];
    const lack = listed < expected ? `lists ${listed} of ${expected} workers` : "lacks an external address";
    const fault = node.state === "READY" ? `has the health ${node.health}` : `is ${node.state}`;
    return `ACTIVE, but node ${idOf(node.name)} ${phase === "unusable" ? fault : lack}`;
}

const slicesNote = (seen: Observation): string =>
    runningSlices(seen) > 0 ? ` ${runningSlices(seen)} of its slices still run, and are billed.` : "";

export const situation = (seen: Observation): string =>
    `${subject(seen.name)} is ${condition(seen)}.${slicesNote(seen)}`;

export const unusable = (seen: Observation): string =>
    `${situation(seen)} The TPU was not replaced. A node in maintenance or under repair often comes back by itself. ` +
    "If the node stays as it is, or is STOPPED, run `pulumi up --replace` with this resource's URN (see `pulumi stack --show-urns`).";

const CAUSES: Record<string, string> = {
    SERVICE: " Google preempted it, or its time ran out.",
    USER: " Someone deleted its node.",
};

export function died(seen: Observation, scrub: Scrub, nowMs: number): Failure {
    const { name, request } = seen;
    if (!request || isIn(seen, "deleting"))
        return new Failure("preempted", `${subject(name)} was deleted by someone else during the wait.`);
    const error = request.state?.failedData?.error;
    if (!error) return new Failure("preempted", situation(seen) + (CAUSES[`${request.state?.stateInitiator}`] ?? ""));
    const failure = failureOf(error);
    // The code of an expired request is not documented, so the clock tells. And nothing here was out of reach.
    const isVague = ["unavailable", "other"].includes(failure.kind);
    const guess = hasWindowClosed(request, nowMs) ? "expired" : failure.kind === "other" ? "other" : "internal";
    const { kind, advice } = isVague ? { kind: guess as FailureKind, advice: ADVICE[guess] } : failure;
    const text = `${subject(name)} FAILED with ${scrub(failure.message)}\n${advice}`;
    return new Failure(kind, text.trim() + slicesNote(seen));
}

export const CLOSED_WINDOW =
    "queueingPolicy: its end has passed, so a new request would fail. Set a later end, or take `queueingPolicy` out.";
export const NEXT_UP_REPLACES =
    "The request stays in the stack: run `pulumi up` to replace it, or take it out of the program and run `pulumi up` to remove it.";
export const NEXT_UP_KEEPS =
    'The request stays in the stack. As `onEnded` is "keep", only `pulumi up --replace` asks for it again.';
export const NEXT_UP_RESUMES =
    "The request keeps its place in the queue, can still be granted, and is billed from then on. " +
    "Run `pulumi up` to go on waiting, or remove the resource from the program and run `pulumi up` to cancel the request.";
export const NEXT_UP_WAITS =
    "The TPU stays in the stack, and is billed. Run `pulumi up` to go on waiting, or `pulumi up --replace` with its URN to ask for another TPU.";
export const CANCELLED = 'The request has been cancelled, as `onTimeout` is "cancel". Run `pulumi up` to queue again.';
export const OUTCOME_UNKNOWN =
    "The request may have arrived at Google. The next `pulumi up` or `pulumi destroy` looks for it.";

export const NO_LONGER_FITS = "The TPU no longer fits the program. Run `pulumi up` again, which replaces it.";
export const ADOPTED_AND_GONE = "The request that was adopted has ended. Run `pulumi up` again to ask for a new one.";

export const NEEDS_INPUTS =
    "The state of a failed `pulumi up` was too large to hold the TPU's labels, metadata, tags and disks. Run `pulumi up`, which restores them.";

export const formatWait = (ms: number): string =>
    ms < 1000 ? "0s" : prettyMs(ms, { secondsDecimalDigits: 0, unitCount: 2 });

export const waitsForQuota = (name: string, quota: Quota): string =>
    `${subject(name)} is not submitted yet, as ${quota.name ? `the quota ${quota.name}` : "its quota"} is in use. ` +
    "Each `pulumi up` tries again.";

export const unpatched = (name: string, kind: "timeout" | "stopped"): Failure =>
    new Failure(kind, `${subject(name)} has nodes that are not updated yet. Run \`pulumi up\` to go on.`);

export const stillWaiting = (seen: Observation, waited: string): string =>
    `${subject(seen.name)} ${seen.request ? `is still ${condition(seen)} after` : "was not accepted within"} ${waited}.`;

export const deleteUnfinished = (name: string, seen: Observation | undefined, timedOut: boolean): string =>
    `${subject(name)} is not gone yet: it ${seen ? `was last seen ${condition(seen)}` : "could not be read"}, and may be billed. ` +
    `Run the same command again${timedOut ? ", or raise `customTimeouts.delete`" : ""}.`;

const conflict = (name: string, text: string): Failure => new Failure("conflict", `${subject(name)} ${text}`);

export const nameTaken = (name: string, owner?: Owner): Failure =>
    conflict(
        name,
        `already exists, and ${owner === "otherClaim" ? "belongs to another stack or resource" : "nothing shows that this resource made it"}. ` +
            "It was left alone. Choose another `queuedResourceId`, or set `adopt: true` to take it over. After a rename, set `aliases`.",
    );

export const takenOver = (name: string): string =>
    `${subject(name)} now belongs to another stack or resource, which has adopted it. It was left alone.`;

export const takingOver = (seen: Observation): string =>
    `${subject(seen.name)} belongs to another stack or resource, and this resource takes it over. Remove the TPU from the other program` +
    (seen.nodes.length > 0
        ? "."
        : " only after this `up` has seen it granted: until then the other stack can cancel the request.");

export function heldByOtherStack(seen: Observation, token: string, adoptFrom?: string): Failure {
    const { [PROJECT_LABEL]: project, [STACK_LABEL]: stack } = fieldsNow(seen)[0]?.labels ?? {};
    const named = stack ? ` ("${project ? `${project}/` : ""}${stack}")` : "";
    return conflict(
        seen.name,
        `belongs to another stack${named}${adoptFrom ? ", and not to the one that `adoptFrom` names" : ""}. It was left alone. ` +
            `For a TPU of this stack's own, choose another \`queuedResourceId\`. To take the TPU from that stack, set \`adoptFrom: "${token}"\`.`,
    );
}

export const adoptionMismatch = (name: string, fields: string[]): Failure =>
    conflict(
        name,
        `cannot be adopted: it differs in ${fields.join(", ")}, which cannot change in place. ` +
            `\`npx pulumi-tpu import ${where(name)}\` prints arguments that match.`,
    );

export const untracked = (seen: Observation): Failure =>
    conflict(
        seen.name,
        `is ${condition(seen)} and may be billed, but is not in the stack's state: an interrupted run, \`pulumi state\` or ` +
            "`retainOnDelete` left it behind. The request was not deleted. To keep it, declare the resource as it was and run `pulumi up`. " +
            "If it has moved to another stack, run `pulumi state delete` on its claim here. " +
            `To delete the request, run again with PULUMI_TPU_DELETE_UNTRACKED=true, or run ${deleteCommand(seen.name)}.`,
    );

export const unproven = (name: string): Failure =>
    conflict(
        name,
        "has an id that this stack has used, but shows neither a label nor a creation time that the stack knows, so it may or may not be the stack's. It was left alone. " +
            `If the request is the stack's, keep it with \`adopt: true\`, or run ${deleteCommand(name)}. ` +
            "If not, run `pulumi state delete --target-dependents` on its claim.",
    );

export const notOurs = (name: string): string =>
    `${subject(name)} has an id that this stack has used, but nothing shows that the stack made it. It was left alone.`;

/** For a resource with `adopt: true`, whose replacement goes on to adopt the new request. */
export const madeAgain = (name: string): string =>
    `${subject(name)} has been made again outside the stack. The stack's own request is gone, so nothing is deleted.`;

export const PROTECTED_AND_DEAD =
    "It has `protect`, so Pulumi refuses to replace it. Set `protect: false` on the resource for one `pulumi up`.";

export const heldByOwnTpus = (names: string[]): string =>
    `These TPUs of this stack hold chips in the zone: ${names.join(", ")}. Pulumi deletes a TPU that has left the program ` +
    "only after all new ones are there. To trade one TPU for others, take it out in one `pulumi up`, and add them in the next.";
