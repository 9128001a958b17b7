/** What the user's program and the provider tell each other beside the arguments. Pulumi shows no `__` key. */
import type { Identity } from "../client/credentials";
import type { Path } from "./fields";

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
    /** The option `protect` is set. Only the queued resource is told. */
    protected?: boolean;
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
