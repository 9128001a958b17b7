import { Command, Option } from "commander";
import { DEFAULT_VARIABLES } from "../../client/config";
import { noteEmulator } from "../emulatorNote";
import type { ImportOptions } from "./run";

export const importCommand = new Command("import")
    .description("Print the code that takes over an existing request. This changes nothing.")
    .argument("<id>", "The request's id, or its full resource name.")
    .option(
        "--zone <zone>",
        `The zone. Default: ${DEFAULT_VARIABLES.zone.join(", ")}, or else the selected stack's gcp:zone.`,
    )
    .option(
        "--project <project>",
        `The project. Default: ${DEFAULT_VARIABLES.project.join(", ")}, or else the selected stack's gcp:project.`,
    )
    .addOption(
        new Option("--language <language>", "The language of the code.")
            .choices(["typescript", "python"])
            .default("typescript"),
    )
    .option(
        "--with-metadata",
        "Print metadata values, which may be secret, in place of reading them from secret configuration.",
    )
    .hook("preAction", noteEmulator)
    .action(async (id: string, options: ImportOptions) => {
        const { importCode } = await import("./run.js");
        process.stdout.write(await importCode(id, options));
    });
