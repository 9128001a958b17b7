/** The stack's state as a graph: its TPUs, their claims, and what depends on them. */
import { kindOf } from "../schema/resourceTypes";
import { nameIn, siblingOf, typeIn } from "../schema/urns";
import type { Props } from "../schema/props";
import { nameAmong } from "./names";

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

/** The URN of anything but a TPU is given back as it is. */
export const claimUrnOf = (urn: string): string => (isTpu({ type: typeIn(urn) }) ? siblingOf(urn, "claim") : urn);

/** With those whose claim alone is in the state, as after a create that was refused or killed. */
export function tpusIn(resources: Resource[]): string[] {
    const pairs = resources.filter((resource) => isTpu(resource) || isClaim(resource));
    return [...new Set(pairs.map(({ urn }) => siblingOf(urn, "queuedResource")))];
}

/** What the command line calls a resource. */
export function displayName(resources: Resource[], urn: string): string {
    const type = typeIn(urn);
    const peers = isTpu({ type }) ? tpusIn(resources) : resources.filter((it) => it.type === type).map((it) => it.urn);
    return nameAmong(resources, peers, urn);
}

/** Those of `urns` that a user's word stands for. The name that is shown outranks a plain name that several have. */
export function namedBy(resources: Resource[], urns: string[], word: string): string[] {
    const shown = urns.filter((urn) => [urn, displayName(resources, urn).trim()].includes(word.trim()));
    return shown.length > 0 ? shown : urns.filter((urn) => nameIn(urn).trim() === word.trim());
}

export const displayNames = (resources: Resource[], urns: string[]): string =>
    urns.map((urn) => displayName(resources, urn)).join(", ");

/** The URN of the TPU with this name or URN. A stack with one TPU needs no name. */
export function tpuNamed(resources: Resource[], name?: string): string {
    const all = tpusIn(resources);
    if (all.length === 0) throw new Error("The stack has no TPU. Run `pulumi up` first, or choose another --stack.");
    const matches = name === undefined ? all : namedBy(resources, all, name);
    const [found, ...others] = matches;
    if (found === undefined)
        throw new Error(
            `The stack has no TPU named ${JSON.stringify(name)}. Its TPUs are: ${displayNames(resources, all)}.`,
        );
    if (others.length === 0) return found;
    const several =
        name === undefined ? "The stack has several TPUs" : `Several TPUs are named ${JSON.stringify(name)}`;
    throw new Error(`${several}. Name one of them: ${displayNames(resources, matches)}.`);
}

export const commandsIn = (resources: Resource[]): Resource[] => resources.filter((it) => isCommand(it) && !it.delete);

/** With no name, the only detached Command, or else the only Command. */
export function commandNamed(resources: Resource[], name?: string): Resource {
    const commands = commandsIn(resources);
    if (commands.length === 0) throw new Error("The stack has no Command. Run `pulumi up`, or choose another --stack.");
    const urns = commands.map(({ urn }) => urn);
    const detached = commands.filter(({ outputs }) => outputs?.detach);
    const matches = name === undefined ? urns : namedBy(resources, urns, name);
    const named = commands.filter(({ urn }) => matches.includes(urn));
    const [found, ...others] = name === undefined && detached.length > 0 ? detached : named;
    if (!found)
        throw new Error(
            `The stack has no Command named "${name}". Its Commands are: ${displayNames(resources, urns)}.`,
        );
    if (others.length === 0) return found;
    throw new Error(`The stack has several such Commands. Name one of them: ${displayNames(resources, matches)}`);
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
    return [...new Set(urns.flatMap((urn) => [claimUrnOf(urn), urn]))];
}
