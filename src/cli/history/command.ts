import { Command } from "commander";

export const historyCommand = new Command("history")
    .description("Show each saved attempt of the stack's Commands.")
    .option("-s, --stack <name>", "The stack, if not the selected one.")
    .option("--json", "Print one JSON array, and nothing else.")
    .action(async (options: { stack?: string; json?: boolean }) => {
        const { printHistory } = await import("./run.js");
        await printHistory(options.stack, options.json ?? false);
    });
