/** What the stack's state says of a TPU, its Commands and its other dependents. */
import { openCommand, type CommandState } from "../../../provider/command/state";
import type { Props } from "../../../schema/props";
import { claimUrnOf, dependentsOf, find, isClaim, isCommand, isTpu, type Resource } from "../../../stack/graph";
import type { Snapshot } from "../world";

export interface StoredCommand {
    resource: Resource;
    urn: string;
    state: CommandState;
}

export type StoredTpu = Resource & { outputs: Props };

export interface Group {
    urn: string;
    /** Undefined if the state lacks the TPU, or holds only the first half of its replace. */
    tpu?: StoredTpu;
    claim?: Resource;
    /** The Commands that run on this TPU. Each comes after those that it depends on. */
    commands: StoredCommand[];
    /** All that depends on the TPU, directly or not, but for claims. */
    dependents: Resource[];
    snapshot: Snapshot;
}

function runsOn(resources: Resource[], command: Resource, tpu: string): boolean {
    const named = resources.filter((it) => isTpu(it) && command.propertyDependencies?.tpu?.includes(it.urn));
    // The input names a second TPU if the first one's arguments come from it. A state lists that one first.
    return (named.at(-1)?.urn ?? tpu) === tpu;
}

function readGroup(snapshot: Snapshot, urn: string): Group {
    const { resources } = snapshot;
    const found = find(resources, urn);
    const dependents = dependentsOf(resources, [urn]).filter((it) => !it.delete && !isClaim(it));
    const commands = dependents
        .filter((it) => isCommand(it) && !it.pendingReplacement && runsOn(resources, it, urn))
        .map((resource) => ({
            resource,
            urn: resource.urn,
            state: openCommand(resource.outputs ?? {}, resource.inputs),
        }));
    const tpu = found?.outputs && !found.pendingReplacement ? { ...found, outputs: found.outputs } : undefined;
    return { urn, tpu, claim: find(resources, claimUrnOf(urn)), commands, dependents, snapshot };
}

const knownGroups = new WeakMap<Snapshot, Map<string, Group>>();

/** Every round of every TPU asks for it, so it is read once for a snapshot. */
export function groupOf(snapshot: Snapshot, urn: string): Group {
    const groups = knownGroups.get(snapshot) ?? new Map<string, Group>();
    const group = groups.get(urn) ?? readGroup(snapshot, urn);
    knownGroups.set(snapshot, groups.set(urn, group));
    return group;
}

export const jobsOf = ({ commands }: Group): StoredCommand[] => commands.filter(({ state }) => state.detach);

/** Whether `resource` depends on `upstream`, directly or not. */
export const dependsOn = ({ snapshot }: Group, resource: { urn: string }, upstream: { urn: string }): boolean =>
    dependentsOf(snapshot.resources, [upstream.urn]).some(({ urn }) => urn === resource.urn);

/** The resources that `keep` may write for this TPU. Without the TPU, its claim serves to take the lock. */
export const ownResources = ({ tpu, claim, commands }: Group): Resource[] =>
    tpu ? [tpu, ...commands.map(({ resource }) => resource)] : claim ? [claim] : [];

export const stackResource = ({ resources }: Snapshot): Resource | undefined =>
    resources.find(({ type }) => type === "pulumi:pulumi:Stack");

export const hasStackOutputs = (snapshot: Snapshot): boolean =>
    Object.keys(stackResource(snapshot)?.outputs ?? {}).length > 0;
