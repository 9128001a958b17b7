import { isDeepStrictEqual } from "node:util";
import type { Context } from "../actions/context";
import type { Props } from "../../schema/contract";
import { parseArgs } from "../../schema/schema";
import type { RequestStatus } from "../../schema/outputs";
import { withDrift } from "../rules/drift";
import { storedDefaults } from "../rules/edit";
import { byProgress, hasEnded, phaseOf } from "../rules/phase";
import type { Sighting } from "../rules/phase";
import { plansFor } from "../rules/plan";
import { statusOf } from "../rules/status";
import { withSecretsWrapped } from "../rules/secrets";
import { settingsOf } from "../rules/settings";
import { heldBy, openState, toState } from "../rules/state";
import type { Stored } from "../rules/state";
import { isSameTime } from "../actions/observe";
import { observeHeld } from "../actions/ownership";

/** The requests of a state. The one that counts comes first: the one that ran, or else the nearest to running. */
export async function observeState(context: Context, stored: Stored): Promise<[Sighting, ...Sighting[]]> {
    if (stored.notes.empty) return [{ name: stored.status.name, nodes: [] }];
    const sightings = await Promise.all(
        heldBy(stored).map((held) => observeHeld(context, held, stored, { whole: true })),
    );
    return (stored.notes.ran ? sightings : sightings.sort(byProgress)) as [Sighting, ...Sighting[]];
}

/** Dependents key on `createTime`, so it keeps its spelling, and outlives the request. */
export function refreshedStatus(context: Context, { status: { createTime } }: Stored, seen: Sighting): RequestStatus {
    const status = statusOf(seen, context.scrub);
    return !seen.request || isSameTime(createTime, status.createTime) ? { ...status, createTime } : status;
}

/** Nothing, if the resource leaves the stack. `inputs` only if they have drifted. */
export async function read(context: Context, outputs: Props): Promise<{ state: Props; inputs?: Props } | undefined> {
    const stored = openState(outputs);
    const args = parseArgs(stored.inputs);
    const [leader, ...others] = await observeState(context, stored);
    const rivals = others.flatMap(({ name, request }) => (request ? [{ name, createTime: request.createTime }] : []));
    const ran = stored.notes.ran === true || phaseOf(leader) === "ready" || phaseOf(leader) === "ended";
    const kept = settingsOf(args).onEnded === "keep" && hasEnded(leader, ran);
    if (!leader.request && rivals.length === 0 && !kept) return undefined;

    const plan = plansFor(args, storedDefaults(stored)).find(({ name }) => name === leader.name);
    const settled = plan && phaseOf(leader) === "ready" && !stored.notes.pending?.length;
    const inputs = settled ? withDrift(stored.inputs, plan, leader.nodes) : stored.inputs;
    return {
        state: toState(inputs, refreshedStatus(context, stored, leader), { ...stored.notes, ran, rivals }),
        inputs: isDeepStrictEqual(inputs, stored.inputs) ? undefined : withSecretsWrapped(inputs),
    };
}
