/** What is generated for `Command`. */
import { commandOutputSchema, commandSchema } from "../src/schema/command";
import { argumentTable, outputTable } from "./markdown";
import { modelOf } from "./model";
import type { ChangeTexts } from "./model";
import { argsTypes, properties } from "./typescript";

export const args = modelOf(commandSchema, "CommandArgs", "What to copy and run, and on which workers.");
export const outputs = modelOf(commandOutputSchema, "CommandOutputs", "How the last `up` left a command.");

export const CHANGES: ChangeTexts = {
    update: "Changing it runs the command again.",
    setting: "Changing it does not run the command again.",
};

export const files = {
    "src/resources/generated/commandArgs.ts": `import { QueuedResource } from "../queuedResource";
        ${argsTypes(args, CHANGES)}`,
    "src/resources/generated/commandProperties.ts": `import * as pulumi from "@pulumi/pulumi";
        import { TpuResource } from "../base";

        export abstract class CommandProperties extends TpuResource {\n${properties(outputs)}\n}`,
};

export const tables = { command: argumentTable(args), "command outputs": outputTable(outputs) };
