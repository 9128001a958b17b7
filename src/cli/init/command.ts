import { Command, Option } from "commander";
import type { InitOptions } from "./choices";

export const initCommand = new Command("init")
    .description("Write and install a project with a TPU, a set-up and a job that resumes.")
    .argument("[folder]", "Where to write it.", ".")
    .addOption(
        new Option("--language <language>", "The program's language.")
            .choices(["python", "typescript"])
            .default("python"),
    )
    .option(
        "--project <project>",
        "Google's project. Default: GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT, GCLOUD_PROJECT or CLOUDSDK_CORE_PROJECT.",
    )
    .option("--zone <zone>", "The TPU's zone.", "us-east5-b")
    .option("--type <type>", "The TPU's type.", "v6e-16")
    .action(async (folder: string, options: InitOptions) => {
        const { runInit } = await import("./run.js");
        await runInit(folder, options);
    });
