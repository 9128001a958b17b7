/** The secrets of a stack's configuration. A program may write one into a text that the state holds only whole. */
import { leaves } from "../schema/json";
import { formsOfSecret } from "../schema/masking";
import { pulumiJson } from "./pulumi";

type Config = Record<string, { value?: string; objectValue?: unknown; secret?: boolean }>;

/** Gives the texts to hide. An object with a secret in it is secret as a whole, as it is to a program. */
export async function readConfigSecrets(stack: string): Promise<string[]> {
    const config = await pulumiJson<Config>(["config"], ["--json", "--show-secrets", `--stack=${stack}`]);
    return Object.values(config)
        .filter(({ secret }) => secret)
        .flatMap(({ value, objectValue }) => leaves(objectValue ?? value))
        .flatMap(([, leaf]) => (typeof leaf === "string" ? formsOfSecret(leaf) : []));
}
