import { isDeepStrictEqual } from "node:util";
import pick from "lodash/pick";
import type { Path } from "../../schema/fields";
import type { Context } from "../context";
import { takenOver, unusable } from "./messages";
import { historyAfter } from "./next/records";
import { withDrift } from "./plan/drift";
import { Edit } from "./plan/edit";
import { isFinished, runEndMs } from "./plan/finished";
import { waiting } from "./state/begin";
import type { RequestRecord, State } from "./state/state";
import { statusOf } from "./state/status";
import { heldFindings, leaderOf, type Finding } from "./survey/finding";
import { recordFrom } from "./survey/ownership";
import { hasAllNodes, isIn } from "./survey/readiness";
import { survey } from "./survey/survey";

export interface Refreshed {
    state: State;
    /** The state's inputs now hold live values in place of declared ones. */
    drifted: boolean;
    /** The paths among those that have become secret. */
    newSecrets: Path[];
}

/** The refreshed state, or undefined if the resource leaves the stack. It changes nothing at Google. */
export async function read(context: Context, stored: State): Promise<Refreshed | undefined> {
    const { inputs, status } = stored;
    const state = waiting(stored, Date.now());
    const found = await survey(context, state, { names: stored.records.map(({ name }) => name), whole: true });
    for (const { name, owner, failure } of found.findings) {
        if (failure) throw failure;
        if (owner === "otherClaim") context.say("warning", takenOver(name));
    }
    const held = heldFindings(stored, found);
    const leader = leaderOf(stored, found);
    if (isIn(leader, "unusable")) context.say("warning", unusable(leader));

    const history = leader.request ? historyAfter(state, leader) : { ...stored.history };
    if (!history.ran && isIn(leader, "ready", "ended")) Object.assign(history, { ran: true, needsSearch: true });
    // The refresh hands out the addresses, so a job may be running by the next `up`.
    if (hasAllNodes(leader)) history.needsReset = undefined;
    const mayExist = ({ owner }: Finding): boolean => owner === "ours" || owner === "unproven";
    const isKept = held[0]?.owner !== "otherClaim" && isFinished(inputs.args, leader, history, Date.now());
    if (!held.some(mayExist) && !isKept)
        return history.awaitsSubmission ? { state: stored, drifted: false, newSecrets: [] } : undefined;
    const records = held
        .filter((finding, index) => index === 0 || mayExist(finding))
        .flatMap(({ name, live, owner }): RequestRecord | [] => {
            const earlier = stored.records.find((record) => record.name === name);
            return owner === "ours" ? recordFrom(live, earlier) : (earlier ?? []);
        });

    const [plan] = new Edit(stored, inputs.args, inputs.claim).plansOf(leader.name);
    if (plan && isIn(leader, "ready")) history.runEndMs ??= runEndMs(plan.body, leader);
    const isSettled = plan && isIn(leader, "ready") && history.pendingEntries.length === 0;
    const { props, newSecrets } = isSettled
        ? withDrift(inputs.props, plan, leader.nodes, history)
        : { props: inputs.props, newSecrets: [] };
    // An abridged state lacks the values that would have to be masked.
    const scrub = history.abridged
        ? () => status.error?.message ?? "The next `pulumi up` shows the reason."
        : context.scrub;
    const refreshed = statusOf(leader, scrub, leader.name === status.name ? status.createTime : "", plan?.body);
    // A repaired slice may be READY before it lists its workers. If its first few were stored, `up` would not wait for more.
    if (history.ran && isIn(leader, "incomplete")) Object.assign(refreshed, pick(status, "nodes", "workers"));
    return {
        state: {
            inputs: { ...inputs, props },
            status: refreshed,
            records: [...records, ...stored.records.filter(({ released }) => released)],
            history,
            progress: stored.progress,
        },
        drifted: !isDeepStrictEqual(props, inputs.props),
        newSecrets,
    };
}
