/** What new inputs mean for the requests in a state: nothing, an update or a replace. */
import { isDeepStrictEqual } from "node:util";
import difference from "lodash/difference";
import { Failure } from "../../../client/failure";
import { zoneOf } from "../../../client/names";
import { compareTimes } from "../../../client/requests";
import { isKnown } from "../../../schema/json";
import type { Args } from "../../../schema/schema";
import { whatIsKnown } from "../../../schema/unknowns";
import { listed } from "../../words";
import { Edit } from "../plan/edit";
import { choiceOf, choicesOf, delayMs } from "../plan/fallbacks";
import { STARTUP_ENTRIES } from "../plan/inPlace";
import { PROTECTED_AND_DEAD, situation, takenOver, unproven } from "../messages";
import { heldFindings, leaderOf, ownPart, type Survey } from "../survey/finding";
import { isDead, isGranted, isIn, runningSlices, type Observation } from "../survey/readiness";
import { secretValues } from "../../../schema/secrets";
import { isFinished } from "../plan/finished";
import { queueLimitMs, settingsOf, storedFacts } from "../plan/settings";
import type { Inputs, RequestRecord, State } from "../state/state";
import { hasNewAddresses } from "../state/status";

export interface Change {
    /** `"update"` is called for by the inputs, and `"resume"` by the state alone. */
    action: "same" | "update" | "resume" | "replace";
    /** The arguments that force a replace, or `state` for a dead request. */
    fields?: string[];
    /** Why a live request is replaced. */
    why?: string;
    note?: string;
    warnings?: (string | false)[];
    /** Present if the arguments are all known. */
    edit?: Edit;
}

const steering = (args: Args, { program }: Inputs): unknown => [
    // With `runDuration`, the default of `onEnded` is not quite "keep".
    [settingsOf(args), args.runDuration && args.onEnded],
    args.queueingPolicy,
    args.impersonateServiceAccount,
    queueLimitMs(program),
    storedFacts(program),
];

const delays = (args: Args): number[] => choicesOf(args).map((choice) => delayMs(args, choice));

/** Whether a survey has put another request on record, or taken one off. */
export function hasOtherRequests(before: State, after: State): boolean {
    const isSame = ({ name, createTime, unanswered }: RequestRecord, index: number): boolean => {
        const now = after.records[index];
        return (
            name === now?.name &&
            !unanswered === !now.unanswered &&
            compareTimes(createTime, now.createTime) !== "different"
        );
    };
    return before.records.length !== after.records.length || !before.records.every(isSame);
}

/** Whether a survey has shown what the stored state must learn. An unhealthy TPU keeps the addresses that it had. */
export function hasNews(before: State, after: State, leader: Observation): boolean {
    if (hasOtherRequests(before, after)) return true;
    if (difference(before.history.unsearched, after.history.unsearched).length > 0) return true;
    if (isDead(leader)) return false;
    const isAddressed = after.history.ran && isIn(leader, "ready", "incomplete");
    return before.history.ran !== after.history.ran || (isAddressed && hasNewAddresses(before.status, leader));
}

/** Throws unless each request on record could be read, and is ours or gone. A replacement would clash with any other. */
export function refuseIfInDoubt(state: State, survey: Survey, { args }: Inputs): void {
    for (const { name, owner, failure } of heldFindings(state, survey)) {
        if (failure) throw failure;
        if (owner === "unproven" && !args.adopt) throw unproven(name);
        if (owner !== "otherClaim" || name !== state.status.name) continue;
        const fix =
            "Take this resource out of the program and run `pulumi up`, or run `pulumi refresh` to forget the request.";
        throw new Failure("conflict", `${takenOver(name)} ${fix}`);
    }
}

export function changeOf(state: State, inputs: Inputs, survey: Survey): Change {
    const { inputs: before, history, records } = state;
    const leader = leaderOf(state, survey);
    const observations = heldFindings(state, survey).map(ownPart);
    // There is nothing to replace. The update submits what the inputs now ask for, or finds what a killed step has.
    if (history.awaitsSubmission) return { action: "resume" };
    const granted = history.ran || isGranted(leader) || isDead(leader);
    const choice = choiceOf(leader.name, before.args, history.slots);
    const known = whatIsKnown(inputs.props, granted ? { zone: zoneOf(leader.name), choice } : undefined);
    const edit = known.args && new Edit(state, known.args, inputs.claim);
    const wholeEdit = known.partial ? undefined : edit;

    const slots = edit ? edit.defaults.slots : history.slots;
    const finished =
        isKnown(inputs.props.onEnded) &&
        isFinished(known.args ?? before.args, leader, { ...history, slots }, survey.startMs);
    // A race whose candidates have all failed goes on with its next fallback.
    const reached = Math.max(
        ...records.map(({ name }) => choiceOf(name, before.args, history.slots)),
        history.reachedChoice ?? 0,
    );
    const hasFailed = !history.ran && isIn(leader, "failed") && observations.every((seen) => runningSlices(seen) === 0);
    if (hasFailed && reached < (wholeEdit?.args.fallbacks?.length ?? 0))
        return { action: "resume", note: `${situation(leader)} The next fallback joins the race.` };
    if (isDead(leader) && !finished) {
        const outcome = inputs.program.protected ? PROTECTED_AND_DEAD : "`pulumi up` replaces it.";
        return { action: "replace", fields: ["state"], note: `${situation(leader)} ${outcome}` };
    }

    // An undecided race goes on as long as one of its requests is still wanted.
    const counting = granted ? [leader] : observations.filter((seen) => !isDead(seen));
    const changes = counting.map((seen) => edit?.changedImmutables(seen) ?? known.immutable);
    if (changes.every((paths) => paths.length > 0)) {
        const fields = [...new Set(changes.flat())];
        const why = `${listed(fields)} ${edit ? "changed" : "may change (not known yet)"}`;
        return { action: "replace", fields, why, edit: wholeEdit };
    }
    const note = finished
        ? `${situation(leader)} The TPU is not asked for again, as \`onEnded\` is "keep".`
        : undefined;
    if (!wholeEdit) return { action: "update", note };

    const entries = counting.flatMap(({ name }) => wholeEdit.changedEntries(name));
    const warnings = [
        !finished &&
            (history.ran || history.adoptedMs > 0 || settingsOf(wholeEdit.args).waitFor === "accepted") &&
            entries.some((id) => STARTUP_ENTRIES.includes(id) && !history.pendingEntries.includes(id)) &&
            "The changed startup script runs only at the next boot. To run it now, reset the TPU or use `pulumi up --replace`.",
        !granted &&
            !isDeepStrictEqual(before.args.queueingPolicy, wholeEdit.args.queueingPolicy) &&
            "The queued request keeps its place and its old `queueingPolicy`. The new one applies to the next submission.",
    ];
    const isEdited =
        !isKnown(inputs.program) ||
        entries.length > 0 ||
        changes.some((paths) => paths.length > 0) ||
        (!granted && (wholeEdit.changesRace || !isDeepStrictEqual(delays(before.args), delays(wholeEdit.args)))) ||
        inputs.claim.id !== before.claim.id ||
        !isDeepStrictEqual(steering(before.args, before), steering(wholeEdit.args, inputs)) ||
        // Only an update rewrites the outputs, which hold the value in plain text.
        difference(secretValues(inputs.props), secretValues(before.props)).length > 0;
    if (!isEdited) return { action: "same", note, warnings };
    const action = history.abridged ? "resume" : "update";
    return { action, note, warnings };
}
