import { Command } from "commander";
import { exitAfter } from "../exit";
import { keepCommand } from "../keep/command";
import type { LaunchOptions } from "./run";

/** `launch` always sets these. */
const IMPLIED = ["--until-done", "--destroy"];

export const launchCommand = new Command("launch")
    .description("Run `pulumi up`, show the job's output, heal its TPU, and give the TPU back when the job ends.")
    .option("-y, --yes", "Do not ask before `up`.")
    .option("--emulator", "Run on this machine, with local workers and a stack named emulator.")
    .action(async (options: LaunchOptions) => {
        const { runLaunch } = await import("./run.js");
        exitAfter(process.stdout, await runLaunch(options));
    });

for (const option of keepCommand.options) if (!IMPLIED.includes(option.long ?? "")) launchCommand.addOption(option);
