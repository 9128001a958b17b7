import cloneDeepWith from "lodash/cloneDeepWith";
import { isObject, leaves } from "../../schema/json";
import { scrubber } from "../../provider/operations/inspect";
import { SIGNATURE_KEY } from "../../schema/contract";
import { isTpu } from "./graph";
import type { Resource } from "./graph";

/** Unwraps the secrets of an exported state, as the provider's code expects, and gives what masks them in a text. */
export function reveal(exported: Resource[]): { resources: Resource[]; mask: (text: string) => string } {
    const secrets = new Set<unknown>();
    const unwrap = (wrapped: unknown): unknown =>
        cloneDeepWith(wrapped, (value: unknown) => {
            if (!isObject(value) || !(SIGNATURE_KEY in value) || typeof value.plaintext !== "string") return undefined;
            const secret = unwrap(JSON.parse(value.plaintext));
            for (const [, leaf] of leaves(secret)) if (typeof leaf === "string") secrets.add(leaf);
            return secret;
        });
    const resources = unwrap(exported) as Resource[];
    const tpus = resources.filter(isTpu).map(({ outputs = {} }) => outputs);
    return { resources, mask: scrubber({ secrets: [...secrets], __program: { secretPaths: [["secrets"]] } }, ...tpus) };
}
