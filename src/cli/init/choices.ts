/** The flags of `init`, checked. */
import type { z } from "zod";
import { readConfig } from "../../client/config";
import { defaultAcceleratorTypes } from "../../emulator/api/accelerators";
import { isZone } from "../../emulator/api/names";
import * as values from "../../schema/values";

export interface InitOptions {
    language: "python" | "typescript";
    project?: string;
    zone: string;
    type: string;
}

function parseFlag(flag: string, schema: z.ZodType<string>, text: string): string {
    const { data, error } = schema.safeParse(text);
    if (error) throw new Error(`${flag} ${error.issues[0]?.message}`);
    return data;
}

/** Google calls a v5e `v5litepod`. */
function acceleratorType(typed: string): string {
    const type = typed.trim().toLowerCase().replace(/^v5e-/, "v5litepod-");
    if (defaultAcceleratorTypes.includes(type)) return type;
    const sameFamily = defaultAcceleratorTypes.filter((known) => known.startsWith(`${type.split("-")[0]}-`));
    const examples = sameFamily.length > 0 ? sameFamily.slice(0, 8) : ["v4-8", "v5litepod-16", "v5p-8", "v6e-16"];
    throw new Error(`--type ${JSON.stringify(typed)} is not a TPU type. Some that exist: ${examples.join(", ")}.`);
}

export function checkChoices({
    language,
    project = readConfig().defaults.project,
    ...typed
}: InitOptions): InitOptions {
    const zone = parseFlag("--zone", values.zone, typed.zone);
    if (!isZone(zone)) throw new Error('--zone is not a zone. Write it like "us-east5-b".');
    return {
        language,
        project: project === undefined ? undefined : parseFlag("--project", values.project, project),
        zone,
        type: acceleratorType(typed.type),
    };
}
