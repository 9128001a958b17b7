/** What users are told when a step ends badly: what happened and to what, what is true now, what to do. */
import { ADVICE, failureOf as classify, toStatus } from "../../client/failure";
import type { Failure } from "../../client/failure";
import { idOf, projectOf, zoneOf } from "../../client/names";
import type { Status } from "../../client/types";
import type { Context } from "../actions/context";
import { validWindow } from "./limits";
import { phaseOf, runningSlices, stateOf } from "./phase";
import type { Sighting } from "./phase";

type Scrubbing = Pick<Context, "scrub">;

export const subject = (name: string): string => `Queued resource "${idOf(name)}" in ${zoneOf(name)}`;
const object = (name: string): string => `q${subject(name).slice(1)}`;

const deleteCommand = (name: string): string =>
    `\`gcloud compute tpus queued-resources delete ${idOf(name)} --zone ${zoneOf(name)} --project ${projectOf(name)} --force\``;

/** Google's code and message, then the advice for their kind on a line of its own. */
export const explain = ({ scrub }: Scrubbing, failure: Failure, advice = failure.advice): string =>
    `${scrub(failure.message)}\n${advice}`.trim();

export const stepFailed = (context: Scrubbing, verb: string, name: string, failure: Failure): string =>
    `Could not ${verb} ${object(name)}: ${explain(context, failure)}`;

export function failureOf({ request }: Sighting): Status | undefined {
    const error = request?.state?.failedData?.error;
    return error && toStatus(error);
}

/** A request's state in a few words. */
export function condition(seen: Sighting): string {
    if (!seen.request) return "gone";
    const state = stateOf(seen.request);
    const phase = phaseOf(seen);
    if (phase === "unknown") return `in state ${state}, which this version does not know`;
    if (state !== "ACTIVE" || phase === "ready") return state;
    return phase === "ended"
        ? `ACTIVE, but its node is ${seen.nodes[0]?.state ?? "gone"}`
        : "ACTIVE, but without all of its addresses";
}

export const slicesNote = (seen: Sighting): string =>
    runningSlices(seen) > 0 ? ` ${runningSlices(seen)} of its slices still run, and are billed.` : "";

export function died(context: Scrubbing, seen: Sighting): string {
    const failure = failureOf(seen);
    if (failure) {
        // The code of an expired request is not documented, so the clock tells.
        const { until = Infinity } = validWindow(seen.request ?? {}, Date.now());
        const classified = classify(failure);
        const { kind } = classified;
        const advice =
            until <= Date.now() && ["unavailable", "other"].includes(kind)
                ? ADVICE.expired
                : kind === "unavailable"
                  ? ADVICE.internal
                  : classified.advice;
        return `${subject(seen.name)} FAILED with ${explain(context, classified, advice)}${slicesNote(seen)}`;
    }
    if (["deleting", "gone"].includes(phaseOf(seen)))
        return `${subject(seen.name)} was deleted by someone else during the wait.`;
    const by = seen.request?.state?.stateInitiator;
    const cause =
        by === "SERVICE"
            ? " Google preempted it, or its time ran out."
            : by === "USER"
              ? " Someone deleted its node."
              : "";
    return `${subject(seen.name)} is ${condition(seen)}.${cause}${slicesNote(seen)}`;
}

export const quotaHolders = (ids: string[]): string =>
    ids.length > 0
        ? `\nThese FAILED or SUSPENDED requests in the zone hold quota until they are deleted: ${ids.join(", ")}.`
        : "";

export const NEXT_UP_REPLACES =
    "It stays in the stack: run `pulumi up` to replace it, or `pulumi destroy` to remove it.";
export const NEXT_UP_KEEPS =
    'It stays in the stack. As `onEnded` is "keep", only `pulumi up --replace` asks for it again.';
export const NEXT_UP_RESUMES =
    "It keeps its place in the queue, can still be granted, and is billed from then on. " +
    "Run `pulumi up` to go on waiting, or remove it from the program and run `pulumi up` to cancel it.";
export const CANCELLED = 'It has been cancelled, as `onTimeout` is "cancel". Run `pulumi up` to queue again.';
export const OUTCOME_UNKNOWN = "The request may have arrived. The next `pulumi up` or `pulumi destroy` looks for it.";

export const stillWaiting = (seen: Sighting, waited: string): string =>
    seen.request
        ? `${subject(seen.name)} is still ${condition(seen)} after ${waited}.`
        : `${subject(seen.name)} was not accepted within ${waited}.`;

export const deleteUnfinished = (name: string, seen: Sighting | undefined, outcome: "timeout" | "stopped"): string =>
    `${subject(name)} is not gone yet: it ${seen ? `was last seen ${condition(seen)}` : "could not be read"}, and may be billed. ` +
    `Run the same command again${outcome === "timeout" ? ", or raise `customTimeouts.delete`" : ""}.`;

export const nameTaken = (name: string): string =>
    `${subject(name)} already exists, and nothing shows that this resource made it. It was left alone. ` +
    "Choose another `queuedResourceId`, or set `adopt: true` to take it over. After a rename, set `aliases`.";

export const adoptionMismatch = (name: string, fields: string[]): string =>
    `${subject(name)} cannot be adopted: it differs in ${fields.join(", ")}, which cannot change in place. ` +
    `\`npx pulumi-tpu import ${idOf(name)} --zone ${zoneOf(name)} --project ${projectOf(name)}\` prints arguments that match.`;

export const untracked = (seen: Sighting): string =>
    `${subject(seen.name)} is ${condition(seen)} and may be billed, but is not in the stack's state: an interrupted run or ` +
    "`retainOnDelete` left it behind. It was not deleted. To keep it, declare it as it was and run `pulumi up`. " +
    `To delete it, run again with PULUMI_TPU_DELETE_UNTRACKED=true, or run ${deleteCommand(seen.name)}.`;

export const unproven = (name: string): string =>
    `${subject(name)} has an id that this stack has used, but shows no label, so it may or may not be the stack's. ` +
    `It was left alone. If it is the stack's, keep it with \`adopt: true\`, or run ${deleteCommand(name)}. If not, \`pulumi state delete\` the claim.`;
