import { Command } from "commander";
import { DEFAULT_VARIABLES } from "../../client/config";
import { noteEmulator } from "../emulatorNote";
import type { ListOptions } from "./run";

export const listCommand = new Command("list")
    .description("Show every queued resource of a project, whoever made it.")
    .option(
        "--project <project>",
        `The project. Default: ${DEFAULT_VARIABLES.project.join(", ")}, or else the selected stack's gcp:project.`,
    )
    .option("--zone <zone>", "The zone. Default: all zones.")
    .option("--json", "Print one JSON array, and nothing else.")
    .hook("preAction", noteEmulator)
    .action(async (options: ListOptions) => {
        const { runList } = await import("./run.js");
        process.exitCode = await runList(options);
    });
