/** The step that gives a TPU back. */
import { Failure } from "../../../client/failure";
import { within } from "../../../client/limits";
import { claimUrnOf, find, tpusIn } from "../../../stack/graph";
import { groupOf, jobsOf, type Group } from "../state/group";
import { namesOf, type EngineRun } from "../world";
import { PROTECTED, RETAINED } from "./request";
import type { Tools } from "./tools";

/** The first engine with `destroy --run-program`. */
const RUNS_PROGRAM = 3160;
/** A dependent's delete that hangs must not keep the TPU. Five minutes is the least, at any scale. */
const LIMIT_MS = { usual: 1_800_000, least: 300_000 };

const hasOnlyOwnCommands = ({ dependents, commands }: Group): boolean => dependents.length === commands.length;

/** The other TPUs that a destroy of this one would delete, or whose jobs it would end. */
export function tpusHitBy(group: Group): string[] {
    const { urn, dependents, snapshot } = group;
    const isDependent = (other: { urn: string }): boolean => dependents.some((it) => it.urn === other.urn);
    if (hasOnlyOwnCommands(group)) return [];
    return tpusIn(snapshot.resources).filter(
        (other) => other !== urn && (isDependent({ urn: other }) || jobsOf(groupOf(snapshot, other)).some(isDependent)),
    );
}

/** Why Pulumi would not delete the TPU, if it would not. */
export function destroyRefusal({ tpu }: Group): Failure | undefined {
    const reason = tpu?.protect ? PROTECTED : tpu?.retainOnDelete ? RETAINED : undefined;
    return reason ? new Failure("invalid", reason) : undefined;
}

/** `isWanted` is asked under the lock. */
export function destroyTpu(
    tools: Tools,
    group: Group,
    { failures, hadTpu }: { failures: number; hadTpu: boolean },
    isWanted: (group: Group) => boolean,
): Promise<void> {
    const { world, stack, urn, force } = tools;
    // Hooks need the program, and so does a provider whose stored token has expired. But it may be half edited.
    const hasHooks = [group.tpu, ...group.dependents].some((it) => it?.resourceHooks);
    const runProgram = world.engine.version >= RUNS_PROGRAM && (hasHooks || failures === 1);
    // A claim that is alone may have lost its TPU to another stack, by `pulumi state move`.
    const deleteUntracked = hadTpu || group.snapshot.pending.some((it) => it.resource.urn === urn);

    return within(
        { signal: force, deadlineMs: Date.now() + Math.max(LIMIT_MS.usual * world.pollScale, LIMIT_MS.least) },
        (limit) => {
            function run(groups: Group[]): EngineRun {
                const { resources } = stack.snapshot;
                const tpus = [...new Set(groups.flatMap((it) => [it.urn, ...tpusHitBy(it)]))];
                world.note(`Destroying ${namesOf(world, tpus)}, with dependents.`);
                const targets = tpus.flatMap((it) => [claimUrnOf(it), it]).filter((it) => find(resources, it));
                return {
                    command: "destroy",
                    targets,
                    withDependents: true,
                    runProgram,
                    deleteUntracked,
                    cancel: limit,
                    force: limit,
                };
            }
            // One TPU's dependent that cannot be deleted would stop the destroy of all others in the run.
            const batchKey = failures === 0 && hasOnlyOwnCommands(group) ? `${runProgram} ${deleteUntracked}` : urn;
            return stack.destroy({ urn, batchKey, run, isWanted: (locked) => Promise.resolve(isWanted(locked)) });
        },
    );
}
