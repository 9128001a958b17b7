/** An exported state, with its secrets unwrapped as the provider's code expects them. */
import cloneDeepWith from "lodash/cloneDeepWith";
import { SIGNATURE_KEY } from "../schema/contract";
import { isObject, leaves } from "../schema/json";
import { scrubber } from "../schema/secrets";
import { isTpu, type Resource } from "./graph";

export interface PendingOperation {
    /** Such as `"creating"`. */
    type: string;
    resource: Resource;
}

/** The part of `pulumi stack export` that is read. */
export interface Deployment {
    resources?: Resource[];
    pending_operations?: PendingOperation[];
    secrets_providers?: { type: string; state?: { salt?: string } };
}

export interface State {
    resources: Resource[];
    /** The steps that are under way, or were when their run was killed. */
    pending: PendingOperation[];
    /** It has secrets that were not decrypted. They read as empty texts, and `mask` does not know them. */
    encrypted: boolean;
    /** Hides the secrets, and the TPUs' metadata values, in a text. */
    mask: (text: string) => string;
}

export function maskerOf(secrets: string[], ...tpus: Resource[]): State["mask"] {
    const sources = [
        { secrets, __program: { secretPaths: [["secrets"]] } },
        ...tpus.map(({ outputs = {} }) => outputs),
    ];
    return scrubber(...sources);
}

export function stateOf(deployment: Deployment): State {
    const secrets = new Set<string>();
    let encrypted = false;
    const unwrap = (wrapped: unknown): unknown =>
        cloneDeepWith(wrapped, (value: unknown) => {
            if (!isObject(value) || !(SIGNATURE_KEY in value)) return undefined;
            if (typeof value.ciphertext === "string") {
                encrypted = true;
                return "";
            }
            if (typeof value.plaintext !== "string") return undefined;
            const secret = unwrap(JSON.parse(value.plaintext));
            for (const [, leaf] of leaves(secret)) if (typeof leaf === "string") secrets.add(leaf);
            return secret;
        });
    const resources = unwrap(deployment.resources ?? []) as Resource[];
    const pending = unwrap(deployment.pending_operations ?? []) as PendingOperation[];
    return { resources, pending, encrypted, mask: maskerOf([...secrets], ...resources.filter(isTpu)) };
}
