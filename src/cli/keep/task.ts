/** One piece of work for Pulumi, for one TPU or for several that need the same. */
import { nameIn } from "../../schema/urns";
import { isClaim } from "../../stack/graph";
import type { Care, Need } from "./care";
import { isChange } from "./edits";
import { troubleOf, type Trouble } from "./outlook";
import type { Brakes, Run, RunError, RunResult, Snapshot, World } from "./world";

export interface Member {
    care: Care;
    need: Need;
    createTime?: string;
}

export interface Task extends Snapshot, Brakes {
    world: World;
    /** Those that it is still at work on. */
    members: Member[];
    /** The TPUs that are waiting for a request, members or not, each with the dependents that it is owed. */
    waiting: Map<string, Set<string>>;
    /** When each step began that is changing a resource now. */
    running: Map<string, number>;
}

const DONE: Record<string, string> = {
    create: "Created",
    "create-replacement": "Replaced",
    update: "Updated",
    delete: "Deleted",
};

export async function runPulumi(task: Task, run: Omit<Run, keyof Brakes>): Promise<RunResult> {
    const { world, makeWay, cancel, force, running } = task;
    if (cancel.aborted)
        return { steps: [], errors: [{ kind: "stopped", message: "The run of Pulumi was interrupted." }] };
    const onStep: Run["onStep"] = (step, moment) => {
        if (moment !== "started") running.delete(step.urn);
        // The step of a component, the stack among them, lasts as long as those of its children.
        else if (isChange(step) && step.new?.custom !== false) running.set(step.urn, Date.now());
        if (moment === "done" && DONE[step.op] && !isClaim(step)) world.note(`${nameIn(step.urn)}: ${DONE[step.op]}.`);
    };
    // A preview is short, and holds no lock.
    const hooks = run.command === "preview" ? { makeWay: cancel } : { makeWay, onStep };
    return world.stack.run({ ...run, cancel, force, ...hooks }).finally(() => running.clear());
}

export function record({ care, need, createTime }: Member, trouble?: Trouble): void {
    care.record(need, createTime, trouble);
}

/**
 * Gives each member the errors of its own resources. Pulumi starts no step after a failure, so a member with none of its
 * own was only cut short, and is due again at once. If no member has any, all share the errors.
 */
export function blame(
    { makeWay, cancel }: Task,
    members: Member[],
    errors: RunError[],
    judge: (member: Member, errors: RunError[]) => Trouble = (_, own) => troubleOf(own),
): void {
    const ownOf = ({ care }: Member): RunError[] => errors.filter(({ urn }) => urn && care.known.has(urn));
    const isShared = members.every((member) => ownOf(member).length === 0);
    for (const member of cancel.aborted ? [] : members) {
        const own = isShared ? errors : ownOf(member);
        const failures = own.filter(({ kind }) => kind !== "stopped");
        if (failures.length > 0) record(member, judge(member, failures));
        // Unless it was told to make way, "stopped" means that the request is left in the queue.
        else if (errors.length === 0 || (own.length > 0 && !makeWay.aborted)) record(member);
    }
}
