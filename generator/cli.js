// The command line's reference, from the definitions that `--help` prints.
const { program } = require("../src/cli/program.ts");
const { table } = require("./markdown");

const withSubcommands = (command) => [command, ...command.commands.flatMap(withSubcommands)];
const nameOf = (command) =>
    command.parent === program ? command.name() : `${nameOf(command.parent)} ${command.name()}`;
const commands = program.commands.flatMap(withSubcommands);

const argumentsOf = (command) => command.usage().replace(/ ?\[(options|command)\]/g, "");

/** A flag that several commands share has one row. */
const flags = new Map();
for (const command of commands) {
    for (const option of command.options) {
        const cells = [`\`${option.flags}\``, program.createHelp().optionDescription(option)];
        const row = flags.get(cells.join()) ?? { cells, names: [] };
        flags.set(cells.join(), { cells, names: [...row.names, `\`${nameOf(command)}\``] });
    }
}

const tables = {
    commands: table(
        ["Command", "Does"],
        commands.map((it) => [`\`${`${nameOf(it)} ${argumentsOf(it).trim()}`.trim()}\``, it.description()]),
    ),
    flags: table(
        ["Flag", "Of", "Meaning"],
        [...flags.values()].map(({ cells: [flag, meaning], names }) => [flag, names.join(", "), meaning]),
    ),
};

module.exports = { tables };
