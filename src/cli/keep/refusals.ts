/** What `keep` refuses at its start, before anything has changed. */
import { checkStamp } from "../../provider/request/state/state";
import { isCommand, tpuNamed, tpusIn } from "../../stack/graph";
import type { Settings } from "./settings";
import { groupOf, jobsOf } from "./state/group";
import { previewMissing } from "./steps/dependents";
import { tpusHitBy } from "./steps/destroy";
import { RETAINED } from "./steps/request";
import { namesOf, type Snapshot, type World } from "./world";

/** The TPUs to keep. It throws if the settings do not fit the stack. With `mayLack`, a job may be in the program alone. */
export async function keptTpus(
    world: World,
    snapshot: Snapshot,
    settings: Settings,
    mayLack: boolean,
    stop: AbortSignal,
): Promise<string[]> {
    const { resources } = snapshot;
    if (tpusIn(resources).length === 0) throw new Error("The stack has no TPU. Run `pulumi up` first.");
    const tpus = [...new Set(settings.only?.map((name) => tpuNamed(resources, name)) ?? tpusIn(resources))];
    const groups = tpus.map((urn) => groupOf(snapshot, urn));

    for (const { tpu } of groups) if (tpu) checkStamp(tpu.outputs, world.contextFor(tpu.outputs).config);
    const others = groups.flatMap(tpusHitBy).filter((urn) => !tpus.includes(urn));
    if (settings.destroy && others.length > 0)
        throw new Error(
            `--destroy would also destroy ${namesOf(world, others)}, or a job on it, as a dependent. Add that TPU with another --only.`,
        );
    const retained = groups.find(({ tpu }) => tpu?.retainOnDelete);
    if (settings.destroy && retained)
        throw new Error(`--destroy would leave ${world.nameOf(retained.urn)} billed. ${RETAINED}`);

    // A TPU whose create is unfinished has no Commands yet, and its loop asks for `pulumi up`.
    for (const group of settings.untilDone ? groups.filter((it) => it.tpu && jobsOf(it).length === 0) : []) {
        const missing = mayLack
            ? await previewMissing(world, group, { cancel: stop, force: stop }).catch(() => undefined)
            : [];
        // A program that fails cannot be asked, and the TPU that its `up` has left must still be given back.
        if (!missing || missing.some((step) => isCommand(step) && step.new?.inputs?.detach)) continue;
        throw new Error(
            `--until-done waits for a tpu.Command with \`detach: true\`, and ${world.nameOf(group.urn)} has none. ` +
                "Add such a Command and run `pulumi up`, or name the other TPUs with --only.",
        );
    }
    return tpus;
}
