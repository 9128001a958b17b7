/** The step that needs the program: a targeted `up` of the dependents that the state alone cannot renew. */
import { isDeepStrictEqual } from "node:util";
import partition from "lodash/partition";
import { within } from "../../../client/limits";
import type { Props } from "../../../schema/props";
import { claimUrnOf, find, isTpu, targetsFor, type Resource } from "../../../stack/graph";
import { dependsOn, groupOf, type Group } from "../state/group";
import { notesIn } from "../state/notes";
import { namesOf, type EngineRun, type EngineStep, type World } from "../world";
import { editOf, hasChangingSource, isProvider, providerEdit } from "./edits";
import type { Tools } from "./tools";

/** A program that hangs, or another provider's step, must not hold a heal up for ever. A minute is the least, at any scale. */
const LIMITS_MS = { preview: 600_000, up: 3_600_000, least: 60_000 };

export interface Renewal {
    /** A sentence for each dependent that is left out, by URN. */
    leftOut: Map<string, string>;
    /** False if the state changed during the previews, so that nothing was done. */
    isDone: boolean;
}

type Brakes = Pick<EngineRun, "cancel" | "force">;

async function withLimit<T>(
    world: World,
    command: "preview" | "up",
    brakes: Brakes,
    run: (brakes: Brakes) => Promise<T>,
): Promise<T> {
    const deadlineMs = Date.now() + Math.max(LIMITS_MS[command] * world.pollScale, LIMITS_MS.least);
    // A preview holds no lock, and has nothing to finish.
    const signal = command === "preview" ? brakes.cancel : brakes.force;
    return within({ signal, deadlineMs }, (force) =>
        run({ cancel: AbortSignal.any([brakes.cancel, force]), force }).catch((cause: unknown) => {
            throw Date.now() < deadlineMs
                ? cause
                : new Error(`\`pulumi ${command}\` was ended, as it took too long. Does the program hang?`, { cause });
        }),
    );
}

const preview = (world: World, run: Omit<EngineRun, "command">): Promise<EngineStep[]> =>
    withLimit(world, "preview", run, (brakes) => world.engine.run({ ...run, ...brakes, command: "preview" }));

/** An `up` that failed may have left some of the TPU's dependents out of the state, so only the program knows them. */
export async function previewMissing(world: World, { urn, snapshot }: Group, brakes: Brakes): Promise<EngineStep[]> {
    const targets = targetsFor(snapshot.resources, [urn]).filter((it) => find(snapshot.resources, it));
    const steps = await preview(world, { targets, withDependents: true, ...brakes });
    return steps.filter(
        (step) => step.op === "create" && !isProvider(step) && !isTpu(step) && step.urn !== claimUrnOf(urn),
    );
}

/** The sets of outputs that a dependent may have been applied with, over all TPUs. The last is the state's own. */
function candidateOutputs({ snapshot }: Group): Record<string, Props>[] {
    const lists = snapshot.resources.filter(isTpu).map(({ outputs }) => notesIn(outputs).earlier ?? []);
    const length = Math.max(0, ...lists.map((list) => list.length));
    const at = (index: number): Record<string, Props> =>
        Object.fromEntries(lists.flatMap((list) => Object.entries(list[index]?.outputs ?? {})));
    return Array.from({ length: length + 1 }, (_, index) => at(index));
}

/** The edits that previews with one set of outputs show, by URN. */
async function previewEdits(
    world: World,
    group: Group,
    dependents: Resource[],
    run: Omit<EngineRun, "command" | "targets">,
): Promise<Map<string, string | undefined>> {
    if (dependents.length === 0) return new Map();
    const steps = await preview(world, { ...run, targets: dependents.map(({ urn }) => urn) });
    const shared = providerEdit(steps);
    const targeted = steps.filter((step) => dependents.some(({ urn }) => urn === step.urn));
    // A source that is no target shows its stored outputs, so these get a preview of their own.
    const [hidden, shown] = partition(dependents, (it) => !shared && hasChangingSource(it, targeted));
    const edits = shown.map((it) => [it.urn, shared ?? editOf(group, it, steps)] as const);
    return new Map([...edits, ...(await previewEdits(world, group, hidden, run))]);
}

/** A dependent is unedited if the program gives its stored inputs for some outputs that the TPU has had. */
async function findEdits(
    world: World,
    group: Group,
    dependents: Resource[],
    brakes: Brakes,
): Promise<Map<string, string>> {
    const edits = new Map<string, string>();
    let doubted = dependents;
    for (const earlierOutputs of candidateOutputs(group)) {
        for (const [urn, edit] of await previewEdits(world, group, doubted, { earlierOutputs, ...brakes })) {
            if (edit) edits.set(urn, edits.get(urn) ?? edit);
            else edits.delete(urn);
        }
        doubted = doubted.filter(({ urn }) => edits.has(urn));
    }
    for (const command of group.commands.filter(({ urn }) => edits.has(urn))) {
        for (const dependent of dependents.filter((it) => !edits.has(it.urn) && dependsOn(group, it, command)))
            edits.set(dependent.urn, `${world.nameOf(dependent.urn)} depends on ${world.nameOf(command.urn)}.`);
    }
    return edits;
}

/** The engine would replace these with the TPU, but a heal is no replace to it. */
function replacedWithTpu({ urn, tpu }: Group, dependents: Resource[]): string[] {
    const { earlier = [] } = notesIn(tpu?.outputs);
    const lostMs =
        earlier.findLast(({ outputs }) => outputs[urn]?.createTime !== tpu?.outputs.createTime)?.untilMs ?? -Infinity;
    return dependents
        .filter(
            (it) =>
                (it.replaceWith?.includes(urn) || it.deletedWith === urn) && Date.parse(it.modified ?? "") <= lostMs,
        )
        .map((it) => it.urn);
}

/** With `mayLack`, the dependents that the state lacks are created too. */
export async function renewDependents(
    tools: Tools,
    group: Group,
    dependents: Resource[],
    mayLack: boolean,
    cancel: AbortSignal,
): Promise<Renewal> {
    const { world, stack, force } = tools;
    const brakes = { cancel, force };
    const missing = mayLack ? (await previewMissing(world, group, brakes)).map(({ urn }) => urn) : [];
    const leftOut = await findEdits(world, group, dependents, brakes);
    const renewed = dependents.filter(({ urn }) => !leftOut.has(urn));
    const targets = [...renewed.map(({ urn }) => urn), ...missing];
    if (targets.length === 0) return { leftOut, isDone: true };

    // A preview takes no lock, and an `up` would bring back what someone has just destroyed.
    const written = ({ tpu, dependents: all }: Group): unknown => [
        tpu?.id,
        tpu?.outputs.createTime,
        all.map(({ urn, id }) => [urn, id]),
    ];
    const isUnmoved = (): boolean =>
        !cancel.aborted && isDeepStrictEqual(written(groupOf(stack.snapshot, group.urn)), written(group));
    world.note(`Running the program for ${namesOf(world, targets)}.`);
    const up = { command: "up" as const, targets, replace: replacedWithTpu(group, renewed) };
    const steps = await withLimit(world, "up", brakes, (limited) => stack.up({ ...up, ...limited }, isUnmoved));
    return { leftOut, isDone: steps !== undefined };
}
