/** The command line's reference, from the definitions that `--help` prints. */
import type { Command } from "commander";
import { program } from "../src/cli/program";
import { table } from "./markdown";

const withSubcommands = (command: Command): Command[] => [command, ...command.commands.flatMap(withSubcommands)];
const nameOf = (command: Command): string =>
    command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
const commands = program.commands.flatMap(withSubcommands);

const argumentsOf = (command: Command): string => command.usage().replace(/ ?\[(options|command)\]/g, "");

/** A flag that several commands share has one row. */
const flags = new Map<string, { cells: string[]; names: string[] }>();
for (const command of commands) {
    for (const option of command.options) {
        const cells = [`\`${option.flags}\``, program.createHelp().optionDescription(option)];
        const row = flags.get(cells.join()) ?? { cells, names: [] };
        flags.set(cells.join(), { cells, names: [...row.names, `\`${nameOf(command)}\``] });
    }
}

export const tables = {
    commands: table(
        ["Command", "Does"],
        commands.map((it) => [`\`${`${nameOf(it)} ${argumentsOf(it).trim()}`.trim()}\``, it.description()]),
    ),
    flags: table(
        ["Flag", "Of", "Meaning"],
        [...flags.values()].map(({ cells: [flag, meaning], names }) => [flag, names.join(", "), meaning]),
    ),
};
