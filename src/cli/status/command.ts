import { Command } from "commander";

export const statusCommand = new Command("status")
    .description("show the stack's TPUs as they are now at Google; run it in the project's folder")
    .option("-s, --stack <name>", "default: the selected stack")
    .option("--json", "print data alone")
    .action(async (options: { stack?: string; json?: boolean }) => {
        const { openStack } = await import("../stack/index.js");
        // The rest loads while `pulumi` runs.
        const [stack, { runStatus }] = await Promise.all([
            openStack(options.stack, { decrypt: false }),
            import("./run.js"),
        ]);
        process.exitCode = await runStatus(stack, options.json ?? false);
    });
