import { withAccessFlags, workerOption, type AccessFlags } from "../ssh/flags";

export const cpCommand = withAccessFlags("cp")
    .description("Copy a file, or a folder's contents, to or from workers. One side is NAME:PATH.")
    .argument("<source>", "A local path, or NAME:PATH. A stack with one TPU needs only :PATH.")
    .argument("<destination>", "The same. A PATH starts at the home folder.")
    .addOption(workerOption("worker 0"))
    .action(async (source: string, destination: string, flags: AccessFlags) => {
        const { runCp } = await import("./run.js");
        process.exitCode = await runCp(source, destination, flags);
    });
