/** What the user's program and the provider tell each other beside the arguments. Pulumi shows no `__` key. */
import type { Identity } from "../client/credentials";
import type { Path } from "./fields";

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

/** A resource's own type, without those of its parents. */
export const typeIn = (urn: string): string => urn.split("::")[2]?.split("$").at(-1) ?? "";

/** The URN of a queued resource's claim, or of a claim's queued resource. */
export function siblingOf(urn: string, kind: Kind): string {
    const type = typeIn(urn);
    const types = Object.values(TYPES.plugin).includes(type) ? TYPES.plugin : TYPES.dynamic;
    return urn.replace(`${type}::`, `${types[kind]}::`);
}

export const { queuedResource: QUEUED_RESOURCE_TYPE, claim: CLAIM_TYPE, command: COMMAND_TYPE } = TYPES.dynamic;
export const CLAIM_LABEL = "pulumi-claim";
/** Names the stack for `pulumi-tpu list`. It proves nothing. */
export const STACK_LABEL = "pulumi-stack";

/** Inputs or outputs as the engine passes them: unchecked JSON, in which any value may be `UNKNOWN` at preview. */
export type Props = Record<string, unknown>;

export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** The key by which Pulumi marks a wrapped value, such as a secret. */
export const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";

/** The file in the temporary folder by which a program tells its engine's dynamic provider of a Ctrl-C. */
export const interruptFileName = (engineAddress: string): string =>
    `pulumi-tpu-interrupt-${engineAddress.replace(/\W/g, "-")}`;

export const nameIn = (urn: string): string => urn.split("::").slice(3).join("::");

/** What only the program knows: the engine gives a dynamic provider no URN, configuration or options. */
export interface ProgramFacts {
    urn: string;
    /** With the URN, it names the stack. */
    organization?: string;
    identity?: Identity;
    /** Secrets arrive unwrapped. */
    secretPaths?: Path[];
    customTimeouts?: { create?: string; delete?: string };
    retained?: boolean;
    /** Where the local paths of a Command's `copy` start. Without it, the provider's own folder. */
    folder?: string;
    /** The option `deletedWith` is set. Only the claim is told. */
    deletedWith?: boolean;
    /** The parent has a `gcp.Provider`. Only the claim is told. */
    underGcpProvider?: boolean;
}

/** The claim's outputs. */
export interface ClaimFacts {
    /** The default request id, which ends in the token. */
    id: string;
    /** The defaults, or `""`. They outlive a change of the configured ones. */
    project: string;
    zone: string;
    /** Every location in which the claim may have been used. */
    locations: string[];
    /** Locations that were asked for but could not be read, with the reason. */
    unlistable: Record<string, string>;
    /** For each full name that the user chose, or that a fallback has: whether it was free before the stack could have used it. */
    names: Record<string, boolean>;
}

/**
 * The key of a hidden input that depends on the immutable arguments alone, of one `zones` entry, one fallback or the rest.
 * When a dependency is replaced, the engine makes every top-level input that uses it wholly unknown; only these
 * tell whether it fed an immutable field, or only a disk or a label.
 */
export const immutablesKey = (zoneOrChoice?: string | number): string =>
    zoneOrChoice ? `__immutables:${zoneOrChoice}` : "__immutables";

/** Set by `pulumi-tpu keep` for the runs that it starts. Once the file exists, waits end and keep their place. */
export const STOP_FILE_VARIABLE = "PULUMI_TPU_STOP_FILE";
