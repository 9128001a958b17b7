/** The diff's decision: a pure function of the state, the new inputs and one observation of each request. */
import { isDeepStrictEqual } from "node:util";
import difference from "lodash/difference";
import { zoneOf } from "../../../client/names";
import { compareTimes } from "../../../client/requests";
import { isKnown } from "../../../schema/json";
import type { Args } from "../../../schema/schema";
import { whatIsKnown } from "../../../schema/unknowns";
import { Edit } from "../plan/edit";
import { choiceOf, choicesOf, delayMs } from "../plan/fallbacks";
import { entryId } from "../plan/inPlace";
import { situation } from "../messages";
import { hasAllNodes, isDead, isGranted, isIn, runningSlices, type Observation } from "../survey/readiness";
import { secretValues } from "../../../schema/secrets";
import { isFinished, queueLimitMs, settingsOf, storedFacts } from "../plan/settings";
import type { Inputs, State } from "../state/state";
import { hasNewAddresses } from "../state/status";

export interface Decision {
    /** `"update"` is called for by the inputs, and `"resume"` by the state alone. */
    action: "same" | "update" | "resume" | "replace";
    /** The arguments that force a replace, or `state` for a dead request. */
    fields?: string[];
    note?: string;
    warnings?: (string | false)[];
    /** Present if the arguments are all known. */
    edit?: Edit;
}

const SCRIPTS = ["startup-script", "startup-script-url"].map((key) => entryId("metadata", key));

const steering = (args: Args, { program }: Inputs): unknown => [
    // With `runDuration`, the default of `onEnded` is not quite "keep".
    [settingsOf(args), args.runDuration && args.onEnded],
    args.queueingPolicy,
    args.impersonateServiceAccount,
    queueLimitMs(program),
    storedFacts(program),
];

const delays = (args: Args): number[] => choicesOf(args).map((choice) => delayMs(args, choice));

/** Refresh erases the recorded errors, so what is left to do must follow from the state and the service. */
function isUnfinished({ status, records, history }: State, leader: Observation, args: Args): boolean {
    if (records.length > 1 || leader.name !== status.name) return true;
    if (isDead(leader) || (history.ran && isIn(leader, "unusable"))) return false;
    if (records[0]?.unanswered || compareTimes(records[0]?.createTime, leader.request?.createTime) === "different")
        return true;
    if (hasAllNodes(leader) && history.pendingEntries.length > 0) return true;
    if (settingsOf(args).waitFor === "accepted") return false;
    return !hasAllNodes(leader) || !history.ran || hasNewAddresses(status, leader);
}

/** The first observation is of the request that counts: the one that ran, or else the nearest to running. */
export function decide(state: State, inputs: Inputs, observations: [Observation, ...Observation[]]): Decision {
    const [leader] = observations;
    const { inputs: before, history, records } = state;
    const granted = history.ran || isGranted(leader) || isDead(leader);
    const choice = choiceOf(leader.name, before.args, history.slots);
    const known = whatIsKnown(inputs.props, granted ? { zone: zoneOf(leader.name), choice } : undefined);
    const edit = known.args && new Edit(state, known.args, inputs.claim);
    const wholeEdit = known.partial ? undefined : edit;

    const slots = edit ? edit.defaults.slots : history.slots;
    const finished =
        isKnown(inputs.props.onEnded) && isFinished(known.args ?? before.args, leader, { ...history, slots });
    // A race whose candidates have all failed goes on with its next fallback.
    const reached = Math.max(
        ...records.map(({ name }) => choiceOf(name, before.args, history.slots)),
        history.reachedChoice ?? 0,
    );
    const hasFailed = !history.ran && isIn(leader, "failed") && observations.every((seen) => runningSlices(seen) === 0);
    if (hasFailed && reached < (wholeEdit?.args.fallbacks?.length ?? 0))
        return { action: "resume", note: `${situation(leader)} The next fallback joins the race.` };
    if (isDead(leader) && !finished)
        return { action: "replace", fields: ["state"], note: `${situation(leader)} \`pulumi up\` replaces it.` };

    // An undecided race goes on as long as one of its requests is still wanted.
    const counting = granted ? [leader] : observations.filter((seen) => !isDead(seen));
    const changes = counting.map((seen) => edit?.changedImmutables(seen) ?? known.immutable);
    if (changes.every((paths) => paths.length > 0)) {
        const fields = [...new Set(changes.flat())];
        const why = `${fields.join(", ")} ${edit ? "changed" : "may change (not known yet)"}`;
        const note = `${why}: the request is deleted, then a new one is queued.`;
        return { action: "replace", fields, note, edit: wholeEdit };
    }
    const note = finished
        ? `${situation(leader)} The TPU is not asked for again, as \`onEnded\` is "keep".`
        : undefined;
    if (!wholeEdit) return { action: "update", note };

    const entries = counting.flatMap(({ name }) => wholeEdit.changedEntries(name));
    const warnings = [
        !finished &&
            entries.some((id) => SCRIPTS.includes(id) && !history.pendingEntries.includes(id)) &&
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
    const action = isEdited
        ? history.abridged
            ? "resume"
            : "update"
        : isUnfinished(state, leader, wholeEdit.args)
          ? "resume"
          : "same";
    return { action, note, warnings };
}
