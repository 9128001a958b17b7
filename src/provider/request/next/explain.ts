/** What a wait tells the user: how it stands, why it ended without a TPU, and what to do then. */
import uniq from "lodash/uniq";
import { Failure, isTransient } from "../../../client/failure";
import { locationOf, zoneOf } from "../../../client/names";
import { stateOf } from "../../../client/requests";
import * as messages from "../messages";
import { isFinished } from "../plan/finished";
import { plansOf } from "../state/begin";
import { findingFor, heldFindings, leaderOf, ownPart } from "../survey/finding";
import { hasAllNodes, isDead, isIn } from "../survey/readiness";
import type { Cancellation } from "./cancellation";
import { contenders, labelOf, obstacleIn, untriedPlans } from "./race";
import { attemptAt, type Note, type Situation } from "./situation";

/** The call that is failing for a request that is still in the race. */
function setbackOf(situation: Situation, name: string): Failure | undefined {
    const { live, failure } = findingFor(situation.survey, name);
    const refusal = attemptAt(situation, name).submission?.refusal;
    if (refusal && !live.request) return messages.failureFrom(refusal);
    return failure && messages.couldNot("read", name, failure, situation.scrub);
}

const firstLine = ({ message }: { message: string }): string => message.split("\n")[0] ?? "";

/** The line on the resource's row. */
export function statusLine(situation: Situation, cancellations: Cancellation[]): string {
    const { state, survey } = situation;
    const deleting = cancellations.map(({ name }) => {
        const { request } = findingFor(survey, name).live;
        const setback = attemptAt(situation, name).deletion?.refusals.at(-1) ?? setbackOf(situation, name);
        return `Deleting in ${zoneOf(name)}${request ? `: ${stateOf(request)}` : ""}${setback ? `; ${firstLine(setback)}` : ""}`;
    });
    const isRace = Object.keys(state.progress.attempts).length > 1;
    const running = contenders(situation).map((plan) => {
        const { live } = findingFor(survey, plan.name);
        const setback = setbackOf(situation, plan.name);
        const words = live.request ? messages.condition(live) : "Submitting";
        return `${isRace ? `${labelOf(plan)}: ` : ""}${words}${setback ? `; trying again. ${firstLine(setback)}` : ""}`;
    });
    return [...running, ...deleting].join(", ");
}

/** The zones that could not be searched, or that the claim lacks. */
export function leftOutNotes(situation: Situation): Note[] {
    const { state, survey } = situation;
    const planned = state.history.ran ? [] : plansOf(state);
    return uniq(
        [...planned, ...survey.findings.filter((it) => it.failure)].map(({ name }) => locationOf(name)),
    ).flatMap((location) => {
        const obstacle = obstacleIn(situation, location);
        return obstacle ? { level: "warning", text: `${zoneOf(location)} is left out. ${obstacle.message}` } : [];
    });
}

/** What is amiss with a resource whose step is done all the same. */
export function deliveryNotes({ state, survey }: Situation): Note[] {
    const seen = leaderOf(state, survey);
    if (state.history.quota) return [{ level: "info", text: messages.waitsForQuota(seen.name, state.history.quota) }];
    if (isIn(seen, "unusable")) return [{ level: "warning", text: messages.unusable(seen) }];
    if (!state.history.ran || !isIn(seen, "incomplete")) return [];
    const text = `${messages.situation(seen)} The node has not changed for ten minutes, so the TPU is accepted as it is.`;
    return [{ level: "warning", text }];
}

/** Why each request has given no TPU. `cutShort` is what ended the wait for those that still might. */
export function reasonsOf(situation: Situation, cutShort?: "timeout" | "stopped"): Failure[] {
    const { state, survey, nowMs } = situation;
    const running = contenders(situation);
    const tried = plansOf(state).flatMap((plan): Failure[] => {
        const { failure, unwantedMs } = attemptAt(situation, plan.name);
        const finding = findingFor(survey, plan.name);
        if (failure) return [messages.failureFrom(failure)];
        const isInDoubt = finding.owner === "unproven" && unwantedMs === undefined;
        const doubt = isInDoubt ? [messages.unproven(plan.name)] : [];
        if (!running.includes(plan)) return doubt;
        const waited = messages.stillWaiting(finding.live, messages.formatWait(nowMs - state.progress.startMs));
        const setback = cutShort === "stopped" ? undefined : setbackOf(situation, plan.name);
        return [...(cutShort ? [new Failure(cutShort, waited)] : []), ...(setback ? [setback] : []), ...doubt];
    });
    const locations = state.history.ran ? [] : uniq(untriedPlans(situation).map(({ name }) => locationOf(name)));
    return [...tried, ...locations.flatMap((location) => obstacleIn(situation, location) ?? [])];
}

/** What is true of the requests that stay in the state, and what the user can do. */
function advice({ state, survey, nowMs }: Situation): string {
    const held = heldFindings(state, survey);
    const left = held.map(ownPart).filter(({ request }) => request);
    const isUnsure = held.some(
        ({ name, owner }) => !owner && state.records.some((it) => it.name === name && it.unanswered),
    );
    if (left.length === 0) return isUnsure ? messages.OUTCOME_UNKNOWN : "";
    if (left.some(hasAllNodes)) return messages.NEXT_UP_WAITS;
    if (!left.every(isDead)) return messages.NEXT_UP_RESUMES;
    const isKept = left.some((seen) => isFinished(state.inputs.args, seen, state.history, nowMs));
    return isKept ? messages.NEXT_UP_KEEPS : messages.NEXT_UP_REPLACES;
}

/** The failure of a wait that ends without a TPU, and leaves its requests as they are. */
export function noTpu(situation: Situation, cutShort?: "timeout" | "stopped"): Failure {
    const reasons = reasonsOf(situation, cutShort);
    const heading = situation.state.inputs.args.fallbacks ? "No choice was granted." : "No zone granted the request.";
    return messages.joined(!cutShort && reasons.length > 1 && heading, ...reasons, advice(situation));
}

/** The names that the claim's delete could not read. Each may hold a request. */
export function unsweptFailures(situation: Situation): Failure[] {
    const { state, survey, scrub } = situation;
    if (state.progress.purpose !== "sweep") return [];
    return survey.findings.flatMap(({ name, live, failure }) => {
        // With `deletedWith`, the whole project may be gone, and the resource's request was left to go with it.
        if (!failure || live.request || (state.inputs.program.deletedWith && !isTransient(failure))) return [];
        const way = `A request may be left in ${zoneOf(name)}. If you know that the zone holds none, run \`pulumi state delete\` on this claim.`;
        return messages.joined(messages.unreadable(locationOf(name), failure, scrub), way);
    });
}
