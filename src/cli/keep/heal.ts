/** One heal: a preview that must show no pending edit, then an `up` of the same targets. */
import union from "lodash/union";
import { asNeverRun } from "../../provider/request/report/inspect";
import { claimOf, dependentsOf, find, isClaim, isTpu, namesIn, targetsFor } from "../../stack/graph";
import { reportOn, type Care } from "./care";
import { isChange, isProvider, isReplace, objections } from "./edits";
import { troubleOf, type Trouble } from "./outlook";
import { groupOf, isBehind, isCutShort, stampOf, unlink } from "./state";
import { blame, record, runPulumi, type Member, type Task } from "./task";
import type { Resource, RunError, RunResult, Step } from "./world";

/** The oldest engine that is known to resume a TPU's replace without harm to the state. */
const SAFE_ENGINE = 3259;

/** An `up` that never got its TPU has left none of the dependents in the state, so only the program knows them. */
export async function previewMissing(task: Task, cares: Care[]): Promise<RunResult> {
    const targets = targetsFor(
        task.resources,
        cares.map(({ urn }) => urn),
    );
    const { steps, errors } = await runPulumi(task, { command: "preview", targets, withDependents: true });
    const isMissing = ({ op, urn }: Step): boolean => op === "create" && !targets.includes(urn);
    const missing = steps.filter((step) => isMissing(step) && !isProvider(step));
    if (errors.length > 0) return { steps: [], errors };
    for (const care of cares) {
        // A preview does not say what a resource depends on. One for a single TPU fails if they cannot be told apart.
        if (missing.length > 0 && cares.length > 1) await previewMissing(task, [care]);
        if (task.cancel.aborted) break;
        if (care.mayLack) care.owe(missing.flatMap(({ urn }) => [claimOf(urn), urn]));
        care.mayLack = false;
    }
    return { steps: missing, errors };
}

/** Once a TPU is granted, a dependent that needs a second TPU too is left for the heal of that one. */
function targetsOf({ resources, waiting, members }: Task, { care, need }: Member): string[] {
    const isHealed = (urn: string): boolean => members.some((it) => it.care.urn === urn && it.need !== "check");
    const later = [...waiting]
        .filter(([urn]) => !isHealed(urn))
        .map(([urn, owed]) => [...targetsFor(resources, [urn]), ...owed])
        .filter((group) => need !== "replace" && !group.includes(care.urn))
        .flat();
    return union(targetsFor(resources, [care.urn]), [...care.owed]).filter((urn) => !later.includes(urn));
}

/**
 * A replace that stops halfway leaves what it has deleted in the state, with a mark. The next `up` creates such a
 * dependent anew and then deletes it a second time, so it is taken out of the state first. Engine 3.125 also drops a
 * marked TPU before it creates the new one, and then refuses the stack, whose dependents point at nothing. Unmarked,
 * the TPU is one whose request has vanished.
 */
async function forgetDeleted({ world }: Task, resources: Resource[], targets: string[]): Promise<RunError[]> {
    const atRisk = (state: Resource[]): Resource[] =>
        state
            .filter((it) => it.pendingReplacement && targets.includes(it.urn) && !isProvider(it))
            .filter(
                (it) => !isTpu(it) || (world.stack.engine < SAFE_ENGINE && dependentsOf(state, [it.urn]).length > 0),
            );
    if (atRisk(resources).length === 0) return [];
    world.note(`Reopening the unfinished replace of ${namesIn(atRisk(resources).map(({ urn }) => urn))} in the state.`);
    function reopen(state: Resource[], { urn }: Resource): Resource[] {
        const marked = state.find((it) => it.urn === urn && it.pendingReplacement) as Resource;
        if (!isTpu(marked)) return unlink(state.toSpliced(state.indexOf(marked), 1), marked, true);
        const unmarked = { ...marked, pendingReplacement: undefined, outputs: asNeverRun(marked.outputs ?? {}) };
        return state.with(state.indexOf(marked), unmarked);
    }
    return world.stack.edit((state) => atRisk(state).reduce(reopen, state));
}

/** Whether the state alone shows work, so that a preview is more than a precaution. */
const isCertain = (resources: Resource[], { care, need }: Member): boolean =>
    need !== "check" ||
    (care.report?.phase === "ready" &&
        (care.mayLack || care.owed.size > 0 || groupOf(resources, care.urn).some(isCutShort)));

