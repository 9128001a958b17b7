/** Values as the engine passes them. */

/** Inputs or outputs as the engine passes them: unchecked JSON, in which any value may be `UNKNOWN` at preview. */
export type Props = Record<string, unknown>;

/** Stands for a value that is not known yet. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** The key by which Pulumi marks a wrapped value, such as a secret. */
export const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
