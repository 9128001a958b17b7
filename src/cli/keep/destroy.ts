/** Gives TPUs back. Each further try asks less of the rest of the stack, as a TPU is billed until it is gone. */
import { claimOf, dependentsOf, find, isClaim, isTpu, namesIn, targetsFor } from "../../stack/graph";
import { troubleOf, type Trouble } from "./outlook";
import { unlink } from "./state";
import { blame, runPulumi, type Task } from "./task";
import type { Resource, RunError } from "./world";

/** The first engine with `destroy --run-program`. */
const RUNS_PROGRAM = 3160;
/** After this many failures, the dependents are left behind. */
const TRIES_WITH_DEPENDENTS = 3;

/** Leaves the TPUs with no dependents and no hooks. The dependents stay in the state, for a later `pulumi destroy`. */
function setFree(resources: Resource[], tpus: string[]): Resource[] {
    const doomed = resources.filter((it) => (isTpu(it) || isClaim(it)) && targetsFor(resources, tpus).includes(it.urn));
    const freed = doomed.reduce((state, gone) => unlink(state, gone, false), resources);
    return resources.map((it, index) =>
        doomed.includes(it) ? { ...it, resourceHooks: undefined } : (freed[index] ?? it),
    );
}

export async function destroy(task: Task): Promise<void> {
    const { world, resources, pending, members } = task;
    const tpus = members.map(({ care }) => care.urn);
    const doubts = Math.max(...members.map(({ care }) => care.doubts));
    const dependents = dependentsOf(resources, tpus).filter((it) => !isTpu(it) && !isClaim(it));
    const hasHooks = resources.some((it) => it.resourceHooks && targetsFor(resources, tpus).includes(it.urn));
    const isLastResort = doubts >= TRIES_WITH_DEPENDENTS;
    // Whatever a dependent's delete fails with, the TPU's may still work.
    const judge = (_: unknown, errors: RunError[]): Trouble => {
        const trouble = troubleOf(errors);
        return trouble.outlook === "lasting" ? { ...trouble, outlook: "doubtful" } : trouble;
    };

    if (isLastResort && (dependents.length > 0 || hasHooks)) {
        const errors = await world.stack.edit((state) => setFree(state, tpus));
        if (errors.length > 0) return blame(task, members, errors, judge);
        const left = `${namesIn(dependents.map(({ urn }) => urn))} could not be destroyed.`;
        for (const { care } of dependents.length > 0 ? members : [])
            care.giveUp(
                `${left} The TPU is destroyed all the same. Run \`pulumi destroy\` to delete those dependents.`,
            );
    }

    world.note(`Destroying ${namesIn(tpus)}, with dependents.`);
    const { errors } = await runPulumi(task, {
        command: "destroy",
        targets: tpus.flatMap((urn) => [claimOf(urn), urn]).filter((urn) => find(resources, urn)),
        withDependents: true,
        // Hooks need the program, and so does a provider whose stored token has expired. But it may be half edited.
        runProgram: world.stack.engine >= RUNS_PROGRAM && !isLastResort && (hasHooks || doubts === 1),
        // Any other claim that is alone may have lost its TPU to another stack, by `pulumi state move`.
        deleteUntracked: members.every(
            ({ care: { urn, wasSubmitted } }) =>
                wasSubmitted || find(resources, urn) || pending.some(({ resource }) => resource.urn === urn),
        ),
    });
    blame(task, members, errors, judge);
}
