/** What `keep` has the engine store. Each function is pure, but for the ids that it draws. */
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import cloneDeepWith from "lodash/cloneDeepWith";
import omitBy from "lodash/omitBy";
import pick from "lodash/pick";
import type { Config } from "../../../client/config";
import {
    digestOf,
    finalVerdictOf,
    nextRunId,
    openCommandArgs,
    slicesHash,
    type CommandState,
} from "../../../provider/command/state";
import { hasRunOn } from "../../../provider/command/status";
import { slicesOf } from "../../../provider/command/workers";
import { openState, saveState, type State } from "../../../provider/request/state/state";
import type { Observation } from "../../../provider/request/survey/readiness";
import type { CommandValues } from "../../../schema/command";
import { OUTPUT_KEYS } from "../../../schema/fields";
import { isObject, plain } from "../../../schema/json";
import type { Write } from "../../../schema/keep";
import { SIGNATURE_KEY, type Props } from "../../../schema/props";
import { withSecretsWrapped } from "../../../schema/secrets";
import { hasStackOutputs, type Group, type StoredCommand } from "./group";
import { notesIn, type EarlierOutputs, type KeepNotes } from "./notes";
import { storedPatterns } from "./patterns";
import { needingProgram, runIdOf, runsFromState, triggeringCommands } from "./sources";

export type Writes = Map<string, Write>;

/** A dependent may have been renewed in any of the heals that have passed. Each kept set of outputs may cost a preview. */
const MOST_EARLIER_OUTPUTS = 3;

/** The group's outputs as a program sees them now. A secret is left out, as its copy would be stored in plain text. */
function shownOutputs({ urn, tpu, commands }: Group, config: Config): EarlierOutputs["outputs"] {
    const outputs = pick(saveState(openState(tpu?.outputs ?? {}), config), OUTPUT_KEYS);
    return {
        [urn]: omitBy(outputs, (value) => isObject(value) && SIGNATURE_KEY in value),
        ...Object.fromEntries(commands.map((it) => [it.urn, { runId: runIdOf(it), state: it.state.state }])),
    };
}

/** Adds the present outputs to the earlier ones, if a dependent may have been applied with them and `state` has others. */
function earlierAfter(group: Group, state: State, config: Config): KeepNotes["earlier"] {
    const { earlier = [] } = notesIn(group.tpu?.outputs);
    const before = openState(group.tpu?.outputs ?? {}).status;
    const identity = ({ name, createTime, nodes }: State["status"]): unknown =>
        plain([name, createTime, nodes.map(({ id, workers }) => [id, workers])]);
    const mayBeApplied = earlier.length === 0 || before.nodes.length > 0;
    if (isDeepStrictEqual(identity(before), identity(state.status)) || !mayBeApplied) return earlier;
    if (!hasStackOutputs(group.snapshot) && needingProgram(group).length === 0) return earlier;
    const all = [
        ...earlier,
        { untilMs: Date.now(), outputs: shownOutputs(group, config), patterns: storedPatterns(group) },
    ];
    return all.length > MOST_EARLIER_OUTPUTS ? all.toSpliced(1, 1) : all;
}

/** The engine keeps only those outputs secret that were secret before, and an abridged state has lacked some. */
export function tpuWrite(group: Group, state: State, config: Config): Write {
    const notes = { ...notesIn(group.tpu?.outputs), write: randomUUID(), earlier: earlierAfter(group, state, config) };
    return { outputs: { ...withSecretsWrapped(saveState(state, config)), __keep: plain(notes) } };
}

export function notesWrite({ tpu }: Group, change: KeepNotes): Write {
    return { outputs: { ...tpu?.outputs, __keep: plain({ ...notesIn(tpu?.outputs), ...change }) } };
}

export function commandWrite({ resource }: StoredCommand, change: Partial<CommandState>): Write {
    const runId = change.__run && { runId: change.__run.id };
    return { outputs: plain({ ...resource.outputs, ...change, ...runId }) };
}

export const isOnNodes = ({ state }: StoredCommand, seen: Observation): boolean =>
    state.state !== "waiting" && hasRunOn(state, { name: seen.name, nodes: slicesOf(seen) });

/** Whether `assignments` would give the Command a run on these nodes. */
export const isUnassigned = (group: Group, command: StoredCommand, seen: Observation): boolean =>
    !isOnNodes(command, seen) && !finalVerdictOf(command.state) && runsFromState(group, command);

/**
 * Stores each Command that has not run on these nodes as `interrupted`, with the id of its coming run. So an `up` meanwhile
 * joins the same runs, and an `up` afterwards finds the inputs that the program gives.
 */
export function assignments(group: Group, seen: Observation, createTime: string): Writes {
    const slices = slicesOf(seen);
    const tpu = { name: seen.name, createTime: seen.request?.createTime ?? "", slices: slicesHash(slices) };
    const newIds = new Map<string, string>();
    const writes: Writes = new Map();
    for (const command of group.commands.filter((it) => isUnassigned(group, it, seen))) {
        const { resource, state, urn } = command;
        const triggers = triggeringCommands(group, command) ?? [];
        const renewed = (value: unknown): string | undefined =>
            newIds.get(triggers.find((it) => runIdOf(it) === value)?.urn ?? "");
        const inputs: Props = plain({
            ...resource.inputs,
            tpu: {
                ...(resource.inputs?.tpu as Props),
                name: seen.name,
                createTime,
                nodes: slices.map(({ id }) => ({ id })),
            },
            triggers: cloneDeepWith(resource.inputs?.triggers, renewed) as unknown,
        });
        const args = openCommandArgs(inputs) as CommandValues;
        const wanted = {
            digest: digestOf(args, state.__files?.hash, state.__command),
            tpu,
            detached: args.detach ?? false,
        };
        const __run = { ...wanted, id: nextRunId(state, wanted) };
        newIds.set(urn, __run.id);
        writes.set(urn, { ...commandWrite(command, { state: "interrupted", workers: args.workers, __run }), inputs });
    }
    return writes;
}
