/** The labels that the library puts on a node, and Google's rules for any label. */

/** Names the claim that a request belongs to. */
export const CLAIM_LABEL = "pulumi-claim";
/** Names the stack for `pulumi-tpu list`. It proves nothing. */
export const STACK_LABEL = "pulumi-stack";
/** Names the Pulumi project for `pulumi-tpu list`, as many projects have a stack of the same name. */
export const PROJECT_LABEL = "pulumi-project";
export const STACK_LABELS = [STACK_LABEL, PROJECT_LABEL];

export const LABEL_KEY = /^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u;
export const LABEL_VALUE = /^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u;
export const LABEL_FIX = "Use up to 63 lower-case letters, digits, _ and -";
