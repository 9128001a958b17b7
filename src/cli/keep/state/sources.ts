/** Which of a TPU's dependents `keep` can renew from the state alone, and which need the program. */
import { digestOf, openCommandArgs } from "../../../provider/command/state";
import type { CommandValues } from "../../../schema/command";
import { leaves } from "../../../schema/json";
import { isCommand, type Resource } from "../../../stack/graph";
import type { Group, StoredCommand } from "./group";

/** These inputs are `keep`'s to renew. */
const OWN_INPUTS = ["tpu", "__program"];

/** A digest is slow to compute, on purpose. */
const knownArgs = new WeakMap<object, CommandValues | undefined>();

/** The arguments that were last applied. After a failed update, the state has the old inputs with the new run, and lacks them. */
export function appliedArgs({ resource: { inputs = {} }, state }: StoredCommand): CommandValues | undefined {
    if (knownArgs.has(inputs)) return knownArgs.get(inputs);
    const args = openCommandArgs(inputs);
    const { __run, __files, __command } = state;
    const isApplied =
        !__run || state.state === "waiting" || (args && digestOf(args, __files?.hash, __command) === __run.digest);
    knownArgs.set(inputs, isApplied ? args : undefined);
    return knownArgs.get(inputs);
}

export const runIdOf = ({ state }: StoredCommand): string => state.__run?.id ?? "";

/** The resources of the group from which an input takes its value. */
function sourcesOf(group: Group, { propertyDependencies = {} }: Resource, key: string): string[] {
    const isInGroup = (urn: string): boolean => urn === group.urn || group.dependents.some((it) => it.urn === urn);
    return (propertyDependencies[key] ?? []).filter(isInGroup);
}

/** The Commands of this TPU whose `runId` stands in the triggers, unmistakably. Undefined if the triggers take anything else. */
export function triggeringCommands(group: Group, { resource }: StoredCommand): StoredCommand[] | undefined {
    const values = leaves(resource.inputs?.triggers).map(([, value]) => value);
    const sources = sourcesOf(group, resource, "triggers");
    const commands = group.commands.filter(({ urn }) => sources.includes(urn));
    const isPlain = (command: StoredCommand): boolean => {
        const count = values.filter((value) => value === runIdOf(command)).length;
        // Every Command that has not run has the same empty id.
        return runIdOf(command) ? count > 0 : count === 1 && commands.filter((it) => !runIdOf(it)).length === 1;
    };
    return commands.length === sources.length && commands.every(isPlain) ? commands : undefined;
}

const takesInputsFrom = (group: Group, resource: Resource, except: string[] = []): boolean =>
    Object.keys(resource.propertyDependencies ?? {}).some(
        (key) => !except.includes(key) && sourcesOf(group, resource, key).length > 0,
    );

/** Whether the stored inputs are right for a new TPU too. */
export function runsFromState(group: Group, command: StoredCommand): boolean {
    if (takesInputsFrom(group, command.resource, [...OWN_INPUTS, "triggers"]) || !appliedArgs(command)) return false;
    return triggeringCommands(group, command)?.every((trigger) => runsFromState(group, trigger)) ?? false;
}

/** The dependents that are no Commands of this TPU, and that a new TPU may change. A component has no steps of its own. */
export const otherDependents = (group: Group): Resource[] =>
    group.dependents.filter((it) => {
        if (group.commands.some(({ urn }) => urn === it.urn) || it.custom === false) return false;
        return !isCommand(it) || takesInputsFrom(group, it);
    });

export const needingProgram = (group: Group): Resource[] => [
    ...group.commands.filter((command) => !runsFromState(group, command)).map(({ resource }) => resource),
    ...otherDependents(group),
];
