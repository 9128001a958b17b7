import { Command } from "commander";
import { exitAfter } from "../exit";
import type { KeepOptions } from "./options";

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const keepCommand = new Command("keep")
    .description("Heal the stack's TPUs and jobs, as they were last applied.")
    .option("-s, --stack <name>", "The stack, if not the selected one.")
    .option("--only <name>", "Keep, and destroy, only this TPU. Repeat the flag for several.", repeated)
    .option("--for <duration>", "End after this long, such as 7d or 1h30m.")
    .option(
        "--until <command>",
        "End once this shell command exits with 0. It runs every 30 s, with its output hidden.",
    )
    .option("--until-done", "End a TPU's work once its detached commands have ended.")
    .option("--destroy", "At any of those ends, destroy only the TPUs and their dependents.")
    .option("--hold-failed <duration>", "How long --destroy spares a TPU whose work has failed. Default: two minutes.")
    .option(
        "--replace-unhealthy <duration>",
        "Replace a TPU that has been unusable for this long, or never. Default: 3h, if its workers are silent.",
    )
    .option("--json", "Log each event as a line of JSON: { time, event, tpu?, message }.")
    .option("--on-event <command>", "Run this shell command for each event, with that JSON as its input.")
    .action(async (options: KeepOptions) => {
        const { runKeep } = await import("./run.js");
        exitAfter(process.stdout, await runKeep(options));
    });
