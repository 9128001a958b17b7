import { Command, Option } from "commander";
import type { ImportOptions } from "./run";

export const importCommand = new Command("import")
    .description("print the code that adopts an existing queued resource; it changes nothing")
    .argument("<id>", "the request's id, or its full resource name")
    .option("--zone <zone>", "default: GOOGLE_ZONE, CLOUDSDK_COMPUTE_ZONE")
    .option("--project <project>", "default: GOOGLE_PROJECT, GOOGLE_CLOUD_PROJECT, CLOUDSDK_CORE_PROJECT")
    .addOption(new Option("--language <language>").choices(["typescript", "python"]).default("typescript"))
    .option("--with-metadata", "print metadata values too, which may be secret")
    .action(async (id: string, options: ImportOptions) => {
        const { importCode } = await import("./run.js");
        process.stdout.write(await importCode(id, options));
    });
