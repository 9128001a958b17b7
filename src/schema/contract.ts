/** What the user's program and the provider tell each other beside the arguments. Pulumi shows no `__` key. */
import type { Identity } from "../client/credentials";
import type { Path } from "./fields";

export const QUEUED_RESOURCE_TYPE = "pulumi-nodejs:dynamic/tpu:QueuedResource";
export const CLAIM_TYPE = "pulumi-nodejs:dynamic/tpu:Claim";
export const CLAIM_LABEL = "pulumi-claim";

/** Inputs or outputs as the engine passes them: unchecked JSON, in which any value may be `UNKNOWN` at preview. */
export type Props = Record<string, unknown>;

export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** The key by which Pulumi marks a wrapped value, such as a secret. */
export const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";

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
    /** For each full name that the user chose: whether it was free before the stack could have used it. */
    names: Record<string, boolean>;
}

/**
 * The key of a hidden input that depends on the immutable arguments alone, of one `zones` entry or of the rest.
 * When a dependency is replaced, the engine makes every top-level input that uses it wholly unknown; only these
 * tell whether it fed an immutable field, or only a disk or a label.
 */
export const immutablesKey = (zone?: string): string => (zone ? `__immutables:${zone}` : "__immutables");

/** Set by `pulumi-tpu keep` for the runs that it starts. Once the file exists, waits end and keep their place. */
export const STOP_FILE_VARIABLE = "PULUMI_TPU_STOP_FILE";
