/** The TPU or the Command that a name stands for in a stack's state. */
import { readConfig } from "../../client/config";
import { openCommand, type CommandState } from "../../provider/command/state";
import { observeTpu, sshTargetsOf } from "../../provider/command/workers";
import { Inspector } from "../../provider/request/report/inspect";
import { checkStamp, programOf } from "../../provider/request/state/state";
import type { CommandValues } from "../../schema/command";
import type { Props } from "../../schema/props";
import { nameIn } from "../../schema/urns";
import type { Mask } from "../../schema/masking";
import type { SshTargets } from "../../ssh/session";
import { openStack } from "../../stack";
import { find, isCommand, namesIn, tpuNamed, tpusIn } from "../../stack/graph";
import type { Resource } from "../../stack/graph";

export interface StackItem {
    name: string;
    /** Its workers as they are now at Google. */
    workers(overrides: NonNullable<CommandValues["ssh"]>): Promise<SshTargets>;
}

export interface StackItems {
    tpu(name?: string): StackItem;
    allTpus(): StackItem[];
    command(name?: string): StackItem & { state: CommandState };
    mask: Mask;
}

/** With no name, the only detached Command, or else the only Command. */
function commandNamed(commands: Resource[], name?: string): Resource {
    if (commands.length === 0) throw new Error("The stack has no Command. Run `pulumi up`, or choose another --stack.");
    const detached = commands.filter(({ outputs }) => outputs?.detach);
    const named = commands.filter(({ urn }) => [urn, nameIn(urn)].includes(name?.trim() ?? ""));
    const [found, ...others] = name !== undefined ? named : detached.length > 0 ? detached : commands;
    const urns = commands.map(({ urn }) => urn);
    if (!found) throw new Error(`The stack has no Command named "${name}". Its Commands are: ${namesIn(urns)}.`);
    if (others.length === 0) return found;
    const choices = name === undefined ? namesIn(urns) : named.map(({ urn }) => urn).join(", ");
    throw new Error(`The stack has several such Commands. Name one of them: ${choices}`);
}

export async function readStack(stackName: string | undefined): Promise<StackItems> {
    const stack = await openStack(stackName);
    // gcloud must see the stack's environments too.
    Object.assign(process.env, (await stack.environment()).env);
    const config = readConfig();
    const { apiFor } = new Inspector(config);
    const { resources, mask } = stack.state;
    const commands = resources.filter((resource) => isCommand(resource) && !resource.delete);

    /** Google is read as the resource with these outputs reads it. */
    async function liveWorkers(
        outputs: Props,
        tpu: Parameters<typeof observeTpu>[1],
        args: Pick<CommandValues, "ssh" | "workers">,
        runAs?: string,
    ): Promise<SshTargets> {
        checkStamp(outputs, config);
        const program = programOf(outputs);
        const reader = { api: apiFor(program.identity ?? {}), config, program };
        return sshTargetsOf(reader, await observeTpu(reader, tpu), args, runAs);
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
            name: nameIn(urn),
            async workers(flags) {
                if (!outputs)
                    throw new Error(
                        `"${nameIn(urn)}" is not in the stack's state yet. Wait for \`pulumi up\` to end, or run it again.`,
                    );
                const tpu = { name: String(outputs.name), createTime: outputs.createTime as string | undefined };
                return liveWorkers(outputs, tpu, { ssh: { ...ssh, ...flags } });
            },
        };
    }

    return {
        tpu: (name) => tpuItem(tpuNamed(resources, name)),
        // With no TPU, `tpuNamed` says so.
        allTpus: () => (tpusIn(resources).length > 0 ? tpusIn(resources) : [tpuNamed(resources)]).map(tpuItem),
        command(name) {
            const { urn, inputs = {}, outputs = {} } = commandNamed(commands, name);
            const state = openCommand(outputs, inputs);
            const { __run: run, ssh, workers } = state;
            return {
                name: nameIn(urn),
                state,
                workers: (flags) => liveWorkers(outputs, run?.tpu, { ssh: { ...ssh, ...flags }, workers }, run?.user),
            };
        },
        mask,
    };
}
