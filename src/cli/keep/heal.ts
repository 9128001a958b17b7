/** One heal: a preview that must show no pending edit, then an `up` of the same targets. */
import unset from "lodash/unset";
import { nameIn } from "../../schema/contract";
import { objections } from "./edits";
import { claimOf, dependentsOf, find, isClaim, isTpu, namesIn, targetsFor, tpusIn } from "./graph";
import type { Resource } from "./graph";
import type { Finding } from "./watch";
import { RunFailure } from "./world";
import type { Run, Step, World } from "./world";

const DONE: Partial<Record<Step["op"], string>> = {
    create: "Created",
    "create-replacement": "Replaced",
    update: "Updated",
    delete: "Deleted",
};

export const stepLogger =
    (world: World) =>
    (step: Step): void => {
        if (DONE[step.op] && !isClaim(step)) world.log(`${nameIn(step.urn)}: ${DONE[step.op]}.`);
    };

export interface HealRequest extends Pick<Run, "stop" | "endWaits"> {
    resources: Resource[];
    findings: Finding[];
    /** The TPUs that are known to have run. */
    ran: ReadonlySet<string>;
    /** Dependents that the state does not hold yet. A heal adds those that it finds, so that a retry knows them. */
    toCreate: Set<string>;
}

/** An `up` that never got its TPU has left none of the dependents in the state, so only the program knows them. */
async function firstDependents(world: World, { resources, findings, ran, stop }: HealRequest): Promise<string[]> {
    const fresh = findings
        .map(({ urn }) => urn)
        .filter((urn) => !ran.has(urn) && dependentsOf(resources, [urn]).length === 0);
    if (fresh.length === 0) return [];
    const targets = fresh.flatMap((urn) => [claimOf(urn), urn]);
    const steps = await world.stack.preview({ targets, withDependents: true, stop });
    return steps.filter(({ op }) => op === "create").flatMap(({ urn }) => [claimOf(urn), urn]);
}

/**
 * To resume a replace, engine 3.125 first drops the deleted resource from the state. If it has dependents, the state is
 * then invalid, and every later command refuses it. Unmarked, the TPU is one whose request has vanished: the provider
 * replaces it, or carries on with what a killed run had submitted.
 */
async function unmarkDeleted(world: World, resources: Resource[], targets: string[]): Promise<void> {
    const atRisk = (state: Resource[]): Resource[] =>
        state.filter(
            (it) =>
                isTpu(it) &&
                it.pendingReplacement &&
                targets.includes(it.urn) &&
                dependentsOf(state, [it.urn]).length > 0,
        );
    if (atRisk(resources).length === 0) return;
    world.log(`Reopening the unfinished replace of ${namesIn(atRisk(resources).map(({ urn }) => urn))} in the state.`);
    await world.stack.editState((state) => {
        for (const tpu of atRisk(state)) {
            delete tpu.pendingReplacement;
            // Or `onEnded: "keep"` would take it for a job that has finished.
            unset(tpu.outputs, "__notes.ran");
        }
    });
}

/** Throws a `RunFailure` if Pulumi failed, and another error if the heal must not be tried. */
export async function heal(world: World, request: HealRequest): Promise<void> {
    const { resources, findings, toCreate, stop, endWaits } = request;
    const tpus = findings.map(({ urn }) => urn);
    for (const urn of await firstDependents(world, request)) toCreate.add(urn);
    const targets = [...new Set([...targetsFor(resources, tpus), ...toCreate])];
    if (stop.aborted) return;
    const steps = await world.stack.preview({ targets, stop });
    if (stop.aborted) return;

    // Neither the state's export nor a preview takes the lock, and an `up` would bring back what was just destroyed.
    const now = await world.stack.resources();
    const moved = ({ urn, createTime }: Finding): boolean =>
        !tpusIn(now).includes(urn) || find(now, urn)?.outputs?.createTime !== createTime;
    if (findings.some(moved)) throw new RunFailure(["Someone else has just changed the stack."], true);

    const lost = findings.filter(({ need }) => need === "replace").map(({ urn }) => urn);
    const reasons = objections({ resources, targets, lost }, steps);
    if (reasons.length > 0) {
        throw new Error(
            `${reasons.join(" ")} So ${namesIn(tpus)} was not healed, and nothing was changed. ` +
                "Run `pulumi up` to review and apply this, or undo the edit. Then start `keep` again.",
        );
    }
    await unmarkDeleted(world, now, targets);
    if (!stop.aborted) await world.stack.up({ targets, stop, endWaits, onDone: stepLogger(world) });
}
