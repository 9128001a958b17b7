/** The TPU or the Command that a name stands for in a stack's state. */
import { readConfig } from "../../client/config";
import { openCommand, type CommandState } from "../../provider/command/state";
import { observeTpu, sshTargetsOf } from "../../provider/command/workers";
import { Inspector } from "../../provider/request/report/inspect";
import type { Observation } from "../../provider/request/survey/readiness";
import { checkStamp, programOf } from "../../provider/request/state/state";
import type { CommandValues } from "../../schema/command";
import type { Props } from "../../schema/props";
import type { Mask } from "../../schema/masking";
import type { SshTargets } from "../../ssh/session";
import { openStack } from "../../stack";
import { commandNamed, commandsIn, displayName, find, namedBy, tpuNamed, tpusIn } from "../../stack/graph";

export type SshOverrides = NonNullable<CommandValues["ssh"]>;

export interface StackItem {
    name: string;
    /** Its workers as they are now at Google. */
    workers(overrides: SshOverrides): Promise<SshTargets>;
}

export interface StackCommand extends StackItem {
    urn: string;
    state: CommandState;
    /** The TPU of its last run, as it is now at Google. */
    tpuNow(overrides: SshOverrides): Promise<{ seen: Observation; workers: SshTargets }>;
}

export interface StackItems {
    name: string;
    tpu(name?: string): StackItem;
    allTpus(): StackItem[];
    command(name?: string): StackCommand;
    /** Undefined if the stack has no such Command. */
    findCommand(name?: string): StackCommand | undefined;
    mask: Mask;
}

export async function readStack(stackName: string | undefined): Promise<StackItems> {
    const stack = await openStack(stackName);
    // gcloud must see the stack's environments too.
    Object.assign(process.env, (await stack.environment()).env);
    const config = readConfig();
    const { apiFor } = new Inspector(config);
    const { resources, mask } = stack.state;
    const commands = commandsIn(resources);

    /** Google is read as the resource with these outputs reads it. */
    async function liveTpu(
        outputs: Props,
        tpu: Parameters<typeof observeTpu>[1],
        args: Pick<CommandValues, "ssh" | "workers">,
        runAs?: string,
    ): ReturnType<StackCommand["tpuNow"]> {
        checkStamp(outputs, config);
        const program = programOf(outputs);
        const reader = {
            api: apiFor(program.identity ?? {}),
            config,
            program,
            readResources: () => Promise.resolve(resources),
        };
        const seen = await observeTpu(reader, tpu);
        return { seen, workers: sshTargetsOf(reader, seen, args, runAs) };
    }

    function tpuItem(urn: string): StackItem {
        const { outputs } = find(resources, urn) ?? {};
        const { ssh } =
            commands
                .filter(({ dependencies }) => dependencies?.includes(urn))
                .map((command) => openCommand(command.outputs ?? {}, command.inputs))
                .find((state) => state.ssh?.user ?? state.ssh?.iap ?? state.ssh?.internalIp ?? state.ssh?.options) ??
            {};
        return {
            name: displayName(resources, urn),
            async workers(flags) {
                if (!outputs)
                    throw new Error(
                        `"${displayName(resources, urn)}" is not in the stack's state yet. Wait for \`pulumi up\` to end, or run it again.`,
                    );
                const tpu = { name: String(outputs.name), createTime: outputs.createTime as string | undefined };
                return (await liveTpu(outputs, tpu, { ssh: { ...ssh, ...flags } })).workers;
            },
        };
    }

    function commandItem(name?: string): StackCommand {
        const { urn, inputs = {}, outputs = {} } = commandNamed(resources, name);
        const state = openCommand(outputs, inputs);
        const { __run: run, ssh, workers } = state;
        const tpuNow: StackCommand["tpuNow"] = (flags) =>
            liveTpu(outputs, run?.tpu, { ssh: { ...ssh, ...flags }, workers }, run?.user);
        return {
            name: displayName(resources, urn),
            urn,
            state,
            tpuNow,
            workers: async (flags) => (await tpuNow(flags)).workers,
        };
    }

    return {
        name: stack.name,
        tpu: (name) => tpuItem(tpuNamed(resources, name)),
        // With no TPU, `tpuNamed` says so.
        allTpus: () => (tpusIn(resources).length > 0 ? tpusIn(resources) : [tpuNamed(resources)]).map(tpuItem),
        command: commandItem,
        findCommand: (name) =>
            commands.some(({ urn }) => name === undefined || namedBy(resources, [urn], name).length > 0)
                ? commandItem(name)
                : undefined,
        mask,
    };
}
