/** What becomes of a request that the state does not hold: left by an interrupted run, to be adopted, or never ours. */
import union from "lodash/union";
import { hasExternalIps } from "../../../client/workers";
import { timeMs } from "../../../schema/values";
import { deleteCommand, faultFrom, nameTaken, notOurs, situation, subject } from "../messages";
import { isFinished } from "../plan/finished";
import { adoptionFit, leftOverMismatches } from "../plan/immutables";
import { entryIds, leftOverEntries } from "../plan/inPlace";
import type { Plan } from "../plan/plan";
import { planNamed } from "../state/begin";
import type { Finding } from "../survey/finding";
import { evidenceOf, recordFrom, tokensShown } from "../survey/ownership";
import { fieldsNow, isDead, runningSlices } from "../survey/readiness";
import { adoptionRefusal } from "./adoption";
import { draftAttempt, setRecord, type Draft } from "./situation";

/** Puts the request on record, and in the race. */
function take(draft: Draft, { name, live, owner, origin }: Finding, plan: Plan): void {
    const { inputs, history } = draft.state;
    const { request = { name } } = live;
    const how = owner === "ours" ? "was left by an interrupted run, and this run goes on with it" : "is adopted";
    draft.notes.push({ level: "info", text: `${subject(name)} ${how}.` });
    if (inputs.args.adopt) {
        history.adoptedMs = draft.nowMs;
        history.formerTokens = tokensShown(live);
        history.adoptedPrivate = !fieldsNow(live).some(hasExternalIps) || undefined;
    }
    const entries = inputs.args.adopt ? entryIds(plan) : leftOverEntries(plan, request, origin?.sent ?? []);
    history.pendingEntries = union(history.pendingEntries, entries);
    history.queuedMs = Math.min(history.queuedMs ?? draft.nowMs, timeMs(request.createTime) ?? Infinity);
    draft.state.progress.attempts[name] = { isAdopted: inputs.args.adopt };
    setRecord(draft, name, recordFrom(live));
}

/** Whether a request of ours is what the plan asks for, and can still be of use. */
function fits({ state, nowMs }: Draft, { name, live, origin }: Finding, plan: Plan): boolean {
    const { args } = state.inputs;
    const { request = { name } } = live;
    const mismatched = args.adopt
        ? adoptionFit(args, plan, request).mismatched
        : leftOverMismatches(plan, request, origin?.sent ?? []);
    const isSpent = isDead(live) && runningSlices(live) === 0 && !isFinished(args, live, state.history, nowMs);
    return mismatched.length === 0 && !isSpent;
}

/** The claim's delete says what it leaves alone. Gives whether it leaves this request. */
function isSpared(draft: Draft, { name, live, owner, origin }: Finding): boolean {
    const { claim, program } = draft.state.inputs;
    const warn = (text: string): boolean => draft.notes.push({ level: "warning", text }) > 0;
    if (owner === "stranger" && (claim.names[name] !== false || origin?.isLeftOver)) return warn(notOurs(name));
    if (owner !== "ours" || !program.deletedWith || origin?.isLeftOver) return false;
    const why = "As `deletedWith` is set, Pulumi has not deleted the request, which may be billed.";
    return warn(`${situation(live)} ${why} To delete it, run ${deleteCommand(name)}.`);
}

export function meetUnrecorded(draft: Draft, finding: Finding): void {
    const { name, live, owner } = finding;
    const { inputs, history, progress } = draft.state;
    const { failure, unwantedMs } = progress.attempts[name] ?? {};
    const plan = planNamed(draft.state, name);
    if (!live.request || failure || unwantedMs !== undefined) return;
    if (progress.purpose === "sweep" && isSpared(draft, finding)) return;

    // Only `up` adopts, as its preview has said so. A heal and a destroy leave a stranger's request alone.
    const mayAdopt = inputs.args.adopt && (progress.purpose === "create" || progress.purpose === "update");
    if (plan && owner === "ours") {
        // Once a race is decided, a request of ours that turns up under one of its names has lost.
        if (history.ran) return setRecord(draft, name, recordFrom(live));
        if (fits(draft, finding, plan)) return take(draft, finding, plan);
    } else if (plan && !history.ran && mayAdopt) {
        const evidence = finding.origin?.evidence ?? evidenceOf(draft.state, name);
        const refusal = adoptionRefusal(inputs.args, plan, live, evidence);
        if (!refusal) return take(draft, finding, plan);
        draftAttempt(draft, name).failure = faultFrom(refusal);
        return;
    }
    if (owner === "ours" || owner === "unproven") draftAttempt(draft, name).unwantedMs = draft.nowMs;
    else if (plan && !history.ran) draftAttempt(draft, name).failure = faultFrom(nameTaken(name, owner));
}
