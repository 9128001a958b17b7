/** The TPU or the Command that a name stands for in a stack's state. */
import { readConfig } from "../../client/config";
import { openCommand, outputMasker, reachOfStored } from "../../provider/command/status";
import { Inspector } from "../../provider/request/report/inspect";
import type { CommandValues } from "../../schema/command";
import { kindOf, nameIn } from "../../schema/contract";
import type { Reach } from "../../ssh/fanOut";
import type { RunRef } from "../../job/runs";
import { openStack } from "../../stack";
import { find, namesIn, tpuNamed, tpusIn } from "../../stack/graph";
import type { Resource } from "../../stack/graph";

export interface StackItem {
    name: string;
    /** Its workers as they are now at Google. */
    reach(overrides: NonNullable<CommandValues["ssh"]>): Promise<Reach>;
}

export interface StackItems {
    tpu(name?: string): StackItem;
    allTpus(): StackItem[];
    command(name?: string): StackItem & { run?: RunRef; mask: (text: string) => string };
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
    const google = { apiFor: new Inspector(config).apiFor, config };
    const { resources } = stack.state;
    const commands = resources.filter(({ type, delete: isOld }) => kindOf(type) === "command" && !isOld);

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
            async reach(flags) {
                if (!outputs)
                    throw new Error(
                        `"${nameIn(urn)}" is not in the stack's state yet. Wait for \`pulumi up\` to end, or run it again.`,
                    );
                const tpu = { name: String(outputs.name), createTime: outputs.createTime as string | undefined };
                return reachOfStored(google, outputs, tpu, { ssh: { ...ssh, ...flags } });
            },
        };
    }

    return {
        tpu: (name) => tpuItem(tpuNamed(resources, name)),
        // With no TPU, `tpuNamed` says so.
        allTpus: () => (tpusIn(resources).length > 0 ? tpusIn(resources) : [tpuNamed(resources)]).map(tpuItem),
        command(name) {
            const { urn, inputs = {}, outputs = {} } = commandNamed(commands, name);
            const { __command: command, __run: run, ssh, workers } = openCommand(outputs, inputs);
            return {
                name: nameIn(urn),
                run: run && { command, id: run.id },
                mask: outputMasker(inputs),
                reach: (flags) =>
                    reachOfStored(google, outputs, run?.tpu, { ssh: { user: run?.user, ...ssh, ...flags }, workers }),
            };
        },
    };
}
