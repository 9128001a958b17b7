import type { Context } from "../context";
import { died, joined, NEXT_UP_REPLACES } from "./messages";
import { refuseIfInDoubt } from "./next/change";
import { Edit } from "./plan/edit";
import { withInputs, withPurpose } from "./state/begin";
import type { Inputs, State } from "./state/state";
import { stateToStore, stepUntilDone, type Outcome } from "./step/loop";
import { decide } from "./step/step";
import { leaderOf } from "./survey/finding";
import { runningSlices } from "./survey/readiness";
import { survey } from "./survey/survey";

/** Resumes a wait, finishes a race, and applies what changes in place. */
export async function update(context: Context, before: State, inputs: Inputs): Promise<Outcome> {
    const edited = withPurpose(withInputs(before, inputs, Date.now()), "update");
    const found = await survey(context, edited);
    refuseIfInDoubt(edited, found, inputs);
    // It has failed since the diff. Only a replace, which a preview shows, may give up the slices that still run.
    const leader = leaderOf(edited, found);
    if (runningSlices(leader) > 0) throw joined(died(leader, context.scrub, Date.now()), NEXT_UP_REPLACES);

    // An undecided race goes on without the requests that the edit has made unfit.
    const edit = new Edit(before, inputs.args, inputs.claim);
    const wasAskedFor = (name: string): boolean =>
        before.records.some((record) => record.name === name) ||
        (!!before.history.awaitsSubmission && edit.plansBefore.some((plan) => plan.name === name));
    const unfit = found.findings
        .filter(({ name, owner }) => !before.history.ran && owner === "ours" && wasAskedFor(name))
        .filter(({ live }) => edit.changedImmutables(live).length > 0)
        .map(({ name }) => name);
    const attempts = Object.fromEntries(unfit.map((name) => [name, { unwantedMs: Date.now() }]));
    const state = { ...edited, progress: { ...edited.progress, attempts } };

    const { last, failure } = await stepUntilDone(context, decide(context, state, found));
    if (!failure) return { state: stateToStore(context, last) };
    // Under the new inputs an unfit request would pass for a fit one, so the old state stays until it is gone.
    const hasUnfit = last.next.cancellations.some(
        ({ name }) => unfit.includes(name) && !last.situation.state.progress.attempts[name]?.submission,
    );
    const keepsOldState = last.state.records.length === 0 || (hasUnfit && !last.state.history.ran);
    return keepsOldState ? { failure } : { state: stateToStore(context, last), failure };
}
