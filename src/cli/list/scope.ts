/** What `list` reads, and as whom. */
import type { z } from "zod";
import { readConfig } from "../../client/config";
import type { Identity } from "../../client/credentials";
import type { ProgramFacts } from "../../schema/contract";
import * as values from "../../schema/values";
import { openStack } from "../../stack";
import { isClaim } from "../../stack/graph";
import { findProjectFile } from "../../stack/project";
import { pulumiJson } from "../../stack/pulumi";

const NO_PROJECT = "The project is missing. Add --project, or export GOOGLE_PROJECT.";

function parse(schema: z.ZodType<string>, source: string, text: string): string {
    const { data, error } = schema.safeParse(text);
    if (error) throw new Error(`${source} ${JSON.stringify(text)}: ${error.issues[0]?.message}`);
    return data;
}

export const zoneOf = (given = "-"): string => (given.trim() === "-" ? "-" : parse(values.zone, "--zone", given));

/** The selected stack's project, to be read with the stack's credentials. */
async function projectOfStack(): Promise<{ project?: string; identity: Identity }> {
    const [stack, config] = await Promise.all([
        openStack(undefined, { decrypt: false }),
        pulumiJson<Record<string, { value?: string }>>(["config"], ["--json"]).catch((error: Error) => error),
    ]);
    if (config instanceof Error) throw config;
    Object.assign(process.env, (await stack.environment()).env);
    const program = stack.state.resources.find(isClaim)?.outputs?.__program as ProgramFacts | undefined;
    return {
        project: config["gcp:project"]?.value || readConfig().defaults.project,
        identity: program?.identity ?? {},
    };
}

export async function projectOf(given: string | undefined): Promise<{ project: string; identity: Identity }> {
    const named = given ?? readConfig().defaults.project;
    const source = given === undefined ? "The default project" : "--project";
    if (named !== undefined) return { project: parse(values.project, source, named), identity: {} };
    if (!findProjectFile()) throw new Error(NO_PROJECT);
    const { project, identity } = await projectOfStack().catch((cause: Error) => {
        throw new Error(`${NO_PROJECT} The stack's gcp:project could not be read. ${cause.message}`, { cause });
    });
    if (!project) throw new Error(`${NO_PROJECT} Or run \`pulumi config set gcp:project\`.`);
    return { project: parse(values.project, "gcp:project", project), identity };
}
