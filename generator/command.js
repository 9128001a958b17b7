// What is generated for `Command`.
const { commandOutputSchema, commandSchema } = require("../src/schema/command.ts");
const { argumentTable, outputTable } = require("./markdown");
const { modelOf } = require("./model");
const { argsTypes, properties } = require("./typescript");

const args = modelOf(commandSchema, "CommandArgs", "What to copy and run, and on which workers.");
const outputs = modelOf(commandOutputSchema, "CommandOutputs", "How the last `up` left a command.");

const CHANGES = {
    update: "Changing it runs the command again.",
    setting: "Changing it does not run the command again.",
};

const files = {
    "src/resources/generated/commandArgs.ts": `import { QueuedResource } from "../queuedResource";
        ${argsTypes(args, CHANGES)}`,
    "src/resources/generated/commandProperties.ts": `import * as pulumi from "@pulumi/pulumi";
        import { TpuResource } from "../base";

        export abstract class CommandProperties extends TpuResource {\n${properties({ fields: [] }, outputs)}\n}`,
};

const tables = { command: argumentTable(args), "command outputs": outputTable(outputs) };

module.exports = { args, CHANGES, files, outputs, tables };
