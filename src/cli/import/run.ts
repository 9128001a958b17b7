import { readConfig } from "../../client/config";
import type { Props } from "../../schema/props";
import { tryParse } from "../../schema/schema";
import * as values from "../../schema/values";
import { Inspector } from "../../provider/request/report/inspect";
import { adoptionOf } from "./adoption";
import { toTypeScript } from "./code";
import { toPython } from "./python";

export interface ImportOptions {
    zone?: string;
    project?: string;
    withMetadata?: boolean;
    language?: keyof typeof WRITERS;
}

const WRITERS = { typescript: toTypeScript, python: toPython };

const FULL_NAME = /(?:^|\/)projects\/(?<project>[^/]+)\/locations\/(?<zone>[^/]+)\/queuedResources\/(?<id>[^/]+)$/;

export function locate(id: string, options: ImportOptions): Props {
    const named = FULL_NAME.exec(id.trim())?.groups ?? {};
    const part = (key: "project" | "zone", variable: string): string => {
        const [inName, given] = [named[key], options[key]];
        if (inName && given && tryParse(values[key], given) !== inName)
            throw new Error(`The name has the ${key} ${inName}, but --${key} is ${given}. Leave out --${key}.`);
        const value = inName ?? given ?? readConfig().defaults[key];
        if (!value) throw new Error(`The ${key} is missing. Add --${key}, or export ${variable}.`);
        return value;
    };
    return {
        project: part("project", "GOOGLE_PROJECT"),
        zone: part("zone", "GOOGLE_ZONE"),
        queuedResourceId: named.id ?? id,
    };
}

export async function importCode(id: string, options: ImportOptions): Promise<string> {
    const seen = await new Inspector(readConfig()).lookUp(locate(id, options), {}, true);
    return WRITERS[options.language ?? "typescript"](adoptionOf(seen, options.withMetadata ?? false));
}
