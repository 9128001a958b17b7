import { Command } from "commander";

export const statusCommand = new Command("status")
    .description("Show the stack's TPUs as they are now at Google.")
    .option("-s, --stack <name>", "The stack, if not the selected one.")
    .option("--json", "Print one JSON array, and nothing else.")
    .action(async (options: { stack?: string; json?: boolean }) => {
        const { openStack } = await import("../../stack/index.js");
        // The rest loads while `pulumi` runs.
        const [stack, { runStatus }] = await Promise.all([
            openStack(options.stack, { decrypt: false }),
            import("./run.js"),
        ]);
        process.exitCode = await runStatus(stack, options.json ?? false);
    });
