/** What the stack's state says of a TPU and its dependents. */
import { openCommand } from "../../provider/command/state";
import { hasRunOn } from "../../provider/command/status";
import { dependentsOf, find, isCommand, isTpu, targetsFor } from "../../stack/graph";
import type { Resource } from "./world";

/** A TPU, its dependents, and the claims of both. */
export function groupOf(resources: Resource[], tpu: string): Resource[] {
    const urns = new Set(targetsFor(resources, [tpu]));
    return resources.filter(({ urn }) => urns.has(urn));
}

/** It changes whenever Pulumi writes the TPU or a dependent. */
export const stampOf = (resources: Resource[], tpu: string): string =>
    groupOf(resources, tpu)
        .map(({ urn, modified, pendingReplacement }) => [urn, modified, pendingReplacement].join())
        .sort()
        .join("\n");

export const modifiedMs = (resource?: Resource): number => Date.parse(resource?.modified ?? "");

/** Its step failed, or it was deleted and not yet replaced. */
export const isCutShort = ({ pendingReplacement, initErrors }: Resource): boolean =>
    Boolean(pendingReplacement) || Boolean(initErrors?.length);

/** Whether `resource` has not been written since `upstream` was. An old state has no times, and then it may be so. */
export const isOlder = (resource: Resource, upstream?: Resource): boolean =>
    !(modifiedMs(resource) >= modifiedMs(upstream));

/** Whether a Command's last run was started on the nodes that the state has now. */
export function isCurrent(resources: Resource[], { outputs = {}, inputs }: Resource): boolean {
    const command = openCommand(outputs, inputs);
    const isItsTpu = ({ outputs: { name, nodes } = {} }: Resource): boolean =>
        hasRunOn(command, { name: name as string, nodes: (nodes ?? []) as { id: string }[] });
    return ["started", "succeeded"].includes(command.state) && resources.filter(isTpu).some(isItsTpu);
}

/** Whether a change of this resource may be work that a heal has left, and not an edit. */
export function isBehind(resources: Resource[], resource: Resource): boolean {
    if (isCutShort(resource) || (isCommand(resource) && !isCurrent(resources, resource))) return true;
    return (resource.dependencies ?? [])
        .map((urn) => find(resources, urn))
        .some((upstream) => upstream && !(isCommand(resource) && isTpu(upstream)) && isOlder(resource, upstream));
}

export const tpusBehind = (resources: Resource[], tpu: string): string[] =>
    dependentsOf(resources, [tpu])
        .filter(isTpu)
        .map(({ urn }) => urn);

/** The Commands that run on this TPU. One that runs elsewhere may depend on it too. */
export function commandsOn(resources: Resource[], tpu: string): Resource[] {
    const dependents = dependentsOf(resources, [tpu]).filter((it) => isCommand(it) && !it.delete);
    const tpusOf = ({ propertyDependencies }: Resource): Resource[] =>
        resources.filter((it) => isTpu(it) && propertyDependencies?.tpu?.includes(it.urn));
    return dependents.filter((it) => tpusOf(it).length === 0 || tpusOf(it).some(({ urn }) => urn === tpu));
}

export const jobsOn = (resources: Resource[], tpu: string): Resource[] =>
    commandsOn(resources, tpu).filter(({ outputs = {}, inputs }) => openCommand(outputs, inputs).detach);

/** Makes all other resources stop referring to `gone`. With `inherit`, they need what it needed instead. */
export function unlink(resources: Resource[], gone: Resource, inherit: boolean): Resource[] {
    const swap = (urns?: string[] | null): string[] => [
        ...new Set(urns?.flatMap((urn) => (urn !== gone.urn ? urn : inherit ? (gone.dependencies ?? []) : []))),
    ];
    return resources.map((it) => ({
        ...it,
        parent: it.parent === gone.urn ? gone.parent : it.parent,
        deletedWith: it.deletedWith === gone.urn ? undefined : it.deletedWith,
        replaceWith: it.replaceWith?.filter((urn) => urn !== gone.urn),
        dependencies: it.dependencies && swap(it.dependencies),
        propertyDependencies:
            it.propertyDependencies &&
            Object.fromEntries(Object.entries(it.propertyDependencies).map(([key, urns]) => [key, swap(urns)])),
    }));
}
