/** The labels that the library puts on a node. */

/** Names the claim that a request belongs to. */
export const CLAIM_LABEL = "pulumi-claim";
/** Names the stack for `pulumi-tpu list`. It proves nothing. */
export const STACK_LABEL = "pulumi-stack";
