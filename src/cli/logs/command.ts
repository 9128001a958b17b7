import { withAccessFlags, workerOption } from "../ssh/flags";
import type { LogsFlags } from "./run";

export const logsCommand = withAccessFlags("logs")
    .description("Print the output of a command's last run.")
    .argument("[name]", "The Command's name, if the stack has several detached Commands.")
    .addOption(workerOption("the Command's first worker"))
    .option("-f, --follow", "Keep printing until the run ends.")
    .action(async (name: string | undefined, flags: LogsFlags) => {
        const { printLogs } = await import("./run.js");
        process.exitCode = await printLogs(name, flags);
    });
