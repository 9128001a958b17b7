import { Command } from "commander";

export const restartCommand = new Command("restart")
    .description("End a detached Command's run, and start it again as it was last applied.")
    .argument("[name]", "The Command. It may be left out if the stack has only one that is detached.")
    .option("-s, --stack <name>", "The stack, if not the selected one.")
    .action(async (name: string | undefined, options: { stack?: string }) => {
        const { runRestart } = await import("./run.js");
        await runRestart(name, options.stack);
    });
