/** The stack's state as a graph: its TPUs, their claims, and what depends on them. */
import { kindOf } from "../schema/resourceTypes";
import { nameIn, siblingOf, typeIn } from "../schema/urns";
import type { Props } from "../schema/props";

/** A resource of an exported state. */
export interface Resource {
    urn: string;
    type: string;
    id?: string;
    inputs?: Props;
    outputs?: Props;
    parent?: string;
    /** The provider's URN, then `::` and its id. */
    provider?: string;
    dependencies?: string[];
    propertyDependencies?: Record<string, string[] | null>;
    deletedWith?: string;
    protect?: boolean;
    retainOnDelete?: boolean;
    /** The program reads it, and does not manage it. */
    external?: boolean;
    /** It has been replaced, and is still to be deleted. */
    delete?: boolean;
    /** It has been deleted, and its replacement is still to be created. */
    pendingReplacement?: boolean;
    initErrors?: string[];
    /** False for a component. */
    custom?: boolean;
    /** When Pulumi last created or changed it. */
    modified?: string;
    resourceHooks?: Record<string, string[]>;
    replaceWith?: string[];
}

export const isTpu = ({ type }: { type: string }): boolean => kindOf(type) === "queuedResource";
export const isClaim = ({ type }: { type: string }): boolean => kindOf(type) === "claim";
export const isCommand = ({ type }: { type: string }): boolean => kindOf(type) === "command";

export const namesIn = (urns: string[]): string => urns.map(nameIn).join(", ");

/** The URN of anything but a TPU is given back as it is. */
export const claimOf = (urn: string): string => (isTpu({ type: typeIn(urn) }) ? siblingOf(urn, "claim") : urn);

/** With those whose claim alone is in the state, as after a create that was refused or killed. */
export function tpusIn(resources: Resource[]): string[] {
    const pairs = resources.filter((resource) => isTpu(resource) || isClaim(resource));
    return [...new Set(pairs.map(({ urn }) => siblingOf(urn, "queuedResource")))];
}

/** The URN of the TPU with this name or URN. A stack with one TPU needs no name. */
export function tpuNamed(resources: Resource[], name?: string): string {
    const all = tpusIn(resources);
    if (all.length === 0) throw new Error("The stack has no TPU. Run `pulumi up` first, or choose another --stack.");
    const wanted = name?.trim();
    const [found, ...others] = all.filter((urn) => wanted === undefined || [urn, nameIn(urn).trim()].includes(wanted));
    if (found === undefined)
        throw new Error(`The stack has no TPU named ${JSON.stringify(name)}. Its TPUs are: ${namesIn(all)}.`);
    if (others.length === 0) return found;
    if (wanted === undefined) throw new Error(`The stack has several TPUs. Name one of them: ${namesIn(all)}.`);
    throw new Error(
        `Several TPUs are named ${JSON.stringify(name)}. Give one of these URNs in single quotes:\n` +
            [found, ...others].join("\n"),
    );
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

/** These TPUs, their dependents, and the claims of both. */
export function targetsFor(resources: Resource[], tpus: string[]): string[] {
    const urns = [...tpus, ...dependentsOf(resources, tpus).map(({ urn }) => urn)];
    return [...new Set(urns.flatMap((urn) => [claimOf(urn), urn]))];
}