/** Reads a member's part of the preview, and gives whether an `up` is called for. */
function review(task: Task, member: Member, steps: Step[], lost: string[]): boolean {
    const { resources } = task;
    const { care, need } = member;
    const targets = targetsOf(task, member);
    const reasons = objections({ resources, targets, lost }, steps).join(" ");
    const fix = "Run `pulumi up` to review and apply the edit, or undo the edit";
    const isFirst = !care.surveyed;
    care.surveyed = true;
    if (reasons && isCertain(resources, member)) {
        const message = `${reasons} So the TPU was not recovered, and nothing was changed. ${fix} and start \`keep\` again.`;
        record(member, { outlook: "lasting", message });
        return false;
    }
    const changed = steps.filter((step) => isChange(step) && targets.includes(step.urn) && !isClaim(step));
    const isOwed = ({ urn }: Step): boolean => {
        const resource = find(resources, urn);
        return !resource || isBehind(resources, resource);
    };
    const isReady = care.report?.phase === "ready";
    if (need !== "check" || (!reasons && isReady && changed.some(isOwed))) return true;

    const warn = (message: string): void => care.emit(isFirst ? "started" : "unhealthy", message);
    if (reasons) warn(`${reasons} If the TPU is lost now, \`keep\` cannot replace it. ${fix}.`);
    else if (isFirst && isReady && changed.length > 0)
        warn(
            `\`pulumi up\` would change ${namesIn(union(changed.map(({ urn }) => urn)))}. \`keep\` applies that change when it next recovers the TPU.`,
        );
    if (isReady) care.checked = stampOf(resources, care.urn);
    return false;
}

export async function heal(task: Task): Promise<void> {
    const { world, resources, members } = task;
    const allTargets = (some: Member[]): string[] => union(...some.map((member) => targetsOf(task, member)));
    // A program that does not run now is no reason to stop watching a TPU that is well.
    const ofPreview = (member: Member, errors: RunError[]): Trouble =>
        isCertain(resources, member) ? troubleOf(errors) : { ...troubleOf(errors), outlook: "passing" };

    const lacking = members.filter(({ care }) => care.mayLack);
    const search =
        lacking.length > 0
            ? await previewMissing(
                  task,
                  lacking.map(({ care }) => care),
              )
            : undefined;
    if (search?.errors.length) return blame(task, lacking, search.errors, ofPreview);
    const replace = members.flatMap(({ care, need }) => (need === "replace" && care.isOverdue ? care.urn : []));
    const { steps, errors } = await runPulumi(task, { command: "preview", targets: allTargets(members), replace });
    if (errors.length > 0) return blame(task, members, errors, ofPreview);

    // A preview takes no lock, and an `up` would bring back what someone has just destroyed.
    const now = (await world.stack.read()).resources;
    const unmoved = members.filter(({ care }) => stampOf(now, care.urn) === stampOf(resources, care.urn));
    // A TPU may have died, or recovered, since the look that this heal rests on.
    const lost: string[] = [];
    for (const urn of union(steps.filter((step) => isTpu(step) && isReplace(step)).map((step) => step.urn))) {
        const { phase } = await reportOn(world, now, urn, true);
        if (replace.includes(urn) && phase === "ready") return;
        if (phase === "lost" || replace.includes(urn)) lost.push(urn);
    }
    // Such a TPU is announced and healed in the next round.
    const going = unmoved
        .filter(({ care, need }) => need !== "check" || !lost.includes(care.urn))
        .filter((member) => review(task, member, steps, lost));
    if (going.length === 0 || task.cancel.aborted) return;

    task.members = going;
    const targets = allTargets(going);
    for (const { care } of going) {
        const deleted = groupOf(now, care.urn).filter((it) => it.pendingReplacement && !isTpu(it));
        care.owe(deleted.map(({ urn }) => urn).filter((urn) => targets.includes(urn)));
    }
    const unedited = await forgetDeleted(task, now, targets);
    if (unedited.length > 0) return blame(task, going, unedited);
    world.note(`Healing ${namesIn(going.map(({ care }) => care.urn))}.`);
    const up = await runPulumi(task, {
        command: "up",
        targets,
        replace: replace.filter((urn) => targets.includes(urn)),
    });
    blame(task, going, up.errors);
    if (up.errors.some(({ kind }) => kind === "locked")) return;
    for (const { care } of going) care.mayBeAlone = care.wasSubmitted = true;
    if (up.errors.length > 0) return;
    const after = (await world.stack.read()).resources;
    for (const { care } of going) care.checked = stampOf(after, care.urn);
}

/** Records what no `up` would: the addresses of a TPU that nothing waited for, or that a worker has lost a job. */
export async function refresh(task: Task): Promise<void> {
    const { members } = task;
    const targets = members.flatMap(({ care, need }) => (need === "restart" ? care.lostJobs : care.urn));
    const { errors } = await runPulumi(task, { command: "refresh", targets });
    blame(task, members, errors);
    if (errors.length > 0) return;
    // A refresh drops a TPU that has just vanished.
    for (const { care } of members) Object.assign(care, { mayBeAlone: true, checked: undefined, lostJobs: [] });
}
