import { Command } from "commander";
import type { KeepOptions } from "./run";

export const keepCommand = new Command("keep")
    .description("replace the stack's TPUs as they die, and rerun their dependents; run it in the project's folder")
    .requiredOption("-s, --stack <name>", "the stack to keep")
    .option("--for <duration>", "end after this long, such as 7d or 1h30m")
    .option("--until <command>", "end once this shell command exits with 0; it runs every 30 seconds")
    .option("--destroy", "at that end, destroy the TPUs and their dependents")
    .action(async (options: KeepOptions) => {
        const { runKeep } = await import("./run.js");
        // A read may still be retrying through an outage, which would hold the process for minutes.
        process.exit(await runKeep(options));
    });
