/** An exported state, with its secrets unwrapped as the provider's code expects them. */
import cloneDeepWith from "lodash/cloneDeepWith";
import { SIGNATURE_KEY } from "../schema/props";
import { isObject, leaves } from "../schema/json";
import { formsOfSecret, maskOf, type Mask } from "../schema/masking";
import { formsOfCommand } from "../schema/secrets";
import { isCommand, type Resource } from "./graph";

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
    /** The texts that `mask` hides. */
    hiddenForms: string[];
    mask: Mask;
}

/** `moreHidden` are further texts to hide. */
export function openDeployment(deployment: Deployment, moreHidden: string[] = []): State {
    const secrets = new Set<string>();
    const commandForms: string[] = [];
    let encrypted = false;
    const unwrap = <T>(wrapped: T, found: Set<string>): T =>
        cloneDeepWith(wrapped, (value: unknown) => {
            if (!isObject(value) || !(SIGNATURE_KEY in value)) return undefined;
            if (typeof value.ciphertext === "string") {
                encrypted = true;
                return "";
            }
            if (typeof value.plaintext !== "string") return undefined;
            const secret = unwrap<unknown>(JSON.parse(value.plaintext), found);
            for (const [, leaf] of leaves(secret)) if (typeof leaf === "string") found.add(leaf);
            return secret;
        }) as T;
    function open(stored: Resource): Resource {
        if (!isCommand(stored)) return unwrap(stored, secrets);
        const command = unwrap(stored, new Set());
        commandForms.push(...formsOfCommand(command.inputs ?? {}));
        return command;
    }
    const resources = (deployment.resources ?? []).map(open);
    const pending = (deployment.pending_operations ?? []).map(({ type, resource }) => ({
        type,
        resource: open(resource),
    }));
    const hiddenForms = [...[...secrets].flatMap(formsOfSecret), ...commandForms, ...moreHidden];
    return { resources, pending, encrypted, hiddenForms, mask: maskOf(hiddenForms) };
}
