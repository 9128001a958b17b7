/** The variables that a stack's ESC environments give to `pulumi up`. Google's credentials often come this way. */
import memoize from "lodash/memoize";
import { isObject } from "../schema/json";
import { formsOfSecret, maskOf } from "../schema/masking";
import { privateFile } from "../system/temporary";
import { pulumiJson } from "./pulumi";

export interface Environment {
    /** This process's variables, under those of the stack's environments. */
    env: NodeJS.ProcessEnv;
    /** Hides the environments' secret variables in a text. */
    mask: (text: string) => string;
}

/** A value as `pulumi env open --format detailed` prints it. */
interface Detailed<T = unknown> {
    value?: T;
    secret?: boolean;
}

type Section = Record<string, Detailed>;
type Sections = Partial<Record<"environmentVariables" | "files", Detailed<Section>>>;

/** Going on without one of these could mean acting as someone else. */
const CREDENTIAL_VARIABLE = /^(GOOGLE|CLOUDSDK)_/;

/** `environment` is a list of names, or a definition with `imports`, each a name or `{ name: { merge } }`. */
function importsOf(definition: unknown): string[] {
    const imports = isObject(definition) ? definition.imports : definition;
    return (Array.isArray(imports) ? imports : []).flatMap((entry: unknown) =>
        isObject(entry)
            ? Object.keys(entry).filter((name) => !(isObject(entry[name]) && entry[name].merge === false))
            : [String(entry)],
    );
}

/** Values written in the stack's own file. Pulumi has no command that evaluates these, so only plain ones count. */
function inlineOf(definition: unknown, section: keyof Sections): Section {
    const values = isObject(definition) && isObject(definition.values) ? definition.values[section] : undefined;
    const plain = Object.entries(isObject(values) ? values : {}).filter(([name, value]) => {
        const isComputed = isObject(value) || String(value).includes("${");
        if (!isComputed || !CREDENTIAL_VARIABLE.test(name)) return !isComputed;
        throw new Error(
            `The stack's file computes ${name} under environment.values, which only \`pulumi up\` can evaluate. ` +
                "Move the value into a named ESC environment, and import that environment.",
        );
    });
    return Object.fromEntries(plain.map(([name, value]) => [name, { value }]));
}

/** An environment is opened again and again, mostly to the same files. */
const saveFile = memoize((content: string): string => privateFile("content", content));

export async function openEnvironment(stack: string, definition: unknown): Promise<Environment> {
    // A stack's environments belong to its organization, which its name leaves out if it is the default one.
    const organization = stack.includes("/") ? `${stack.split("/")[0]}/` : "";
    const opened = await Promise.all(
        importsOf(definition).map((name) =>
            pulumiJson<Detailed<Sections> | null>(["env", "open", organization + name], ["--format=detailed"]),
        ),
    );
    const secrets: string[] = [];
    const textsOf = (section: keyof Sections): [string, string][] => {
        const layers = [...opened.map((one) => one?.value?.[section]?.value), inlineOf(definition, section)];
        const merged = layers.reduce<Section>((all, layer) => ({ ...all, ...layer }), {});
        return Object.entries(merged).flatMap(([name, { value, secret }]) => {
            const text = value ?? "";
            if (typeof text !== "string" && typeof text !== "number" && typeof text !== "boolean") return [];
            if (secret) secrets.push(String(text));
            return [[name, String(text)]];
        });
    };
    const variables = Object.fromEntries(textsOf("environmentVariables"));
    const files = Object.fromEntries(textsOf("files").map(([name, content]) => [name, saveFile(content)]));
    return { env: { ...process.env, ...variables, ...files }, mask: maskOf(secrets.flatMap(formsOfSecret)) };
}
