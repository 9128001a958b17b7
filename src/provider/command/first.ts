/** The state from which a new Command starts. */
import type { CommandValues } from "../../schema/command";
import { nameIn } from "../../schema/urns";
import { isCommand } from "../../stack/graph";
import type { CommandContext } from "./context";
import { commandKey, digestOf, openCommand, type CommandState } from "./state";

/**
 * Pulumi creates a renamed resource before it deletes the old one, so the two runs would share the chips. A detached Command
 * therefore takes over the run of one that has the same arguments and TPU, and that the program no longer declares.
 */
export async function firstState(
    context: CommandContext,
    args: CommandValues,
    filesHash?: string,
): Promise<CommandState> {
    const { urn } = context.program;
    const others = (await context.readResources())
        .filter((it) => isCommand(it) && it.urn !== urn && !it.pendingReplacement)
        .map((it) => ({ urn: it.urn, state: openCommand(it.outputs ?? {}) }));

    const renamed = others.find(
        ({ urn, state: { __command, __run } }) =>
            !context.declared.has(urn) &&
            !context.takenOver.has(urn) &&
            __run?.detached &&
            __run.tpu.name === args.tpu.name &&
            __run.digest === digestOf(args, filesHash, __command),
    );
    if (renamed) {
        context.takenOver.add(renamed.urn);
        context.say(
            "info",
            `The command takes over the run of "${nameIn(renamed.urn)}", which has the same arguments.`,
        );
        return { ...renamed.state, ssh: args.ssh, __omitted: undefined };
    }

    // A Command that had this name before keeps its key.
    let key = commandKey(urn);
    while (others.some(({ state }) => state.__command === key)) key = commandKey(key);
    return { state: "waiting", detach: false, __command: key };
}
