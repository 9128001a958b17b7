import prettyMs from "pretty-ms";
import { claimOf, dependentsOf, find, isTpu, namesIn, tpusIn } from "./graph";
import type { Resource } from "./graph";
import { stepLogger } from "./heal";
import { backOffMs, DOUBTFUL_TRIES, outlookOf } from "./outlook";
import { RunFailure } from "./world";
import type { World } from "./world";

/** Of the TPUs whose heal a signal has cut short, those that can go without taking a granted one along. */
async function stillWanting(world: World, resources: Resource[], unfinished: string[]): Promise<string[]> {
    const findings = await world.watch.look(
        resources,
        tpusIn(resources).filter((urn) => unfinished.includes(urn)),
    );
    const wanting = findings.filter(({ need, ran }) => need === "replace" || !ran).map(({ urn }) => urn);
    return wanting.filter((urn) =>
        dependentsOf(resources, [urn]).every((it) => !isTpu(it) || wanting.includes(it.urn)),
    );
}

/** Destroys the stack's TPUs, their claims and their dependents. With `unfinished`, only what those heals have queued. */
export async function destroyTpus(world: World, stop: AbortSignal, unfinished?: string[]): Promise<void> {
    if (unfinished?.length === 0) return;
    let failure = "It was interrupted.";
    for (let tries = 1; !stop.aborted; tries++) {
        try {
            const resources = await world.stack.resources();
            const tpus = unfinished ? await stillWanting(world, resources, unfinished) : tpusIn(resources);
            // With no target, Pulumi would destroy the whole stack.
            const targets = tpus.flatMap((urn) => [claimOf(urn), urn]).filter((urn) => find(resources, urn));
            if (targets.length === 0) return;
            if (stop.aborted) break;
            world.log(`Destroying ${namesIn(tpus)}, with dependents.`);
            await world.stack.destroy({ targets, withDependents: true, stop, onDone: stepLogger(world) });
            return world.log("Destroyed.");
        } catch (error) {
            if (!(error instanceof RunFailure)) throw error;
            failure = error.message;
            const outlook = error.locked ? "passing" : outlookOf(error.reasons);
            if (stop.aborted || outlook === "lasting" || (outlook === "doubtful" && tries >= DOUBTFUL_TRIES)) break;
            const delayMs = backOffMs(tries);
            world.log(`The destroy failed, and is tried again in ${prettyMs(delayMs)}: ${failure}`);
            await world.sleep(delayMs, stop);
        }
    }
    throw new Error(`The destroy did not finish, so TPUs may still be billed. Run \`pulumi destroy\`. ${failure}`);
}
