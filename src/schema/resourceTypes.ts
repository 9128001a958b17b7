/** The type tokens of our resources. Stacks store them, so they never change. */

/** A Node program runs the provider as a dynamic provider, and every other language as a plugin. */
export const TYPES = {
    dynamic: {
        queuedResource: "pulumi-nodejs:dynamic/tpu:QueuedResource",
        claim: "pulumi-nodejs:dynamic/tpu:Claim",
        command: "pulumi-nodejs:dynamic/tpu:Command",
    },
    plugin: { queuedResource: "tpu:index:QueuedResource", claim: "tpu:index:Claim", command: "tpu:index:Command" },
};

export type Adapter = keyof typeof TYPES;
export type Kind = keyof (typeof TYPES)[Adapter];

const KINDS = new Map(
    Object.values(TYPES).flatMap((types) => Object.entries(types).map(([kind, type]) => [type, kind as Kind])),
);

/** Which of our resources a type stands for, in a stack of any language. */
export const kindOf = (type: string): Kind | undefined => KINDS.get(type);

export const { queuedResource: QUEUED_RESOURCE_TYPE, claim: CLAIM_TYPE, command: COMMAND_TYPE } = TYPES.dynamic;
