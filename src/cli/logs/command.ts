import { InvalidArgumentError } from "commander";
import { withAccessFlags, workerOption } from "../ssh/flags";
import type { LogsFlags } from "./run";

const wholeNumberFrom =
    (least: number) =>
    (text: string): number => {
        if (/^\d{1,9}$/.test(text.trim()) && Number(text) >= least) return Number(text);
        throw new InvalidArgumentError(`Write a whole number from ${least} up.`);
    };

export const logsCommand = withAccessFlags("logs")
    .description("Print a Command's output, also after its TPU is gone.")
    .argument("[name]", "The Command's name, if the stack has several detached Commands.")
    .addOption(workerOption("the worker that failed first, or else the Command's first worker"))
    .option("--attempt <number>", "An attempt as `history` numbers them. Default: the latest.", wholeNumberFrom(1))
    .option("--tail <lines>", "Only the last lines of each worker.", wholeNumberFrom(0))
    .option("-f, --follow", "Keep printing, also into the next attempt, until the job ends.")
    .action(async (name: string | undefined, flags: LogsFlags) => {
        const { printLogs } = await import("./run.js");
        process.exitCode = await printLogs(name, flags);
    });
