/** The diff's decision: a pure function of the state, the new inputs and one look at the live requests. */
import { isDeepStrictEqual } from "node:util";
import difference from "lodash/difference";
import { zoneOf } from "../../client/names";
import type { ProgramFacts, Props } from "../../schema/contract";
import { whatIsKnown } from "../../schema/unknowns";
import type { Args } from "../../schema/schema";
import { parseArgs } from "../../schema/schema";
import { isKnown } from "../../schema/json";
import { isSameTime } from "../actions/observe";
import { condition, slicesNote, subject } from "./messages";
import { Edit } from "./edit";
import { entryId } from "./inPlace";
import { hasEnded, isDead, isGranted, phaseOf } from "./phase";
import type { Sighting } from "./phase";
import { statusOf } from "./status";
import { secretValues } from "./secrets";
import { queueLimitMs, settingsOf, storedFacts } from "./settings";
import type { Stored } from "./state";

export interface Decision {
    /** `"update"` is called for by the inputs, and `"resume"` by the state alone. */
    action: "same" | "update" | "resume" | "replace";
    /** The arguments that force a replace, or `state` for a dead request. */
    fields: string[];
    notes: string[];
    warnings: string[];
    /** Present if the arguments are all known. */
    edit?: Edit;
}

const SCRIPTS = ["startup-script", "startup-script-url"].map((key) => entryId("metadata", key));

const steering = (args: Args, props: Props): unknown => {
    const program = props.__program as ProgramFacts;
    return [
        settingsOf(args),
        args.queueingPolicy,
        args.impersonateServiceAccount,
        queueLimitMs(program),
        storedFacts(program),
    ];
};

const addresses = ({ nodes }: Stored["status"]): unknown => nodes.map(({ id, workers }) => [id, workers]);

/** Refresh erases the recorded errors, so what is left to do must follow from the state and the service. */
function isUnfinished(stored: Stored, leader: Sighting, args: Args): boolean {
    const { status, notes } = stored;
    const ready = phaseOf(leader) === "ready";
    if (notes.rivals?.length || leader.name !== status.name) return true;
    if (isDead(leader)) return false;
    if (!isSameTime(status.createTime, leader.request?.createTime) || (ready && notes.pending?.length)) return true;
    if (settingsOf(args).waitFor === "accepted") return false;
    return !ready || !notes.ran || !isDeepStrictEqual(addresses(status), addresses(statusOf(leader, String)));
}

export function decide(stored: Stored, news: Props, sightings: [Sighting, ...Sighting[]]): Decision {
    const [leader] = sightings;
    const ran = stored.notes.ran === true;
    const granted = ran || isGranted(leader) || isDead(leader);
    const known = whatIsKnown(news, granted ? zoneOf(leader.name) : undefined);
    const edit = known.args && new Edit(stored, news, known.args);
    const decision = (action: Decision["action"], more?: Partial<Decision>): Decision => ({
        action,
        fields: [],
        notes: [],
        warnings: [],
        edit: known.partial ? undefined : edit,
        ...more,
    });

    const onEnded = isKnown(news.onEnded) ? settingsOf(known.args ?? parseArgs(stored.inputs)).onEnded : "replace";
    const state = `${subject(leader.name)} is ${condition(leader)}.${slicesNote(leader)}`;
    if (isDead(leader) && !(onEnded === "keep" && hasEnded(leader, ran))) {
        return decision("replace", { fields: ["state"], notes: [`${state} \`pulumi up\` replaces it.`] });
    }

    // An undecided race goes on as long as one of its requests is still wanted.
    const counting = granted ? [leader] : sightings.filter((seen) => !isDead(seen));
    const misfits = counting.map((seen) => edit?.misfits(seen) ?? known.immutable);
    if (misfits.every((paths) => paths.length > 0)) {
        const fields = [...new Set(misfits.flat())];
        const why = edit ? "changed" : "may change (not known yet)";
        return decision("replace", {
            fields,
            notes: [`${fields.join(", ")} ${why}: the request is deleted, then a new one is queued.`],
        });
    }
    if (!edit) return decision("update");

    const entries = counting.flatMap(({ name }) => edit.entries(name));
    const notes = isDead(leader) ? [`${state} It is not asked for again, as \`onEnded\` is "keep".`] : [];
    const warnings: string[] = [];
    if (!known.partial && !isDead(leader) && entries.some((id) => SCRIPTS.includes(id))) {
        warnings.push(
            "The changed startup script runs only at the next boot. To run it now, reset the TPU or use `pulumi up --replace`.",
        );
    }
    if (!known.partial && !granted && !isDeepStrictEqual(edit.before.queueingPolicy, edit.args.queueingPolicy)) {
        warnings.push(
            "The queued request keeps its place and its old `queueingPolicy`. The new one applies to the next submission.",
        );
    }
    const edited =
        known.partial ||
        !isKnown(news.__program) ||
        entries.length > 0 ||
        misfits.some((paths) => paths.length > 0) ||
        (!granted && edit.zonesChanged) ||
        !isDeepStrictEqual(steering(edit.before, stored.inputs), steering(edit.args, news)) ||
        // Only an update rewrites the outputs, which hold the value in plain text.
        difference(secretValues(news), secretValues(stored.inputs)).length > 0;
    return decision(edited ? "update" : isUnfinished(stored, leader, edit.args) ? "resume" : "same", {
        notes,
        warnings,
    });
}
