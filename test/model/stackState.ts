// All that the model reads of a stack's state.
import { inflateSync } from "node:zlib";

/** The value of the `pulumi-claim` label that each claim stands for, by resource. */
export const tokensOf = (stack) =>
    Object.entries(stack.state.claim).map(([resource, { id }]) => ({ resource, token: id.split("-").at(-1) }));

const inflated = (packed) => (packed ? inflateSync(Buffer.from(packed, "base64")).toString() : "{}");

const unpacked = ({ __packed, __claim, ...outputs }) => ({ ...outputs, ...JSON.parse(inflated(__packed)) });

/** What the engine would store in plain text. It knows a secret by its path, so nothing in `__packed` is one. */
export const plainText = (stack) =>
    JSON.stringify(stack.state, (key, value) => {
        if (key === "__packed") return inflated(value);
        return key === "startup-script" ? undefined : value;
    });

/** The resources whose state names a request, under whatever key. */
export const resourcesNaming = (stack, name) =>
    Object.entries(stack.state.queuedResource)
        .filter(([, { pendingReplacement, outputs }]) => {
            const state = unpacked(outputs);
            return !pendingReplacement && !state.__notes.empty && JSON.stringify(state).includes(`"${name}"`);
        })
        .map(([resource]) => resource);

export const hasPendingCreate = (stack, resource) =>
    stack.pendingCreates.some(({ resource: { urn } }) => urn === stack.urn("queuedResource", resource));
