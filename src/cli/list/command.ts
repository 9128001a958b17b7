import { Command } from "commander";
import type { ListOptions } from "./run";

export const listCommand = new Command("list")
    .description("Show every queued resource of a project, whoever made it.")
    .option(
        "--project <project>",
        "The project. Default: GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT or CLOUDSDK_CORE_PROJECT, or else the selected stack's gcp:project.",
    )
    .option("--zone <zone>", "The zone. Default: all zones.")
    .option("--json", "Print one JSON array, and nothing else.")
    .action(async (options: ListOptions) => {
        const { runList } = await import("./run.js");
        await runList(options);
    });
