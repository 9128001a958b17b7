import { isDeepStrictEqual } from "node:util";
import pick from "lodash/pick";
import type { Context } from "../context";
import { observeState, type Owned } from "./survey/observe";
import { withDrift } from "./plan/drift";
import { Edit } from "./plan/edit";
import { takenOver, unusable } from "./messages";
import { evidenceOf, recordOf } from "./survey/ownership";
import { isIn } from "./survey/readiness";
import { isFinished, runEndMs } from "./plan/settings";
import type { RequestRecord, State } from "./state/state";
import { statusOf } from "./state/status";

/** The refreshed state, or undefined if the resource leaves the stack. */
export async function read(context: Context, state: State): Promise<{ state: State; drifted: boolean } | undefined> {
    const { inputs, history, status } = state;
    const observations = await observeState(context, state, evidenceOf(state));
    const [leader, ...others] = observations;
    for (const { name, owner } of observations) if (owner === "otherClaim") context.say("warning", takenOver(name));
    if (isIn(leader, "unusable")) context.say("warning", unusable(leader));

    if (!history.ran && isIn(leader, "ready", "ended")) Object.assign(history, { ran: true, needsSearch: true });
    const mayExist = ({ request, owner }: Owned): boolean => !!request || owner === "unproven";
    const isKept = leader.owner !== "otherClaim" && isFinished(inputs.args, leader, history);
    if (!observations.some(mayExist) && !isKept) return undefined;
    const records = [leader, ...others.filter(mayExist)].map((seen): RequestRecord => {
        const earlier = state.records.find(({ name }) => name === seen.name);
        return (!seen.request && earlier) || recordOf(seen, earlier);
    });

    const [plan] = new Edit(state, inputs.args, inputs.claim).plansOf(leader.name);
    if (plan && isIn(leader, "ready")) history.runEndMs ??= runEndMs(plan.body, leader);
    const isSettled = plan && isIn(leader, "ready") && history.pendingEntries.length === 0;
    const props = isSettled ? withDrift(inputs.props, plan, leader.nodes, history.nodesShow) : inputs.props;
    // An abridged state lacks the values that would have to be masked.
    const scrub = history.abridged
        ? () => status.error?.message ?? "The next `pulumi up` shows the reason."
        : context.scrub;
    const refreshed = statusOf(leader, scrub, leader.name === status.name ? status.createTime : "", plan?.body);
    // A repaired slice may be READY before it lists its workers. If its first few were stored, `up` would not wait for more.
    if (history.ran && isIn(leader, "incomplete")) Object.assign(refreshed, pick(status, "nodes", "workers"));
    return {
        state: { inputs: { ...inputs, props }, status: refreshed, records, history },
        drifted: !isDeepStrictEqual(props, inputs.props),
    };
}
