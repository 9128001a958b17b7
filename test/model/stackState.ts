// All that the model reads of a stack's state.

/** The value of the `pulumi-claim` label that each claim stands for, by resource. */
export const tokensOf = (stack) =>
    Object.entries(stack.state.claim).map(([resource, { id }]) => ({ resource, token: id.split("-").at(-1) }));

/** The resources whose state names a request, under whatever key. */
export const resourcesNaming = (stack, name) =>
    Object.entries(stack.state.queuedResource)
        .filter(([, { pendingReplacement, outputs }]) => !pendingReplacement && !outputs.__notes.empty)
        .filter(([, { outputs }]) => JSON.stringify({ ...outputs, __claim: undefined }).includes(`"${name}"`))
        .map(([resource]) => resource);

export const hasPendingCreate = (stack, resource) =>
    stack.pendingCreates.some(({ resource: { urn } }) => urn === stack.urn("queuedResource", resource));
