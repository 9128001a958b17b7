import { Command } from "commander";
import type { ListOptions } from "./run";

export const listCommand = new Command("list")
    .description("show every queued resource of a project, whoever made it")
    .option(
        "--project <project>",
        "default: GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT, CLOUDSDK_CORE_PROJECT, then the selected stack's gcp:project",
    )
    .option("--zone <zone>", "default: all zones")
    .option("--json", "print data alone")
    .action(async (options: ListOptions) => {
        const { runList } = await import("./run.js");
        await runList(options);
    });
