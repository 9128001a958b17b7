import { Command, Option } from "commander";
import type { ImportOptions } from "./run";

export const importCommand = new Command("import")
    .description("Print the code that takes over an existing request. This changes nothing.")
    .argument("<id>", "The request's id, or its full resource name.")
    .option("--zone <zone>", "The zone. Default: GOOGLE_ZONE or CLOUDSDK_COMPUTE_ZONE.")
    .option(
        "--project <project>",
        "The project. Default: GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT or CLOUDSDK_CORE_PROJECT.",
    )
    .addOption(
        new Option("--language <language>", "The language of the code.")
            .choices(["typescript", "python"])
            .default("typescript"),
    )
    .option("--with-metadata", "Print metadata values too, which may be secret.")
    .action(async (id: string, options: ImportOptions) => {
        const { importCode } = await import("./run.js");
        process.stdout.write(await importCode(id, options));
    });
