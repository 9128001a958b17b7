import { Command } from "commander";
import type { KeepOptions } from "./run";

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const keepCommand = new Command("keep")
    .description("replace the stack's TPUs as they die, and rerun their dependents; run it in the project's folder")
    .option("-s, --stack <name>", "the stack to keep, if not the selected one")
    .option("--only <name>", "keep, and destroy, only this TPU; may be repeated", repeated)
    .option("--for <duration>", "end after this long, such as 7d or 1h30m")
    .option("--until <command>", "end once this shell command exits with 0; it runs every 30 seconds")
    .option("--until-done", "end a TPU's work once its detached commands have ended")
    .option("--destroy", "at that end, destroy the TPUs and their dependents")
    .option("--replace-unhealthy <duration>", "replace a TPU that has been unusable for this long")
    .option("--json", "log each event as a line of JSON")
    .option("--on-event <command>", "run this shell command for each event, with the event's JSON as its input")
    .action(async (options: KeepOptions) => {
        const { runKeep } = await import("./run.js");
        const code = await runKeep(options);
        // A read may still be waiting for Google, which would hold the process.
        process.stdout.write("", () => process.exit(code));
    });
