/** The stack's state as a graph: its TPUs, their claims, and what depends on them. */
import { CLAIM_TYPE, nameIn, QUEUED_RESOURCE_TYPE } from "../../schema/contract";
import type { Props } from "../../schema/contract";

/** A resource of an exported state. */
export interface Resource {
    urn: string;
    type: string;
    outputs?: Props;
    parent?: string;
    /** The provider's URN, then `::` and its id. */
    provider?: string;
    dependencies?: string[];
    propertyDependencies?: Record<string, string[] | null>;
    deletedWith?: string;
    /** The program reads it, and does not manage it. */
    external?: boolean;
    /** It has been replaced, and is still to be deleted. */
    delete?: boolean;
    /** It has been deleted, and its replacement is still to be created. */
    pendingReplacement?: boolean;
    initErrors?: string[];
}

export const isTpu = ({ type }: { type: string }): boolean => type === QUEUED_RESOURCE_TYPE;
export const isClaim = ({ type }: { type: string }): boolean => type === CLAIM_TYPE;

export const namesIn = (urns: string[]): string => urns.map(nameIn).join(", ");

export const claimOf = (tpu: string): string => tpu.replace(`${QUEUED_RESOURCE_TYPE}::`, `${CLAIM_TYPE}::`);

/** With those whose claim alone is in the state, as after a create that was refused or killed. */
export function tpusIn(resources: Resource[]): string[] {
    const pairs = resources.filter((resource) => isTpu(resource) || isClaim(resource));
    return [...new Set(pairs.map(({ urn }) => urn.replace(`${CLAIM_TYPE}::`, `${QUEUED_RESOURCE_TYPE}::`)))];
}

export const find = (resources: Resource[], urn: string): Resource | undefined =>
    resources.find((resource) => resource.urn === urn && !resource.delete);

const needsOf = ({
    parent,
    provider,
    dependencies = [],
    propertyDependencies = {},
    deletedWith,
}: Resource): unknown[] => [
    parent,
    provider?.replace(/::[^:]*$/, ""),
    deletedWith,
    ...dependencies,
    ...Object.values(propertyDependencies).flat(),
];

/** Direct or not. A state lists each resource after those that it needs. */
export function dependentsOf(resources: Resource[], urns: string[]): Resource[] {
    const reached = new Set<unknown>(urns);
    return resources.filter(
        (resource) => needsOf(resource).some((urn) => reached.has(urn)) && reached.add(resource.urn),
    );
}

/** What a heal of these TPUs may touch. */
export function targetsFor(resources: Resource[], tpus: string[]): string[] {
    const urns = [...tpus, ...dependentsOf(resources, tpus).map(({ urn }) => urn)];
    return [...new Set(urns.flatMap((urn) => [claimOf(urn), urn]))];
}
