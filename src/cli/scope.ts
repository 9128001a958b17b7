/** Where `list` and `import` read, and as whom: a flag, or else the environment, or else the selected stack. */
import type { z } from "zod";
import { DEFAULT_VARIABLES, readConfig } from "../client/config";
import type { Identity } from "../client/credentials";
import { identityOf } from "../client/gcpSettings";
import type { ProgramFacts } from "../schema/contract";
import * as values from "../schema/values";
import { openStack } from "../stack";
import { isClaim } from "../stack/graph";
import { findProjectFile } from "../stack/project";
import { pulumiJson } from "../stack/pulumi";

type Key = "project" | "zone";
type Place = Partial<Record<Key, string>>;

export function parseOption(schema: z.ZodType<string>, source: string, text: string): string {
    const { data, error } = schema.safeParse(text);
    if (error) throw new Error(`${source} ${JSON.stringify(text)}: ${error.issues[0]?.message}`);
    return data;
}

/** The selected stack's defaults, and the identity that its TPUs use or would use. */
async function stackScope(): Promise<Place & { identity: Identity }> {
    const [stack, config] = await Promise.all([
        openStack(undefined, { decrypt: false }),
        pulumiJson<Record<string, { value?: string }>>(["config"], ["--json"]).catch((error: Error) => error),
    ]);
    if (config instanceof Error) throw config;
    Object.assign(process.env, (await stack.environment()).env);
    const { defaults, credentials } = readConfig();
    // Secrets are not decrypted. For credentials, the variable that must hold the same value stands in.
    const standIns: Record<string, string | undefined> = {
        credentials: credentials.key,
        accessToken: credentials.accessToken,
    };
    const isSecret = (key: string): boolean => `gcp:${key}` in config && config[`gcp:${key}`]?.value === undefined;
    const plain = (key: string): string | undefined => config[`gcp:${key}`]?.value?.trim() || undefined;
    const get = (key: string): string | undefined => (isSecret(key) ? (standIns[key] ?? "[secret]") : plain(key));
    const project = plain("project") ?? defaults.project;
    const program = stack.state.resources.find(isClaim)?.outputs?.__program as ProgramFacts | undefined;
    return {
        project,
        zone: plain("zone") ?? defaults.zone,
        identity: program?.identity ?? identityOf({ get, isSecret }, () => project),
    };
}

/** Gives each of `keys`. The stack's identity is used only if the stack has to be read. */
export async function scopeOf<K extends Key>(
    keys: K[],
    flags: Place,
): Promise<Record<K, string> & { identity: Identity }> {
    const { defaults } = readConfig();
    const missing = (key: Key): string =>
        `The ${key} is missing. Add --${key}, or export ${DEFAULT_VARIABLES[key][0]}.`;
    const lacking = keys.find((key) => (flags[key] ?? defaults[key]) === undefined);
    if (lacking && !findProjectFile()) throw new Error(missing(lacking));
    const stack =
        lacking &&
        (await stackScope().catch((cause: Error) => {
            throw new Error(`${missing(lacking)} The stack's settings could not be used. ${cause.message}`, { cause });
        }));
    function valueOf(key: Key): string {
        const [flag, other] = [flags[key], (stack ?? defaults)[key]];
        if (flag !== undefined) return parseOption(values[key], `--${key}`, flag);
        if (!other) throw new Error(`${missing(key)} Or run \`pulumi config set gcp:${key}\`.`);
        return parseOption(values[key], stack ? `gcp:${key}` : `The default ${key}`, other);
    }
    const place = Object.fromEntries(keys.map((key) => [key, valueOf(key)])) as Record<K, string>;
    return { ...place, identity: stack?.identity ?? {} };
}
