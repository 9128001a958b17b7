import { readConfig } from "../../client/config";
import { tryParse } from "../../schema/schema";
import * as values from "../../schema/values";
import { Inspector } from "../../provider/request/report/inspect";
import { scopeOf } from "../scope";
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

/** What the id and the flags say of the request's place. */
export function locate(
    id: string,
    options: ImportOptions,
): { project?: string; zone?: string; queuedResourceId: string } {
    const named = FULL_NAME.exec(id.trim())?.groups ?? {};
    const part = (key: "project" | "zone"): string | undefined => {
        const [inName, given] = [named[key], options[key]];
        if (inName && given && tryParse(values[key], given) !== inName)
            throw new Error(`The name has the ${key} ${inName}, but --${key} is ${given}. Leave out --${key}.`);
        return inName ?? given;
    };
    return { project: part("project"), zone: part("zone"), queuedResourceId: named.id ?? id };
}

export async function importCode(id: string, options: ImportOptions): Promise<string> {
    const { queuedResourceId, ...given } = locate(id, options);
    const { identity, ...place } = await scopeOf(["project", "zone"], given);
    const seen = await new Inspector(readConfig()).lookUp({ ...place, queuedResourceId }, identity, true);
    return WRITERS[options.language ?? "typescript"](adoptionOf(seen, options.withMetadata ?? false));
}
