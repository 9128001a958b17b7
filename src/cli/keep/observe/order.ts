/** The order of a TPU's dependents: which may go now, as all that they depend on is there. It is pure. */
import type { CommandState } from "../../../provider/command/state";
import { isTpu, type Resource } from "../../../stack/graph";
import { dependsOn, hasStackOutputs, stackResource, type Group } from "../state/group";
import { notesIn } from "../state/notes";
import { otherDependents } from "../state/sources";
import { hasDelivered, type CommandStanding } from "./needs";

/** The dependents that the program has still to renew, and the stack itself for its outputs. `handled` have had their turn. */
export function pendingDependents(group: Group, commands: CommandStanding[], handled: ReadonlySet<string>): Resource[] {
    const hasMoved = !!notesIn(group.tpu?.outputs).earlier?.length;
    const stack = hasStackOutputs(group.snapshot) ? stackResource(group.snapshot) : undefined;
    return [
        ...commands.filter(({ need }) => need === "program").map(({ resource }) => resource),
        ...(hasMoved ? [...otherDependents(group), ...(stack ? [stack] : [])] : []),
    ].filter(({ urn }) => !handled.has(urn));
}

const wantsStart = ({ need }: CommandStanding): boolean => need === "start" || need === "restart";

export const startableCommands = (group: Group, commands: CommandStanding[], pending: Resource[]): CommandStanding[] =>
    commands.filter(
        (command) =>
            wantsStart(command) &&
            ![...commands.filter((it) => !hasDelivered(it)), ...pending].some((it) => dependsOn(group, command, it)),
    );

/** The lost jobs that run on, on some worker, while they wait for their set-ups. They may hold the chips, or a mount. */
export const commandsInTheWay = (commands: CommandStanding[], startable: CommandStanding[]): CommandStanding[] =>
    commands.filter(
        (it) =>
            it.need === "start" &&
            !startable.includes(it) &&
            it.judgement?.workers.some(({ state }) => state === "running"),
    );

/** A dependent that needs a second TPU too is left for the heal of that one. */
export function renewableDependents(group: Group, commands: CommandStanding[], pending: Resource[]): Resource[] {
    const hasNoWorkers = (tpu: Resource): boolean => !(tpu.outputs?.workers as unknown[] | undefined)?.length;
    const missing = [
        ...commands.filter((it) => !hasDelivered(it) && !pending.includes(it.resource)),
        ...group.snapshot.resources.filter((it) => isTpu(it) && !it.delete && hasNoWorkers(it)),
    ];
    return pending.filter((dependent) => !missing.some((it) => dependsOn(group, dependent, it)));
}

/** The `state` that the workers' answers call for, if the stored one is another. */
export function stateToStore({ need, state }: CommandStanding): CommandState["state"] | undefined {
    const isStarted = need === "running" || need === "ending" || need === "finalize";
    const wanted = isStarted ? "started" : need === "done" ? "succeeded" : need === "exhausted" ? "failed" : undefined;
    return wanted === state.state ? undefined : wanted;
}
